//! Between a catalog's flat fields and a system's own shapes.

mod picks;
mod template;

pub use picks::Picks;
use serde_json::Value;
pub use template::Template;

pub(crate) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
