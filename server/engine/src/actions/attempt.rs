//! The agent as driver: its one mutating call.

use contract::{
    gate::{Asked, approved_input},
    ids::{PlanId, StepId},
    json::{self, Object},
    manifest::{Node, Term},
    problem::{Code, Problem},
    receipt::{About, Event},
    stop::{Cause, Stop, StopReason},
    vault::Slot,
    view::StepAnswer,
    vocabulary::{PlanState, StepStatus},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::not_open;
use crate::{
    Caller, Engine, Result,
    catalog::{Operation, template},
    run::Run,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttemptRequest {
    /// The id of a step of the plan.
    pub step: StepId,
    /// Its operation.
    pub call: String,
    /// Its arguments, as proposed or as approved.
    #[serde(default)]
    pub input: Object,
}

impl Engine {
    /// Takes one approved step through the gate. A repeat gives the recorded outcome; anything else stops the plan.
    pub async fn attempt(&self, caller: &Caller, id: &PlanId, request: AttemptRequest) -> Result<StepAnswer> {
        caller.agent()?;
        self.read_plan(caller, id).await?.sealed()?;
        let (engine, caller, id) = (self.clone(), caller.clone(), id.clone());
        // Its own task, so that an agent that hangs up cannot cut a call off from its receipt.
        let work = self.runner.tasks.spawn(async move {
            let mut run = engine.take_turn(&caller.workspace, &id).await?;
            run.advance().await?;
            engine.attempt_in_turn(&caller, &mut run, request).await
        });
        work.await?
    }

    async fn attempt_in_turn(
        &self,
        caller: &Caller,
        run: &mut Run,
        request: AttemptRequest,
    ) -> Result<StepAnswer> {
        let (sealed, setup) = (run.plan.sealed()?, self.setup(&caller.workspace));
        let Some(node) =
            sealed.node(&request.step).filter(|node| node.operation.name.as_str() == request.call)
        else {
            return Err(refuse(caller, run, None, Some(Cause::UndeclaredStep)).await?.into());
        };
        let operation = setup.catalog.operation(&request.call).map(AsRef::as_ref);
        let asked = Asked { input: as_sealed(run, node, operation, request.input), call: request.call };
        let plan = &run.plan;
        let is_pending = plan.status(&node.id) == Some(StepStatus::Pending);
        let is_due = plan.state == PlanState::Running && is_pending && plan.progress.flight.is_none();
        let is_agents_to_run = plan.state == PlanState::Running && plan.is_driven_by_agent();
        // The agent cannot know that a read which the server makes before this step has to be tried again.
        let holds_it_up = |step: &StepId| {
            *step == node.id
                || (!plan.is_unblocked(&node.id) && sealed.node(step).is_some_and(Node::is_deferred_read))
        };
        let is_put_off = plan
            .progress
            .delay
            .as_ref()
            .is_some_and(|delay| holds_it_up(&delay.step) && self.now() < delay.until);
        if is_due && node.kind().is_effect() && is_agents_to_run && !is_put_off {
            run.send(&sealed, node, Some(&asked)).await?;
            run.advance().await?;
        } else if !is_as_approved(run, node, &asked.input) {
            // Until an earlier effect has run, a value that comes from it cannot be compared.
            let is_comparable =
                plan.is_unblocked(&node.id) || !node.input.values().any(|term| matches!(term, Term::From(_)));
            let stray = is_comparable.then_some(Cause::InputChanged);
            return Err(refuse(caller, run, Some(node), stray).await?.into());
        } else if plan.state == PlanState::Waiting && plan.is_driven_by_agent() && is_pending {
            return Err(refuse(caller, run, Some(node), Some(Cause::PrerequisiteNotDone)).await?.into());
        } else if !is_due
            && !is_agents_to_run
            && (is_pending || plan.status(&node.id) == Some(StepStatus::Blocked))
        {
            return Err(refuse(caller, run, Some(node), None).await?.into());
        }
        Ok(self.recorded_outcome(run, node)?)
    }

    fn recorded_outcome(&self, run: &Run, node: &Node) -> Result<StepAnswer, Problem> {
        match run.plan.status(&node.id) {
            Some(status)
                if status.has_succeeded() || (status.is_in_flight() && !run.plan.state.has_ended()) =>
            {
                let output =
                    run.vault.value(&Slot::output(&node.id)).filter(|_| status.has_succeeded()).cloned();
                Ok(StepAnswer {
                    step: node.id.clone(),
                    status,
                    state: run.plan.state,
                    output,
                    version: None,
                    read_at: None,
                })
            }
            _ => Err(self.not_done(run, node)),
        }
    }

    fn not_done(&self, run: &Run, node: &Node) -> Problem {
        let problem = match &run.plan.progress.delay {
            _ if run.plan.state != PlanState::Running => refusal(run, None),
            _ if !run.plan.is_driven_by_agent() => {
                Code::WrongState.because("The server runs this plan itself.", "Wait for it to finish.")
            }
            Some(delay) if delay.is_held => Code::Stopped
                .because(
                    "Another plan did the same thing, and it is still unconfirmed.",
                    "Attempt this step again once that is settled.",
                )
                .stopped_by(StopReason::OutcomeUnknown),
            None if run.plan.progress.flight.is_some() => Code::Unavailable.because(
                "An earlier step is still being checked, so this one did not happen.",
                "Attempt it again shortly.",
            ),
            delay => {
                let mut problem = Code::Unavailable.because(
                    "This step could not be done just now, and did not happen.",
                    "Attempt it again shortly.",
                );
                problem.retry_after_seconds = delay
                    .as_ref()
                    .map(|delay| delay.until.since(self.now()).millis().unsigned_abs().div_ceil(1000));
                problem
            }
        };
        problem.in_state(run.plan.state).in_step(&node.id)
    }
}

fn is_as_approved(run: &Run, node: &Node, input: &Object) -> bool {
    approved_input(node, &run.vault, Some(input))
        .is_ok_and(|approved| json::same(&approved.into(), &input.clone().into()))
}

/// With a `stray` cause, a live plan stops. Otherwise the refusal only leaves a receipt.
async fn refuse(
    caller: &Caller,
    run: &mut Run,
    node: Option<&Node>,
    stray: Option<Cause>,
) -> Result<Problem> {
    let mut ledger = run.open().await?;
    // An id that the manifest lacks is the agent's own text, and stays out of the receipt.
    let step = node.map(|node| node.id.clone());
    match stray.filter(|_| !run.plan.state.has_ended()) {
        Some(cause) => run.plan.stop(&mut ledger, caller.actor(), Stop { step, ..cause.into() }, None),
        None => {
            let about = About { step, stop_reason: refusal(run, stray).stop_reason, ..About::default() };
            run.plan.record(&mut ledger, Event::Refused, caller.actor(), about);
        }
    }
    ledger.commit_plan(&run.plan).await?;
    Ok(refusal(run, stray))
}

fn refusal(run: &Run, stray: Option<Cause>) -> Problem {
    let plan = &run.plan;
    let problem = match stray.or(plan.progress.stop.as_ref().map(|stop| stop.cause)) {
        Some(cause) => Code::Stopped
            .because(cause.meaning(), "This plan does nothing further. Propose a new one.")
            .stopped_by(cause.reason()),
        None => not_open(plan).stopped_by(match plan.state {
            PlanState::Expired => StopReason::DeadlinePassed,
            PlanState::Superseded | PlanState::Completed => StopReason::PlanChanged,
            PlanState::Reconciling => StopReason::OutcomeUnknown,
            PlanState::Running | PlanState::Waiting => StopReason::DependencyFailed,
            PlanState::Draft
            | PlanState::Forbidden
            | PlanState::AwaitingApproval
            | PlanState::Rejected
            | PlanState::Stopped => StopReason::AuthorityChanged,
        }),
    };
    problem.in_state(plan.state)
}

/// An attempt's input as sealing would have left it. The agent may repeat a value as it proposed it or as it was approved.
fn as_sealed(run: &Run, node: &Node, operation: Option<&Operation>, mut input: Object) -> Object {
    let approved = approved_input(node, &run.vault, Some(&input)).unwrap_or_default();
    let steps = run.vault.value(&Slot::proposal()).and_then(|proposal| proposal.get("steps")?.as_array());
    let proposed = steps
        .into_iter()
        .flatten()
        .find(|step| step.get("id").is_some_and(|id| id == node.id.as_str()))
        .and_then(|step| step.get("input"));
    for (field, value) in &mut input {
        let is_as_proposed = proposed
            .and_then(|proposed| proposed.get(field))
            .is_some_and(|proposed| json::same(proposed, value));
        if let Some(approved) = approved
            .get(field)
            .filter(|_| is_as_proposed && !matches!(node.input.get(field), Some(Term::Within(_))))
        {
            *value = approved.clone();
        }
    }
    // The gate reports a changed or missing operation itself.
    let Some(operation) = operation.filter(|operation| operation.id == node.operation) else { return input };
    if operation.entry.templated {
        for field in template::RENDERED.into_iter().chain([template::SLOTS]) {
            let is_left_out = field != template::SLOTS
                || approved.get(field).and_then(Value::as_object).is_some_and(Object::is_empty);
            if let Some(value) = approved.get(field).filter(|_| is_left_out) {
                input.entry(field).or_insert_with(|| value.clone());
            }
        }
    }
    match operation.inputs.finish(&mut input, &[], "") {
        Ok(()) => input,
        // No approved input has this key, so the gate finds that they differ.
        Err(_) => Object::from_iter([("$invalid".to_owned(), Value::Bool(true))]),
    }
}
