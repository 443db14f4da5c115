//! What a plan's finished effects have written, so that its own work does not make its evidence stale.

use std::collections::{HashMap, HashSet};

use contract::{
    gate::{OwnWrites, approved_input},
    ids::{RecordId, TargetId},
    manifest::{Access, Node},
    vault::Vault,
};

use crate::plan::Plan;

/// In a write set, any kind of record.
const ANY_KIND: &str = "*";

#[derive(Default)]
pub struct Log {
    /// Without an id, what was written to unnamed records of that kind.
    records: HashMap<(TargetId, String, Option<RecordId>), OwnWrites>,
    kinds: HashSet<(TargetId, String)>,
}

impl Log {
    pub fn of(plan: &Plan, vault: &Vault) -> Self {
        let mut log = Self::default();
        plan.steps().filter(|(_, status)| status.has_succeeded()).for_each(|(node, _)| log.add(node, vault));
        log
    }

    pub fn add(&mut self, node: &Node, vault: &Vault) {
        if node.writes.is_empty() {
            return;
        }
        let mut input = approved_input(node, vault, None).unwrap_or_default();
        // They are compared with what a read gives, which is redacted.
        input.iter_mut().for_each(|(field, value)| crate::catalog::redact::credentials(field, value));
        for write in &node.writes {
            self.kinds.insert((node.target.clone(), write.kind.clone()));
            let own =
                self.records.entry((node.target.clone(), write.kind.clone(), write.id.clone())).or_default();
            let value = |field: &String| input.get(field).filter(|_| write.id.is_some()).cloned();
            own.fields.extend(write.fields.iter().map(|field| (field.clone(), value(field))));
            // A new record leaves the others of its kind as they were.
            own.everything |= write.fields.is_empty() && (write.id.is_some() || write.kind == ANY_KIND);
        }
    }

    /// All that bears on one part of a read set.
    pub fn bearing_on(&self, target: &TargetId, read: &Access) -> OwnWrites {
        let Some(id) = &read.id else {
            let is_touched = |(written, kind): &(TargetId, String)| {
                written == target
                    && [ANY_KIND, &read.kind].iter().any(|name| kind == name || read.kind == ANY_KIND)
            };
            return OwnWrites { everything: self.kinds.iter().any(is_touched), ..OwnWrites::default() };
        };
        let mut all = OwnWrites::default();
        for (kind, id) in [(read.kind.as_str(), Some(id)), (&read.kind, None), (ANY_KIND, None)] {
            if let Some(own) = self.records.get(&(target.clone(), kind.to_owned(), id.cloned())) {
                all.fields.extend(own.fields.clone());
                all.everything |= own.everything;
            }
        }
        all
    }
}
