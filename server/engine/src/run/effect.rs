//! One effect: observe, pass the gate and commit the intent in one transaction, call once, commit the outcome.

use contract::{
    budget::Budget,
    gate::{self, Asked, Facts, Observed, Permit, Refusal, Round},
    json::Object,
    manifest::{Effect, Node, Sealed, Term},
    receipt::{About, Actor, Event},
    stop::Cause,
    time::Span,
    vault::{Sensitivity, Slot},
    vocabulary::StepStatus,
};

use super::{Next, Present, Run, back_off, observe::pinned_operation};
use crate::{
    Error, Result,
    plan::{Delay, Flight, about_step},
    store::{Ledger, agents, decisions, effects, effects::Phase, exposures},
};

/// Past the connector's own time limit, a call in flight has no runner left.
const GRACE: Span = Span::seconds(5);

impl Run {
    /// Both drivers come through here. `asked` is the agent's request, where it is the driver.
    pub async fn send(&mut self, sealed: &Sealed, node: &Node, asked: Option<&Asked>) -> Result<Next> {
        let effect = node.effect().ok_or(Error::Internal("a step that is no effect reached the gate"))?;
        let alike = self.plan.alike_key(node, &self.vault);
        let mut db = self.engine.store.read().await?;
        let is_held =
            self.plan.progress.delay.as_ref().is_some_and(|delay| delay.is_held && delay.step == node.id);
        if is_held
            && asked.is_none()
            && effects::latest(&mut db, &self.plan.id, alike, Phase::Sent).await?.is_some()
        {
            return Ok(Next::Pause);
        }
        let grant = agents::get(&mut db, &self.plan.workspace, &self.plan.agent).await?.authority.grant.terms;
        drop(db);
        let (observed, snapshot) = self.observe(sealed, node, effect, &grant).await;

        let mut ledger = self.open().await?;
        if self.plan.catch_up(&mut ledger) {
            ledger.commit_plan(&self.plan).await?;
            return Ok(Next::Continue);
        }
        let actor = asked.map_or(Actor::Server, |_| Actor::Agent { id: self.plan.agent.clone() });
        let permit = match self.ask_gate(&mut ledger, sealed, (node, effect), &observed, asked).await? {
            Ok(permit) => permit,
            Err(refusal) => {
                let next = self.refuse(&mut ledger, node, actor, refusal);
                ledger.commit_plan(&self.plan).await?;
                return Ok(next);
            }
        };
        let setup = ledger.setup.clone();
        let system = &pinned_operation(&setup, node)
            .ok_or(Error::Internal("the gate permitted a changed operation"))?
            .system;
        let now = ledger.now;
        effects::record(ledger.db(), &self.plan, vec![(node, alike)], Phase::Sent, now).await?;
        let flight = self.intend(&mut ledger, node, actor, &permit, snapshot, system.timeout).await?;
        ledger.commit_plan(&self.plan).await?;

        let sent = system.writer.write(permit, &self.plan.progress.trace).await;
        self.land(node, flight, sent).await?;
        Ok(Next::Continue)
    }

