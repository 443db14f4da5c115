//! Makes an owner's changes to a proposal's JSON.

use std::collections::{HashMap, HashSet};

use contract::{
    ids::StepId,
    json::{self, Object},
    manifest::Sealed,
    problem::{Code, Problem},
    proposal::Placeholder,
    view::{Editor, EditorKind},
    vocabulary::NodeKind,
};
use serde_json::Value;

use super::{Change, NewValue};
use crate::{seal::Edited, views::Reading};

/// Adds what it changes to `edited`.
pub fn set_values(
    document: &mut Value,
    changes: impl Iterator<Item = Change>,
    sealed: &Sealed,
    reading: &Reading,
    edited: &mut Edited,
) -> Result<(), Problem> {
    let mut inferred: HashMap<StepId, Value> = HashMap::new();
    for Change { step, path, value } in changes {
        let blame = |problem: Problem| problem.at(format!("/{path}")).in_step(&step);
        let invalid = |detail: &str, fix: &str| blame(Code::InvalidValue.because(detail, fix));
        let fixed = || invalid("This value cannot be edited.", "Reject the plan with a reason instead.");
        let (editor, present) =
            sealed.node(&step).and_then(|node| reading.editor_at(node, &path)).ok_or_else(fixed)?;
        let Some(value) = new_value(value, &editor, &present).map_err(blame)? else { continue };
        let input = step_mut(document, &step)
            .and_then(|step| step.entry("input").or_insert(Object::new().into()).as_object_mut());
        let (holder, key) = input.and_then(|input| place_mut(input, &path)).ok_or_else(fixed)?;
        // A value that comes from an inference is changed there, so that all its uses stay in step.
        match holder.get(key).and_then(|written| inference_behind(written, sealed)) {
            _ if value.is_null() => drop(holder.shift_remove(key)),
            Some(source) if inferred.get(&source).is_some_and(|other| !json::same(other, &value)) => {
                let detail = "This value is used twice, and was given two different values.";
                return Err(invalid(detail, "Change it in one place."));
            }
            Some(source) => drop(inferred.insert(source, value)),
            None => drop(holder.insert(key.to_owned(), value)),
        }
        edited.entry(step).or_default().extend(path.split('/').next().map(str::to_owned));
    }
    for (source, value) in inferred {
        step_mut(document, &source).and_then(|step| step.insert("infer".to_owned(), value));
        edited.entry(source).or_default();
    }
    Ok(())
}

pub fn drop_steps(document: &mut Value, dropped: &HashSet<StepId>) {
    let Some(steps) = document.get_mut("steps").and_then(Value::as_array_mut) else { return };
    let is_dropped = |id: &Value| id.as_str().is_some_and(|id| dropped.contains(id));
    steps.retain(|step| !step.get("id").is_some_and(is_dropped));
    for after in steps.iter_mut().filter_map(|step| step.get_mut("after")?.as_array_mut()) {
        after.retain(|id| !is_dropped(id));
    }
}

/// The inference whose whole value `written` copies.
fn inference_behind(written: &Value, sealed: &Sealed) -> Option<StepId> {
    let Ok(Some(Placeholder::From(from))) = Placeholder::read(written, "") else { return None };
    (from.pointer.is_empty() && sealed.node(&from.step)?.kind() == NodeKind::Inference).then_some(from.step)
}

fn step_mut<'a>(document: &'a mut Value, id: &StepId) -> Option<&'a mut Object> {
    let steps = document.get_mut("steps")?.as_array_mut()?;
    steps.iter_mut().find(|step| step.get("id").is_some_and(|found| found == id.as_str()))?.as_object_mut()
}

/// The object that holds the value at `path`, and its key there.
fn place_mut<'a>(input: &'a mut Object, path: &'a str) -> Option<(&'a mut Object, &'a str)> {
    match path.split_once('/') {
        Some((field, slot)) => {
            Some((input.entry(field).or_insert(Object::new().into()).as_object_mut()?, slot))
        }
        None => Some((input, path)),
    }
}

/// `None` where nothing changes. Withheld text that was left blank stays as it is.
fn new_value(value: NewValue, editor: &Editor, present: &Value) -> Result<Option<Value>, Problem> {
    let with_plain_line_ends = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    let tidy = |text: &str| with_plain_line_ends(text).trim().to_owned();
    let value = match value {
        NewValue::Json(value)
            if Placeholder::read(&value, "")?.is_some()
                || value.as_array().is_some_and(|items| items.iter().any(Value::is_object)) =>
        {
            return Err(Code::InvalidValue.because("An edit takes a plain value.", "Give the value itself."));
        }
        NewValue::Json(value) => value,
        NewValue::Typed(text) if tidy(&text) == tidy(&editor.text) => return Ok(None),
        NewValue::Typed(text) => match (tidy(&text), &editor.kind) {
            (text, _) if text.is_empty() => Value::Null,
            (text, EditorKind::Number) => {
                json::parse(text.trim_end_matches('%').as_bytes(), json::LargeNumbers::Refuse)
                    .ok()
                    .filter(Value::is_number)
                    .ok_or_else(|| {
                        Code::InvalidValue.because(
                            "This is not a plain number.",
                            "Use digits and a point, without separators: 1250.5.",
                        )
                    })?
            }
            // It may be a file's content, whose indents and line ends the owner did not mean to change.
            (tidied, EditorKind::Paragraphs) => {
                let line_end = if editor.text.contains("\r\n") { "\r\n" } else { "\n" };
                let was_trimmed = editor.text.trim() == editor.text;
                if was_trimmed { tidied } else { with_plain_line_ends(&text) }.replace('\n', line_end).into()
            }
            (text, EditorKind::Addresses) => {
                text.split([',', ';', '\n']).map(str::trim).filter(|address| !address.is_empty()).collect()
            }
            (text, _) => text.into(),
        },
    };
    // Retyping withheld text word for word is the person's own writing, so only visible text can be "unchanged".
    Ok((editor.text.is_empty() && !present.is_null() || !json::same(&value, present)).then_some(value))
}
