//! One plan as one role may read it. Every value that reaches a page passes through here.

use std::{collections::HashMap, sync::Arc};

use contract::{
    ids::{RecordId, StepId, TargetId},
    json,
    manifest::{Node, Sealed, Term},
    proposal::Bounds,
    vault::{Entry, Sensitivity, Slot, Vault},
    view::Shown,
    vocabulary::{NodeKind, Role},
};
use serde_json::Value;

use crate::{
    Engine,
    catalog::{Field, OperationEntry, TemplateEntry, template},
    seal::{Names, size, size_of},
    wording,
};

pub struct Reading<'a> {
    engine: &'a Engine,
    pub sealed: &'a Sealed,
    pub vault: &'a Vault,
    pub role: Role,
    pub names: Names,
    /// What is added to a record's name to tell it from others.
    pub marks: HashMap<String, String>,
    /// For a step and a field: the earlier step of this plan that sets the same field of the same record.
    overwritten: HashMap<(&'a StepId, &'a str), &'a Node>,
    /// The largest number that the plan writes to a field of a record.
    largest_writes: HashMap<(&'a TargetId, &'a String, &'a Option<RecordId>, &'a String), f64>,
}

impl<'a> Reading<'a> {
    pub fn new(engine: &'a Engine, sealed: &'a Sealed, vault: &'a Vault, role: Role) -> Self {
        let names = Names::kept_in(vault);
        let marks = names.marks(sealed);
        let (mut latest, mut overwritten, mut largest_writes) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        for node in sealed.effects() {
            for write in node.writes.iter().filter(|write| write.id.is_some()) {
                for field in &write.fields {
                    let place = (&node.target, &write.kind, &write.id, field);
                    if let Some(size) = node.input.get(field).and_then(size_of) {
                        let largest: &mut f64 = largest_writes.entry(place).or_default();
                        *largest = largest.max(size);
                    }
                    let earlier = latest.insert(place, node);
                    overwritten.extend(earlier.map(|earlier| ((&node.id, field.as_str()), earlier)));
                }
            }
        }
        Self { engine, sealed, vault, role, names, marks, overwritten, largest_writes }
    }

    pub fn entry(&self, node: &Node) -> Option<Arc<OperationEntry>> {
        self.engine.entry(&node.operation.revision)
    }

    /// A value of the given sensitivity. Numbers and the like are not prose, so only privacy withholds them.
    pub fn show(&self, value: &Value, sensitivity: Sensitivity, field: Option<&Field>) -> Shown {
        let is_bounded =
            sensitivity == Sensitivity::Internal && field.unwrap_or(&Field::default()).bounds(value);
        let text = wording::value(value, field);
        if text.is_empty() {
            Shown::Nothing
        } else if is_bounded || sensitivity.is_shown_to(self.role) {
            Shown::Text { text }
        } else {
            Shown::Withheld {
                characters: text.chars().count().try_into().unwrap_or(u32::MAX),
                can_reveal: sensitivity.can_be_revealed_to(self.role),
            }
        }
    }

    pub fn slot(&self, slot: &Slot, field: Option<&Field>) -> Shown {
        self.vault
            .entry(slot)
            .map_or(Shown::Erased, |entry| self.show(&entry.value, entry.sensitivity, field))
    }

    /// One field of a slot that holds several.
    pub fn part(&self, slot: &Slot, name: &str, field: Option<&Field>) -> Option<Shown> {
        let Entry { value, sensitivity, .. } = self.vault.entry(slot)?;
        Some(self.show(value.get(name)?, *sensitivity, field))
    }

