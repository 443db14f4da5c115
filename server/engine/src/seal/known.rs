//! What is known of earlier steps, and how `$from` copies it.

use std::collections::{BTreeSet, HashMap};

use contract::{
    ids::StepId,
    json,
    problem::{Code, Problem, quote, use_one_of},
    proposal::{Placeholder, Reference},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fetch::{Fetched, Record};

/// What later steps can use of an earlier one.
#[derive(Clone, Serialize, Deserialize)]
pub enum Known {
    /// A read that has been made, as it was served, with the records that its input names.
    Read(Box<Fetched>, Vec<(String, Record)>),
    Inference(Value),
    /// An effect, with the fields that its output can have where the catalog lists them.
    Effect(Option<BTreeSet<String>>),
    /// A wait, or a read that runs in its turn.
    Later,
}

pub type KnownSteps = HashMap<StepId, Known>;

pub fn unusable(detail: impl Into<String>, fix: impl Into<String>, place: &str) -> Problem {
    Code::InvalidReference.because(detail, fix).at(place)
}

pub fn first_token(pointer: &str) -> &str {
    pointer.split('/').nth(1).unwrap_or_default()
}

/// Replaces each `$from` with the value that it names.
pub fn fill(
    value: &Value,
    known: &KnownSteps,
    place: &str,
    has_private_text: &mut bool,
) -> Result<Value, Problem> {
    match (Placeholder::read(value, place)?, value) {
        (Some(Placeholder::From(reference)), _) => copy(&reference, known, place, has_private_text),
        (Some(Placeholder::Within(_)), _) => Err(unusable(
            "`$within` cannot stand inside a list or an object.",
            "Use it for a whole field.",
            place,
        )),
        (None, Value::Array(items)) => items
            .iter()
            .enumerate()
            .map(|(index, item)| fill(item, known, &format!("{place}/{index}"), has_private_text))
            .collect(),
        (None, Value::Object(fields)) => fields
            .iter()
            .map(|(key, field)| {
                Ok((key.clone(), fill(field, known, &json::pointer_to(place, key), has_private_text)?))
            })
            .collect(),
        (None, _) => Ok(value.clone()),
    }
}

fn copy(
    Reference { step, pointer }: &Reference,
    known: &KnownSteps,
    place: &str,
    has_private_text: &mut bool,
) -> Result<Value, Problem> {
    let missing = |fix| unusable(format!("`{step}` has no value at {}.", quote(pointer)), fix, place);
    match known.get(step) {
        Some(Known::Inference(value)) => value
            .pointer(pointer)
            .cloned()
            .ok_or_else(|| missing(format!("Use `{step}` for its whole value."))),
        Some(Known::Read(served, _)) => {
            let output = &served.output;
            let field = json::unescape_token(first_token(pointer));
            let rest = pointer.get(1 + first_token(pointer).len()..).unwrap_or_default();
            let value = if pointer.is_empty() {
                Some(output.whole().into())
            } else {
                output.get(&field).and_then(|value| value.pointer(rest)).cloned()
            };
            let value = value.ok_or_else(|| {
                missing(use_one_of(output.whole().keys().map(|field| format!("{step}/{field}"))))
            })?;
            let is_private = if pointer.is_empty() {
                !output.private.is_empty()
            } else {
                output.private.contains_key(&field)
            };
            *has_private_text |= is_private && !(value.is_number() || value.is_boolean() || value.is_null());
            Ok(value)
        }
        Some(Known::Effect(_)) => Err(unusable(
            "An effect's output cannot stand inside a list or an object.",
            "Use it for a whole field.",
            place,
        )),
        Some(Known::Later) | None => Err(unusable(
            format!("`{step}` gives no value before the plan is approved."),
            "Copy from an earlier read or inference.",
            place,
        )),
    }
}
