//! The address bar, which holds the selection and is what a live update fetches.

use leptos::prelude::{document, window};
use wasm_bindgen::JsValue;
use web_sys::Url;

pub fn current() -> String {
    window().location().href().unwrap_or_default()
}

/// A refused form leaves its own address in the bar. This puts back that of the page which came in answer.
pub fn settle() {
    if let Some(address) = document().body().and_then(|body| body.get_attribute("data-address")) {
        replace(&address);
    }
}

pub fn set_step(step: Option<&str>) {
    let Ok(url) = Url::new(&current()) else { return };
    match step {
        Some(step) => url.search_params().set("step", step),
        None => url.search_params().delete("step"),
    }
    url.set_hash("");
    replace(&url.href());
}

fn replace(address: &str) {
    if let Ok(history) = window().history() {
        _ = history.replace_state_with_url(&JsValue::NULL, "", Some(address));
    }
}
