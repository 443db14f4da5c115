//! Receipts: what happened, who did it and under which approval. They hold ids and commitments, never prose.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    digest::Digest,
    finding::{Citation, CriticVerdict},
    ids::{
        ActorId, AgentId, CandidateId, OperationName, PersonId, PlanId, RecordId, RuleId, StepId, TargetId,
        WorkspaceId,
    },
    manifest::{DelegationRef, OperationRef},
    stop::{Stop, StopReason},
    time::Timestamp,
    trace::TraceId,
    vault::Commitment,
    vocabulary::{PlanState, Role, SequelKind, Settlement, StepStatus, Verification, words},
};

pub const FORMAT: u32 = 1;

words!(Event {
    /// An agent began a draft.
    Drafted = "drafted",
    /// A read was performed.
    Read = "read",
    /// A proposal was sealed, and the policy gave its verdict.
    Sealed = "sealed",
    /// A reviewer approved.
    Approved = "approved",
    /// A reviewer rejected.
    Rejected = "rejected",
    /// A reviewer took an approval back.
    Withdrawn = "withdrawn",
    /// A manager gave the review to somebody else.
    Reassigned = "reassigned",
    /// A new round of approval opened on the same digest.
    RoundOpened = "round_opened",
    /// A round or a draft ran out of time. Nobody decided.
    Expired = "expired",
    /// A revision replaced the plan.
    Superseded = "superseded",
    /// An owner had an undo, or the remainder, proposed as a new plan.
    Followed = "followed",
    /// The gate permitted an effect, which is about to be sent.
    Intent = "intent",
    /// What came of an effect.
    Outcome = "outcome",
    /// What reading an effect back showed.
    Checked = "checked",
    /// A manager settled an unconfirmed effect.
    Settled = "settled",
    /// An effect may have been sent in the time that a restored database has lost.
    Doubted = "doubted",
    /// An effect is held while an alike one is unconfirmed.
    Held = "held",
    /// A wait began.
    WaitStarted = "wait_started",
    /// A wait ended.
    WaitEnded = "wait_ended",
    /// Every step is done.
    Completed = "completed",
    /// The plan stopped.
    Stopped = "stopped",
    /// An attempt on a plan that had ended was refused.
    Refused = "refused",
    /// Withheld text was shown to a person.
    Revealed = "revealed",
    /// A person took note of a plan that did not finish.
    Acknowledged = "acknowledged",
    /// Receipts, an audit bundle or a person's values were exported.
    Exported = "exported",
    /// The erasure of one person's values was ordered.
    ErasureOrdered = "erasure_ordered",
    /// Values were erased from the vault.
    Erased = "erased",
    /// A person's values were put on hold.
    HoldPlaced = "hold_placed",
    /// A hold was released.
    HoldReleased = "hold_released",
    /// The retention period was set or removed.
    RetentionChanged = "retention_changed",
    /// The emergency stop was pressed, for the workspace or an agent.
    EmergencyStop = "emergency_stop",
    /// The database was put back to an earlier state, so the emergency stop came on.
    Restored = "restored",
    /// The emergency stop was lifted.
    StopLifted = "stop_lifted",
    /// A person was added, or their role changed.
    MemberChanged = "member_changed",
    /// An agent was added, or its delegation or grant changed.
    AuthorityChanged = "authority_changed",
    /// An agent's token was replaced.
    TokenRotated = "token_rotated",
    /// A person's password was made void.
    PasswordReset = "password_reset",
    /// A person chose their own password.
    PasswordChosen = "password_chosen",
    /// An admin published a policy.
    PolicyChanged = "policy_changed",
    /// An admin wrote or removed a template.
    TemplateChanged = "template_changed",
    /// An agent reported or revised a finding.
    FindingReported = "finding_reported",
    /// A critic answered a finding's claims.
    FindingCritiqued = "finding_critiqued",
    /// The evidence that verified a claim changed or grew old.
    FindingStale = "finding_stale",
    /// A candidate rule was recorded or edited.
    RuleRecorded = "rule_recorded",
    /// A candidate rule was set aside.
    RuleDismissed = "rule_dismissed",
    /// An admin published a candidate rule.
    RulePublished = "rule_published",
    /// An admin took a published rule out of the policy.
    RuleReverted = "rule_reverted",
    /// An admin offered a rule to other workspaces.
    RuleShared = "rule_shared",
    /// An admin withdrew that offer.
    RuleUnshared = "rule_unshared",
});

