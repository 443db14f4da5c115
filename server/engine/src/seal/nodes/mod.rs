//! Turns resolved steps into nodes, putting their prose and personal values in the vault.

mod effect;
mod evidence;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use contract::{
    budget::Budget,
    digest::Digest,
    ids::{OperationName, StepId, TargetId},
    json::{self, Object},
    manifest::*,
    proposal::Step,
    time::Timestamp,
    vault::{Commitment, Sensitivity, Slot, Vault},
    vocabulary::{Label, NodeKind, Recovery, Requirement},
};
use serde_json::Value;

use super::{
    DryRun,
    fetch::Fetched,
    resolve::{Call, Resolved},
    verdict::Analysis,
};
use crate::catalog::{Field, FieldRole, template};

pub struct Builder<'a> {
    pub found: &'a DryRun<'a>,
    pub analysis: &'a Analysis,
    pub deadline: Timestamp,
    pub seed: &'a [u8; 32],
    pub vault: Vault,
    amounts: HashMap<StepId, u64>,
    by_id: HashMap<&'a StepId, &'a (&'a Step, Resolved)>,
}

impl<'a> Builder<'a> {
    pub fn new(
        found: &'a DryRun<'a>,
        analysis: &'a Analysis,
        amounts: HashMap<StepId, u64>,
        deadline: Timestamp,
        seed: &'a [u8; 32],
    ) -> Self {
        let by_id = found.steps.iter().map(|entry| (&entry.0.id, entry)).collect();
        Self { found, analysis, deadline, seed, vault: Vault::default(), amounts, by_id }
    }

    pub fn put(&mut self, slot: Slot, sensitivity: Sensitivity, value: Value) -> Commitment {
        self.vault.put(self.seed, slot, sensitivity, value)
    }

    /// For text of the agent's that nobody has to read in order to approve.
    pub fn aside(&self) -> Sensitivity {
        if self.found.exposed.is_private() { Sensitivity::Private } else { Sensitivity::Internal }
    }

    fn label(&self) -> Label {
        if self.found.exposed.is_private() { Label::Private } else { Label::Internal }
    }

    /// A node that Countersign performs itself.
    pub fn built_in(&self, id: StepId, detail: Detail) -> Node {
        let authority = self.found.authority;
        let mut node = Node {
            id,
            operation: OperationRef {
                name: OperationName::built_in(NodeKind::Read),
                revision: Digest::of(FORMAT.to_string()),
            },
            target: TargetId::built_in(),
            input: BTreeMap::new(),
            output: BTreeMap::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            effects: BTreeSet::new(),
            authority: AuthorityRef {
                delegation_version: authority.delegation.version,
                grant_version: authority.grant.version,
            },
            budget: Budget::default(),
            deadline: self.deadline,
            recovery: Recovery::Reversible,
            detail,
        };
        node.operation.name = OperationName::built_in(node.kind());
        node
    }

    pub fn node(&mut self, step: &Step, resolved: &Resolved, purpose: Commitment) -> Node {
        match resolved {
            Resolved::Wait(duration) => self.built_in(step.id.clone(), Detail::Wait { duration: *duration }),
            Resolved::Inference { value, .. } => self.inference(step, value),
            Resolved::Read(call, served, _) => self.read(step, call, served.as_deref()),
            Resolved::Effect(call) => self.effect(step, call, purpose),
        }
    }

    fn inference(&mut self, step: &Step, value: &Value) -> Node {
        let fresh_until = self.analysis.fresh_until.get(&step.id).copied().unwrap_or(self.found.now);
        let is_bounded = Field::default().bounds(value)
            || value.as_str().is_some_and(|text| self.found.setup.catalog.is_term(text));
        let term = if is_bounded {
            Term::Value(value.clone())
        } else {
            Term::Commitment(self.put(Slot::output(&step.id), self.aside(), value.clone()))
        };
        let inference = Inference {
            label: self.label(),
            fresh_until,
            sources: sources(step),
            edited: self.found.edited.contains_key(&step.id),
        };
        Node {
            output: BTreeMap::from([("value".to_owned(), term)]),
            ..self.built_in(step.id.clone(), Detail::Inference(inference))
        }
    }

