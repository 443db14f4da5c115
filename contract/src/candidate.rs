//! Candidate rules: what somebody proposes to add to the policy, and the cases that show what it does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ids::{AgentId, CandidateId, FindingId, OperationName, PlanId},
    json::Object,
    vocabulary::{Requirement, words},
};

words!(CandidateState {
    /// It is recorded, and not loaded.
    Candidate = "candidate",
    /// It is part of the policy.
    Published = "published",
    /// It was published, and is no longer part of the policy.
    Reverted = "reverted",
    /// An admin, or its author, set it aside.
    Dismissed = "dismissed",
});

/// What a rule was learnt from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum RuleOrigin {
    /// A plan that was rejected or stopped.
    Plan(PlanId),
    Finding(FindingId),
    /// A rule that another workspace shares.
    Shared(CandidateId),
}

/// One effect or read, and the verdict that it must get.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleCase {
    pub name: String,
    pub operation: OperationName,
    /// Left out, an agent that no rule names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentId>,
    /// Facts of the policy's `context`. The catalog gives `classes`, `recovery` and `leaves`; the rest are false or empty.
    #[serde(default)]
    pub facts: Object,
    pub expect: Requirement,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleText {
    /// One Cedar rule, with `@id` and `@why`.
    pub rule: String,
    /// To be published, it needs one that fails without it and passes with it.
    #[serde(default)]
    pub cases: Vec<RuleCase>,
}

/// A rule, and what it was learnt from.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCandidate {
    pub origin: RuleOrigin,
    /// One Cedar rule, with `@id` and `@why`. Left out for a shared rule, which is copied with its cases.
    pub rule: Option<String>,
    /// To be published, it needs one that fails without it and passes with it.
    #[serde(default)]
    pub cases: Vec<RuleCase>,
}

words!(
    /// When a sketched rule applies. Each meaning is the phrase that people choose.
    RuleCondition {
    /// Always
    Always = "always",
    /// Unless it fixes a verified finding
    UnlessVerified = "unless_verified",
    /// When it promises something
    Commitment = "commitment",
    /// When the agent has read something private
    PrivateExposure = "private_exposure",
    /// When a recipient is not a known contact
    UnknownRecipient = "unknown_recipient",
});

/// A rule as somebody who writes no Cedar describes it.
#[derive(Clone)]
pub struct RuleSketch {
    pub why: String,
    pub operation: OperationName,
    /// Otherwise it needs a manager too.
    pub forbids: bool,
    pub condition: RuleCondition,
}
