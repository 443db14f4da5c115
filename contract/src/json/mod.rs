//! JSON as the digest needs it: read strictly, written canonically.

mod canonical;
mod strict;

pub use canonical::{canonical, canonical_value};
use serde_json::Value;
pub use strict::{Fault, FaultKind, LargeNumbers, MAX_DEPTH, parse};

use crate::time::Timestamp;

pub type Object = serde_json::Map<String, Value>;

/// Whether two values have the same canonical bytes, so that `8` equals `8.0`.
pub fn same(left: &Value, right: &Value) -> bool {
    left == right || canonical_value(left) == canonical_value(right)
}

/// Whether a system holds what was written to it. It may give an instant back in another time zone.
pub fn agrees(written: &Value, held: &Value) -> bool {
    let instant =
        |value: &Value| value.as_str()?.parse::<Timestamp>().ok().filter(|instant| instant.millis() > 0);
    same(written, held) || instant(written).is_some_and(|written| instant(held) == Some(written))
}

/// Appends one reference token to a JSON Pointer.
pub fn pointer_to(parent: &str, token: &str) -> String {
    format!("{parent}/{}", token.replace('~', "~0").replace('/', "~1"))
}

/// The key that one reference token of a JSON Pointer stands for.
pub fn unescape_token(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// An array's items, or any other value as the only one.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Every string in a value, object keys aside.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

/// Replaces each string for which `rewrite` gives another.
pub fn rewrite_strings(value: &mut Value, rewrite: &impl Fn(&str) -> Option<String>) {
    match value {
        Value::String(text) => {
            if let Some(new) = rewrite(text) {
                *text = new;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_strings(item, rewrite)),
        Value::Object(fields) => fields.values_mut().for_each(|field| rewrite_strings(field, rewrite)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
