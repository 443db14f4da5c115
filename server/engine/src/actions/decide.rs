//! Approving, rejecting and withdrawing.

use contract::{
    digest::Digest,
    ids::{PersonId, PlanId},
    problem::{Code, Problem},
    receipt::{About, Event},
    stop::Cause,
    time::Timestamp,
    view::PlanStatus,
    vocabulary::{Choice, PlanState, Role},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{not_open, required_reason};
use crate::{
    Caller, Engine, Result,
    plan::Plan,
    store::{
        Ledger,
        decisions::{self, Decision},
        effects::{self, Phase},
        people, vault,
    },
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DecisionRequest {
    pub digest: Digest,
    pub round: u32,
    pub decision: Choice,
    pub reason: Option<String>,
    /// When the reviewer loaded what they are deciding on. Left out, when the round opened.
    pub looked_at: Option<Timestamp>,
}

impl Plan {
    /// Whether this person is one of those who decide on it.
    pub(crate) fn is_reviewed_by(&self, person: &PersonId, role: Role) -> bool {
        if self.progress.owners.contains(person) {
            role.can_own()
        } else {
            role == Role::Manager && self.needs_manager()
        }
    }

    /// Whether a decision of theirs would be taken now.
    pub(crate) fn awaits(&self, person: &PersonId, role: Role, decisions: &[Decision]) -> bool {
        let seats = self.seats(decisions);
        let has_open_seat = if self.progress.owners.contains(person) {
            seats.open_owners.contains(&person)
        } else {
            seats.is_manager_seat_open()
        };
        self.state == PlanState::AwaitingApproval && self.is_reviewed_by(person, role) && has_open_seat
    }

    /// Their latest approval, while withdrawing it could still block something.
    pub(crate) fn withdrawable_by<'a>(
        &self,
        person: &PersonId,
        decisions: &'a [Decision],
    ) -> Option<&'a Decision> {
        decisions
            .iter()
            .rfind(|made| made.person == *person && made.is_standing_approval() && !self.state.has_ended())
    }
}

impl Engine {
    /// Only a signed-in reviewer of this plan decides, on one digest in one round.
    pub async fn decide(&self, caller: &Caller, id: &PlanId, request: DecisionRequest) -> Result<PlanStatus> {
        let (person, role) = caller.person_who_may(&[Role::Owner, Role::Manager], "decide on a plan")?;
        let (mut ledger, mut plan) = self.open_plan(caller, id).await?;
        let mut made = decisions::of_plan(ledger.db(), id).await?;
        check_addressed(&plan, person, role, &request)?;
        let is_open = match request.decision {
            Choice::Withdraw => !plan.state.has_ended(),
            Choice::Approve | Choice::Reject => plan.awaits(person, role, &made),
        };
        if !is_open {
            return Err(closed(&mut ledger, &plan, person, &made).await?.into());
        }
        let reason = match request.reason.as_deref().unwrap_or_default() {
            blank if blank.trim().is_empty() && request.decision != Choice::Reject => None,
            reason => Some(ledger.keep_reason(Some(id), &required_reason(reason)?).await?),
        };
        let (about, now) = (About { reason, ..About::default() }, ledger.now);
        let decision = Decision {
            person: person.clone(),
            digest: request.digest,
            round: request.round,
            choice: request.decision,
            receipt: ledger.next_receipt(),
            at: now,
            looked_at: request
                .looked_at
                .map_or(plan.progress.round_opened_at, |looked_at| looked_at.min(now)),
            withdrawn: None,
        };
        match request.decision {
            Choice::Approve => {
                decisions::insert(ledger.db(), id, &decision).await?;
                made.push(decision);
                update_seats(&mut plan, &made, now);
                plan.record(&mut ledger, Event::Approved, caller.actor(), about);
                plan.move_on(&mut ledger);
            }
            Choice::Reject => {
                decisions::insert(ledger.db(), id, &decision).await?;
                remember_rejected(&mut ledger, &plan).await?;
                plan.reject(now);
                plan.record(&mut ledger, Event::Rejected, caller.actor(), about);
            }
            Choice::Withdraw => {
                let approval = plan.withdrawable_by(person, &made).ok_or_else(|| {
                    Code::WrongState
                        .because("You have no approval to withdraw.", "Reject or stop the plan instead.")
                        .in_state(plan.state)
                })?;
                decisions::withdraw(ledger.db(), id, approval, decision.receipt, now).await?;
                plan.record(&mut ledger, Event::Withdrawn, caller.actor(), about);
                plan.stop(&mut ledger, caller.actor(), Cause::ApprovalWithdrawn.into(), None);
            }
        }
        self.commit_and_run(ledger, &plan).await?;
        self.status_of(caller, &plan).await
    }
}

