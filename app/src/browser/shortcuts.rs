//! Keyboard shortcuts. A single key only moves the focus, follows a link or opens a dialog.

use leptos::prelude::document;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement, HtmlInputElement, KeyboardEvent};

use super::{
    cookie,
    dom::{attribute, elements, event_in, listen, set_class},
};

const PREFERENCE: &str = "shortcuts";
/// On `<body>`, which live updates leave alone.
const ARMED: &str = "armed";

pub fn attach() -> Option<()> {
    let switch: HtmlInputElement = document().get_element_by_id("use-shortcuts")?.unchecked_into();
    let body: Element = document().body()?.into();
    switch.set_checked(!cookie::is(PREFERENCE, "off"));
    let (changed, page) = (switch.clone(), body.clone());
    listen(&switch, "change", move |_: Event| {
        cookie::set(PREFERENCE, if changed.checked() { "on" } else { "off" })
    });
    listen(&document(), "pointerdown", move |_: Event| set_class(&page, ARMED, false));
    listen(&document(), "keydown", move |event: KeyboardEvent| {
        let key = event.key();
        if matches!(key.as_str(), "Control" | "Meta" | "Shift") {
            return;
        }
        let was_armed = body.class_list().contains(ARMED);
        set_class(&body, ARMED, false);
        let is_typing = event_in(&event, "input:not([type=checkbox]), select, textarea").is_some();
        if !switch.checked() || is_typing || event.alt_key() || find(".dialog:popover-open").is_some() {
            return;
        }
        let handled = match (key.as_str(), event.ctrl_key() || event.meta_key()) {
            ("Enter", true) if was_armed && !event.repeat() => approve_button().map(|button| button.click()),
            (_, true) => None,
            ("j", _) => move_along_rows(1),
            ("k", _) => move_along_rows(-1),
            // The button does not get the focus: a stray space would press it.
            ("a", _) => approve_button().map(|button| {
                set_class(&body, ARMED, true);
                button
                    .closest("section")
                    .ok()
                    .flatten()
                    .inspect(|card| card.scroll_into_view_with_bool(false));
            }),
            _ if event.repeat() => None,
            (key, _) => press(key),
        };
        if handled.is_some() {
            event.prevent_default();
        }
    });
    Some(())
}

fn find(selector: &str) -> Option<HtmlElement> {
    Some(document().query_selector(selector).ok()??.unchecked_into())
}

/// None while it is hidden, as it is when rows are ticked to be dropped.
fn approve_button() -> Option<HtmlElement> {
    find("form.approve button:last-of-type").filter(|button| button.offset_height() > 0)
}

fn press(key: &str) -> Option<()> {
    let keyed = elements(document().query_selector_all(":is(a, input, button[type=button])[data-key]"));
    let control: HtmlElement =
        keyed.into_iter().find(|control| attribute(control, "data-key") == key)?.unchecked_into();
    if control.local_name() == "input" {
        return control.focus().ok();
    }
    control.click();
    Some(())
}

fn move_along_rows(by: isize) -> Option<()> {
    let (rows, focused) =
        (elements(document().query_selector_all("[data-row]")), document().active_element());
    let place = rows.iter().position(|row| Some(row) == focused.as_ref());
    let next = place.map_or(Some(0), |place| place.checked_add_signed(by))?;
    rows.get(next)?.unchecked_ref::<HtmlElement>().focus().ok()
}
