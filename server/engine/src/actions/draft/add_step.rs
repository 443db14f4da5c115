//! Adds one step to a draft. A read is answered at once and pinned; an effect is only staged.

use contract::{
    authority::Authority,
    ids::{PlanId, StepId},
    json,
    problem::{Code, Problem},
    proposal::{Action, MAX_STEPS, Proposal, Step, parse_document, parse_step},
    receipt::{About, Actor, Event, Outcome},
    trace::TraceId,
    vault::{Sensitivity, Slot, Vault},
    view::StepAnswer,
    vocabulary::{PlanState, StepStatus},
};
use serde_json::Value;

use super::{Drafted, drafted};
use crate::{
    Caller, Catalog, Engine, Result,
    actions::{admitted, not_open, rewrite::proposal_in},
    clock::random,
    plan::Plan,
    seal::{Known, KnownSteps, Resolved, Resolver, Runs, fetch::Fetcher},
    store::{
        Ledger, exposures,
        vault::{self, Holder},
    },
};

impl Engine {
    /// Sending the same step again gives the same answer. A refused step leaves the draft as it was.
    /// Without a `trace` of its own, a read belongs to the draft's.
    pub async fn add_step(
        &self,
        caller: &Caller,
        id: &PlanId,
        body: &[u8],
        trace: Option<TraceId>,
    ) -> Result<StepAnswer> {
        let (workspace, agent) = (&caller.workspace, caller.agent()?);
        let document = parse_document(body)?;
        let step = parse_step(&document, String::new())?;
        let plan = self.read_plan(caller, id).await?;
        let mut db = self.store.read();
        let authority = admitted(&mut db, workspace, agent, self.now()).await?;
        if plan.state != PlanState::Draft {
            return Err(not_open(&plan).into());
        }
        let needed = step
            .dependencies()
            .map(|(id, _)| Slot::drafted(id))
            .chain([Slot::proposal(), Slot::drafted(&step.id)]);
        let values = vault::load_some(&mut db, Holder::Plan(id), &needed.collect::<Vec<_>>()).await?;
        let known = known_to(&step, &document, &values)?;

        let (setup, driver) =
            (self.setup(workspace), Proposal::from_document(&proposal_in(&values)?)?.driver);
        let trace = trace.unwrap_or(plan.progress.trace);
        let fetcher = Fetcher::new(&setup.catalog, &self.clock, &trace);
        let resolver =
            Resolver { setup: &setup, agent, grant: &authority.grant.terms, driver, fetcher: &fetcher };
        let started_at = self.now();
        let resolved = resolver.step(&step, &known).await;

        let (mut ledger, mut plan) = self.open_plan(caller, id).await?;
        let now = ledger.now;
        // Nothing is served once a stop, or a change of authority, has committed.
        if admitted(ledger.db(), workspace, agent, now).await? != authority {
            let problem =
                Code::Unavailable.because("The agent's grant changed just now.", "Send the step again.");
            return Err(step.blame(problem, "").into());
        }
        if plan.state != PlanState::Draft {
            return Err(not_open(&plan).into());
        }
        let about = about_read(&setup.catalog, &step, &authority).map(|about| About {
            started_at: Some(started_at),
            finished_at: Some(now),
            trace_id: Some(trace.clone()),
            ..about
        });
        let resolved = match resolved {
            Ok(resolved) => resolved,
            Err(problem) => {
                if let Some((about, outcome)) = about.zip(failed_read(&problem)) {
                    let about = About { outcome: Some(outcome), ..about };
                    plan.record(&mut ledger, Event::Read, caller.actor(), about);
                    ledger.commit_plan(&plan).await?;
                }
                return Err(problem.into());
            }
        };
        let known = stage(&mut ledger, &mut plan, &step, document, resolved.known()).await?;
        if let Some(about) = about {
            record_served(&mut ledger, &mut plan, &resolved, &known, about).await?;
        }
        ledger.commit_plan(&plan).await?;
        Ok(answer(&step.id, &known))
    }
}

/// What is known of the steps that `step` names. A repeat is checked afresh, but is served what it was served before.
fn known_to(step: &Step, document: &Value, values: &Vault) -> Result<KnownSteps> {
    let mut known = KnownSteps::new();
    for (needed, field) in step.dependencies() {
        let Some(earlier) = drafted(values, needed)?.filter(|_| *needed != step.id) else {
            let problem = Code::UnknownStep
                .because(format!("The draft has no step `{needed}`."), "Add that step first.");
            return Err(step.blame(problem, field).into());
        };
        known.insert(needed.clone(), earlier.known);
    }
    known.extend(repeat_of(values, step, document)?.map(|earlier| (step.id.clone(), earlier)));
    Ok(known)
}

