//! Filing a sealed plan, in one transaction with its receipts and whatever it replaces or follows.

use std::{collections::BTreeSet, sync::Arc};

use contract::{
    ids::{AgentId, PlanId},
    manifest::Detail,
    problem::{Code, Problem},
    receipt::{About, Actor, Event, Outcome},
    stop::Cause,
    trace::TraceId,
    vocabulary::{NodeKind, PlanState, Requirement, SequelKind, StepStatus},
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
        let now = ledger.now;
        let mut plan = match &origin.draft {
            Some((id, steps)) => match self.unchanged_draft(&mut ledger, id, *steps).await? {
                draft if draft.state == PlanState::Draft => draft,
                submitted => return ledger.commit().await.map(|()| (submitted, false)),
            },
            None => blank_plan(&ledger, &sealed.agent, origin.trace)?,
        };
        if let Some(earlier) = earlier_plan(&mut ledger, origin.key, fingerprint).await? {
            if origin.draft.is_some() {
                plan.supersede(&mut ledger, origin.actor, &earlier.id);
                ledger.save(&plan).await?;
            }
            if let Some(key) = origin.key {
                key.keep(&mut ledger, &earlier.id).await?;
            }
            return ledger.commit().await.map(|()| (earlier, false));
        }
        let mut forerunner = None;
        if let Some(sequel) = &sealed.sequel {
            let earlier = ledger.plan(&sequel.of).await?;
            match (self.standing_sequel(ledger.db(), &earlier, sequel.kind).await?, &sealed.revision) {
                (Some(made), None) => return ledger.commit().await.map(|()| (made, false)),
                (Some(made), Some(revision)) if made.id != revision.of => {
                    return Err(Code::WrongState
                        .because("Another plan has taken this one's place.", "Open it from the earlier plan.")
                        .into());
                }
                _ => {}
            }
            if sequel.kind == SequelKind::Rest
                && self.standing_sequel(ledger.db(), &earlier, SequelKind::Undo).await?.is_some()
            {
                return Err(Code::WrongState
                    .because(
                        "This plan is being undone, so the rest of it no longer fits.",
                        "Have the agent propose afresh.",
                    )
                    .into());
            }
            forerunner = Some((earlier, sequel.kind));
        }
        // A stop that committed while this was being sealed must still hold.
        admitted(ledger.db(), &sealed.workspace, &sealed.agent, now).await?;

        (plan.digest, plan.manifest, plan.summary, plan.fingerprint) =
            (Some(sealed.digest()), Some(sealed.clone()), summary, Some(fingerprint));
        plans::clear_reviewers(ledger.db(), &plan).await?;
        (plan.progress.owners, plan.progress.written_at) = (owners, written_at);
        let is_done = |node: &contract::manifest::Node| {
            matches!(node.kind(), NodeKind::Read | NodeKind::Inference) && !node.is_deferred_read()
        };
        plan.progress.statuses.0 = sealed
            .nodes
            .iter()
            .map(|node| if is_done(node) { StepStatus::Done } else { StepStatus::Pending })
            .collect();
        match sealed.verdict.requirement {
            Requirement::Forbidden => plan.forbid(now),
            Requirement::Allow => plan.allow_to_run(now),
            Requirement::Owner | Requirement::OwnerAndManager => plan.open_round(&ledger),
        }
        if origin.draft.is_some() {
            vault::clear(ledger.db(), &plan.id).await?;
        } else {
            record_reads(&mut ledger, &mut plan, &origin.actor)?;
        }
        let rules = sealed.verdict.rulings.iter().map(|ruling| ruling.rule.clone()).collect();
        let related_plan = sealed.revision.as_ref().map(|revision| revision.of.clone());
        plan.record(
            &mut ledger,
            Event::Sealed,
            origin.actor.clone(),
            About { rules: Some(rules), related_plan, ..About::default() },
        );
        if let Some(revision) = &sealed.revision {
            supersede(&mut ledger, &revision.of, &mut plan, origin.actor.clone()).await?;
        }
        if let Some((mut earlier, kind)) = forerunner {
            // What is being undone must not be built on.
            if kind == SequelKind::Undo
                && let Some(mut rest) = self.standing_sequel(ledger.db(), &earlier, SequelKind::Rest).await?
            {
                rest.stop(&mut ledger, origin.actor.clone(), Cause::PlanStopped.into(), None);
                ledger.save(&rest).await?;
            }
            earlier.progress.sequels.insert(kind, plan.id.clone());
            earlier.progress.needs_attention = false;
            earlier.record(
                &mut ledger,
                Event::Followed,
                origin.actor.clone(),
                About { sequel: Some(kind), related_plan: Some(plan.id.clone()), ..About::default() },
            );
            ledger.save(&earlier).await?;
        }
        plan.move_on(&mut ledger);
        // A draft has its place already, and a plan that was just replaced has given up its own.
        let waits_anew = plan.state == PlanState::AwaitingApproval && origin.draft.is_none();
        if waits_anew && matches!(origin.actor, Actor::Agent { .. }) {
            self.make_room(&mut ledger, &plan.agent, plan.number).await?;
        }

        let wake_at = plan.wake_at(now, &ledger.setup.settings);
        plans::create(ledger.db(), &plan, wake_at, plan.claim(self.store.server)).await?;
        vault::save(ledger.db(), Holder::Plan(&plan.id), &values).await?;
        findings::cite(ledger.db(), &plan, &sealed.findings).await?;
        // A person's edit reads for the person, and shows the agent nothing new.
        for exposure in served.iter().filter(|_| matches!(origin.actor, Actor::Agent { .. })) {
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
}

fn record_reads(ledger: &mut Ledger, plan: &mut Plan, actor: &Actor) -> Result<()> {
    for node in plan.sealed()?.nodes.iter().filter(|node| node.is_pinned_read()) {
        let Detail::Read(read) = &node.detail else { continue };
        let about = About {
            outcome: Some(Outcome::Succeeded),
            finished_at: read.read_at,
            resulting_version: read.version.clone(),
            ..about_step(node)
        };
        plan.record(ledger, Event::Read, actor.clone(), about);
    }
    Ok(())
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
