//! Filing a sealed plan, in one transaction with its receipts and whatever it replaces or follows.

use std::{collections::BTreeSet, sync::Arc};

use contract::{
    digest::Digest,
    ids::{AgentId, PlanId},
    manifest::{Detail, Sealed},
    problem::{Code, Problem},
    receipt::{About, Actor, Event, Outcome},
    trace::TraceId,
    vocabulary::PlanState,
};

use super::{
    not_open,
    propose::admitted,
    repeats::{RequestKey, earlier_plan},
};
use crate::{
    Engine, Result,
    clock::random,
    plan::{Plan, Progress, Summary, about_step},
    seal::Sealing,
    store::{
        Ledger, exposures, findings, people, plans,
        vault::{self, Holder},
    },
};

/// Where a sealed plan comes from.
pub(super) struct Origin {
    pub actor: Actor,
    pub trace: TraceId,
    pub key: Option<RequestKey>,
    /// The draft that it completes, and how many steps that had.
    pub draft: Option<(PlanId, u32)>,
}

/// A plan that has yet to be filed, or a draft.
pub(crate) fn blank_plan(ledger: &Ledger, agent: &AgentId, trace: TraceId) -> Result<Plan> {
    Ok(Plan {
        id: PlanId::new(ledger.now, random()?),
        workspace: ledger.workspace.clone(),
        number: ledger.next_receipt(),
        agent: agent.clone(),
        created_at: ledger.now,
        state: PlanState::Draft,
        digest: None,
        manifest: None,
        summary: Summary {
            title: "Draft".to_owned(),
            consequence: "The agent is still putting this plan together.".to_owned(),
            leaves: false,
        },
        progress: Progress::new(trace, ledger.now),
        fingerprint: None,
        claimed_by: None,
    })
}

/// Fails unless no effect of the plan has started, and nothing has replaced it.
pub fn check_revisable(plan: &Plan) -> Result<(), Problem> {
    if plan.progress.has_erased_values {
        let problem = Code::WrongState
            .because("Values of this plan were erased, so it cannot be revised.", "Propose a new plan.");
        return Err(problem.in_state(plan.state));
    }
    if plan.progress.superseded_by.is_some() || matches!(plan.state, PlanState::Draft | PlanState::Completed)
    {
        return Err(not_open(plan));
    }
    if plan.has_taken_effect() {
        let problem = Code::WrongState.because(
            "This plan has already started to take effect, so it cannot be revised.",
            "Propose a new plan.",
        );
        return Err(problem.in_state(plan.state));
    }
    Ok(())
}

impl Engine {
    /// Returns the plan, and whether it is new.
    pub(super) async fn file(&self, sealing: Sealing, origin: Origin) -> Result<(Plan, bool)> {
        let Sealing { sealed, vault: values, owners, exposures: served, written_at, fingerprint } = sealing;
        let sealed = Arc::new(sealed);
        let summary = self.summary(&sealed, &values);
        let mut ledger = Ledger::open(self, &sealed.workspace).await?;
        let mut plan = match &origin.draft {
            Some((id, steps)) => self.unchanged_draft(&mut ledger, id, *steps).await?,
            None => blank_plan(&ledger, &sealed.agent, origin.trace.clone())?,
        };
        if let Some(earlier) =
            self.filed_already(&mut ledger, &mut plan, &sealed, fingerprint, &origin).await?
        {
            return ledger.commit().await.map(|()| (earlier, false));
        }
        // A stop that committed while this was being sealed must still hold.
        let now = ledger.now;
        admitted(ledger.db(), &sealed.workspace, &sealed.agent, now).await?;

        (plan.digest, plan.manifest, plan.summary, plan.fingerprint) =
            (Some(sealed.digest()), Some(sealed.clone()), summary, Some(fingerprint));
        plans::clear_reviewers(ledger.db(), &plan).await?;
        (plan.progress.owners, plan.progress.written_at) = (owners, written_at);
        plan.begin(&ledger, &sealed);
        self.record_sealing(&mut ledger, &mut plan, &sealed, &origin).await?;
        plan.move_on(&mut ledger);
        // A person's edit takes no new place, and its reads show the agent nothing new.
        let is_agents = matches!(origin.actor, Actor::Agent { .. });
        // A draft has its place already, and a plan that was just replaced has given up its own.
        if is_agents && plan.state == PlanState::AwaitingApproval && origin.draft.is_none() {
            self.make_room(&mut ledger, &plan.agent, plan.number).await?;
        }

        let wake_at = plan.wake_at(now, &ledger.setup.settings);
        plans::create(ledger.db(), &plan, wake_at, plan.claim(self.store.server)).await?;
        vault::save(ledger.db(), Holder::Plan(&plan.id), &values).await?;
        findings::cite(ledger.db(), &plan, &sealed.findings).await?;
        for exposure in served.iter().filter(|_| is_agents) {
            exposures::record(&mut ledger, &plan.agent, exposure).await?;
        }
        if let Some(key) = origin.key {
            key.keep(&mut ledger, &plan.id).await?;
        }
        ledger.commit().await?;
        self.remember_manifest(&plan);
        if plan.next_for_server().is_some() {
            self.wake(&plan.workspace, &plan.id);
        }
        Ok((plan, true))
    }

