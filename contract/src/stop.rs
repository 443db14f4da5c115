//! Why a plan stopped: a typed reason for programs, and a cause in a plain sentence for people.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ids::StepId, vocabulary::words};

words!(StopReason {
    /// What was about to run is not what was approved.
    PlanChanged = "plan_changed",
    /// What the plan rests on has changed or is too old.
    EvidenceStale = "evidence_stale",
    /// A permission, an approval or the policy no longer holds.
    AuthorityChanged = "authority_changed",
    /// An earlier step, or a system that the plan needs, failed.
    DependencyFailed = "dependency_failed",
    /// The effect would exceed a budget.
    EffectBudgetExhausted = "effect_budget_exhausted",
    /// Somebody stopped the plan, its agent or the workspace.
    EmergencyStop = "emergency_stop",
    /// The plan's deadline came first.
    DeadlinePassed = "deadline_passed",
    /// An effect was sent, and nothing can confirm whether it happened.
    OutcomeUnknown = "outcome_unknown",
    /// Reading the target back did not show what was approved.
    VerificationFailed = "verification_failed",
});

words!(
    /// Each meaning is the sentence that people read.
    Cause {
    /// The stored plan is no longer the one that was approved.
    DigestMismatch = "digest_mismatch",
    /// The agent asked for a step that is not in the approved plan.
    UndeclaredStep = "undeclared_step",
    /// The agent asked for values other than the approved ones.
    InputChanged = "input_changed",
    /// The definition of this action changed after the plan was proposed.
    ToolChanged = "tool_changed",
    /// This action would now reach a different system than the one approved.
    TargetChanged = "target_changed",
    /// The agent read private evidence after approval, and it could have shaped this value.
    ExposureGrew = "exposure_grew",
    /// A record that this step relies on has changed.
    RecordChanged = "record_changed",
    /// A record that this step relies on no longer exists.
    RecordGone = "record_gone",
    /// The system answered with a different record than the one in the plan.
    RecordReplaced = "record_replaced",
    /// This step was done, but somebody else changed the record straight afterwards.
    Overtaken = "overtaken",
    /// The earlier plan turns out to have done this step after all, so it was not sent again.
    DoneEarlier = "done_earlier",
    /// A conclusion that this step relies on is too old to act on.
    InferenceExpired = "inference_expired",
    /// A finding that this plan cites has gone stale, been refuted or been revised.
    FindingChanged = "finding_changed",
    /// A recipient is no longer a known contact of the account.
    RecipientUnknown = "recipient_unknown",
    /// The account now has a different owner.
    OwnerChanged = "owner_changed",
    /// The agent no longer acts for the person that it did.
    DelegationChanged = "delegation_changed",
    /// What the agent is allowed to do has changed or run out.
    GrantChanged = "grant_changed",
    /// The workspace's rules changed after the plan was proposed.
    PolicyChanged = "policy_changed",
    /// This step does not have the approvals that it needs.
    NotApproved = "not_approved",
    /// Somebody who approved the plan no longer has the role to do so.
    ApproverLostRole = "approver_lost_role",
    /// An approval was withdrawn.
    ApprovalWithdrawn = "approval_withdrawn",
    /// The agent cancelled the plan.
    Cancelled = "cancelled",
    /// A step that must come first has not succeeded.
    PrerequisiteNotDone = "prerequisite_not_done",
    /// The system refused this step, so it did not happen.
    TargetRefused = "target_refused",
    /// The system could not be reached, so this step was not done.
    TargetUnavailable = "target_unavailable",
    /// This step would go over the limit set for the plan.
    PlanBudget = "plan_budget",
    /// This step would go over the agent's daily limit.
    DailyBudget = "daily_budget",
    /// The emergency stop was pressed for the whole workspace.
    WorkspaceStopped = "workspace_stopped",
    /// The emergency stop was pressed for this agent.
    AgentStopped = "agent_stopped",
    /// Somebody stopped this plan.
    PlanStopped = "plan_stopped",
    /// The plan's deadline passed before this step could run.
    Deadline = "deadline",
    /// This step was sent, but the system has not confirmed it. It may have happened, and will not be sent again.
    NoConfirmation = "no_confirmation",
    /// Countersign was restored from a backup, and no longer knows how far this plan got. Its approvals are void.
    Restored = "restored",
    /// The system accepted this step, but reading it back does not show what was approved.
    NotAsApproved = "not_as_approved",
    /// This step was done, but a field that it should have left alone has changed.
    ProtectedFieldChanged = "protected_field_changed",
    /// Along with this step, the system made a change that nobody approved.
    UndeclaredWrite = "undeclared_write",
    /// The system's own log shows that this step happened, although it was refused or never sent.
    HappenedAnyway = "happened_anyway",
    /// The system accepted this step, but could not be read back to confirm it.
    ReadBackFailed = "read_back_failed",
});

impl Cause {
    pub fn reason(self) -> StopReason {
        use Cause::*;
        match self {
            DigestMismatch | UndeclaredStep | InputChanged | ToolChanged | TargetChanged | ExposureGrew => {
                StopReason::PlanChanged
            }
            RecordChanged | DoneEarlier | Overtaken | RecordGone | RecordReplaced | InferenceExpired
            | FindingChanged | RecipientUnknown => StopReason::EvidenceStale,
            OwnerChanged | DelegationChanged | GrantChanged | PolicyChanged | NotApproved
            | ApproverLostRole | ApprovalWithdrawn | Cancelled => StopReason::AuthorityChanged,
            PrerequisiteNotDone | TargetRefused | TargetUnavailable => StopReason::DependencyFailed,
            PlanBudget | DailyBudget => StopReason::EffectBudgetExhausted,
            WorkspaceStopped | AgentStopped | PlanStopped => StopReason::EmergencyStop,
            Deadline => StopReason::DeadlinePassed,
            NoConfirmation | Restored => StopReason::OutcomeUnknown,
            NotAsApproved | UndeclaredWrite | HappenedAnyway | ProtectedFieldChanged | ReadBackFailed => {
                StopReason::VerificationFailed
            }
        }
    }
}

/// Where and why a plan stopped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stop {
    pub cause: Cause,
    /// The node at which it happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepId>,
    /// The catalog's names of the fields that differed. Never their values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The effects that had been sent and were not settled when the stop committed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub in_flight: Vec<StepId>,
}

impl Stop {
    pub fn at(step: &StepId, cause: Cause) -> Self {
        Self { step: Some(step.clone()), ..cause.into() }
    }

    pub fn with_fields(self, fields: Vec<String>) -> Self {
        Self { fields, ..self }
    }
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Self {
        Self { cause, step: None, fields: Vec::new(), in_flight: Vec::new() }
    }
}