    fn call(&mut self, step: &Step, call: &Call, detail: Detail) -> Node {
        let arguments = &call.arguments;
        let mut input = arguments.later.clone();
        for (name, field, value) in arguments.fields() {
            let is_slot_or_name =
                arguments.is_from_template(name) && !template::RENDERED.contains(&name.as_str());
            let term = if is_slot_or_name || field.bounds(value) {
                Term::Value(value.clone())
            } else {
                Term::Commitment(self.put(
                    Slot::input(&step.id, name),
                    self.sensitivity(step, call, name, field, value),
                    value.clone(),
                ))
            };
            input.insert(name.clone(), term);
        }
        let operation = &arguments.operation;
        Node {
            operation: operation.id.clone(),
            target: operation.system.target.clone(),
            input,
            recovery: call.recovery(),
            ..self.built_in(step.id.clone(), detail)
        }
    }

    /// Private-derived text is shown only where it is up for approval.
    fn sensitivity(&self, step: &Step, call: &Call, name: &str, field: &Field, value: &Value) -> Sensitivity {
        let kind = call.arguments.operation.entry.kind;
        let is_up_for_approval =
            matches!(self.analysis.verdict.requirement, Requirement::Owner | Requirement::OwnerAndManager);
        let is_agents_own = match field.role {
            Some(FieldRole::Recipient) => !json::strings(value)
                .iter()
                .all(|address| self.found.parties.is_known(&step.id, call, address)),
            _ => !call.arguments.is_from_template(name),
        };
        match field.role {
            _ if !kind.is_effect() => self.aside(),
            // An undo may put back what a private field held.
            _ if self.found.is_undo
                && call.written().is_some_and(|record| record.fetched.output.private.contains_key(name)) =>
            {
                Sensitivity::Private
            }
            _ if self.found.exposed.is_private() && is_agents_own && !is_up_for_approval => {
                Sensitivity::Private
            }
            Some(FieldRole::Recipient) => Sensitivity::Identity,
            _ if kind.leaves() => Sensitivity::Outgoing,
            _ => Sensitivity::Internal,
        }
    }

    /// Two different credentials look the same once redacted, and a change between them must still be noticed.
    fn pin_unredacted(&mut self, step: &Step, digests: Object) {
        if !digests.is_empty() {
            self.put(Slot::unredacted(&step.id), Sensitivity::Working, digests.into());
        }
    }

    fn read(&mut self, step: &Step, call: &Call, served: Option<&Fetched>) -> Node {
        let operation = &call.arguments.operation;
        let is_granted =
            |field: &str| self.found.authority.grant.terms.allows_field(&operation.id.name, field);
        let read = Read {
            label: served.map_or_else(
                || operation.entry.strictest_label_among(is_granted),
                |served| served.output.label(),
            ),
            read_at: served.map(|served| served.read_at),
            version: served.and_then(|served| served.version.clone()),
        };
        let mut node = self.call(step, call, Detail::Read(read));
        let fields: BTreeSet<String> = served
            .iter()
            .flat_map(|served| served.output.open.keys().chain(served.output.private.keys()))
            .cloned()
            .collect();
        let record = operation
            .record_read()
            .and_then(|(_, field)| call.records.iter().find(|(name, _)| name == field));
        node.reads = match record {
            Some((_, record)) => {
                vec![Access { kind: record.kind.clone(), id: Some(record.id.clone()), fields }]
            }
            None if operation.entry.reads.is_empty() => vec![whole("*")],
            None => operation.entry.reads.iter().map(|kind| whole(kind)).collect(),
        };
        if let Some(Fetched { output, .. }) = served {
            self.pin_unredacted(step, output.unredacted.clone());
            let open = self.put(Slot::output(&step.id), Sensitivity::Internal, output.open.clone().into());
            node.output.insert("fields".into(), Term::Commitment(open));
            if !output.private.is_empty() {
                let private = self.put(
                    Slot::private_output(&step.id),
                    Sensitivity::Private,
                    output.private.clone().into(),
                );
                node.output.insert("private_fields".into(), Term::Commitment(private));
            }
        }
        node
    }
}

fn sources(step: &Step) -> Sources {
    Sources { declared: step.derived_from.clone(), copied: step.copied_from.clone(), join: step.join }
}

fn whole(kind: &str) -> Access {
    Access { kind: kind.to_owned(), id: None, fields: BTreeSet::new() }
}