    /// An input's value, whoever may see it. Show it only through [`Self::show`].
    pub fn raw_input<'n>(&'n self, node: &'n Node, name: &str) -> Option<(&'n Value, Sensitivity)> {
        match node.input.get(name)? {
            Term::Value(value) => Some((value, Sensitivity::Identity)),
            Term::Commitment(_) => {
                self.vault.entry(&Slot::input(&node.id, name)).map(|entry| (&entry.value, entry.sensitivity))
            }
            Term::From(_) | Term::Within(_) => {
                Some((self.vault.value(&Slot::frozen(&node.id))?.get(name)?, Sensitivity::Identity))
            }
        }
    }

    pub fn input(&self, node: &Node, name: &str, field: Option<&Field>) -> Shown {
        if let Some((value, sensitivity)) = self.raw_input(node, name) {
            let record = field
                .and_then(|field| self.record_name(field.record.as_ref()?, &RecordId::from_json(value)?));
            return record.map_or_else(|| self.show(value, sensitivity, field), |text| Shown::Text { text });
        }
        let description = match node.input.get(name) {
            None => return Shown::Nothing,
            Some(Term::Value(_) | Term::Commitment(_)) => return Shown::Erased,
            Some(Term::From(from)) => {
                format!(
                    "Known once “{}” is done",
                    self.sealed.node(&from.step).map(|source| self.plain_title(source)).unwrap_or_default()
                )
            }
            Some(Term::Within(bounds)) => format!(
                "{}, chosen by the agent when it runs",
                wording::capital(&bounds_in_words(bounds, field))
            ),
        };
        Shown::Later { description }
    }

    /// What a field will hold when this step changes it.
    pub fn before(&self, node: &Node, name: &str, field: Option<&Field>) -> Option<Shown> {
        match self.overwritten.get(&(&node.id, name)) {
            Some(earlier) => Some(self.input(earlier, name, field)),
            None => self.part(&Slot::before(&node.id), name, field),
        }
    }

    /// The most that a field of a step's record holds from that step on, if the reader may see it. A step that
    /// would lower it later may never run.
    pub fn most_held(&self, node: &Node, name: &String) -> Option<f64> {
        let written = node
            .writes
            .iter()
            .find_map(|write| self.largest_writes.get(&(&node.target, &write.kind, &write.id, name)));
        if let Some(own) = node.input.get(name) {
            return written.copied().or(size_of(own));
        }
        let before = self.vault.entry(&Slot::before(&node.id))?;
        let held = before
            .value
            .get(name)
            .filter(|held| matches!(self.show(held, before.sensitivity, None), Shown::Text { .. }));
        held.and_then(size).into_iter().chain(written.copied()).reduce(f64::max)
    }

    pub fn record_name(&self, kind: &str, id: &RecordId) -> Option<String> {
        let record = format!("{kind}/{id}");
        let name = self.names.records.get(&record)?;
        Some(self.marks.get(&record).map_or_else(|| name.clone(), |mark| format!("{name} ({mark})")))
    }

    pub fn subjects<'s>(&self, ids: impl IntoIterator<Item = &'s RecordId>) -> Vec<String> {
        ids.into_iter()
            .map(|id| self.names.subjects.get(id).cloned().unwrap_or_else(|| id.to_string()))
            .collect()
    }

    /// The record that a step reads or writes.
    pub fn record_of(&self, node: &Node) -> Option<String> {
        accessed(node).map(|(kind, id)| self.record_name(kind, id).unwrap_or_else(|| id.to_string()))
    }

    /// The same, by its name alone.
    pub fn short_record_of(&self, node: &Node) -> Option<String> {
        let (kind, id) = accessed(node)?;
        Some(self.names.records.get(&format!("{kind}/{id}")).cloned().unwrap_or_else(|| id.to_string()))
    }

    pub fn template(&self, node: &Node) -> Option<&TemplateEntry> {
        let Term::Value(id) = node.input.get(template::NAME)? else { return None };
        self.names.templates.get(&format!("{}.{}", node.operation.name.system(), id.as_str()?))
    }

    /// The catalog's sentence for a step, with its account's name.
    pub fn sentence(&self, node: &Node, pattern: Option<&String>) -> String {
        let subjects =
            wording::list(self.subjects(node.effect().into_iter().flat_map(|effect| &effect.subjects)), 2);
        // A message to strangers must not borrow the name of an account that the plan merely read.
        let is_to_strangers = node.effect().is_some_and(|effect| {
            effect.records.is_empty()
                && !effect.recipients.is_empty()
                && effect.recipients.iter().all(|list| !list.known.contains(&true))
        });
        let subject = if subjects.is_empty() || is_to_strangers { "somebody outside" } else { &subjects };
        pattern.map_or_else(
            || wording::label(node.operation.name.tool(), None),
            |pattern| pattern.replace("{subject}", subject),
        )
    }

    pub fn plain_title(&self, node: &Node) -> String {
        let entry = self.entry(node);
        self.sentence(
            node,
            entry.as_ref().and_then(|entry| entry.node_title.as_ref().or(entry.sentence.as_ref())),
        )
    }

    /// The field that an inference's value is used for, which gives it its unit.
    pub fn use_of(&self, inference: &Node, value: &Value) -> Option<Field> {
        let users =
            self.sealed.edges.iter().skip(self.sealed.edges.partition_point(|edge| edge.from < inference.id));
        users
            .take_while(|edge| edge.from == inference.id)
            .filter_map(|edge| self.sealed.node(&edge.to))
            .find_map(|user| {
                let is_it = |found: Option<&Value>| found.is_some_and(|found| json::same(found, value));
                let entry = self.entry(user).filter(|_| {
                    user.sources().is_some_and(|sources| sources.copied.contains(&inference.id))
                })?;
                let slots = self.raw_input(user, template::SLOTS).map(|(slots, _)| slots);
                let slot = self.template(user).and_then(|template| {
                    template.slots.iter().find(|(name, _)| is_it(slots.and_then(|slots| slots.get(*name))))
                });
                let field = entry
                    .input
                    .iter()
                    .find(|(name, _)| is_it(self.raw_input(user, name).map(|(found, _)| found)));
                slot.or(field).map(|(_, field)| field.clone())
            })
    }
}

fn accessed(node: &Node) -> Option<(&String, &RecordId)> {
    node.writes.iter().chain(&node.reads).find_map(|access| Some((&access.kind, access.id.as_ref()?)))
}

pub fn bounds_in_words(bounds: &Bounds, field: Option<&Field>) -> String {
    let values: Vec<String> = bounds.extremes().iter().map(|value| wording::value(value, field)).collect();
    match bounds {
        Bounds::Range { .. } => format!("between {}", values.join(" and ")),
        Bounds::OneOf { .. } => format!("one of {}", values.join(", ")),
    }
}

/// A value for use within a title or a sentence, if it is short and may be seen.
pub fn brief(shown: &Shown) -> Option<String> {
    match shown {
        Shown::Text { text } if text.chars().count() <= 60 && !text.contains('\n') => Some(text.clone()),
        Shown::Nothing => Some("nothing".to_owned()),
        _ => None,
    }
}

/// The same, but a record's name is never too long.
pub fn brief_value(shown: &Shown, field: Option<&Field>) -> Option<String> {
    match shown {
        Shown::Text { text } if field.is_some_and(|field| field.record.is_some()) => Some(text.clone()),
        shown => brief(shown),
    }
}

/// For each node, the most waits on any way to it, its own included.
pub fn waits_up_to(sealed: &Sealed) -> HashMap<&StepId, usize> {
    let mut waits = HashMap::new();
    for node in &sealed.nodes {
        let earlier = sealed.prerequisites(&node.id).iter().filter_map(|needed| waits.get(needed)).max();
        waits.insert(&node.id, earlier.unwrap_or(&0) + usize::from(node.kind() == NodeKind::Wait));
    }
    waits
}
