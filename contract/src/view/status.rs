//! A plan's state, as its agent and its reviewers see it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    digest::Digest,
    ids::{AgentId, PersonId, PlanId, RuleId, StepId, WorkspaceId},
    manifest::Sequel,
    stop::{Cause, StopReason},
    time::Timestamp,
    trace::TraceId,
    vocabulary::{Choice, Driver, PlanState, Requirement, SequelKind, StepStatus, Verification},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlanStatus {
    pub id: PlanId,
    pub workspace: WorkspaceId,
    /// Written by the server, from the plan's effects.
    pub title: String,
    pub state: PlanState,
    /// A draft has none.
    pub digest: Option<Digest>,
    pub round: u32,
    pub review_url: String,
    pub agent: AgentId,
    pub driver: Driver,
    pub created_at: Timestamp,
    /// When the open round, or the draft, runs out.
    pub expires_at: Option<Timestamp>,
    pub verdict: Option<VerdictView>,
    /// Every round's decisions, oldest first.
    pub decisions: Vec<DecisionView>,
    pub stop_reason: Option<StopReason>,
    pub stop: Option<StopView>,
    pub verification: Option<Verification>,
    pub revises: Option<PlanId>,
    pub superseded_by: Option<PlanId>,
    /// For an undo or a remainder: the plan that it follows, and what it leaves out.
    pub follows: Option<Sequel>,
    /// The plans that follow this one.
    pub followed_by: BTreeMap<SequelKind, PlanId>,
    pub steps: Vec<StepProgress>,
    /// The number of the plan's latest receipt, from which an event stream resumes.
    pub last_receipt: u64,
    /// From the `traceparent` that came with the proposal, or else made by the server.
    pub trace_id: TraceId,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StepProgress {
    pub id: StepId,
    pub status: StepStatus,
    /// For the agent: the values that a person's edit set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub edited: BTreeMap<String, Value>,
    /// For the agent: what a read gave or a read-back confirmed, without private fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VerdictView {
    pub requirement: Requirement,
    /// Strictest first.
    pub rules: Vec<RuleView>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RuleView {
    pub id: RuleId,
    pub requirement: Requirement,
    /// Why the rule applies, in a sentence for the reviewer.
    pub why: String,
    pub way_forward: Option<String>,
    pub steps: Vec<StepId>,
    /// The chain of nodes to light up.
    pub path: Vec<StepId>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DecisionView {
    pub by: PersonView,
    pub decision: Choice,
    pub round: u32,
    pub at: Timestamp,
    /// Left out where none was given, or the reader may not see prose.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct PersonView {
    pub id: PersonId,
    pub name: String,
    pub email: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StopView {
    pub cause: Cause,
    pub step: Option<StepId>,
    pub sentence: String,
    /// Effects that had been sent when the stop committed.
    pub in_flight: Vec<StepId>,
    /// The reason that a person gave.
    pub reason: Option<String>,
}

/// The answer to a step added to a draft, or to an attempt.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StepAnswer {
    pub step: StepId,
    /// `pending` for an effect that is only staged.
    pub status: StepStatus,
    pub state: PlanState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_at: Option<Timestamp>,
}
