//! Whether the right people have approved this digest, in this round, recently enough.

use super::{Facts, Refusal, RoundCause, Signature};
use crate::{
    ids::{PersonId, StepId},
    manifest::Sealed,
    stop::{Cause, Stop},
    vocabulary::{Requirement, Role},
};

/// Who fills each seat of a round.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seats<'a> {
    /// The owners who have not approved.
    pub open_owners: Vec<&'a PersonId>,
    pub manager: Option<&'a PersonId>,
    pub needs_manager: bool,
}

impl Seats<'_> {
    pub fn are_filled(&self) -> bool {
        self.open_owners.is_empty() && !self.is_manager_seat_open()
    }

    pub fn is_manager_seat_open(&self) -> bool {
        self.needs_manager && self.manager.is_none()
    }
}

/// An owner never fills the manager's seat, so two approvals are two people.
pub fn seats<'a>(owners: &'a [PersonId], needs_manager: bool, approvers: &[&'a PersonId]) -> Seats<'a> {
    Seats {
        open_owners: owners.iter().filter(|owner| !approvers.contains(owner)).collect(),
        manager: approvers.iter().copied().find(|person| needs_manager && !owners.contains(person)),
        needs_manager,
    }
}

fn current<'a>(plan: &Sealed, facts: &Facts<'a>) -> impl Iterator<Item = &'a Signature> {
    let (digest, round) = (plan.digest(), facts.round.number);
    facts
        .round
        .signatures
        .iter()
        .filter(move |signature| signature.digest == digest && signature.round == round)
}

/// Returns the people whose approvals count.
pub(super) fn check(plan: &Sealed, step: &StepId, facts: &Facts) -> Result<Vec<PersonId>, Refusal> {
    let stop = |cause| Err(Refusal::Stop(Stop::at(step, cause)));
    let needs_manager = match plan.verdict.requirement {
        Requirement::Allow => return Ok(Vec::new()),
        Requirement::Owner => false,
        Requirement::OwnerAndManager => true,
        Requirement::Forbidden => return stop(Cause::NotApproved),
    };
    let round = &facts.round;
    let approvers: Vec<&PersonId> = current(plan, facts).map(|signature| &signature.person).collect();
    let seats = seats(round.owners, needs_manager, &approvers);
    if round.owners.is_empty() || !seats.are_filled() {
        return stop(Cause::NotApproved);
    }
    let role_of = |person: &PersonId| {
        facts.standing.members.iter().find(|member| member.id == *person).map(|member| member.role)
    };
    if !round.owners.iter().all(|owner| role_of(owner).is_some_and(Role::can_own))
        || seats.manager.is_some_and(|manager| role_of(manager) != Some(Role::Manager))
    {
        return stop(Cause::ApproverLostRole);
    }
    if round.last_wait_ended_at.is_some_and(|ended| round.opened_at < ended) {
        return Err(Refusal::NewRound(RoundCause::WaitEnded));
    }
    if facts.standing.time >= round.last_progress_at + round.lapses_after {
        return Err(Refusal::NewRound(RoundCause::Lapsed));
    }
    Ok(round.owners.iter().chain(seats.manager).cloned().collect())
}

/// Nobody approves the same thing twice without knowing it.
pub(super) fn check_alike(plan: &Sealed, facts: &Facts) -> Result<(), Refusal> {
    if facts.alike.unsettled {
        return Err(Refusal::Hold);
    }
    let first_look = current(plan, facts).map(|signature| signature.looked_at).min();
    if facts.alike.last_completed_at.zip(first_look).is_some_and(|(completed, looked)| completed > looked) {
        return Err(Refusal::NewRound(RoundCause::AlikeCompleted));
    }
    Ok(())
}
