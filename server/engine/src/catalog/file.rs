//! A catalog file, as the operator writes it.

use std::collections::{BTreeMap, BTreeSet};

use connectors::{Connection, Route, Tool};
use contract::{
    ids::TargetId,
    json::Object,
    time::Span,
    vocabulary::{EffectClass, Label, Recovery},
};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Fields;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogFile {
    /// The prefix of its operations' names.
    pub id: String,
    pub name: String,
    pub target: TargetId,
    #[serde(default)]
    pub terms: BTreeSet<String>,
    pub connection: Connection,
    pub action_log: Option<verifier::LogFormat>,
    pub subject: Option<SubjectRule>,
    #[serde(default)]
    pub records: BTreeMap<String, RecordKind>,
    #[serde(default)]
    pub templates: BTreeMap<String, TemplateEntry>,
    #[serde(default)]
    pub operations: IndexMap<String, OperationEntry>,
    /// The text that it was read from, in which faults are placed.
    #[serde(skip)]
    pub(super) source: String,
}

/// Which kind of record plans are about, and where it names its owner and its known contacts.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubjectRule {
    pub record: String,
    pub owner: Option<String>,
    pub contacts: Option<String>,
    pub by_address: Option<AddressLookup>,
}

/// A read that finds the subject to which an address belongs.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddressLookup {
    pub call: String,
    pub input: String,
    /// A JSON Pointer into its output.
    pub subject: String,
}

/// Apart from `read`, each names an output field of that read.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordKind {
    pub read: String,
    #[serde(default = "id")]
    pub id: String,
    pub name: Option<String>,
    pub subject: Option<String>,
    pub address: Option<String>,
}

fn id() -> String {
    "id".to_owned()
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemplateEntry {
    pub name: String,
    pub subject: String,
    pub body: String,
    #[serde(default)]
    pub effects: BTreeSet<EffectClass>,
    #[serde(default)]
    pub slots: Fields,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OperationEntry {
    pub kind: OperationKind,
    /// What it does, for agents.
    pub description: Option<String>,
    /// What it does, for people. `{subject}` stands for the account's name.
    pub sentence: Option<String>,
    /// The same for several at once, with `{count}`.
    pub plural: Option<String>,
    pub node_title: Option<String>,
    /// What one of them is called when they are counted.
    pub noun: Option<String>,
    #[serde(default)]
    pub effects: BTreeSet<EffectClass>,
    /// Left out, an effect is irreversible.
    pub recovery: Option<Recovery>,
    pub channel: Option<String>,
    pub http: Option<Route>,
    pub mcp: Option<Tool>,
    /// The input field that names the record whose fields it sets.
    pub changes: Option<String>,
    /// The input field that names the record that it removes.
    pub removes: Option<String>,
    #[serde(default)]
    pub conditional: bool,
    /// Fields of the changed record that must stay as they are, unless the input sets them.
    #[serde(default)]
    pub protected: Vec<String>,
    pub read_back: Option<ReadBack>,
    /// Left out, a reversible change is undone by setting its fields back.
    pub undo: Option<Undo>,
    #[serde(default)]
    pub templated: bool,
    /// Kinds of record that it searches.
    #[serde(default)]
    pub reads: Vec<String>,
    /// Marks a read as the system's action log. Every other read is configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<verifier::LogShape>,
    /// Kinds of record that it creates, or `kind.field` for what it changes besides.
    #[serde(default)]
    pub writes: Vec<String>,
    #[serde(default)]
    pub side_effects: Vec<String>,
    #[serde(default)]
    pub input: Fields,
    /// A whole JSON Schema, as JSON text. Entries under `input` then add only what a schema cannot say.
    pub input_schema: Option<String>,
    /// The fields that may be passed on. Left out, all are.
    pub output: Option<Fields>,
    /// The label of output fields that have none of their own.
    pub label: Option<Label>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OperationKind {
    Read,
    Mutation,
    Disclosure,
    /// Nobody has said what it does, so it is taken for the worst.
    Unclassified,
}

impl OperationKind {
    pub fn is_effect(self) -> bool {
        self != Self::Read
    }

    pub fn leaves(self) -> bool {
        matches!(self, Self::Disclosure | Self::Unclassified)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadBack {
    /// It may name fields of the input and of the reply.
    pub http: Option<Route>,
    /// A read, whose required fields are taken from the input and the reply.
    pub call: Option<String>,
    /// Input fields that the system does not give back.
    #[serde(default)]
    pub ignore: BTreeSet<String>,
    /// Values that the record must hold besides the input's.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub expect: Object,
    /// How long the system may take to show a write.
    pub settle: Option<Span>,
}

/// The operation that makes up for an effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    pub call: String,
    #[serde(default)]
    pub input: Object,
    /// For each further input field, the field of the effect's confirmed output that fills it.
    #[serde(default)]
    pub from_output: BTreeMap<String, String>,
}

impl OperationEntry {
    /// An unclassified tool could do anything, so it needs a manager and cannot be undone.
    pub(super) fn assume_the_worst(&mut self) {
        if self.kind == OperationKind::Unclassified {
            self.effects.insert(EffectClass::Export);
            self.recovery = Some(Recovery::Irreversible);
            self.side_effects.push(
                "Nobody has recorded what this tool does, so it may change things or send them anywhere."
                    .to_owned(),
            );
        }
    }

    pub fn recovery(&self) -> Recovery {
        self.recovery.unwrap_or(if self.kind.is_effect() {
            Recovery::Irreversible
        } else {
            Recovery::Reversible
        })
    }

    /// The input field that names the record which it writes.
    pub fn written_record(&self) -> Option<&str> {
        self.changes.as_deref().or(self.removes.as_deref())
    }

    pub fn is_verifiable(&self) -> bool {
        self.read_back.is_some() || self.removes.is_some()
    }

    /// For an action log, the schemas of an entry's fields, if the catalog lists them.
    pub fn entry_fields(&self) -> Option<&Object> {
        self.output.as_ref()?.get(&self.log.as_ref()?.entries)?.keyword("properties")?.as_object()
    }

    pub fn volatile(&self) -> BTreeSet<String> {
        self.output
            .iter()
            .flatten()
            .filter(|(_, field)| field.volatile)
            .map(|(name, _)| name.clone())
            .collect()
    }
}
