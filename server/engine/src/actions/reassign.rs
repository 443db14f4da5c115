//! Handing a review to somebody else.

use contract::{
    ids::{PersonId, PlanId},
    problem::Code,
    receipt::{About, Event},
    view::PlanStatus,
    vocabulary::{PlanState, Role},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{not_open, required_reason};
use crate::{
    Caller, Engine, Result,
    store::{decisions, people, plans},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reassignment {
    /// Needed only where several owners have yet to decide.
    pub from: Option<PersonId>,
    pub to: PersonId,
    #[schemars(length(min = 1, max = super::MAX_REASON))]
    pub reason: String,
}

impl Engine {
    /// A manager hands an owner's part of a review to somebody else.
    pub async fn reassign(&self, caller: &Caller, id: &PlanId, request: Reassignment) -> Result<PlanStatus> {
        caller.person_who_may(&[Role::Manager], "reassign a review")?;
        let reason = required_reason(&request.reason)?;
        let (mut ledger, mut plan) = self.open_plan(caller, id).await?;
        if plan.state != PlanState::AwaitingApproval {
            return Err(not_open(&plan).into());
        }
        let made = decisions::of_plan(ledger.db(), id).await?;
        let invalid =
            |field: &str, detail: &str, fix: &str| Code::InvalidValue.because(detail, fix).at(field);
        let from = match (plan.seats(&made).open_owners.as_slice(), request.from) {
            (open, Some(from)) if open.contains(&&from) => from,
            ([only], None) => (*only).clone(),
            _ => {
                return Err(invalid(
                    "/from",
                    "This does not name one owner who has yet to decide.",
                    "Say whose review to hand over.",
                )
                .into());
            }
        };
        let has_decided =
            made.iter().any(|made| made.round == plan.progress.round && made.person == request.to);
        if !people::role(ledger.db(), &caller.workspace, &request.to).await?.is_some_and(Role::can_own) {
            return Err(invalid(
                "/to",
                "That person is not an owner or a manager here.",
                "Choose somebody who is.",
            )
            .into());
        }
        if has_decided || plan.progress.owners.contains(&request.to) {
            return Err(invalid(
                "/to",
                "That person already reviews this plan.",
                "Two approvals take two people. Choose somebody else.",
            )
            .into());
        }
        let progress = &mut plan.progress;
        progress.owners.retain(|owner| *owner != from);
        progress.former_owners.retain(|owner| *owner != request.to);
        progress.owners.push(request.to.clone());
        progress.former_owners.push(from);
        if plan.needs_manager()
            && !people::has_manager_besides(ledger.db(), &caller.workspace, &plan.progress.owners).await?
        {
            let problem = Code::NoReviewer
                .because("That would leave no manager for the second approval.", "Choose an owner instead.");
            return Err(problem.at("/to").into());
        }
        let reason = Some(ledger.keep_reason(Some(id), &reason).await?);
        plan.record(
            &mut ledger,
            Event::Reassigned,
            caller.actor(),
            About { person: Some(request.to), reason, ..About::default() },
        );
        plans::save_reviewers(ledger.db(), &plan).await?;
        ledger.commit_plan(&plan).await?;
        self.status_of(caller, &plan).await
    }
}
