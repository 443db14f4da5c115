//! What the gate is told. Local facts are read in the transaction that commits the intent.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    authority::Authority,
    budget::Budget,
    digest::Digest,
    ids::{AgentId, PersonId, PlanId, RecordId, StepId, TargetId, WorkspaceId},
    json::Object,
    manifest::Sealed,
    stop::Cause,
    time::{Span, Timestamp},
    vocabulary::{PlanState, Role, StepStatus, words},
};

#[derive(Clone)]
pub struct Facts<'a> {
    pub plan: &'a PlanId,
    pub state: PlanState,
    pub standing: Standing<'a>,
    pub round: Round<'a>,
    /// Each node's status, in the manifest's order.
    pub statuses: &'a [StepStatus],
    pub spent_in_plan: &'a Budget,
    /// By this agent, in the last 24 hours.
    pub spent_today: &'a Budget,
    /// The agent has been served private evidence on the effect's subjects.
    pub privately_exposed: bool,
    pub alike: Alike,
    pub observed: &'a Observed,
    /// What the agent asked for, where it is the driver.
    pub asked: Option<&'a Asked>,
}

/// How things stand now, to be held against what the manifest recorded.
#[derive(Clone)]
pub struct Standing<'a> {
    pub time: Timestamp,
    pub workspace: &'a WorkspaceId,
    pub agent: &'a AgentId,
    /// The digest under which the plan was filed.
    pub digest: Digest,
    pub workspace_stopped: bool,
    pub agent_stopped: bool,
    pub authority: &'a Authority,
    /// Those of the plan's people who still belong to the workspace.
    pub members: &'a [Member],
    pub policy: Digest,
    /// The operation's revision, if the catalog still has it.
    pub operation: Option<Digest>,
    pub target: Option<&'a TargetId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub id: PersonId,
    pub email: String,
    pub role: Role,
}

#[derive(Clone)]
pub struct Round<'a> {
    pub number: u32,
    pub opened_at: Timestamp,
    /// Who must approve as owner, after any reassignment.
    pub owners: &'a [PersonId],
    /// The approvals that stand, of any round.
    pub signatures: &'a [Signature],
    pub last_progress_at: Timestamp,
    pub lapses_after: Span,
    pub last_wait_ended_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature {
    pub person: PersonId,
    pub digest: Digest,
    pub round: u32,
    /// When they loaded the page that they decided on.
    pub looked_at: Timestamp,
}

words!(
    /// Each meaning is the sentence that people read.
    RoundCause {
    /// The plan has finished waiting, so what comes next needs a fresh approval.
    WaitEnded = "wait_ended",
    /// The earlier approval lapsed, because the plan made no progress in time.
    Lapsed = "lapsed",
    /// Another plan did the same thing after this one was looked at. Check that it is still wanted.
    AlikeCompleted = "alike_completed",
});

/// Other plans' effects with the same target, operation, records and recipients.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Alike {
    pub unsettled: bool,
    pub last_completed_at: Option<Timestamp>,
}

/// What the target said just before the gate.
#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// For each read that was repeated.
    pub evidence: BTreeMap<StepId, Check>,
    /// For each of the effect's records, in the manifest's order.
    pub records: Vec<Check>,
    pub subjects: BTreeMap<RecordId, Result<Subject, Cause>>,
    /// The version of the record that the effect writes.
    pub version: Option<String>,
    /// In the rest of a plan: why the earlier plan's try at this step cannot be ruled out.
    pub earlier_try: Option<Cause>,
    /// Why the findings that the plan cites cannot be shown to stand as they did.
    pub lapsed_finding: Option<Cause>,
    /// Why the system could not be shown to be the approved target, with the tool as it was pinned.
    pub unconfirmed_target: Option<Cause>,
}

/// Whether something is still as the plan pinned it.
pub type Check = Result<(), Discrepancy>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Discrepancy {
    pub cause: Cause,
    pub fields: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Subject {
    /// In lower case, as are the contacts. Left out where the system has no owners.
    pub owner: Option<String>,
    pub contacts: BTreeSet<String>,
}

/// An agent's attempt, with its input normalised as a proposal's is.
#[derive(Clone)]
pub struct Asked {
    pub call: String,
    pub input: Object,
}

impl From<Cause> for Discrepancy {
    fn from(cause: Cause) -> Self {
        Self { cause, fields: Vec::new() }
    }
}

impl Facts<'_> {
    pub(super) fn status_of(&self, plan: &Sealed, step: &StepId) -> Option<StepStatus> {
        self.statuses.get(plan.position(step)?).copied()
    }
}
