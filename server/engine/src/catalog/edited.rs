//! Templates as admins read and write them, and a catalog with theirs in place of its own.

use std::{collections::BTreeMap, sync::Arc};

use connectors::CatalogFault;
use contract::view::TemplateText;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Catalog, Fields, Operation, System, TemplateEntry, template::Template};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    #[serde(default)]
    effects: std::collections::BTreeSet<contract::vocabulary::EffectClass>,
    #[serde(default)]
    slots: Fields,
}

impl TemplateEntry {
    pub fn from_text(text: &TemplateText) -> Result<Self, CatalogFault> {
        let Definition { effects, slots } = toml::from_str(&text.definition).map_err(|error| {
            let line = text
                .definition
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|b| *b == b'\n');
            CatalogFault::new("definition", format!("line {}: {}", line.count() + 1, error.message()))
        })?;
        for (field, value) in [("name", &text.name), ("subject", &text.subject), ("body", &text.body)] {
            let is_one_line = field == "body" || !value.contains(char::is_control);
            super::check::require(!value.trim().is_empty() && is_one_line, field, || {
                format!("fill in the {field}{}", if field == "body" { "" } else { ", on one line" })
            })?;
        }
        let (name, subject) = (text.name.trim().to_owned(), text.subject.trim().to_owned());
        let entry = Self { name, subject, body: text.body.replace("\r\n", "\n"), effects, slots };
        Template::compile(entry.clone()).map(|_| entry)
    }

    pub fn to_text(&self) -> TemplateText {
        let line =
            |key: String, value: Value| Some(format!("{key} = {}\n", toml::Value::try_from(value).ok()?));
        let slots = self.slots.iter().map(|(name, slot)| {
            let says_something = |(key, value): &(String, Value)| {
                slot.schema.contains_key(key)
                    || (key != "required" && ![json!(null), json!(false), json!([])].contains(value))
            };
            let keys =
                json!(slot).as_object().cloned().unwrap_or_default().into_iter().filter(says_something);
            let is_bare = name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
            line(
                format!("slots.{}", if is_bare { name.clone() } else { json!(name).to_string() }),
                keys.collect(),
            )
        });
        let effects = (!self.effects.is_empty()).then(|| line("effects".to_owned(), json!(self.effects)));
        TemplateText {
            name: self.name.clone(),
            subject: self.subject.clone(),
            body: self.body.clone(),
            definition: effects.into_iter().chain(slots).flatten().collect(),
        }
    }
}

impl Catalog {
    /// It keeps its connections. Templates are in no operation's revision, since a plan holds its own text.
    pub(crate) fn edit_templates(
        &mut self,
        system: &str,
        edits: &BTreeMap<String, Option<TemplateEntry>>,
    ) -> Result<(), CatalogFault> {
        let Some(place) = self.systems.iter_mut().find(|found| found.id == system) else { return Ok(()) };
        let mut edited = System::clone(place);
        for (id, entry) in edits {
            match entry {
                Some(entry) => edited.templates.insert(id.clone(), Template::compile(entry.clone())?.into()),
                None => edited.templates.remove(id),
            };
        }
        *place = Arc::new(edited);
        for operation in self.operations.values_mut().filter(|operation| operation.system.id == system) {
            *operation = Arc::new(Operation { system: place.clone(), ..Operation::clone(operation) });
        }
        Ok(())
    }

    pub(crate) fn sends_templates(&self, system: &str) -> bool {
        self.operations().any(|operation| operation.system.id == system && operation.entry.templated)
    }
}
