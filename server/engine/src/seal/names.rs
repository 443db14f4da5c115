//! The names of the accounts, records and templates that a plan touches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use contract::{
    ids::{PersonId, RecordId, StepId},
    json::{self, Object},
    manifest::Sealed,
    vault::{Slot, Vault},
    vocabulary::{Label, NodeKind, Recovery},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{DryRun, Resolved};
use crate::{
    catalog::{TemplateEntry, template},
    wording,
};

/// What views need besides the manifest. It is kept in the vault, since a contact's name is personal.
#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    pub subjects: BTreeMap<RecordId, String>,
    /// By `kind/id`.
    pub records: BTreeMap<String, String>,
    /// By `kind/id`, so that a plan which touches a person's record is found by their address.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub addresses: BTreeMap<String, String>,
    /// By `system.template`.
    pub templates: BTreeMap<String, TemplateEntry>,
    /// For each private read of an account's record: its owner, who alone among owners may have it revealed.
    pub private_to: BTreeMap<StepId, Option<PersonId>>,
    /// In an undo: the steps whose records had already changed when it was sealed.
    pub moved_on: BTreeSet<StepId>,
}

impl Names {
    /// Empty where the vault has none that can be read.
    pub fn kept_in(vault: &Vault) -> Self {
        vault.value(&Slot::names()).and_then(|names| Self::deserialize(names).ok()).unwrap_or_default()
    }

    /// By `kind/id`, the address or else the id of each record that shares its name, or that a step changes for good.
    /// The duplicate that a merge or a deletion is meant for usually has the name of the record to keep.
    pub fn marks(&self, sealed: &Sealed) -> HashMap<String, String> {
        let lasting = (sealed.effects())
            .filter(|node| node.kind() == NodeKind::Mutation && node.recovery == Recovery::Irreversible)
            .flat_map(|node| node.effect().into_iter().flat_map(|effect| &effect.records));
        let lasting: BTreeSet<String> =
            lasting.map(|record| format!("{}/{}", record.kind, record.id)).collect();
        let mut namesakes: HashMap<(&str, String), Vec<(&String, &str)>> = HashMap::new();
        for (record, name) in &self.records {
            let (kind, id) = record.split_once('/').unwrap_or_default();
            namesakes.entry((kind, name.to_lowercase())).or_default().push((record, id));
        }
        let mut marks = HashMap::new();
        for group in namesakes.values() {
            let addresses: BTreeSet<_> =
                group.iter().filter_map(|(record, _)| self.addresses.get(*record)).collect();
            for (record, id) in
                group.iter().filter(|(record, _)| group.len() > 1 || lasting.contains(*record))
            {
                let address = self.addresses.get(*record).filter(|_| addresses.len() == group.len());
                marks.insert((*record).clone(), wording::excerpt(address.map_or(*id, String::as_str), 80));
            }
        }
        marks.retain(|record, mark| self.records.get(record) != Some(mark));
        marks
    }
}

pub fn names(found: &DryRun) -> Names {
    let (mut names, mut records) = (Names::default(), BTreeSet::new());
    names.subjects.extend(found.parties.subjects.iter().map(|(id, party)| (id.clone(), party.name.clone())));
    for (step, resolved) in &found.steps {
        if let Resolved::Read(call, ..) = resolved
            && call.arguments.operation.entry.strictest_label() == Label::Private
        {
            names.private_to.extend(
                call.subjects().next().map(|subject| (step.id.clone(), found.owners.get(subject).cloned())),
            );
        }
        // A later step finds the record as the earlier ones leave it, which cannot be seen yet.
        let written = resolved
            .call()
            .and_then(|call| call.written())
            .filter(|record| records.insert((&record.kind, &record.id)));
        let now = written.map(|record| record.fetched.output.whole());
        let has_moved_on = |(expected, now): (&Object, Object)| {
            expected.iter().any(|(field, value)| now.get(field).is_some_and(|now| !json::agrees(value, now)))
        };
        names
            .moved_on
            .extend(found.expected.get(&step.id).zip(now).is_some_and(has_moved_on).then(|| step.id.clone()));
    }
    for call in found.steps.iter().filter_map(|(_, resolved)| resolved.call()) {
        for (_, record) in &call.records {
            let key = || format!("{}/{}", record.kind, record.id);
            names.records.extend(record.name.clone().map(|name| (key(), name)));
            names.addresses.extend(record.address.clone().map(|address| (key(), address)));
        }
        let id = call.arguments.values.get(template::NAME).and_then(Value::as_str);
        if let Some((id, template)) = id.zip(call.arguments.template.as_ref()) {
            names.templates.insert(format!("{}.{id}", call.arguments.operation.system.id), template.clone());
        }
    }
    names
}
