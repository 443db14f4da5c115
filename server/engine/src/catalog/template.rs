//! Message templates: the operator's words around slots that can hold no prose.

use connectors::CatalogFault;
use contract::{
    json::{self, Object},
    problem::{Code, Problem, use_one_of},
    view::Piece,
};
use serde_json::{Value, json};

use super::{Field, Fields, Inputs, System, TemplateEntry, check};
use crate::wording;

/// The input fields of a templated operation.
pub const NAME: &str = "template";
pub const SLOTS: &str = "slots";
/// Those that the server fills in.
pub const RENDERED: [&str; 2] = ["subject", "body"];

pub struct Template {
    pub entry: TemplateEntry,
    slots: Inputs,
}

pub(super) fn add_fields(fields: &mut Fields) {
    let field = |title: &str, kind: &str, required| Field {
        title: Some(title.to_owned()),
        required,
        schema: Object::from_iter([("type".to_owned(), kind.into())]),
        ..Field::default()
    };
    let [subject, body] = RENDERED;
    fields.insert(NAME.into(), field("Template", "string", true));
    fields.insert(SLOTS.into(), field("Values", "object", true));
    fields.insert(subject.into(), Field { single_line: true, ..field("Subject", "string", true) });
    fields.insert(body.into(), field("Text", "string", true));
}

impl Template {
    pub(super) fn compile(mut entry: TemplateEntry) -> Result<Self, CatalogFault> {
        check::keywords("slots", entry.slots.iter())?;
        for (name, slot) in &mut entry.slots {
            if !is_bounded(slot) {
                return Err(CatalogFault::new(
                    format!("slots.{name}"),
                    format!("slot `{name}` could hold prose; make it a number, a date or an `enum`"),
                ));
            }
            slot.required = true;
        }
        for (field, text) in RENDERED.into_iter().zip([&entry.subject, &entry.body]) {
            if !has_whole_blanks(text) {
                return Err(CatalogFault::new(
                    field,
                    "write each blank as {day}, in single braces, and use no other braces",
                ));
            }
        }
        if let Some((name, _)) = parts(&entry.subject)
            .chain(parts(&entry.body))
            .find(|(name, is_slot)| *is_slot && !entry.slots.contains_key(*name))
        {
            return Err(CatalogFault::new("body", format!("the text has {{{name}}}; add `slots.{name}`")));
        }
        Ok(Self { slots: Inputs::compile(&mut entry.slots, None)?, entry })
    }
}

/// Every type that it allows must be, since the agent picks among them.
fn is_bounded(slot: &Field) -> bool {
    let types = slot.schema.get("type").map(json::strings).unwrap_or_default();
    let bounds = |kind: &&str| match *kind {
        "number" | "integer" | "boolean" | "null" => true,
        "string" => slot.record.is_none() && !slot.schema.contains_key("items") && slot.bounds(&json!("")),
        _ => false,
    };
    !types.is_empty() && types.iter().all(bounds)
}

impl System {
    /// Checks the slots in `input`, and adds the subject and the text.
    pub fn render(&self, input: &mut Object, place: &str) -> Result<&Template, Problem> {
        if let Some(name) = RENDERED.into_iter().find(|name| input.contains_key(*name)) {
            let problem = Code::UnknownField
                .because(format!("The template sets `{name}`."), "Remove it, and fill `slots` instead.");
            return Err(problem.at(json::pointer_to(place, name)));
        }
        let template =
            input.get(NAME).and_then(|name| self.templates.get(name.as_str()?)).ok_or_else(|| {
                Code::InvalidValue
                    .because("There is no such template.", use_one_of(self.templates.keys()))
                    .at(json::pointer_to(place, NAME))
            })?;
        let place = json::pointer_to(place, SLOTS);
        let Value::Object(slots) = input.entry(SLOTS).or_insert_with(|| json!({})) else {
            return Err(Code::InvalidValue
                .because("`slots` is not an object.", "Give each slot's name and value.")
                .at(place));
        };
        template.slots.finish(slots, &[], &place)?;
        let text = |field| {
            template.entry.pieces(field, slots).into_iter().map(|piece| piece.text).collect::<String>()
        };
        let rendered = RENDERED.map(|field| (field.to_owned(), text(field).into()));
        input.extend(rendered);
        Ok(template)
    }
}

impl TemplateEntry {
    /// One of the [`RENDERED`] fields, with its slots filled.
    pub fn pieces(&self, field: &str, slots: &Object) -> Vec<Piece> {
        let piece = |(text, is_slot): (&str, bool)| {
            let filled =
                slots.get(text).filter(|_| is_slot).map(|value| wording::value(value, self.slots.get(text)));
            Piece { text: filled.unwrap_or_else(|| text.to_owned()), is_slot }
        };
        parts(if field == RENDERED[0] { &self.subject } else { &self.body }).map(piece).collect()
    }
}

fn has_whole_blanks(pattern: &str) -> bool {
    let braces: String = pattern.matches(['{', '}']).collect();
    braces.replace("{}", "").is_empty() && !pattern.contains("{}")
}

/// Splits `a {b} c` into its text and its slots' names.
fn parts(pattern: &str) -> impl Iterator<Item = (&str, bool)> {
    pattern
        .split(['{', '}'])
        .enumerate()
        .map(|(index, part)| (part, index % 2 == 1))
        .filter(|(part, _)| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_single_braces_around_a_name_make_a_blank() {
        assert!(has_whole_blanks("By {day}{time}.") && has_whole_blanks("No blank"));
        for pattern in ["By {{day}}", "By {day", "By day}", "By }day{", "By {}"] {
            assert!(!has_whole_blanks(pattern), "{pattern}");
        }
    }

    #[test]
    fn a_slot_is_bounded_only_if_each_of_its_types_is() {
        for (slot, expected) in [
            (json!({"type": ["number", "null"]}), true),
            (json!({"type": "string", "format": "date"}), true),
            (json!({"type": "string", "enum": ["gold"]}), true),
            (json!({"type": ["number", "string"]}), false),
            (json!({"type": ["boolean", "array"]}), false),
            (json!({"type": "string", "items": {"enum": ["gold"]}}), false),
            (json!({}), false),
        ] {
            assert_eq!(is_bounded(&serde_json::from_value(slot.clone()).unwrap()), expected, "{slot}");
        }
    }
}
