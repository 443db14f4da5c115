//! Makes part of the page match a fresh copy by changing only what differs, so that focus, scrolling, open
//! panels and half-typed text stay as they are.

use wasm_bindgen::JsCast;
use web_sys::{Element, Node};

/// Attributes that record what the viewer did.
const VIEWERS_OWN: [&str; 4] = ["open", "popover", "style", "tabindex"];

pub fn morph(shown: &Element, fresh: &Element) {
    if shown.is_equal_node(Some(fresh)) {
        return;
    }
    match shown.local_name().as_str() {
        // Hidden fields too: a form goes on naming the digest and round that it was drawn with.
        "input" | "select" | "textarea" => {}
        "leptos-island" => {
            let content = |island: &Element| island.query_selector("leptos-children").ok().flatten();
            if let Some((shown, fresh)) = content(shown).zip(content(fresh)) {
                morph_children(&shown, &fresh);
            }
        }
        _ => {
            morph_attributes(shown, fresh);
            morph_children(shown, fresh);
        }
    }
}

fn morph_attributes(shown: &Element, fresh: &Element) {
    let names = shown.get_attribute_names().concat(&fresh.get_attribute_names());
    for name in names.iter().filter_map(|name| name.as_string()) {
        let value = fresh.get_attribute(&name);
        if !VIEWERS_OWN.contains(&name.as_str()) && value != shown.get_attribute(&name) {
            _ = match value {
                Some(value) => shown.set_attribute(&name, &value),
                None => shown.remove_attribute(&name),
            };
        }
    }
}

fn morph_children(shown: &Element, fresh: &Element) {
    let wanted: Vec<Node> = siblings_from(fresh.first_child()).collect();
    let mut next = shown.first_child();
    for child in wanted {
        let Some(twin) = find_twin(next.clone(), &child) else {
            _ = shown.insert_before(&child, next.as_ref());
            continue;
        };
        remove(shown, siblings_from(next).take_while(|node| *node != twin));
        next = twin.next_sibling();
        match twin.dyn_ref::<Element>() {
            Some(element) => morph(element, child.unchecked_ref()),
            None if twin.node_value() != child.node_value() => {
                twin.set_node_value(child.node_value().as_deref());
            }
            None => {}
        }
    }
    remove(shown, siblings_from(next));
}

/// The node that stands for `fresh`: the one with its id or, where it has none, the next of its sort that
/// comes before any element with an id.
fn find_twin(next: Option<Node>, fresh: &Node) -> Option<Node> {
    let (id, name) = (id_of(fresh), fresh.node_name());
    if id.is_empty() {
        siblings_from(next).take_while(|node| id_of(node).is_empty()).find(|node| node.node_name() == name)
    } else {
        siblings_from(next).find(|node| id_of(node) == id && node.node_name() == name)
    }
}

fn id_of(node: &Node) -> String {
    node.dyn_ref::<Element>().map(Element::id).unwrap_or_default()
}

fn siblings_from(first: Option<Node>) -> impl Iterator<Item = Node> {
    std::iter::successors(first, Node::next_sibling)
}

fn remove(parent: &Element, nodes: impl Iterator<Item = Node>) {
    for node in nodes.collect::<Vec<_>>() {
        _ = parent.remove_child(&node);
    }
}
