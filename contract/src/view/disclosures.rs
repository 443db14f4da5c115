//! What left the workspace, and what was kept from leaving it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PersonView;
use crate::{
    ids::{AgentId, PersonId, PlanId, RecordId, RuleId, StepId},
    time::Timestamp,
    vocabulary::{PlanState, words},
};

words!(DisclosureKind {
    /// Text was sent.
    Message = "message",
    /// Records were copied out.
    Export = "export",
    /// Somebody outside was given access.
    Share = "share",
    /// A customer was promised something, in a message or on a record.
    Commitment = "commitment",
    /// Something else reached outside, such as a fetch.
    Other = "other",
});

words!(Delivery {
    /// It was read back, and is as approved.
    Verified = "verified",
    /// The system accepted it, and it could not be read back.
    Unverifiable = "unverifiable",
    /// A manager looked, and found that it happened.
    Settled = "settled",
    /// It has just been sent, and is being checked.
    Sending = "sending",
    /// It was sent, and nothing says whether it happened.
    Unconfirmed = "unconfirmed",
    /// It was sent, and what was found afterwards is not what was approved.
    Mismatch = "mismatch",
    /// It was never sent.
    Blocked = "blocked",
});

/// One effect, or all that a blocked plan would have sent.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DisclosureView {
    /// The number of the receipt of its intent, or of its block.
    pub receipt: u64,
    pub at: Timestamp,
    pub plan: PlanId,
    pub step: StepId,
    pub review_url: String,
    /// "Email Northwind"
    pub title: String,
    /// "8% discount"
    pub promises: Vec<String>,
    pub kinds: Vec<DisclosureKind>,
    pub recipients: Vec<Addressee>,
    pub channels: Vec<String>,
    pub accounts: Vec<AccountView>,
    pub agent: AgentId,
    pub approvers: Vec<PersonView>,
    /// The rules under which it needed no approval.
    pub standing_rules: Vec<RuleId>,
    /// Private evidence fed it, or may have.
    pub private_evidence: bool,
    pub outcome: Delivery,
    pub block: Option<BlockView>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Addressee {
    /// An address, or the host of a URL. `null` where it is withheld or has been erased.
    pub address: Option<String>,
    /// The agent chose it after reading private evidence, and it was not approved.
    pub withheld: bool,
    /// A known contact of the account.
    pub known: bool,
    /// Nothing had gone to it through Countersign before.
    pub first_time: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct AccountView {
    pub name: String,
    pub id: RecordId,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct BlockView {
    /// `forbidden`, `rejected` or `stopped`.
    pub state: PlanState,
    /// Who rejected or stopped it, where a person did.
    pub by: Option<PersonView>,
    pub reasons: Vec<String>,
}

/// All that is given must hold.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DisclosureQuery {
    /// At or after this moment.
    pub from: Option<Timestamp>,
    /// Before this moment.
    pub until: Option<Timestamp>,
    pub kind: Option<DisclosureKind>,
    /// A whole address, or a domain.
    pub recipient: Option<String>,
    pub channel: Option<String>,
    pub account: Option<RecordId>,
    pub agent: Option<AgentId>,
    pub approver: Option<PersonId>,
    /// It ran under a standing rule, without approval.
    pub unattended: Option<bool>,
    pub private_evidence: Option<bool>,
    pub first_time: Option<bool>,
    /// Left out, all but `blocked`.
    pub outcome: Option<Delivery>,
    /// The `next` of the page before.
    pub after: Option<String>,
    pub limit: Option<u32>,
}

/// The disclosures that match a query, counted.
#[derive(Debug, Clone, Default)]
pub struct DisclosureTotals {
    pub all: u32,
    /// More match than were counted, and these are the latest.
    pub is_partial: bool,
    pub first_time: u32,
    pub private_evidence: u32,
    pub unconfirmed: u32,
    /// Oldest first, without the days on which nothing happened.
    pub days: Vec<DayTotal>,
    /// By recipient domain, or for blocked plans by reason. Largest first.
    pub headings: Vec<(String, u32)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DayTotal {
    /// Days since 1970, in the reader's time zone.
    pub day: i64,
    pub all: u32,
    pub private_evidence: u32,
}

/// What the filters can be set to.
#[derive(Debug, Clone)]
pub struct DisclosureChoices {
    pub channels: Vec<String>,
    pub accounts: Vec<AccountView>,
    pub agents: Vec<AgentId>,
    pub approvers: Vec<PersonView>,
}