words!(Export {
    /// Receipts with their proofs, as JSON Lines.
    JsonLines = "json_lines",
    /// Receipts as CSV.
    Csv = "csv",
    /// One plan's audit bundle.
    Bundle = "bundle",
    /// What concerns one person.
    PersonalData = "personal_data",
});

words!(Outcome {
    /// The target accepted the call.
    Succeeded = "succeeded",
    /// The target definitely did not carry it out.
    Refused = "refused",
    /// The record had changed, so the conditional write did nothing.
    Conflict = "conflict",
    /// The target could not be reached, or turned the call away.
    Unavailable = "unavailable",
    /// It may or may not have happened.
    Unknown = "unknown",
    /// The record does not exist.
    NotFound = "not_found",
    /// The read is not allowed.
    Forbidden = "forbidden",
});

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Actor {
    /// With the role that they had at the time.
    Person {
        id: PersonId,
        role: Role,
    },
    Agent {
        id: AgentId,
    },
    /// The server, on its own or from its command line.
    Server,
}

impl Actor {
    /// What the `actor` filter knows it by.
    pub fn id(&self) -> &str {
        match self {
            Self::Person { id, .. } => id.as_str(),
            Self::Agent { id } => id.as_str(),
            Self::Server => "server",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub format: u32,
    pub workspace: WorkspaceId,
    /// Counts from 1 in each workspace, without gaps, in commit order.
    pub number: u64,
    pub at: Timestamp,
    pub event: Event,
    pub actor: Actor,
    #[serde(flatten)]
    pub about: About,
}

macro_rules! optional_fields {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub struct $name {
            $($(#[$field_doc])* #[serde(default, skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)+
        }
    };
}

optional_fields!(
    /// The fields that apply to a receipt's event.
    About {
    plan: PlanId,
    digest: Digest,
    /// The plan's state once this receipt committed.
    state: PlanState,
    /// The node's id.
    step: StepId,
    /// The node's status once this receipt committed.
    status: StepStatus,
    agent: AgentId,
    delegation: DelegationRef,
    grant_version: u32,
    policy: Digest,
    /// The rules behind the verdict.
    rules: Vec<RuleId>,
    round: u32,
    /// The people whose approvals the gate counted.
    approvers: Vec<PersonId>,
    /// The person whom the event concerns, where that is not the actor.
    person: PersonId,
    role: Role,
    /// The other plan of a revision, an undo or a remainder.
    related_plan: PlanId,
    /// The finding, with its label once this receipt committed.
    finding: Citation,
    critique: CriticVerdict,
    candidate: CandidateId,
    /// `system.id`
    template: String,
    /// The digest of a template, or of a candidate rule, as it was written.
    definition: Digest,
    target: TargetId,
    records: Vec<RecordId>,
    operation: OperationRef,
    /// A commitment to the arguments as sent, or to a finding's claims.
    arguments: Commitment,
    idempotency_key: String,
    started_at: Timestamp,
    finished_at: Timestamp,
    outcome: Outcome,
    settlement: Settlement,
    sequel: SequelKind,
    export: Export,
    /// What an export was narrowed to.
    filter: Box<ReceiptQuery>,
    /// The digest of an audit bundle's contents.
    contents: Digest,
    /// How many values were erased, or how many plans a person's export covers.
    count: u64,
    /// The retention period.
    days: u32,
    /// The record's version after the call.
    resulting_version: String,
    verification: Verification,
    stop_reason: StopReason,
    stop: Stop,
    /// A commitment to the reason that the actor gave.
    reason: Commitment,
    trace_id: TraceId,
});

/// Which receipts to list or export. Every filter that is given must hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReceiptQuery {
    /// At or after this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Timestamp>,
    /// Before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<ActorId>,
    /// A plan's receipts from this person's approval onwards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approver: Option<PersonId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<OperationName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<TargetId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<StopReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<TraceId>,
    /// The `next` of the page before, which is a receipt's number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub newest_first: bool,
}
