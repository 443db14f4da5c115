//! An effect's node: whom it concerns, what it writes, and what its record held before.

use std::collections::BTreeSet;

use contract::{
    budget::Budget,
    ids::PersonId,
    json::{self, Object},
    manifest::*,
    proposal::Step,
    vault::{Commitment, Sensitivity, Slot},
    vocabulary::EffectClass,
};

use super::{Builder, sources, whole};
use crate::{
    catalog::FieldRole,
    seal::{fetch::Record, resolve::Call},
};

impl Builder<'_> {
    pub(super) fn effect(&mut self, step: &Step, call: &Call, purpose: Commitment) -> Node {
        let (found, arguments) = (self.found, &call.arguments);
        let entry = &arguments.operation.entry;
        let subjects = found.parties.of(&step.id);
        let mut owners: BTreeSet<&PersonId> =
            subjects.iter().filter_map(|subject| found.owners.get(subject)).collect();
        if subjects.is_empty() {
            owners.insert(&found.authority.delegation.terms.person);
        }
        let touched = |(field, record): &(String, Record)| Touched {
            field: field.clone(),
            kind: record.kind.clone(),
            id: record.id.clone(),
            version: record.fetched.version.clone(),
            subject: record.subject.clone(),
        };
        let mut node = self.call(step, call, Detail::Verification);
        let recipients = arguments.with_role(FieldRole::Recipient).filter_map(|(field, value)| {
            let Term::Commitment(addresses) = node.input.get(field)? else { return None };
            let known = json::strings(value)
                .iter()
                .map(|address| found.parties.is_known(&step.id, call, address))
                .collect();
            Some(Recipients { field: field.clone(), addresses: *addresses, known })
        });
        let before = before(call, found.expected.get(&step.id));
        if let Some((record, (fields, _))) = call.written().zip(before.as_ref()) {
            let mut unredacted = record.fetched.output.unredacted.clone();
            unredacted.retain(|field, _| fields.contains_key(field));
            self.pin_unredacted(step, unredacted);
        }
        let effect = Effect {
            workspace: found.workspace.clone(),
            subjects: subjects.to_vec(),
            owners: owners.into_iter().cloned().collect(),
            purpose,
            sources: sources(step),
            evidence: self.evidence(step),
            records: call.records.iter().map(touched).collect(),
            recipients: recipients.collect(),
            before: before
                .clone()
                .map(|(fields, sensitivity)| self.put(Slot::before(&step.id), sensitivity, fields.into())),
            channel: entry.channel.clone(),
            label: self.label(),
            edited: found.edited.get(&step.id).cloned().unwrap_or_default(),
            conditional: entry.conditional,
            deduplicated: arguments.operation.system.deduplicates,
            verifiable: entry.is_verifiable(),
        };
        node.detail = if entry.kind.leaves() { Detail::Disclosure(effect) } else { Detail::Mutation(effect) };
        node.effects = arguments.classes();
        node.budget = Budget {
            effects: node.effects.iter().map(|class| (*class, 1)).collect(),
            amount: self.amounts.get(&step.id).copied(),
        };
        node.writes = writes(call);
        node.reads = (call.records.iter())
            .map(|(field, record)| {
                let pinned = before
                    .iter()
                    .filter(|_| entry.written_record() == Some(field))
                    .flat_map(|(fields, _)| fields.keys());
                Access {
                    kind: record.kind.clone(),
                    id: Some(record.id.clone()),
                    fields: pinned.cloned().collect(),
                }
            })
            .collect();
        node
    }
}

/// The fields that an effect changes and those that its percentages are taken of, or all of a record that it removes.
fn before(call: &Call, expected: Option<&Object>) -> Option<(Object, Sensitivity)> {
    let entry = &call.arguments.operation.entry;
    let output = &call.written()?.fetched.output;
    let set = call.arguments.names().filter(|name| entry.changes.as_ref() != Some(name));
    let shown: BTreeSet<&String> = set
        .flat_map(|name| entry.input.get(name).and_then(|field| field.of.as_ref()).into_iter().chain([name]))
        .collect();
    let mut fields = output.whole();
    fields.retain(|name, _| entry.removes.is_some() || shown.contains(name));
    fields.extend(expected.cloned().into_iter().flatten().filter(|(name, _)| output.get(name).is_some()));
    let is_private = fields.keys().any(|name| output.private.contains_key(name));
    Some((fields, if is_private { Sensitivity::Private } else { Sensitivity::Internal }))
}

fn writes(call: &Call) -> Vec<Access> {
    let entry = &call.arguments.operation.entry;
    let named = call.written().map(|record| {
        let set = call.arguments.names().filter(|name| entry.changes.as_ref().is_some_and(|id| id != *name));
        Access { kind: record.kind.clone(), id: Some(record.id.clone()), fields: set.cloned().collect() }
    });
    let others = entry.writes.iter().map(|write| match write.split_once('.') {
        Some((kind, field)) => Access { fields: BTreeSet::from([field.to_owned()]), ..whole(kind) },
        None => whole(write),
    });
    // A merge that writes records of its own kind rewrites the one that it keeps.
    let kept = (call.records.iter())
        .filter(|(field, record)| {
            entry.written_record() != Some(field) && entry.writes.contains(&record.kind)
        })
        .filter(|_| entry.effects.contains(&EffectClass::Merge))
        .map(|(_, record)| Access { id: Some(record.id.clone()), ..whole(&record.kind) });
    let writes: Vec<Access> = named.into_iter().chain(kept).chain(others).collect();
    if writes.is_empty() { vec![whole("*")] } else { writes }
}
