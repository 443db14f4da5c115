//! One effect: observe, pass the gate and commit the intent in one transaction, call once, commit the outcome.

use std::time::Instant;

use connectors::Sent;
use contract::{
    budget::Budget,
    gate::{self, Asked, Facts, Observed, Permit, Refusal, Round},
    json::Object,
    manifest::{Effect, Node, Sealed},
    receipt::{About, Actor, Event},
    stop::Cause,
    time::Span,
    vault::{Sensitivity, Slot},
    vocabulary::StepStatus,
};

use super::{Next, Present, Run, back_off, flight::Answer, observe::pinned_operation};
use crate::{
    Error, Result,
    cluster::unless_paused,
    findings,
    plan::{Delay, Flight, about_step},
    store::{Ledger, agents, decisions, effects, effects::Phase, exposures, log_cursors},
};

/// Past the connector's own time limit, a call in flight has no runner left.
const GRACE: Span = Span::seconds(5);

/// A held effect looks this often, at least, for the other plan's to be settled.
const LONGEST_BETWEEN_LOOKS: Span = Span::seconds(10);

impl Run {
    /// Both drivers come through here. `asked` is the agent's request, where it is the driver.
    pub async fn send(&mut self, sealed: &Sealed, node: &Node, asked: Option<&Asked>) -> Result<Next> {
        let effect = node.effect().ok_or(Error::Internal("a step that is no effect reached the gate"))?;
        let alike = self.plan.alike_key(node, &self.vault);
        let mut db = self.engine.store.read();
        let is_held =
            self.plan.progress.delay.as_ref().is_some_and(|delay| delay.is_held && delay.step == node.id);
        if is_held
            && asked.is_none()
            && effects::latest(&mut db, &self.plan.id, alike, Phase::Sent).await?.is_some()
        {
            let ledger = self.open().await?;
            let pause = ledger
                .now
                .since(self.plan.progress.last_progress_at)
                .clamp(back_off(1), LONGEST_BETWEEN_LOOKS);
            self.plan.progress.delay.iter_mut().for_each(|delay| delay.until = ledger.now + pause);
            return ledger.commit_plan(&self.plan).await.map(|()| Next::Pause);
        }
        let grant = agents::get(&mut db, &self.plan.workspace, &self.plan.agent).await?.authority.grant.terms;
        let (began, before) = (Instant::now(), self.plan.progress.statuses.0.clone());
        let unconfirmed = self.engine.recheck_cited(&self.plan, sealed).await?;
        let (mut observed, snapshot) = self.observe(sealed, node, effect, &grant).await;

        let mut ledger = self.open().await?;
        if self.plan.progress.statuses.0 != before && !self.plan.state.has_ended() {
            return Ok(Next::Continue);
        }
        if (asked.is_none() && self.is_anothers()) || !self.engine.cluster.has_been_present_since(began) {
            return Ok(Next::Pause);
        }
        let is_resend = self.plan.progress.flight.is_some();
        if self.plan.catch_up(&mut ledger) {
            ledger.commit_plan(&self.plan).await?;
            return Ok(Next::Continue);
        }
        observed.lapsed_finding = findings::lapsed(&mut ledger, &self.plan, sealed).await?.or(unconfirmed);
        let actor = asked.map_or(Actor::Server, |_| Actor::Agent { id: self.plan.agent.clone() });
        let permit = match self.ask_gate(&mut ledger, sealed, (node, effect), &observed, asked).await? {
            Ok(permit) => permit,
            Err(_) if is_resend => return Ok(Next::Pause),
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
        if observed.evidence.len() == sealed.nodes.iter().filter(|node| node.is_pinned_read()).count() {
            self.plan.progress.evidence_checked_at = Some(now);
        }
        if system.log.is_some() && !is_resend {
            let cursor = log_cursors::get(ledger.db(), &self.plan.workspace, &node.target).await?;
            self.plan.progress.log_from.insert(node.target.clone(), cursor);
        }
        let flight = self.intend(&mut ledger, node, actor, &permit, snapshot, system.timeout).await?;
        ledger.commit_plan(&self.plan).await?;

        // A server that was away may have been given up for dead, and its step settled without it.
        let sent = match self.engine.cluster.has_been_present_since(began) {
            true => unless_paused(system.writer.write(permit, &self.plan.progress.trace))
                .await
                .unwrap_or(Sent::Unknown),
            false => Sent::TurnedAway { retry_after: None },
        };
        self.land_and_go_on(Answer { flight, sent }).await?;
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
                false => effects::spent_since(ledger.db(), plan, &node.id, now - Span::days(1)).await?,
            };
        let is_chosen_now = node.has_open_choice();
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
                && exposures::latest(ledger.db(), &plan.workspace, &plan.agent, subjects, now, None)
                    .await?
                    .is_some(),
            alike: effects::alike(ledger.db(), &plan.id, plan.alike_key(node, &self.vault)).await?,
            observed,
            asked,
        };
        Ok(if progress.flight.as_ref().is_some_and(|flight| flight.step != node.id) {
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
        let earlier = self.plan.progress.flight.as_ref();
        let flight = Flight {
            step: node.id.clone(),
            started_at: earlier.map_or(ledger.now, |earlier| earlier.started_at),
            arguments: Some(arguments),
            approvers: Some(permit.approvers.clone()),
            tries: earlier.map_or(self.tries(&node.id), |earlier| earlier.tries) + 1,
            unknown_since: earlier.and_then(|earlier| earlier.unknown_since),
            resend_at: None,
            accepted_at: None,
            checks: 0,
            check_at: Some(ledger.now + timeout + GRACE),
        };
        self.plan.set_status(&node.id, StepStatus::Running);
        self.plan.claimed_by = Some(self.engine.store.server);
        let progress = &mut self.plan.progress;
        (progress.flight, progress.delay) = (Some(flight.clone()), None);
        let about = self.about_flight(node, &flight);
        self.plan.record(ledger, Event::Intent, actor, about);
        Ok(flight)
    }

    pub(super) fn about_flight(&self, node: &Node, flight: &Flight) -> About {
        About {
            arguments: flight.arguments,
            approvers: flight.approvers.clone(),
            idempotency_key: Some(gate::idempotency_key(&self.plan.id, &node.id)),
            started_at: flight.arguments.and(Some(flight.started_at)),
            ..about_step(node)
        }
    }
}
