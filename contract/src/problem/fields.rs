//! Reads JSON into a request's type, and words what does not fit as a problem.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::{Code, Problem, quote};
use crate::json::{self, LargeNumbers};

/// Parses a document strictly, and reads its fields.
pub fn parse_fields<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    read_fields(&json::parse(bytes, LargeNumbers::Refuse).map_err(|fault| Problem::from(&fault))?, "")
}

/// Reads a request's fields, with a problem that points at the first one that does not fit.
pub fn read_fields<T: DeserializeOwned>(value: &Value, pointer: &str) -> Result<T, Problem> {
    if !value.is_object() {
        return Err(Code::InvalidValue
            .because("This is not a JSON object.", "Send it as `{…}`.")
            .at(pointer));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let place = error.path().iter().fold(pointer.to_owned(), |parent, segment| match segment {
            Segment::Seq { index } => format!("{parent}/{index}"),
            Segment::Map { key } => json::pointer_to(&parent, key),
            Segment::Enum { .. } | Segment::Unknown => parent,
        });
        // serde reports these two kinds only as text.
        let message = error.into_inner().to_string();
        let expected = message.rsplit_once("expected ").map_or("a valid value", |(_, expected)| expected);
        let name = quote(place.rsplit('/').next().unwrap_or_default());
        if let Some(field) = message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
            Code::MissingField
                .because(format!("`{field}` is missing."), format!("Add `{field}`."))
                .at(format!("{place}/{field}"))
        } else if message.starts_with("unknown field") {
            Code::UnknownField
                .because(format!("There is no field {name}."), format!("Use {expected}."))
                .at(place)
        } else {
            Code::InvalidValue.because(format!("{name} is not valid."), format!("Use {expected}.")).at(place)
        }
    })
}
