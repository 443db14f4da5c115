//! Drafts: a plan that is begun empty, built step by step and then submitted.

mod add_step;

use contract::{
    ids::{PlanId, StepId},
    problem::Code,
    proposal::Proposal,
    receipt::{About, Event},
    vault::{Sensitivity, Slot, Vault},
    view::PlanStatus,
    vocabulary::PlanState,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    file::{Origin, blank_plan},
    not_open,
    propose::admitted,
    rewrite::proposal_in,
};
use crate::{
    Caller, Engine, Result,
    clock::random,
    plan::Plan,
    seal::Known,
    store::{
        Ledger, plans,
        vault::{self, Holder},
    },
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
        let mut document = proposal_in(&values)?;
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
