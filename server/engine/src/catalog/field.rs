//! One field of an operation's input or output, and what its values can hold.

use std::collections::BTreeSet;

use contract::{
    json::Object,
    vocabulary::{EffectClass, Label},
};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// In the order written, which is the order shown.
pub type Fields = IndexMap<String, Field>;

/// A JSON Schema, with what Countersign needs to know besides.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Field {
    pub title: Option<String>,
    #[serde(default)]
    pub required: bool,
    pub role: Option<FieldRole>,
    /// The kind of existing record that it names.
    pub record: Option<String>,
    pub unit: Option<String>,
    /// The record's field that a percentage is taken of.
    pub of: Option<String>,
    /// Classes that an effect gains by setting it.
    #[serde(default)]
    pub effects: BTreeSet<EffectClass>,
    pub label: Option<Label>,
    pub unless: Option<LabelException>,
    /// It changes by itself, so it is not held against the plan.
    #[serde(default)]
    pub volatile: bool,
    #[serde(default)]
    pub single_line: bool,
    #[serde(flatten)]
    pub schema: Object,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldRole {
    Recipient,
    /// Free text. Any text field without a role is prose.
    Prose,
    Personal,
    Amount,
    /// The id of something that an earlier effect may have created.
    Reference,
    /// An address that the operation fetches.
    Url,
    /// A credential, which is never passed on.
    Secret,
}

/// Another label, for records in which `field` has the value `is`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LabelException {
    pub field: String,
    pub is: Value,
    pub label: Label,
}

impl Field {
    /// Generated schemas write an optional value as "this or null", with its keywords in "this".
    fn own_keyword(&self, name: &str) -> Option<&Value> {
        self.schema.get(name).or_else(|| match self.schema.get("anyOf")?.as_array()?.as_slice() {
            [this, null] | [null, this] if null.get("type").is_some_and(|name| name == "null") => {
                this.get(name)
            }
            _ => None,
        })
    }

    /// A keyword of its schema, or of its items' schema.
    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.own_keyword(name).or_else(|| self.own_keyword("items")?.get(name))
    }

    pub fn has_format(&self, format: &str) -> bool {
        self.keyword("format").is_some_and(|value| value == format)
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.own_keyword("type").is_some_and(|types| contract::json::strings(types).contains(&name))
    }

    pub fn is_percentage(&self) -> bool {
        self.of.is_some() || self.unit.as_deref() == Some("%")
    }

    /// Whether a valid `value` of this field leaves no room for prose or personal data.
    pub fn bounds(&self, value: &Value) -> bool {
        match value {
            _ if matches!(self.role, Some(FieldRole::Recipient | FieldRole::Personal | FieldRole::Prose)) => {
                false
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => true,
            Value::String(_) => {
                self.record.is_some()
                    || self.keyword("enum").or(self.keyword("const")).is_some()
                    || self.has_format("date")
                    || self.has_format("date-time")
            }
            Value::Array(items) => items.iter().all(|item| !item.is_array() && self.bounds(item)),
            Value::Object(_) => false,
        }
    }

    /// Whether a value that nothing has validated is a number, a flag, a date, one of its choices or addresses.
    pub fn admits_as_plain(&self, value: &Value) -> bool {
        match value {
            _ if self.label == Some(Label::Private) => false,
            Value::Null | Value::Bool(_) | Value::Number(_) => true,
            Value::String(text) => {
                self.keyword("enum").and_then(Value::as_array).is_some_and(|choices| choices.contains(value))
                    || contract::time::parse_date(text).is_some()
                    || (text.len() <= 35 && text.parse::<contract::time::Timestamp>().is_ok())
                    || (self.has_format("email") && text.contains('@') && !text.contains(char::is_whitespace))
            }
            Value::Array(items) => items.iter().all(|item| !item.is_array() && self.admits_as_plain(item)),
            Value::Object(_) => false,
        }
    }

    /// Whether a valid `value` of this field is free text.
    pub fn holds_prose(&self, value: &Value) -> bool {
        let is_address = match self.role {
            Some(FieldRole::Recipient) => true,
            role => role == Some(FieldRole::Personal) && self.has_format("email"),
        };
        !is_address && !self.bounds(value)
    }
}
