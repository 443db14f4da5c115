//! Checks a call's input against the operation's closed list of fields.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{records::Fields, reply::Refusal};

pub struct Field {
    name: &'static str,
    shape: Shape,
    required: bool,
}

pub const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: true }
}

pub const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: false }
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Address,
    Addresses,
    Date,
    Instant,
    Object,
    /// A whole number in a query string.
    Count,
    Number {
        maximum: f64,
    },
    OneOf(&'static [&'static str]),
}

impl Shape {
    fn admits(self, value: &Value) -> bool {
        match (self, value) {
            (Shape::Text, Value::String(_)) | (Shape::Object, Value::Object(_)) => true,
            (Shape::Address, Value::String(text)) => {
                text.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && !domain.is_empty())
            }
            (Shape::Addresses, Value::Array(items)) => items.iter().all(|item| Shape::Address.admits(item)),
            (Shape::Date, Value::String(text)) => jiff::civil::Date::strptime("%Y-%m-%d", text).is_ok(),
            (Shape::Instant, Value::String(text)) => text.parse::<jiff::Timestamp>().is_ok(),
            (Shape::Count, Value::String(text)) => text.parse::<u32>().is_ok(),
            (Shape::Number { maximum }, Value::Number(number)) => {
                number.as_f64().is_some_and(|number| (0.0..=maximum).contains(&number))
            }
            (Shape::OneOf(words), Value::String(text)) => words.contains(&text.as_str()),
            _ => false,
        }
    }
}

pub fn check(fields: &[Field], input: &Fields) -> Result<(), Refusal> {
    if let Some(name) = input.keys().find(|name| fields.iter().all(|field| field.name != *name)) {
        return Err(Refusal::Invalid(format!("There is no field {name}.")));
    }
    for Field { name, shape, required } in fields {
        let value = input.get(*name);
        let is_blank = value.is_none_or(|value| value == "" || value.as_array().is_some_and(Vec::is_empty));
        if *required && is_blank {
            return Err(Refusal::Invalid(format!("The field {name} is required.")));
        }
        if value.is_some_and(|value| !shape.admits(value)) {
            return Err(Refusal::Invalid(format!("The field {name} is not valid.")));
        }
    }
    Ok(())
}

/// The value of a checked [`Shape::Count`] field.
pub fn count(input: &Fields, name: &str) -> Option<u32> {
    input.get(name)?.as_str()?.parse().ok()
}

/// Reads a JSON body whatever its content type, so that a bare `curl -d` works.
pub fn from_body<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(|error| Refusal::Invalid(format!("The body is not valid: {error}.")))
}
