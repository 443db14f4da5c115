//! Drafts: a plan built step by step. Reads are answered at once and pinned; effects are only staged.

use contract::{
    ids::{PlanId, StepId},
    json,
    manifest::DelegationRef,
    problem::{Code, Problem},
    proposal::{MAX_STEPS, Proposal, Step, parse_document, parse_step},
    receipt::{About, Event, Outcome},
    trace::TraceId,
    vault::{Sensitivity, Slot, Vault},
    view::{PlanStatus, StepAnswer},
    vocabulary::{PlanState, StepStatus},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    file::{Origin, blank_plan},
    not_open,
    propose::admitted,
};
use crate::{
    Caller, Engine, Error, Result,
    clock::random,
    plan::Plan,
    seal::{Known, KnownSteps, Resolved, Resolver, Runs, fetch::Fetcher},
    store::{Ledger, exposures, plans, vault, vault::Holder},
};

#[derive(Serialize, Deserialize)]
pub struct Drafted {
    position: u32,
    pub document: Value,
    pub known: Known,
}

/// In the order in which they were added.
pub fn drafted_steps(values: &Vault) -> Result<Vec<Drafted>> {
    let stored = values.entries().filter(|(slot, _)| slot.is_drafted());
    let mut steps =
        stored.map(|(_, entry)| Drafted::deserialize(&entry.value)).collect::<Result<Vec<_>, _>>()?;
    steps.sort_by_key(|step| step.position);
    Ok(steps)
}

pub(super) fn drafted(values: &Vault, step: &StepId) -> Result<Option<Drafted>> {
    Ok(values.value(&Slot::drafted(step)).map(Drafted::deserialize).transpose()?)
}

