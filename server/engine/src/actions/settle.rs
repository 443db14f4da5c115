//! A manager settles an effect that the server could not confirm.

use contract::{
    ids::{PlanId, StepId},
    problem::Code,
    receipt::{About, Event},
    stop::{Cause, Stop},
    view::PlanStatus,
    vocabulary::{Role, Settlement, StepStatus},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::required_reason;
use crate::{
    Caller, Engine, Result,
    plan::{Plan, about_step},
    store::{effects, effects::Phase},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SettleRequest {
    /// Left out, the first that is unconfirmed. Only after a restore can there be several.
    pub step: Option<StepId>,
    pub outcome: Settlement,
    #[schemars(length(min = 1, max = super::MAX_REASON))]
    pub reason: String,
}

impl Plan {
    pub(crate) fn unconfirmed_step(&self) -> Option<&StepId> {
        self.progress
            .flight
            .as_ref()
            .map(|flight| &flight.step)
            .filter(|step| self.status(step) == Some(StepStatus::Unconfirmed))
    }
}

impl Engine {
    /// A person's word lets nothing more run: the plan stops, and what is left of it can be proposed anew.
    pub async fn settle(&self, caller: &Caller, id: &PlanId, request: SettleRequest) -> Result<PlanStatus> {
        caller.person_who_may(&[Role::Manager], "settle an unconfirmed step")?;
        let reason = required_reason(&request.reason)?;
        let (mut ledger, mut plan) = self.open_plan(caller, id).await?;
        let (sealed, now) = (plan.sealed()?, ledger.now);
        let step = request.step.as_ref().or(plan.unconfirmed_step());
        let step = step.filter(|step| plan.status(step) == Some(StepStatus::Unconfirmed));
        let nothing = || {
            Code::WrongState.because(
                "There is no such unconfirmed step. It may just have been confirmed.",
                "Look at the plan again.",
            )
        };
        let node = step.and_then(|step| sealed.node(step)).ok_or_else(|| nothing().in_state(plan.state))?;
        plan.stop(&mut ledger, caller.actor(), Stop::at(&node.id, Cause::NoConfirmation), None);
        // What may have happened still counts against budgets, and as alike.
        let (status, phase) = match request.outcome {
            Settlement::Happened => (StepStatus::Done, Phase::Done),
            Settlement::DidNotHappen => (StepStatus::Failed, Phase::NotDone),
            Settlement::Abandoned => (StepStatus::Abandoned, Phase::Done),
        };
        effects::set_phase(ledger.db(), id, &node.id, phase, now).await?;
        plan.set_status(&node.id, status);
        plan.progress.settlement = Some(request.outcome);
        plan.progress.audit = (!plan.progress.log_from.is_empty()).then_some((now, 0));
        let flight = plan.progress.flight.as_ref().filter(|flight| flight.step == node.id);
        let about = About {
            approvers: flight.and_then(|flight| flight.approvers.clone()),
            settlement: Some(request.outcome),
            reason: Some(ledger.keep_reason(Some(id), &reason).await?),
            ..about_step(node)
        };
        plan.record(&mut ledger, Event::Settled, caller.actor(), about);
        if request.outcome == Settlement::DidNotHappen {
            plan.rule_out_dependants(&mut ledger, &node.id, caller.actor()).await?;
        }
        let flight = plan.progress.flight.take();
        plan.progress.flight =
            flight.filter(|flight| plan.status(&flight.step).is_some_and(StepStatus::is_in_flight));
        plan.turn_to_next_doubt(now);
        let is_unfinished =
            plan.steps().any(|(node, status)| node.kind().is_effect() && !status.may_have_happened());
        plan.progress.needs_attention = is_unfinished || plan.progress.flight.is_some();
        ledger.commit_plan(&plan).await?;
        self.status_of(caller, &plan).await
    }
}
