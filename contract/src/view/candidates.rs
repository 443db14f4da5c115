//! Candidate rules, and what an admin is shown before publishing one.

use schemars::JsonSchema;
use serde::Serialize;

use super::Impact;
use crate::{
    candidate::{CandidateState, RuleCase, RuleOrigin},
    digest::Digest,
    ids::{AgentId, CandidateId, PlanId, RuleId},
    time::Timestamp,
    vocabulary::{PlanState, Requirement},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CandidateView {
    pub id: CandidateId,
    pub state: CandidateState,
    #[serde(flatten)]
    pub content: RuleContent,
    pub origin: RuleOrigin,
    /// A person's or an agent's name.
    pub author: String,
    pub created_at: Timestamp,
    /// The policy version that publishing it made.
    pub published_as: Option<Digest>,
    pub is_shared: bool,
    /// The reader may edit or dismiss it.
    pub can_change: bool,
    pub url: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RuleContent {
    pub rule_id: RuleId,
    pub why: String,
    pub rule: String,
    pub cases: Vec<RuleCase>,
}

/// It says nothing of the workspace that it comes from.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SharedRule {
    pub id: CandidateId,
    #[serde(flatten)]
    pub content: RuleContent,
}

/// What publishing a candidate would do, or for a published rule, what reverting it would.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Trial {
    /// Of the policy, the rule and its cases. Publishing and reverting take it.
    pub digest: Digest,
    /// Why it cannot be done. Empty if it can.
    pub obstacles: Vec<String>,
    pub cases: Vec<CaseResult>,
    /// The cases of the other published rules.
    pub earlier_cases: Vec<CaseResult>,
    /// How many recent plans were judged again.
    pub plans_tried: u32,
    /// Recent plans that cannot be, because their values were erased.
    pub plans_erased: u32,
    /// Those whose verdict would differ, newest first.
    pub differences: Vec<VerdictChange>,
    /// Any new policy version stops the plans that are waiting.
    pub impact: Impact,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CaseResult {
    pub rule_id: RuleId,
    pub name: String,
    pub expect: Requirement,
    /// Under the present policy.
    pub now: Requirement,
    /// Under the policy as it would be.
    pub then: Requirement,
}

/// Admins do not see plans, so this says nothing of what one would do.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VerdictChange {
    pub plan: PlanId,
    pub agent: AgentId,
    pub state: PlanState,
    pub created_at: Timestamp,
    pub now: Requirement,
    pub then: Requirement,
}
