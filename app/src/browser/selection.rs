//! Which step of the diagram is selected, and which has the keyboard.

use wasm_bindgen::JsCast;
use web_sys::{Element, SvgElement};

use super::{
    address,
    camera::{Point, centre},
    dom::{attribute, elements, set_class},
    live,
};
use crate::upstream;

pub const STEP: &str = "[data-step]";

/// Lights the step and what feeds it at once. Its details follow from the server.
pub fn select(diagram: &Element, step: Option<&Element>) {
    let selected = step.map(|step| attribute(step, "data-step"));
    let edges = elements(diagram.query_selector_all("[data-from]"));
    let ends: Vec<_> =
        edges.iter().map(|edge| (attribute(edge, "data-from"), attribute(edge, "data-to"))).collect();
    let lit = selected
        .as_deref()
        .map(|step| upstream::of(step, ends.iter().map(|(from, to)| (from.as_str(), to.as_str()))));
    let mark = |element: &Element, step: &str| {
        let is_lit = lit.as_ref().map(|lit| lit.contains(step));
        set_class(element, "lit", is_lit == Some(true));
        set_class(element, "dim", is_lit == Some(false));
    };

    for (edge, (_, to)) in edges.iter().zip(&ends) {
        mark(edge, to);
    }
    for other in elements(diagram.query_selector_all(STEP)) {
        mark(&other, &attribute(&other, "data-step"));
        _ = other.set_attribute("aria-current", if Some(&other) == step { "true" } else { "false" });
    }
    address::set_step(selected.as_deref());
    live::refresh();
}

/// Makes `step` the diagram's one stop for the Tab key, however many steps there are.
pub fn make_tab_stop(diagram: &Element, step: &Element) {
    for other in elements(diagram.query_selector_all("[data-step]:not([tabindex='-1'])")) {
        _ = other.set_attribute("tabindex", "-1");
    }
    _ = step.set_attribute("tabindex", "0");
}

/// Moves the focus to the nearest step in a direction, preferring one that is straight ahead.
pub fn focus_towards(diagram: &Element, from: &Element, (right, down): Point) {
    let (from_x, from_y) = centre(&from.get_bounding_client_rect());
    let margin = from.get_bounding_client_rect().height() / 3.0;
    let ahead = elements(diagram.query_selector_all(STEP)).into_iter().filter_map(|step| {
        let (x, y) = centre(&step.get_bounding_client_rect());
        let along = (x - from_x) * right + (y - from_y) * down;
        let aside = ((x - from_x) * down + (y - from_y) * right).abs();
        (along > margin).then_some((along + aside * if down == 0.0 { 0.5 } else { 3.0 }, step))
    });
    if let Some((_, step)) = ahead.min_by(|a, b| a.0.total_cmp(&b.0)) {
        _ = step.unchecked_into::<SvgElement>().focus();
    }
}
