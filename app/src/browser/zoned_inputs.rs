//! Lets a date field be read and set in the viewer's zone. A hidden twin sends the instant that it means.

use js_sys::{Date, Reflect};
use wasm_bindgen::JsValue;
use web_sys::{Document, Element, Event};

use super::dom::{attribute, elements, listen};

pub fn adopt(page: &Document) {
    for shown in elements(page.query_selector_all("input[data-instant]")) {
        let Some(twin) = shown.previous_element_sibling() else { continue };
        let instant = attribute(&shown, "data-instant");
        _ = twin.set_attribute("name", &attribute(&shown, "name"));
        _ = twin.set_attribute("value", &instant);
        _ = shown.remove_attribute("name");
        _ = shown.set_attribute("value", &wall_clock(&Date::new(&instant.into())).unwrap_or_default());
        listen(&shown.clone(), "input", move |_: Event| {
            // A date and time without a zone is read as local.
            _ = twin.set_attribute("value", &iso(&Date::new(&value(&shown))).unwrap_or_default());
        });
    }
}

fn value(input: &Element) -> JsValue {
    Reflect::get(input, &"value".into()).unwrap_or_default()
}

fn iso(instant: &Date) -> Option<String> {
    instant.get_time().is_finite().then(|| instant.to_iso_string().into())
}

fn wall_clock(instant: &Date) -> Option<String> {
    let shifted = Date::new(&(instant.get_time() - instant.get_timezone_offset() * 60_000.0).into());
    Some(iso(&shifted)?.get(.."2027-01-31T09:00".len())?.to_owned())
}