    async fn ask_gate(
        &self,
        ledger: &mut Ledger,
        sealed: &Sealed,
        (node, effect): (&Node, &Effect),
        observed: &Observed,
        asked: Option<&Asked>,
    ) -> Result<Result<Permit, Refusal>> {
        let (plan, progress, now) = (&self.plan, &self.plan.progress, ledger.now);
        let decisions = decisions::of_plan(ledger.db(), &plan.id).await?;
        let present = Present::read(ledger, plan, &decisions).await?;
        let spent_today =
            match present.agent.authority.grant.terms.per_day.bearing_on(&node.budget).is_empty() {
                true => Budget::default(),
                false => {
                    effects::spent_since(ledger.db(), &plan.workspace, &plan.agent, now - Span::days(1))
                        .await?
                }
            };
        let is_chosen_now = node.input.values().any(|term| matches!(term, Term::Within(_)));
        let subjects = effect.subjects.iter().collect();
        let facts = Facts {
            plan: &plan.id,
            state: plan.state,
            standing: present.standing(plan, node)?,
            round: Round {
                number: progress.round,
                opened_at: progress.round_opened_at,
                owners: &progress.owners,
                signatures: &decisions.iter().filter_map(decisions::Decision::signature).collect::<Vec<_>>(),
                last_progress_at: progress.last_progress_at,
                lapses_after: present.setup.settings.approval_lapses_after,
                last_wait_ended_at: progress.last_wait_ended_at,
            },
            statuses: &progress.statuses.0,
            spent_in_plan: &progress.spent,
            spent_today: &spent_today,
            privately_exposed: is_chosen_now
                && exposures::latest(ledger.db(), &plan.workspace, &plan.agent, subjects, now)
                    .await?
                    .is_some(),
            alike: effects::alike(ledger.db(), &plan.id, plan.alike_key(node, &self.vault)).await?,
            observed,
            asked,
        };
        Ok(if progress.flight.is_some() {
            Err(Refusal::NotDue)
        } else {
            gate::decide(sealed, &self.vault, &node.id, &facts)
        })
    }

    fn refuse(&mut self, ledger: &mut Ledger, node: &Node, actor: Actor, refusal: Refusal) -> Next {
        let tries = self.tries(&node.id);
        match refusal {
            Refusal::Stop(stop) if stop.cause == Cause::TargetUnavailable => {
                self.try_later(ledger, &node.id, tries + 1, back_off(tries + 1), stop)
            }
            Refusal::Stop(stop) => self.plan.stop(ledger, actor, stop, None),
            Refusal::NewRound(cause) => self.plan.ask_again(ledger, cause),
            Refusal::Hold => {
                let held = Delay { step: node.id.clone(), tries, until: ledger.now, is_held: true };
                if !self.plan.progress.delay.replace(held).is_some_and(|delay| delay.is_held) {
                    self.plan.record(ledger, Event::Held, Actor::Server, about_step(node));
                }
            }
            Refusal::NotDue => {}
        }
        Next::Pause
    }

    async fn intend(
        &mut self,
        ledger: &mut Ledger,
        node: &Node,
        actor: Actor,
        permit: &Permit,
        snapshot: Option<Object>,
        timeout: Span,
    ) -> Result<Flight> {
        let mut values = vec![(Slot::frozen(&node.id), Sensitivity::Working, permit.input.clone().into())];
        values.extend(
            snapshot.map(|snapshot| (Slot::snapshot(&node.id), Sensitivity::Working, snapshot.into())),
        );
        // A second try keeps the first one's salt, so that every receipt's commitment still opens.
        let arguments = match self.vault.entry(&Slot::frozen(&node.id)) {
            Some(frozen) => {
                let commitment = contract::vault::Commitment::to(&frozen.value, &frozen.salt);
                self.keep(ledger, values.split_off(1)).await?;
                commitment
            }
            None => self.keep(ledger, values).await?.ok_or(Error::Internal("an intent has no arguments"))?,
        };
        let flight = Flight {
            step: node.id.clone(),
            started_at: ledger.now,
            arguments,
            earlier_tries: self.tries(&node.id),
            checks: 0,
            check_at: Some(ledger.now + timeout + GRACE),
        };
        self.plan.set_status(&node.id, StepStatus::Running);
        let progress = &mut self.plan.progress;
        (progress.flight, progress.delay, progress.evidence_checked_in) =
            (Some(flight.clone()), None, Some(progress.round));
        let about = About { approvers: Some(permit.approvers.clone()), ..self.about_flight(node, &flight) };
        self.plan.record(ledger, Event::Intent, actor, about);
        Ok(flight)
    }

    pub(super) fn about_flight(&self, node: &Node, flight: &Flight) -> About {
        About {
            arguments: Some(flight.arguments),
            idempotency_key: Some(gate::idempotency_key(&self.plan.id, &node.id)),
            started_at: Some(flight.started_at),
            ..about_step(node)
        }
    }
}