/// The start of a receipt, if the step is a read. One that the grant refuses gets a receipt too.
fn about_read(catalog: &Catalog, step: &Step, authority: &Authority) -> Option<About> {
    let Action::Call { operation, .. } = &step.action else { return None };
    let operation = catalog.operation(operation).filter(|operation| !operation.entry.kind.is_effect())?;
    Some(About {
        step: Some(step.id.clone()),
        operation: Some(operation.id.clone()),
        target: Some(operation.system.target.clone()),
        delegation: Some(authority.delegation_ref()),
        grant_version: Some(authority.grant.version),
        ..About::default()
    })
}

/// A read that waits for its turn has served nothing yet.
async fn record_served(
    ledger: &mut Ledger,
    plan: &mut Plan,
    resolved: &Resolved,
    known: &Known,
    about: About,
) -> Result<()> {
    let (Resolved::Read(call, ..), Known::Read(served, records)) = (resolved, known) else { return Ok(()) };
    for exposure in Runs::of(&plan.workspace, &plan.agent).exposures(call, served) {
        exposures::record(ledger, &plan.agent, &exposure).await?;
    }
    let about = About {
        outcome: Some(Outcome::Succeeded),
        records: Some(records.iter().map(|(_, record)| record.id.clone()).collect()),
        resulting_version: served.version.clone(),
        ..about
    };
    let actor = Actor::Agent { id: plan.agent.clone() };
    plan.record(ledger, Event::Read, actor, about);
    Ok(())
}

fn answer(step: &StepId, known: &Known) -> StepAnswer {
    let read = if let Known::Read(served, _) = known { Some(served) } else { None };
    StepAnswer {
        step: step.clone(),
        status: if matches!(known, Known::Read(..) | Known::Inference(_)) {
            StepStatus::Done
        } else {
            StepStatus::Pending
        },
        state: PlanState::Draft,
        output: read.map(|served| served.output.whole().into()),
        version: read.and_then(|served| served.version.clone()),
        read_at: read.map(|served| served.read_at),
    }
}

fn failed_read(problem: &Problem) -> Option<Outcome> {
    match problem.code {
        Code::RecordNotFound => Some(Outcome::NotFound),
        Code::Forbidden => Some(Outcome::Forbidden),
        Code::ReadRefused => Some(Outcome::Refused),
        Code::Unavailable => Some(Outcome::Unavailable),
        _ => None,
    }
}

fn without_join(step: &Value) -> Value {
    step.as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "join")
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

fn repeat_of(values: &Vault, step: &Step, document: &Value) -> Result<Option<Known>> {
    match drafted(values, &step.id)? {
        // Only submitting can tell that a step needs a join rule, so one may still be given.
        Some(earlier)
            if earlier.document.get("join") != document.get("join")
                && !matches!(earlier.known, Known::Read(..))
                && json::same(&without_join(&earlier.document), &without_join(document)) =>
        {
            Ok(None)
        }
        Some(earlier) if !json::same(&earlier.document, document) => {
            let problem = Code::DuplicateStep.because(
                format!("The draft has another step called `{}`.", step.id),
                "Give each step its own id.",
            );
            Err(step.blame(problem, "/id").into())
        }
        earlier => Ok(earlier.map(|earlier| earlier.known)),
    }
}

/// Returns what the draft holds of the step, which another request may have added first.
async fn stage(
    ledger: &mut Ledger,
    plan: &mut Plan,
    step: &Step,
    document: Value,
    known: Known,
) -> Result<Known> {
    let held = vault::load_some(ledger.db(), Holder::Plan(&plan.id), &[Slot::drafted(&step.id)]).await?;
    if let Some(earlier) = repeat_of(&held, step, &document)? {
        return Ok(earlier);
    }
    let replaced = drafted(&held, &step.id)?;
    let position = replaced.map_or(plan.progress.drafted_steps, |replaced| replaced.position);
    if position as usize >= MAX_STEPS {
        let problem = Code::LimitExceeded
            .because(format!("The draft has {MAX_STEPS} steps."), "Submit it, and begin another.");
        return Err(step.blame(problem, "").into());
    }
    plan.progress.drafted_steps = plan.progress.drafted_steps.max(position + 1);
    let (drafted, mut values) = (Drafted { position, document, known }, Vault::default());
    values.put(&random()?, Slot::drafted(&step.id), Sensitivity::Working, serde_json::to_value(&drafted)?);
    vault::save(ledger.db(), Holder::Plan(&plan.id), &values).await?;
    Ok(drafted.known)
}
