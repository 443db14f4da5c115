//! What compliance staff work with: the receipt browser, a plan's audit record, and one person's values.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{ConcernedFinding, Page, PlanRow, ReceiptView, Shown};
use crate::{
    address::Address,
    digest::Digest,
    ids::{AgentId, OperationName, PersonId, PlanId, StepId, TargetId, WorkspaceId},
    proof::{bundle::Decided, merkle::Hash},
    time::Timestamp,
    vocabulary::{NodeKind, PlanState, StepStatus},
};

/// A page of receipts, with the words for the ids in it and the choices for its filters.
pub struct ReceiptBrowser {
    pub receipts: Page<ReceiptView>,
    pub titles: BTreeMap<PlanId, String>,
    /// Those whom the page names and, for a reader who sees every plan, all members.
    pub people: BTreeMap<PersonId, String>,
    pub agents: Vec<AgentId>,
    pub operations: Vec<OperationName>,
    pub targets: Vec<TargetId>,
    pub may_export: bool,
}

/// An RFC 9162 consistency proof between two sizes of a workspace's tree.
#[derive(Serialize, JsonSchema)]
pub struct Consistency {
    pub from: u64,
    pub to: u64,
    pub path: Vec<Hash>,
}

/// A webhook's body.
#[derive(Serialize, JsonSchema)]
pub struct CheckpointSigned {
    /// `checkpoint.signed`.
    pub r#type: &'static str,
    pub timestamp: Timestamp,
    pub data: SignedTree,
}

#[derive(Serialize, JsonSchema)]
pub struct SignedTree {
    pub workspace: WorkspaceId,
    /// How many receipts it covers.
    pub size: u64,
    /// The signed note.
    pub checkpoint: String,
}

/// An audit bundle's contents, for reading and printing.
pub struct AuditRecord {
    pub plan: PlanRow,
    pub steps: Vec<AuditedStep>,
    pub decisions: Vec<Decided>,
    pub policy_version: Digest,
    pub policy: String,
    /// Oldest first.
    pub receipts: Vec<ReceiptView>,
    pub people: BTreeMap<PersonId, String>,
    pub proof: ProofView,
}

/// The latest checkpoint, and the key that checks it.
pub struct ProofView {
    pub size: u64,
    pub checkpoint: String,
    pub key: String,
}

pub struct AuditedStep {
    pub id: StepId,
    pub title: String,
    pub kind: NodeKind,
    pub operation: OperationName,
    pub status: StepStatus,
}

/// The plans that hold one person's address, newest first.
#[derive(Serialize, JsonSchema)]
pub struct PersonalData {
    pub address: Address,
    pub hold: Option<Hold>,
    /// How many plans there are on all pages.
    pub total: u64,
    pub plans: Vec<Concern>,
    /// The findings that hold it. They come with the first page.
    pub findings: Vec<ConcernedFinding>,
    /// Pass it as `after` for the next page.
    pub next: Option<String>,
    /// In an export, the receipt that records it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<u64>,
}

impl PersonalData {
    /// The most plans in one export.
    pub const EXPORTED_AT_ONCE: u32 = 2_000;
}

#[derive(Serialize, JsonSchema)]
pub struct Concern {
    pub plan: PlanId,
    pub title: String,
    pub state: PlanState,
    pub created_at: Timestamp,
    /// The names on their records.
    pub names: Vec<String>,
    /// The steps that address them or touch their record. With none, the plan only mentions them.
    pub steps: Vec<ConcernedStep>,
    /// How many of the plan's stored values an erasure removes.
    pub values: u32,
    pub kept_because: Option<Kept>,
}

#[derive(Serialize, JsonSchema)]
pub struct ConcernedStep {
    pub step: StepId,
    pub title: String,
    pub status: StepStatus,
    /// In an export, by label. Other people's addresses are left out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub input: BTreeMap<String, Shown>,
}

/// Why a plan's values cannot be erased now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    /// The plan has not ended, or its last step is still being checked.
    UnderWay,
    /// It holds the address of somebody who is on hold.
    OnHold,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Erasure {
    pub receipt: u64,
    pub plans: u64,
    pub findings: u64,
    pub values: u64,
    /// How many plans were left as they are, and why. Erase again once that has changed.
    pub under_way: u64,
    pub on_hold: u64,
    pub findings_on_hold: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Hold {
    pub address: Address,
    pub reason: String,
    pub by: String,
    pub at: Timestamp,
    pub receipt: u64,
}

/// How long an ended plan's values are kept.
#[derive(Default, Serialize, JsonSchema)]
pub struct Retention {
    /// `null` keeps them until somebody erases them.
    pub days: Option<u32>,
    /// Nothing is erased before this, which leaves time to put a slip right.
    pub starts_at: Option<Timestamp>,
}
