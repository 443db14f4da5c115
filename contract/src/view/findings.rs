//! Findings as their author and people see them, and the little that a critic is handed.

use schemars::JsonSchema;
use serde::Serialize;

use super::PlanRow;
use crate::{
    finding::{CriticVerdict, FindingLabel, Gap, Source, Truth},
    ids::{AgentId, FindingId, OperationName, TargetId},
    time::Timestamp,
};

/// All that a critic is handed.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Brief {
    pub finding: FindingId,
    pub round: u32,
    pub target: TargetId,
    pub claims: Vec<BriefClaim>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct BriefClaim {
    pub number: u32,
    pub text: String,
}

/// All that a critic is told of what its answer did.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CritiqueTaken {
    pub finding: FindingId,
    pub round: u32,
    pub label: FindingLabel,
    /// What the answer counts for, claim by claim.
    pub claims: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FindingRow {
    pub id: FindingId,
    /// The author's words. Like all text in a finding, it is `null` where it is withheld or erased.
    pub title: Option<String>,
    pub label: FindingLabel,
    /// "high" once verified, "high if confirmed" before and after, and `null` once refuted.
    pub severity: Option<String>,
    pub system: String,
    pub target: TargetId,
    pub author: AgentId,
    pub round: u32,
    /// The numbers of the claims that the author has to change.
    pub must_change: Vec<u32>,
    pub is_erased: bool,
    pub created_at: Timestamp,
    pub url: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FindingView {
    #[serde(flatten)]
    pub row: FindingRow,
    /// The author's reasoning, which nothing checks.
    pub story: Option<String>,
    pub claims: Vec<ClaimView>,
    /// Newest first.
    pub earlier_rounds: Vec<RoundView>,
    /// When a verified finding goes stale, if its evidence does not change before.
    pub fresh_until: Option<Timestamp>,
    /// The system did not answer just now, so the evidence may have changed unnoticed.
    pub is_unconfirmed: bool,
    /// The latest plans that cite it, of those that the reader can see.
    pub plans: Vec<PlanRow>,
    /// Something is withheld that the reader may have revealed.
    pub can_reveal: bool,
    /// The built-in critic has predicates to re-derive, and the reader may ask it to.
    pub can_check: bool,
    /// In the answer to a reveal, the receipt that records it.
    pub receipt: Option<u64>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RoundView {
    pub round: u32,
    pub at: Timestamp,
    pub claims: Vec<ClaimView>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ClaimView {
    pub number: u32,
    pub text: Option<String>,
    pub label: FindingLabel,
    /// Why it has that label.
    pub because: String,
    /// The author's reads.
    pub evidence: Vec<PinnedRead>,
    pub critiques: Vec<CritiqueView>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CritiqueView {
    /// `null` for the built-in critic.
    pub critic: Option<AgentId>,
    /// `null` where the built-in critic could not tell.
    pub verdict: Option<CriticVerdict>,
    pub note: Option<String>,
    pub at: Timestamp,
    pub evidence: Vec<PinnedRead>,
}

/// A read as the server performed it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PinnedRead {
    pub call: OperationName,
    pub source: Source,
    /// The record's name, or else what the catalog calls the read.
    pub title: String,
    pub read_at: Timestamp,
    pub version: Option<String>,
    pub gap: Option<Gap>,
    /// What was expected of it, in the server's words.
    pub expected: Option<String>,
    pub truth: Option<Truth>,
    pub input: Vec<LabelledValue>,
    /// For configuration.
    pub fields: Vec<LabelledValue>,
    /// For an action log: how many entries it gave, and the commonest sorts of them.
    pub entries: Option<u32>,
    pub tallies: Vec<Tally>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct LabelledValue {
    pub label: String,
    pub value: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Tally {
    pub count: u32,
    pub fields: Vec<LabelledValue>,
}

/// A finding that a plan cites.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CitedFinding {
    /// What the policy was told.
    pub label: FindingLabel,
    /// Whether the critic read a record that the plan touches. Only verified findings say.
    pub concerns_the_plan: Option<bool>,
    pub was_revised: bool,
    pub finding: FindingRow,
}

/// A finding that holds a person's address.
#[derive(Serialize, JsonSchema)]
pub struct ConcernedFinding {
    pub finding: FindingId,
    pub created_at: Timestamp,
    pub is_on_hold: bool,
}
