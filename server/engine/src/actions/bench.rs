//! For agents that call tools one at a time and name no draft.
//!
//! Their calls go onto the agent's *bench*, a draft that is never submitted. Each call gets a step id, and a plan
//! is made of exactly the steps that are named. So conversations can share a token without mixing their work.

use std::collections::{BTreeMap, BTreeSet};

use contract::{
    digest::Digest,
    ids::{FindingId, OperationName, PlanId, StepId},
    json::Object,
    problem::{Code, Problem},
    proposal::{MAX_STEPS, Proposal, Step, parse_step},
    trace::TraceId,
    vault::Slot,
    view::StepAnswer,
    vocabulary::{Driver, PlanState},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Proposed, RequestContext,
    draft::{Drafted, drafted, open_draft},
    file::Origin,
    propose::{admitted, trace_or_new},
    repeats::RequestKey,
};
use crate::{
    Caller, Engine, Error, Result,
    clock::random,
    plan::Plan,
    seal::{Known, KnownSteps},
    store::{Db, Ledger, plans, vault, vault::Holder},
};

/// Half of what a draft holds, which leaves room for calls under way and for steps that copy from earlier ones.
const STEPS_ON_A_BENCH: usize = MAX_STEPS / 2;

/// The steps that make a plan, and the rest of its proposal.
#[derive(Serialize)]
pub struct Selection {
    pub purpose: String,
    /// In the order in which they are to run.
    pub effects: Vec<StepId>,
    pub reads: Vec<StepId>,
    pub findings: Vec<FindingId>,
    pub story: Option<String>,
    pub driver: Option<Driver>,
    pub revises: Option<PlanId>,
}

/// `send_email-412-3fa2c1d09b`: the operation, the bench's number, and a mark.
fn step_id(operation: &OperationName, bench: &Plan, mark: Digest) -> String {
    let name = operation.tool().trim_start_matches('_').replace('.', "_");
    let mark: String = mark.to_string().chars().rev().take(10).collect();
    format!("{name:.32}-{}-{mark}", bench.number)
}

fn bench_number(step: &StepId) -> Option<u64> {
    step.as_str().rsplit('-').nth(1)?.parse().ok()
}

fn make_bench(draft: &mut Plan) {
    draft.progress.is_bench = true;
    "Tool calls".clone_into(&mut draft.summary.title);
    "What the agent read and prepared. Only what it submits as a plan can run."
        .clone_into(&mut draft.summary.consequence);
}

fn unknown(step: &StepId) -> Problem {
    let fix =
        "Use the `step` that a tool answered with. If it has expired or was stopped, call that tool again.";
    Code::UnknownStep.because("This agent has no such step.", fix).in_step(step)
}

impl Engine {
    /// Performs a read, or stages an effect. The same effect again is the same step; a read is always made afresh.
    pub async fn call(
        &self,
        caller: &Caller,
        operation: &OperationName,
        input: Object,
        trace: Option<TraceId>,
    ) -> Result<StepAnswer> {
        let document = |id: &str| json!({"id": id, "call": operation, "input": input});
        let bench = match parse_step(&document("call"), String::new())?.copied_from.first() {
            Some(source) => self.bench_of(caller, source).await?,
            None => self.present_bench(caller).await?,
        };
        let setup = self.setup(&caller.workspace);
        let mark = if setup
            .catalog
            .operation(operation.as_str())
            .is_some_and(|found| found.entry.kind.is_effect())
        {
            // Salted, because the id goes into receipts and the input may be guessable prose.
            let header = Slot::proposal();
            let mut db = self.store.read();
            let values =
                vault::load_some(&mut db, Holder::Plan(&bench.id), std::slice::from_ref(&header)).await?;
            let salt = values.entry(&header).ok_or(Error::Internal("a draft has lost its proposal"))?.salt;
            Digest::of_json(&json!([salt, operation, input]))
        } else {
            Digest::of(random::<16>()?)
        };
        let step = document(&step_id(operation, &bench, mark)).to_string();
        self.add_step(caller, &bench.id, step.as_bytes(), trace).await
    }

    /// Seals the named steps as a new plan. The same selection gives the same plan, whatever has become of it.
    pub async fn submit_selection(
        &self,
        caller: &Caller,
        selection: &Selection,
        context: RequestContext,
    ) -> Result<Proposed> {
        let (workspace, agent) = (&caller.workspace, caller.agent()?);
        if selection.effects.len() + selection.reads.len() > MAX_STEPS {
            let fix = format!("Split it into plans of at most {MAX_STEPS} steps.");
            return Err(Code::LimitExceeded
                .because("The plan has too many steps.", fix)
                .at("/effects")
                .into());
        }
        let (reads, Selection { purpose, effects, driver, revises, findings, .. }) =
            (selection.reads.iter().collect::<BTreeSet<_>>(), selection);
        let asked = json!([purpose, effects, reads, driver, revises, findings]);
        let key =
            RequestKey::new(caller, &context.idempotency_key.map_or(asked.clone(), Value::String), &asked)?;
        if let Some(repeat) = self.repeat(caller, Some(key)).await? {
            return Ok(repeat);
        }
        let authority = admitted(&mut self.store.read(), workspace, agent, self.now()).await?;

        let (documents, pinned) = self.gather(caller, selection).await?;
        let document = json!({
            "purpose": purpose, "story": selection.story, "driver": driver, "revises": revises, "steps": documents,
            "findings": findings,
        });
        let (proposal, trace) = (Proposal::from_document(&document)?, trace_or_new(context.trace)?);
        let mut request = self.request_of(caller, &authority, &trace, &document, &proposal).await?;
        request.pinned = pinned;
        let sealing = self.seal(request).await?;
        let origin = Origin { actor: caller.actor(), trace, key: Some(key), draft: None };
        let (plan, is_new) = self.file(sealing, origin).await?;
        Ok(Proposed { plan: self.status_of(caller, &plan).await?, is_new })
    }

