//! The viewer's preferences, which last a year in this browser.

use js_sys::Reflect;
use leptos::prelude::document;

pub fn set(name: &str, value: &str) {
    let cookie = format!("{name}={value}; path=/; max-age=31536000; samesite=lax");
    _ = Reflect::set(&document(), &"cookie".into(), &cookie.into());
}

pub fn is(name: &str, value: &str) -> bool {
    let all =
        Reflect::get(&document(), &"cookie".into()).ok().and_then(|all| all.as_string()).unwrap_or_default();
    all.split("; ").any(|cookie| cookie.split_once('=') == Some((name, value)))
}
