//! Which of an effect's values an owner can edit, and how.

use contract::{
    json,
    manifest::{Node, Term},
    vault::Sensitivity,
    view::*,
};
use serde_json::Value;

use super::reading::Reading;
use crate::{
    catalog::{FieldRole, template},
    wording,
};

impl Reading<'_> {
    /// How the value at `path` can be edited, and what it is now. Records, and a template's words, cannot be.
    pub fn editor_at(&self, node: &Node, path: &str) -> Option<(Editor, Value)> {
        let entry = self.entry(node).filter(|_| node.kind().is_effect())?;
        let (field, value, sensitivity) = match path.split_once('/') {
            Some((template::SLOTS, slot)) => (
                self.template(node)?.slots.get(slot)?,
                self.raw_input(node, template::SLOTS)?.0.get(slot)?,
                Sensitivity::Identity,
            ),
            Some(_) => return None,
            None if entry.templated
                && (template::RENDERED.contains(&path)
                    || [template::NAME, template::SLOTS].contains(&path)) =>
            {
                return None;
            }
            None if matches!(node.input.get(path), Some(Term::From(_) | Term::Within(_))) => return None,
            None => {
                let (value, sensitivity) =
                    self.raw_input(node, path).unwrap_or((&Value::Null, Sensitivity::Identity));
                (entry.input.get(path).filter(|field| field.record.is_none())?, value, sensitivity)
            }
        };
        let is_number = (field.has_type("number") || field.has_type("integer")) && !value.is_string();
        let kind = match field.keyword("enum").map(json::strings) {
            _ if field.role == Some(FieldRole::Recipient) && field.has_type("array") => EditorKind::Addresses,
            _ if is_number => EditorKind::Number,
            _ if !field.has_type("string") => return None,
            Some(choices) => EditorKind::OneOf(choices.into_iter().map(str::to_owned).collect()),
            None if field.has_format("date") => EditorKind::Date,
            None if field.single_line
                || !field.holds_prose(&"text".into())
                || field.role == Some(FieldRole::Reference) =>
            {
                EditorKind::Line
            }
            None => EditorKind::Paragraphs,
        };
        let text =
            if sensitivity.is_shown_to(self.role) { wording::value(value, None) } else { String::new() };
        let text = if value.as_array().is_some_and(Vec::is_empty) { String::new() } else { text };
        Some((Editor { path: path.to_owned(), kind, text }, value.clone()))
    }
}