    /// The steps' documents, and the reads as they were served. Only a read that a named step copies from joins unnamed.
    async fn gather(&self, caller: &Caller, selection: &Selection) -> Result<(Vec<Value>, KnownSteps)> {
        let mut found =
            self.steps_on_benches(caller, selection.reads.iter().chain(&selection.effects)).await?;
        let mut unchecked: Vec<StepId> = found.keys().cloned().collect();
        while !unchecked.is_empty() && found.len() <= MAX_STEPS {
            let documents = unchecked.iter().filter_map(|id| found.get(id)).map(|step| &step.document);
            let steps = documents.map(|document| parse_step(document, String::new()));
            let steps = steps.collect::<Result<Vec<Step>, _>>()?;
            let missing = steps.iter().flat_map(Step::sources).filter(|source| !found.contains_key(*source));
            let sources = self.steps_on_benches(caller, missing).await?;
            unchecked = sources.keys().cloned().collect();
            found.extend(sources);
        }
        let mut effects = Vec::new();
        for id in &selection.effects {
            let problem = match found.remove(id) {
                Some(Drafted { known: Known::Read(..), .. }) => {
                    Code::InvalidValue.because("This step is a read.", "Name it in `reads`.")
                }
                Some(step) => {
                    effects.push(step.document);
                    continue;
                }
                None => Code::DuplicateStep.because("This step is named twice.", "Name each once."),
            };
            return Err(problem.at("/effects").in_step(id).into());
        }
        let (mut documents, mut pinned) = (Vec::new(), KnownSteps::new());
        for (id, step) in found {
            if !matches!(step.known, Known::Read(..)) {
                let problem = Code::InvalidReference.because(
                    "This step is staged and the plan needs it, but `effects` does not name it.",
                    "Name it in `effects`, before any step that uses it.",
                );
                return Err(problem.at("/effects").in_step(id).into());
            }
            documents.push(step.document);
            pinned.insert(id, step.known);
        }
        documents.extend(effects);
        Ok((documents, pinned))
    }

    async fn steps_on_benches(
        &self,
        caller: &Caller,
        ids: impl Iterator<Item = &StepId>,
    ) -> Result<BTreeMap<StepId, Drafted>> {
        let mut by_bench: BTreeMap<_, Vec<&StepId>> = BTreeMap::new();
        ids.for_each(|id| by_bench.entry(bench_number(id)).or_default().push(id));
        let mut found = BTreeMap::new();
        for ids in by_bench.into_values() {
            let Some(first) = ids.first() else { continue };
            let bench = self.bench_of(caller, first).await?;
            let slots: Vec<Slot> = ids.iter().copied().map(Slot::drafted).collect();
            let values = vault::load_some(&mut self.store.read(), Holder::Plan(&bench.id), &slots).await?;
            for id in ids {
                found.insert(id.clone(), drafted(&values, id)?.ok_or_else(|| unknown(id))?);
            }
        }
        Ok(found)
    }

    async fn bench_of(&self, caller: &Caller, step: &StepId) -> Result<Plan> {
        let number = bench_number(step).ok_or_else(|| unknown(step))?;
        let plan = plans::by_number(&mut self.store.read(), &caller.workspace, number).await?;
        let is_open = |plan: &Plan| {
            plan.progress.is_bench
                && plan.state == PlanState::Draft
                && caller.scope().includes(plan)
                && plan.progress.expires_at.is_some_and(|expiry| self.now() < expiry)
        };
        Ok(plan.filter(is_open).ok_or_else(|| unknown(step))?)
    }

    /// The bench for new calls. It is replaced half way through its life, so that every step lasts the other half.
    async fn present_bench(&self, caller: &Caller) -> Result<Plan> {
        let key = RequestKey::new(caller, &json!({"bench": true}), &Value::Null)?;
        if let Some(bench) = self.bench_with_room(&mut self.store.read(), caller, key).await? {
            return Ok(bench);
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let bench = match self.bench_with_room(ledger.db(), caller, key).await? {
            Some(bench) => bench,
            None => {
                let origin =
                    Origin { actor: caller.actor(), trace: trace_or_new(None)?, key: Some(key), draft: None };
                let header =
                    json!({"purpose": "Hold the agent's tool calls until it submits them", "draft": true});
                open_draft(&mut ledger, caller, header, origin, make_bench).await?
            }
        };
        ledger.commit().await.map(|()| bench)
    }

    async fn bench_with_room(&self, db: &mut Db, caller: &Caller, key: RequestKey) -> Result<Option<Plan>> {
        let now = self.now();
        // Not `earlier_plan`: an erasure leaves a key refusing every request.
        let Some((_, id)) = plans::by_request_key(db, key.key, now).await? else { return Ok(None) };
        Ok(plans::get(db, &caller.workspace, &id).await?.filter(|bench| {
            bench.state == PlanState::Draft
                && (bench.progress.drafted_steps as usize) < STEPS_ON_A_BENCH
                && bench
                    .progress
                    .expires_at
                    .is_some_and(|expiry| expiry.since(now) > now.since(bench.created_at))
        }))
    }
}
