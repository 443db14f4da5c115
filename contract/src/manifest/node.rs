//! The nodes of a manifest.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    budget::Budget,
    digest::Digest,
    ids::{OperationName, PersonId, RecordId, StepId, TargetId, WorkspaceId},
    proposal::{Bounds, Join, Reference},
    time::{Span, Timestamp},
    vault::Commitment,
    vocabulary::{EffectClass, Label, NodeKind, Recovery},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub id: StepId,
    pub operation: OperationRef,
    pub target: TargetId,
    pub input: BTreeMap<String, Term>,
    /// What is known of the output at sealing. The operation's schema bounds the rest.
    pub output: BTreeMap<String, Term>,
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    pub effects: BTreeSet<EffectClass>,
    pub authority: AuthorityRef,
    /// What the node spends, at most.
    pub budget: Budget,
    pub deadline: Timestamp,
    pub recovery: Recovery,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Detail {
    Read(Read),
    Inference(Inference),
    Mutation(Effect),
    Disclosure(Effect),
    Wait { duration: Span },
    Decision(Decision),
    Verification,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OperationRef {
    pub name: OperationName,
    /// The digest of the operation's definition in the catalog, with its input and output schemas.
    pub revision: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AuthorityRef {
    pub delegation_version: u32,
    pub grant_version: u32,
}

/// One input or output value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    /// A number, a flag, a date, a record id or a word from the catalog.
    Value(Value),
    /// Prose or a personal value, which the vault holds.
    Commitment(Commitment),
    /// Part of an earlier effect's output.
    From(Reference),
    /// Chosen by the agent when it attempts the step.
    Within(Bounds),
}

/// A part of a read or write set.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    /// The kind of record, or `*` where the catalog does not say.
    pub kind: String,
    /// Left out for records that are created or searched for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<RecordId>,
    /// Empty for the whole record.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub fields: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Read {
    /// The most restricted label among its fields.
    pub label: Label,
    /// Left out for a read that runs after an effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inference {
    pub label: Label,
    /// Its freshness limit, counted from its oldest source.
    pub fresh_until: Timestamp,
    pub sources: Sources,
    /// A person set its value, in an edit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
}

/// What a node directly rests on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sources {
    /// Named in `derived_from`. The join rule says how many must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub declared: Vec<StepId>,
    /// Copied from with `$from`. Each must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copied: Vec<StepId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub join: Option<Join>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Effect {
    pub workspace: WorkspaceId,
    /// The accounts that it concerns.
    pub subjects: Vec<RecordId>,
    /// The people accountable for it.
    pub owners: Vec<PersonId>,
    pub purpose: Commitment,
    pub sources: Sources,
    /// The reads that the gate repeats before this effect.
    pub evidence: Vec<Evidence>,
    /// The existing records that its input names.
    pub records: Vec<Touched>,
    /// What the fields that it writes held at sealing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Commitment>,
    pub recipients: Vec<Recipients>,
    pub channel: Option<String>,
    /// The most restricted label of what may have shaped its values.
    pub label: Label,
    /// The input fields that a person wrote, in an edit.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub edited: BTreeSet<String>,
    /// The target writes only if the record is still as the gate read it.
    pub conditional: bool,
    /// The target carries out an idempotency key at most once.
    pub deduplicated: bool,
    /// It can be read back.
    pub verifiable: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub step: StepId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Touched {
    /// The input field that names it.
    pub field: String,
    pub kind: String,
    pub id: RecordId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<RecordId>,
}

/// The addresses in one input field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recipients {
    pub field: String,
    pub addresses: Commitment,
    /// For each address, whether it is a known contact of the subject.
    pub known: Vec<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    /// Each must approve.
    pub owners: Vec<PersonId>,
    /// A manager who is none of them must approve too.
    pub manager: bool,
}

impl Node {
    pub fn kind(&self) -> NodeKind {
        match self.detail {
            Detail::Read(_) => NodeKind::Read,
            Detail::Inference(_) => NodeKind::Inference,
            Detail::Mutation(_) => NodeKind::Mutation,
            Detail::Disclosure(_) => NodeKind::Disclosure,
            Detail::Wait { .. } => NodeKind::Wait,
            Detail::Decision(_) => NodeKind::Decision,
            Detail::Verification => NodeKind::Verification,
        }
    }

    pub fn effect(&self) -> Option<&Effect> {
        match &self.detail {
            Detail::Mutation(effect) | Detail::Disclosure(effect) => Some(effect),
            _ => None,
        }
    }

    pub fn sources(&self) -> Option<&Sources> {
        match &self.detail {
            Detail::Inference(inference) => Some(&inference.sources),
            _ => self.effect().map(|effect| &effect.sources),
        }
    }

    /// A read that was performed at sealing, and so is evidence.
    pub fn is_pinned_read(&self) -> bool {
        matches!(self.detail, Detail::Read(Read { read_at: Some(_), .. })) && !self.id.is_reserved()
    }

    /// Whether the agent chooses one of its values when it attempts the step.
    pub fn has_open_choice(&self) -> bool {
        self.input.values().any(|term| matches!(term, Term::Within(_)))
    }

    /// A read that runs in its turn, after an effect or a wait.
    pub fn is_deferred_read(&self) -> bool {
        matches!(self.detail, Detail::Read(Read { read_at: None, .. }))
    }

    /// Whether something private may have shaped it.
    pub fn is_private(&self) -> bool {
        match &self.detail {
            Detail::Read(Read { label, .. }) | Detail::Inference(Inference { label, .. }) => {
                *label == Label::Private
            }
            _ => self.effect().is_some_and(|effect| effect.label == Label::Private),
        }
    }
}

impl Sources {
    pub fn all(&self) -> impl Iterator<Item = &StepId> {
        self.declared.iter().chain(&self.copied)
    }
}
