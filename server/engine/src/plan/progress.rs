//! The part of a plan that changes. It is stored as one small document, whatever the plan's size.

use std::collections::BTreeMap;

use contract::{
    budget::Budget,
    gate::RoundCause,
    ids::{PersonId, PlanId, StepId, TargetId},
    stop::Stop,
    time::Timestamp,
    trace::TraceId,
    vault::Commitment,
    vocabulary::{SequelKind, Settlement, StepStatus, Verification},
};
use serde::{Deserialize, Serialize};

/// What lists show of a plan. It holds no prose.
#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub title: String,
    pub consequence: String,
    pub leaves: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    pub trace: TraceId,
    pub last_receipt: u64,
    pub statuses: Statuses,
    /// A draft's number of steps.
    pub drafted_steps: u32,
    /// A draft that holds an agent's tool calls, and is never submitted whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_bench: bool,

    /// Who decides as owner. A reassignment moves the first owner to `former_owners`.
    pub owners: Vec<PersonId>,
    pub former_owners: Vec<PersonId>,
    pub round: u32,
    pub round_opened_at: Timestamp,
    pub round_cause: Option<RoundCause>,
    pub manager_seat_open: bool,
    /// The approvals that the open round has, and that it still lacks.
    pub approvals: (u32, u32),
    /// When a conclusion grows too old, if that is during the open round.
    pub stale_at: Option<Timestamp>,
    /// Set while a round is open, and for a draft.
    pub expires_at: Option<Timestamp>,
    /// It has been allowed to run, in this round or an earlier one.
    pub was_approved: bool,

    pub last_progress_at: Timestamp,
    /// When every read was last repeated, in this round.
    pub evidence_checked_at: Option<Timestamp>,
    /// When the agent wrote its text. A person's edit keeps that of the plan it starts from.
    pub written_at: Timestamp,
    /// The waits under way, and when each ends.
    pub waits: BTreeMap<StepId, Timestamp>,
    pub last_wait_ended_at: Option<Timestamp>,
    pub spent: Budget,
    /// At most one effect is in flight at a time.
    pub flight: Option<Flight>,
    pub delay: Option<Delay>,
    /// For each target with an action log: an entry that was there before the latest intent.
    pub log_from: BTreeMap<TargetId, Option<u64>>,
    /// When those logs are to be read once more after an early end, and how often that has failed.
    pub audit: Option<(Timestamp, u32)>,

    pub ended_at: Option<Timestamp>,
    pub stop: Option<Stop>,
    pub stop_receipt: Option<u64>,
    pub verification: Option<Verification>,
    pub superseded_by: Option<PlanId>,
    pub sequels: BTreeMap<SequelKind, PlanId>,
    pub settlement: Option<Settlement>,
    /// What the verifier found after the plan had ended.
    pub late_finding: Option<Stop>,
    /// It was approved and did not finish, and nobody has taken note yet.
    pub needs_attention: bool,
    /// So nothing can be edited, undone or proposed again from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_erased_values: bool,
}

/// An effect whose intent has committed, and which is not settled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Flight {
    pub step: StepId,
    pub started_at: Timestamp,
    /// `None` after a restore, for an effect that may have been sent in the time that was lost.
    pub arguments: Option<Commitment>,
    /// Those whose approvals the gate counted. `None` where `arguments` is.
    pub approvers: Option<Vec<PersonId>>,
    /// Counting this one.
    pub tries: u32,
    /// Set once any of its tries has had an unknown outcome.
    pub unknown_since: Option<Timestamp>,
    /// When it may next be sent again, if the target deduplicates.
    pub resend_at: Option<Timestamp>,
    pub accepted_at: Option<Timestamp>,
    /// Looks at the target since the status last changed.
    pub checks: u32,
    /// `None` once there is no way left to find out.
    pub check_at: Option<Timestamp>,
}

impl Flight {
    pub fn is_unconfirmed(&self) -> bool {
        self.unknown_since.is_some() && self.accepted_at.is_none()
    }
}

/// A step that has been put off.
#[derive(Clone, Serialize, Deserialize)]
pub struct Delay {
    pub step: StepId,
    pub tries: u32,
    pub until: Timestamp,
    /// It waits for another plan's alike effect to be settled.
    pub is_held: bool,
}

impl Progress {
    pub fn new(trace: TraceId, now: Timestamp) -> Self {
        Self {
            trace,
            last_receipt: 0,
            statuses: Statuses(Vec::new()),
            drafted_steps: 0,
            is_bench: false,
            owners: Vec::new(),
            former_owners: Vec::new(),
            round: 0,
            round_opened_at: now,
            round_cause: None,
            manager_seat_open: false,
            approvals: (0, 0),
            stale_at: None,
            expires_at: None,
            was_approved: false,
            last_progress_at: now,
            evidence_checked_at: None,
            written_at: now,
            waits: BTreeMap::new(),
            last_wait_ended_at: None,
            spent: Budget::default(),
            flight: None,
            delay: None,
            log_from: BTreeMap::new(),
            audit: None,
            sequels: BTreeMap::new(),
            settlement: None,
            late_finding: None,
            ended_at: None,
            stop: None,
            stop_receipt: None,
            verification: None,
            superseded_by: None,
            needs_attention: false,
            has_erased_values: false,
        }
    }
}

/// Each node's status in the manifest's order, stored as one letter each.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Statuses(pub Vec<StepStatus>);

fn letter(status: StepStatus) -> char {
    match status {
        StepStatus::Pending => '.',
        StepStatus::Running => 'r',
        StepStatus::Unconfirmed => '?',
        StepStatus::Checking => 'c',
        StepStatus::Done => 'd',
        StepStatus::Verified => 'v',
        StepStatus::Unverifiable => 'u',
        StepStatus::Mismatch => 'm',
        StepStatus::Abandoned => 'a',
        StepStatus::Failed => 'f',
        StepStatus::Blocked => 'b',
    }
}

impl From<Statuses> for String {
    fn from(statuses: Statuses) -> Self {
        statuses.0.into_iter().map(letter).collect()
    }
}

impl TryFrom<String> for Statuses {
    type Error = &'static str;
    fn try_from(letters: String) -> Result<Self, Self::Error> {
        let status = |found| {
            StepStatus::ALL.iter().copied().find(|status| letter(*status) == found).ok_or("not a status")
        };
        letters.chars().map(status).collect::<Result<_, _>>().map(Self)
    }
}
