//! Rewrites the server's UTC times in the viewer's zone.

use js_sys::{Array, Date, Intl::DateTimeFormat, JSON};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Document;

use super::dom::{attribute, elements};

const DAY: &str =
    r#"{"day":"numeric","month":"short","hour":"2-digit","minute":"2-digit","hourCycle":"h23"}"#;
const CLOCK: &str = r#"{"timeStyle":"medium","hourCycle":"h23"}"#;
const EXACT: &str = r#"{"dateStyle":"medium","timeStyle":"medium","hourCycle":"h23"}"#;
const WITH_ZONE: &str = r#"{"dateStyle":"full","timeStyle":"long"}"#;

pub fn localise(page: &Document) {
    let [day, clock, exact, with_zone] = [DAY, CLOCK, EXACT, WITH_ZONE].map(formatter);
    let today = Date::new_0().to_date_string();
    for time in elements(page.query_selector_all("time[datetime]")) {
        let instant = Date::new(&attribute(&time, "datetime").into());
        let format = match attribute(&time, "data-precision").as_str() {
            "exact" => &exact,
            "clock" if instant.to_date_string() == today => &clock,
            _ => &day,
        };
        if let Some((text, title)) = format(&instant).zip(with_zone(&instant)) {
            time.set_text_content(Some(&text));
            _ = time.set_attribute("title", &title);
        }
    }
}

/// Lets the server count by the viewer's days.
pub fn note_offset() {
    super::cookie::set("utc_offset", &(-Date::new_0().get_timezone_offset() as i32).to_string());
}

fn formatter(options: &str) -> impl Fn(&Date) -> Option<String> {
    let options = JSON::parse(options).unwrap_or_default();
    let format = DateTimeFormat::new(&Array::new(), options.unchecked_ref()).format();
    move |instant| format.call1(&JsValue::NULL, instant).ok()?.as_string()
}