/// Whether the decision comes from one of the plan's reviewers, and is for its present digest and round.
fn check_addressed(
    plan: &Plan,
    person: &PersonId,
    role: Role,
    request: &DecisionRequest,
) -> Result<(), Problem> {
    let Some(digest) = plan.digest else { return Ok(()) };
    if plan.state != PlanState::Forbidden && !plan.is_reviewed_by(person, role) {
        return Err(
            Code::Forbidden.because("You are not one of this plan's reviewers.", "Its owner decides on it.")
        );
    }
    let (code, detail, place) = if request.digest != digest {
        (Code::WrongDigest, "This decision is for a different version of the plan.", "/digest")
    } else if request.round != plan.progress.round && !plan.state.has_ended() {
        (Code::WrongRound, "This plan has been put up for approval again since.", "/round")
    } else {
        return Ok(());
    };
    Err(code.because(detail, "Nothing was changed. Look at the plan again.").at(place).in_state(plan.state))
}

/// So that the review of an alike effect can say that this one was rejected.
async fn remember_rejected(ledger: &mut Ledger, plan: &Plan) -> Result<()> {
    let (values, now) = (vault::load(ledger.db(), &plan.id).await?, ledger.now);
    let refused = plan.pending_effects().map(|node| (node, plan.alike_key(node, &values))).collect();
    effects::record(ledger.db(), plan, refused, Phase::Rejected, now).await
}

fn update_seats(plan: &mut Plan, made: &[Decision], now: Timestamp) {
    let seats = plan.seats(made);
    let (are_filled, is_manager_seat_open) = (seats.are_filled(), seats.is_manager_seat_open());
    plan.progress.manager_seat_open = is_manager_seat_open;
    let (given, missing) = plan.progress.approvals;
    plan.progress.approvals = (given + 1, missing.saturating_sub(1));
    if are_filled {
        plan.allow_to_run(now);
    }
}

/// Why a decision comes too late. Where another one won, it says which.
async fn closed(ledger: &mut Ledger, plan: &Plan, person: &PersonId, made: &[Decision]) -> Result<Problem> {
    let this_round = || made.iter().filter(|made| made.round == plan.progress.round);
    let winner = this_round()
        .find(|made| made.choice == Choice::Reject)
        .or(this_round().find(|made| made.person == *person))
        .or(this_round().next_back());
    let was_decided = !matches!(plan.state, PlanState::Expired | PlanState::Stopped)
        || plan.progress.was_approved && plan.state == PlanState::Stopped;
    let Some(winner) = winner.filter(|_| was_decided && plan.progress.superseded_by.is_none()) else {
        return Ok(not_open(plan));
    };
    let who = match people::named(ledger.db(), [&winner.person]).await?.pop() {
        Some(other) if other.id != *person => other.name,
        _ => "You".to_owned(),
    };
    let did = if winner.choice == Choice::Reject { "rejected" } else { "approved" };
    let mut problem = Code::AlreadyDecided.because(
        format!("{who} already {did} this plan."),
        "That decision stands, and this one was not recorded.",
    );
    problem.stop_reason = not_open(plan).stop_reason;
    Ok(problem.in_state(plan.state))
}