fn header(values: &Vault) -> Result<Value> {
    values.value(&Slot::proposal()).cloned().ok_or(Error::Internal("a draft has lost its proposal"))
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

pub(super) async fn open_draft(
    ledger: &mut Ledger,
    caller: &Caller,
    document: Value,
    origin: Origin,
    adjust: impl FnOnce(&mut Plan),
) -> Result<Plan> {
    let now = ledger.now;
    let authority = admitted(ledger.db(), &caller.workspace, caller.agent()?, now).await?;
    let mut plan = blank_plan(ledger, caller.agent()?, origin.trace)?;
    plan.progress.owners = vec![authority.delegation.terms.person];
    plan.progress.expires_at = Some(now + ledger.setup.settings.draft_lasts);
    adjust(&mut plan);
    plan.record(ledger, Event::Drafted, origin.actor, About::default());
    let mut values = Vault::default();
    values.put(&random()?, Slot::proposal(), Sensitivity::Working, document);
    plans::create(ledger.db(), &plan, plan.progress.expires_at, None).await?;
    vault::save(ledger.db(), Holder::Plan(&plan.id), &values).await?;
    if let Some(key) = origin.key {
        key.keep(ledger, &plan.id).await?;
    }
    Ok(plan)
}

impl Engine {
    pub(super) async fn begin_draft(
        &self,
        caller: &Caller,
        document: Value,
        proposal: &Proposal,
        origin: Origin,
    ) -> Result<(Plan, bool)> {
        if !proposal.steps.is_empty() {
            let fix = "Leave `steps` empty and add each with POST /plans/{id}/steps, or leave `draft` out.";
            return Err(Code::InvalidValue.because("A draft starts without steps.", fix).at("/steps").into());
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let now = ledger.now;
        if let Some(key) = origin.key
            && let Some(earlier) = key.earlier_plan(ledger.db(), now).await?
        {
            let earlier = ledger.plan(&earlier).await?;
            return ledger.commit().await.map(|()| (earlier, false));
        }
        let number = ledger.next_receipt();
        self.make_room(&mut ledger, caller.agent()?, number).await?;
        let plan = open_draft(&mut ledger, caller, document, origin, |_| {}).await?;
        ledger.commit().await.map(|()| (plan, true))
    }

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
        let mut known = KnownSteps::new();
        for (needed, field) in step.dependencies() {
            let unknown = || {
                step.blame(
                    Code::UnknownStep
                        .because(format!("The draft has no step `{needed}`."), "Add that step first."),
                    field,
                )
            };
            known.insert(
                needed.clone(),
                drafted(&values, needed)?.filter(|_| *needed != step.id).ok_or_else(unknown)?.known,
            );
        }
        // A repeat is checked against today's grant too, but is served what it was served before.
        let earlier = repeat_of(&values, &step, &document)?;
        known.extend(earlier.map(|earlier| (step.id.clone(), earlier)));

        let (setup, driver) = (self.setup(workspace), Proposal::from_document(&header(&values)?)?.driver);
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
            return Err(step
                .blame(
                    Code::Unavailable.because("The agent's grant changed just now.", "Send the step again."),
                    "",
                )
                .into());
        }
        if plan.state != PlanState::Draft {
            return Err(not_open(&plan).into());
        }
        let read = setup.catalog.operation(document.get("call").and_then(Value::as_str).unwrap_or_default());
        let about = read.filter(|operation| !operation.entry.kind.is_effect()).map(|operation| About {
            step: Some(step.id.clone()),
            operation: Some(operation.id.clone()),
            target: Some(operation.system.target.clone()),
            delegation: Some(DelegationRef {
                person: authority.delegation.terms.person.clone(),
                version: authority.delegation.version,
            }),
            grant_version: Some(authority.grant.version),
            started_at: Some(started_at),
            finished_at: Some(now),
            trace_id: Some(trace.clone()),
            ..About::default()
        });
        let resolved = match resolved {
            Ok(resolved) => resolved,
            Err(problem) => {
                if let Some((about, outcome)) = about.zip(failed_read(&problem)) {
                    plan.record(
                        &mut ledger,
                        Event::Read,
                        caller.actor(),
                        About { outcome: Some(outcome), ..about },
                    );
                    ledger.commit_plan(&plan).await?;
                }
                return Err(problem.into());
            }
        };
        let values = vault::load_some(ledger.db(), Holder::Plan(id), &[Slot::drafted(&step.id)]).await?;
        let known = match repeat_of(&values, &step, &document)? {
            Some(earlier) => earlier,
            None => {
                stage(&mut ledger, &mut plan, &step, document, resolved.known(), drafted(&values, &step.id)?)
                    .await?
            }
        };
        if let (Resolved::Read(call, ..), Known::Read(served, records), Some(about)) =
            (&resolved, &known, about)
        {
            for exposure in Runs::of(workspace, agent).exposures(call, served) {
                exposures::record(&mut ledger, agent, &exposure).await?;
            }
            let records = Some(records.iter().map(|(_, record)| record.id.clone()).collect());
            let about = About {
                outcome: Some(Outcome::Succeeded),
                records,
                resulting_version: served.version.clone(),
                ..about
            };
            plan.record(&mut ledger, Event::Read, caller.actor(), about);
        }
        ledger.commit_plan(&plan).await?;
        Ok(answer(&step.id, &known))
    }

    /// Seals a draft under the id that it has. Submitting again answers with the plan.
    pub async fn submit(&self, caller: &Caller, id: &PlanId) -> Result<PlanStatus> {
        let agent = caller.agent()?;
        let plan = self.read_plan(caller, id).await?;
        match (&plan.progress.superseded_by, plan.state) {
            _ if plan.digest.is_some() => return self.status_of(caller, &plan).await,
            (Some(same), _) => return self.status(caller, same).await,
            (None, PlanState::Draft) if plan.progress.is_bench => {
                let problem = Code::WrongState.because(
                    "This draft holds the tool calls of all the agent's conversations.",
                    "Name the steps that you mean in the tool submit_plan.",
                );
                return Err(problem.in_state(plan.state).into());
            }
            (None, PlanState::Draft) => {}
            (None, _) => return Err(not_open(&plan).into()),
        }
        let mut db = self.store.read();
        let authority = admitted(&mut db, &caller.workspace, agent, self.now()).await?;
        let values = vault::load(&mut db, id).await?;
        let steps = drafted_steps(&values)?;
        let mut document = header(&values)?;
        if let Some(fields) = document.as_object_mut() {
            fields.remove("draft");
            fields.insert("steps".to_owned(), steps.iter().map(|step| step.document.clone()).collect());
        }
        let proposal = Proposal::from_document(&document)?;
        let trace = plan.progress.trace.clone();
        let mut request = self.request_of(caller, &authority, &trace, &document, &proposal).await?;
        let count = u32::try_from(steps.len()).unwrap_or(u32::MAX);
        let pinned =
            proposal.steps.iter().zip(steps).filter(|(_, stored)| matches!(stored.known, Known::Read(..)));
        request.pinned = pinned.map(|(step, stored)| (step.id.clone(), stored.known)).collect();
        let sealing = self.seal(request).await?;
        let (plan, _) = self
            .file(
                sealing,
                Origin { actor: caller.actor(), trace, key: None, draft: Some((id.clone(), count)) },
            )
            .await?;
        self.status_of(caller, &plan).await
    }

    /// The draft as it was when sealing began, or the plan that another request has just made of it.
    pub(super) async fn unchanged_draft(&self, ledger: &mut Ledger, id: &PlanId, steps: u32) -> Result<Plan> {
        let mut plan = ledger.plan(id).await?;
        plan.catch_up(ledger);
        match plan.state {
            _ if plan.digest.is_some() => Ok(plan),
            PlanState::Draft if plan.progress.drafted_steps == steps => Ok(plan),
            PlanState::Draft => Err(Code::WrongState
                .because("A step was added while the draft was being sealed.", "Submit it again.")
                .into()),
            _ => Err(not_open(&plan).into()),
        }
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

async fn stage(
    ledger: &mut Ledger,
    plan: &mut Plan,
    step: &Step,
    document: Value,
    known: Known,
    replaced: Option<Drafted>,
) -> Result<Known> {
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