    /// The plan that answers this request instead: the same draft, the same proposal, or the same undo or remainder.
    async fn filed_already(
        &self,
        ledger: &mut Ledger,
        plan: &mut Plan,
        sealed: &Sealed,
        fingerprint: Digest,
        origin: &Origin,
    ) -> Result<Option<Plan>> {
        if plan.state != PlanState::Draft {
            return Ok(Some(plan.clone()));
        }
        let Some(earlier) = earlier_plan(ledger, origin.key, fingerprint).await? else {
            return self.sequel_made_already(ledger, sealed).await;
        };
        if origin.draft.is_some() {
            plan.supersede(ledger, origin.actor.clone(), &earlier.id);
            ledger.save(plan).await?;
        }
        if let Some(key) = origin.key {
            key.keep(ledger, &earlier.id).await?;
        }
        Ok(Some(earlier))
    }

    /// The plan's first receipts, and those of the plans that it replaces or follows.
    async fn record_sealing(
        &self,
        ledger: &mut Ledger,
        plan: &mut Plan,
        sealed: &Sealed,
        origin: &Origin,
    ) -> Result<()> {
        let actor = &origin.actor;
        // A draft's reads have their receipts already.
        match origin.draft {
            Some(_) => vault::clear(ledger.db(), &plan.id).await?,
            None => record_reads(ledger, plan, sealed, actor),
        }
        let rules = sealed.verdict.rulings.iter().map(|ruling| ruling.rule.clone()).collect();
        let related_plan = sealed.revision.as_ref().map(|revision| revision.of.clone());
        let about = About { rules: Some(rules), related_plan, ..About::default() };
        plan.record(ledger, Event::Sealed, actor.clone(), about);
        if let Some(revision) = &sealed.revision {
            supersede(ledger, &revision.of, plan, actor.clone()).await?;
        }
        if let Some(sequel) = &sealed.sequel {
            self.record_sequel(ledger, sequel, &plan.id, actor).await?;
        }
        Ok(())
    }
}

fn record_reads(ledger: &mut Ledger, plan: &mut Plan, sealed: &Sealed, actor: &Actor) {
    for node in sealed.nodes.iter().filter(|node| node.is_pinned_read()) {
        let Detail::Read(read) = &node.detail else { continue };
        let about = About {
            outcome: Some(Outcome::Succeeded),
            finished_at: read.read_at,
            resulting_version: read.version.clone(),
            ..about_step(node)
        };
        plan.record(ledger, Event::Read, actor.clone(), about);
    }
}

async fn supersede(ledger: &mut Ledger, old: &PlanId, new: &mut Plan, actor: Actor) -> Result<()> {
    let mut old = ledger.plan(old).await?;
    old.catch_up(ledger);
    check_revisable(&old)?;
    // A reassignment was for one plan. It holds for its reviewer's own edit, and never for the agent's revision.
    let subjects = |plan: &Plan| {
        plan.steps()
            .filter_map(|(node, _)| node.effect())
            .flat_map(|effect| effect.subjects.clone())
            .collect::<BTreeSet<_>>()
    };
    let is_same_review = matches!(actor, Actor::Person { .. })
        && !old.progress.former_owners.is_empty()
        && subjects(new).is_subset(&subjects(&old))
        && old.progress.owners.len() == new.progress.owners.len()
        && (!new.needs_manager()
            || people::has_manager_besides(ledger.db(), &old.workspace, &old.progress.owners).await?);
    if is_same_review {
        (new.progress.owners, new.progress.former_owners) =
            (old.progress.owners.clone(), old.progress.former_owners.clone());
    }
    old.supersede(ledger, actor, &new.id);
    ledger.save(&old).await
}
