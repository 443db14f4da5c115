//! A request's query or body, with holes for input fields. A value fills its hole and is never read as a template.

use std::sync::LazyLock;

use contract::json::Object;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::as_text;

/// A table with this key is sent only if the field that it names is given.
const ONLY_WITH: &str = "$if";

#[expect(clippy::expect_used, reason = "the pattern is a constant, and the tests compile it")]
static HOLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(\$?[A-Za-z0-9_.-]+)(\|text|\|like)?\}").expect("a valid pattern"));

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Template(Value);

impl Template {
    pub(crate) fn is_table(&self) -> bool {
        self.0.is_object()
    }

    pub(crate) fn fields(&self) -> Vec<&str> {
        fields(&self.0)
    }

    /// Whatever names a field that is not given is left out.
    pub(crate) fn fill(&self, input: &Object) -> Value {
        fill(&self.0, input).unwrap_or_default()
    }
}

fn fields(template: &Value) -> Vec<&str> {
    fn holes(text: &str) -> impl Iterator<Item = &str> {
        HOLE.captures_iter(text).filter_map(|hole| Some(hole.get(1)?.as_str()))
    }
    match template {
        Value::String(text) => holes(text).collect(),
        Value::Array(items) => items.iter().flat_map(fields).collect(),
        Value::Object(entries) => (entries.iter())
            .flat_map(|(key, value)| holes(key).chain(fields(value)))
            .chain(entries.get(ONLY_WITH).and_then(Value::as_str))
            .collect(),
        _ => Vec::new(),
    }
}

fn fill(template: &Value, input: &Object) -> Option<Value> {
    match template {
        Value::String(text) => {
            match text.strip_prefix('{').and_then(|rest| input.get(rest.strip_suffix('}')?)) {
                Some(whole) => Some(whole.clone()),
                None => fill_text(text, input).map(Value::String),
            }
        }
        Value::Array(items) => Some(items.iter().filter_map(|item| fill(item, input)).collect()),
        Value::Object(entries) => {
            if let Some(field) = entries.get(ONLY_WITH).and_then(Value::as_str)
                && input.get(field)?.is_null()
            {
                return Some(Value::Null);
            }
            let entry = |(key, value): (&String, &Value)| Some((fill_text(key, input)?, fill(value, input)?));
            Some(Value::Object(
                entries.iter().filter(|(key, _)| *key != ONLY_WITH).filter_map(entry).collect(),
            ))
        }
        other => Some(other.clone()),
    }
}

fn fill_text(text: &str, input: &Object) -> Option<String> {
    let (mut filled, mut done) = (String::new(), 0);
    for hole in HOLE.captures_iter(text) {
        let place = hole.get(0)?.range();
        filled += text.get(done..place.start)?;
        let value = as_text(input.get(hole.get(1)?.as_str())?);
        filled += &match hole.get(2).map(|conversion| conversion.as_str()) {
            Some("|like") => value.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"),
            _ => value,
        };
        done = place.end;
    }
    Some(filled + text.get(done..)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn filled(template: Value, input: Value) -> Value {
        Template(template).fill(input.as_object().unwrap())
    }

    #[test]
    fn a_whole_hole_keeps_its_type_and_one_within_text_does_not() {
        let template =
            json!({"ids": ["{id}"], "deal,{id}": "{id|text}", "cleared": "{gone|text}", "fixed": 1});
        assert_eq!(
            filled(template, json!({"id": 7, "gone": null})),
            json!({"ids": [7], "deal,7": "7", "cleared": "", "fixed": 1})
        );
    }

    #[test]
    fn what_names_an_absent_field_is_left_out() {
        let money =
            |field: &str| json!({"$if": field, "class": "Decimal", "value": format!("{{{field}|text}}")});
        let template = json!({"a": "{a}", "list": ["{a}", money("a")], "b": money("b"), "c": money("c")});
        assert_eq!(
            filled(template, json!({"b": 1.5, "c": null})),
            json!({"list": [], "b": {"class": "Decimal", "value": "1.5"}, "c": null})
        );
    }

    #[test]
    fn a_value_is_never_read_as_a_template() {
        let input = json!({"a": "{secret}", "b": {"$if": "none"}, "secret": "kept"});
        assert_eq!(
            filled(json!(["{a}", "x{a}", "{b}"]), input),
            json!(["{secret}", "x{secret}", {"$if": "none"}])
        );
    }
}
