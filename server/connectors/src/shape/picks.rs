//! Where each of a reply's fields is in a system's answer.

use contract::json::{self, LargeNumbers, Object};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::as_text;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Picks(IndexMap<String, Pick>);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "write a JSON Pointer such as \"/a/b\", which may end in `|number` or `|text`, or { each, fields }"
)]
enum Pick {
    At(Pointer),
    List { each: Pointer, most: Option<usize>, fields: Picks },
}

/// A JSON Pointer in which `*` stands for every item, and which may end in a conversion.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Pointer(String);

impl TryFrom<String> for Pointer {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let pointer = Self(text);
        let (path, conversion) = pointer.parts();
        let is_valid =
            (path.is_empty() || path.starts_with('/')) && ["", "number", "text"].contains(&conversion);
        if is_valid { Ok(pointer) } else { Err("not a pointer") }
    }
}

impl Pointer {
    fn parts(&self) -> (&str, &str) {
        self.0.split_once('|').unwrap_or((&self.0, ""))
    }

    fn select<'a>(&self, answer: &'a Value) -> Vec<&'a Value> {
        self.parts().0.split('/').skip(1).fold(vec![answer], |values, token| {
            let step = format!("/{token}");
            let children = |value: &'a Value| match (token, value) {
                ("*", Value::Array(items)) => items.iter().collect(),
                ("*", Value::Object(fields)) => fields.values().collect(),
                _ => Vec::from_iter(value.pointer(&step)),
            };
            values.into_iter().flat_map(children).collect()
        })
    }

    fn pick(&self, answer: &Value) -> Value {
        let (path, conversion) = self.parts();
        // Systems that hold every value as text write an unset one as "".
        let convert = |value: &Value| match (conversion, value) {
            ("", _) | (_, Value::Null) => value.clone(),
            (_, Value::String(text)) if text.is_empty() => Value::Null,
            ("number", Value::String(text)) => (json::parse(text.as_bytes(), LargeNumbers::KeepAsText).ok())
                .filter(Value::is_number)
                .unwrap_or_else(|| value.clone()),
            ("number", _) => value.clone(),
            _ => as_text(value).into(),
        };
        let mut values = self.select(answer).into_iter().map(convert);
        if path.split('/').any(|token| token == "*") {
            values.filter(|value| !value.is_null()).collect()
        } else {
            values.next().unwrap_or_default()
        }
    }
}

impl Picks {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// A field that the answer lacks is null.
    pub(crate) fn from(&self, answer: &Value) -> Object {
        let value = |pick: &Pick| match pick {
            Pick::At(pointer) => pointer.pick(answer),
            Pick::List { each, most, fields } => (each.select(answer).into_iter())
                .take(most.unwrap_or(usize::MAX))
                .map(|item| Value::Object(fields.from(item)))
                .collect(),
        };
        self.0.iter().map(|(name, pick)| (name.clone(), value(pick))).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_lists_and_conversions_are_picked() {
        let picks: Picks = serde_json::from_value(json!({
            "amount": "/p/amount|number", "unset": "/p/unset|number", "odd": "/p/odd|number", "absent": "/nothing",
            "id": "/id|text", "mails": "/results/*/mail",
            "first": {"each": "/results/*", "most": 1, "fields": {"address": "/mail"}},
        }))
        .unwrap();
        let answer = json!({"id": 4, "p": {"amount": "90.50", "unset": "", "odd": "1,5"},
            "results": [{"mail": "a"}, {"mail": null}, {"mail": "b"}]});
        assert_eq!(
            Value::Object(picks.from(&answer)),
            json!({"amount": 90.5, "unset": null, "odd": "1,5", "absent": null, "id": "4", "mails": ["a", "b"],
                "first": [{"address": "a"}]})
        );
    }

    #[test]
    fn a_mistyped_pointer_is_refused() {
        for pointer in ["amount", "/amount|numbr"] {
            assert!(serde_json::from_value::<Picks>(json!({"a": pointer})).is_err(), "{pointer}");
        }
    }
}
