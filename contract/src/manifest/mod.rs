//! The manifest: the graph that people approve and the gate enforces.

mod node;
mod sealed;

pub use node::*;
use schemars::JsonSchema;
pub use sealed::Sealed;
use serde::{Deserialize, Serialize};

use crate::{
    budget::Budget,
    digest::Digest,
    finding::Citation,
    ids::{AgentId, PersonId, PlanId, RuleId, StepId, WorkspaceId},
    time::Timestamp,
    vault::Commitment,
    vocabulary::{Driver, EdgeKind, Requirement, SequelKind},
};

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub workspace: WorkspaceId,
    pub agent: AgentId,
    pub delegation: DelegationRef,
    pub grant_version: u32,
    /// The digest of the policy's rules.
    pub policy: Digest,
    pub purpose: Commitment,
    pub driver: Driver,
    /// The most that the whole plan may spend.
    pub budget: Budget,
    pub deadline: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Revision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequel: Option<Sequel>,
    /// The findings that the plan says it fixes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Citation>,
    pub verdict: Verdict,
    /// In an order that respects every edge, and does not depend on how reads were listed.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DelegationRef {
    pub person: PersonId,
    pub version: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub of: PlanId,
    /// The first revision of a plan is number 2.
    pub number: u32,
    /// The person who made the edit, where it was not the agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub editor: Option<PersonId>,
}

/// A plan that the server wrote, at a person's request, from one that has ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sequel {
    pub of: PlanId,
    pub kind: SequelKind,
    pub by: PersonId,
    /// The earlier plan's effects that this one does not undo, or does not do.
    pub left_out: Vec<StepId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub requirement: Requirement,
    /// The rules that set the requirement.
    pub rulings: Vec<Ruling>,
    /// When the first standing rule that the verdict rests on runs out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub valid_until: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub rule: RuleId,
    pub requirement: Requirement,
    /// The nodes that the rule applies to.
    pub steps: Vec<StepId>,
    /// One chain of nodes that shows why, ending at the first of `steps`.
    pub path: Vec<StepId>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    pub from: StepId,
    pub to: StepId,
    pub kind: EdgeKind,
    /// The agent did not declare it; it follows from what the agent had read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub assumed: bool,
    /// For `compensates`, the plan that `from` belongs to, where it is not this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanId>,
}

impl Edge {
    pub fn new(from: &StepId, to: &StepId, kind: EdgeKind) -> Self {
        Self { from: from.clone(), to: to.clone(), kind, assumed: false, plan: None }
    }
}
