//! An effect after its intent: committing what came of the call.

use connectors::{Reply, Sent};
use contract::{
    json::Object,
    manifest::Node,
    receipt::{About, Actor, Event, Outcome},
    stop::{Cause, Stop},
    time::Span,
    vault::{Sensitivity, Slot},
    vocabulary::{PlanState, StepStatus},
};
use serde_json::Value;

use super::{NO_TRY_LEFT, Next, Run, back_off, node, observe::pinned_operation};
use crate::{
    Error, Result,
    plan::Flight,
    store::{Ledger, effects, effects::Phase, presence::ServerId},
};

/// While the database is away, an outcome is held in memory for about two minutes before it becomes unknown.
const MOST_TRIES_TO_COMMIT: u32 = 120;
const BETWEEN_TRIES_TO_COMMIT: Span = Span::seconds(1);

/// What came of a call.
#[derive(Clone)]
pub(super) struct Answer {
    pub flight: Flight,
    pub sent: Sent,
}

impl Run {
    /// Nothing is waiting for the reply to a call that a server had in flight when it went.
    pub(super) async fn take_over(&mut self, from: ServerId) -> Result<()> {
        let ledger = self.open().await?;
        if self.plan.claimed_by != Some(from) {
            return Ok(());
        }
        self.plan.claimed_by = Some(self.engine.store.server);
        ledger.commit_plan(&self.plan).await?;
        match self.plan.progress.flight.clone() {
            Some(flight) if self.plan.status(&flight.step) == Some(StepStatus::Running) => {
                self.follow(flight).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn follow(&mut self, flight: Flight) -> Result<Next> {
        let sealed = self.plan.sealed()?;
        let node = node(&sealed, &flight.step)?;
        match self.plan.status(&node.id) {
            Some(StepStatus::Checking) => self.read_back(node, flight).await?,
            Some(StepStatus::Unconfirmed) => self.reconcile(&sealed, node, flight).await?,
            _ => self.land(&Answer { flight, sent: Sent::Unknown }).await?,
        }
        Ok(Next::Continue)
    }

    /// The lock, unless somebody else has settled this flight meanwhile.
    pub(super) async fn open_flight(
        &mut self,
        flight: &Flight,
        statuses: &[StepStatus],
    ) -> Result<Option<Ledger>> {
        let ledger = self.open().await?;
        let is_same = self
            .plan
            .progress
            .flight
            .as_ref()
            .is_some_and(|now| now.step == flight.step && now.tries == flight.tries);
        Ok((is_same && self.plan.status(&flight.step).is_some_and(|status| statuses.contains(&status)))
            .then_some(ledger))
    }

    pub(super) async fn land_and_go_on(&mut self, answer: Answer) -> Result<()> {
        let first_try = async {
            let Some(ledger) = self.record_answer(&answer).await? else { return Ok(()) };
            self.commit_and_go_on(ledger, Some(&answer)).await
        };
        match first_try.await {
            Ok(()) => Ok(()),
            Err(error) => self.land_patiently(&answer, error).await,
        }
    }

    /// What the target answered is known nowhere else, so a failure to commit it is not given up on at once.
    pub(super) async fn land_patiently(&mut self, answer: &Answer, mut error: Error) -> Result<()> {
        for _ in 1..MOST_TRIES_TO_COMMIT {
            tracing::error!(plan = %self.plan.id, %error, "an effect's outcome could not be committed yet");
            let pause = tokio::time::sleep(BETWEEN_TRIES_TO_COMMIT.to_std());
            let is_closing = self.engine.runner.closing.run_until_cancelled(pause).await.is_none();
            match self.land(answer).await {
                Err(again) if !is_closing => error = again,
                outcome => return outcome,
            }
        }
        Err(error)
    }

    pub(super) async fn land(&mut self, answer: &Answer) -> Result<()> {
        let Some(ledger) = self.record_answer(answer).await? else { return Ok(()) };
        ledger.commit_plan(&self.plan).await
    }

    /// This happens after a stop too. Returns the transaction, unless somebody else has settled the flight.
    async fn record_answer(&mut self, Answer { flight, sent }: &Answer) -> Result<Option<Ledger>> {
        let flight = flight.clone();
        let Some(mut ledger) =
            self.open_flight(&flight, &[StepStatus::Running, StepStatus::Unconfirmed]).await?
        else {
            return Ok(None);
        };
        let sealed = self.plan.sealed()?;
        let node = node(&sealed, &flight.step)?;
        let (step, now) = (&node.id, ledger.now);
        let about = About { finished_at: Some(now), ..self.about_flight(node, &flight) };
        let (outcome, retry, cause) = match sent {
            Sent::Accepted(reply) => {
                self.accept(&mut ledger, node, flight, reply, about).await?;
                return Ok(Some(ledger));
            }
            Sent::Unknown => (Outcome::Unknown, Some(Span::ZERO), Cause::NoConfirmation),
            Sent::Refused | Sent::Forbidden => (Outcome::Refused, None, Cause::TargetRefused),
            Sent::Conflict => (Outcome::Conflict, Some(Span::ZERO), Cause::RecordChanged),
            Sent::TurnedAway { retry_after } => (
                Outcome::Unavailable,
                Some(back_off(flight.tries).max(retry_after.unwrap_or(Span::ZERO))),
                Cause::TargetUnavailable,
            ),
        };
        let about = About {
            outcome: Some(outcome),
            finished_at: about.finished_at.filter(|_| outcome != Outcome::Unknown),
            ..about
        };
        let retry = retry.filter(|_| flight.tries < ledger.setup.settings.most_tries);
        // A refusal of a later try says nothing about an earlier one that is unconfirmed.
        if outcome == Outcome::Unknown || flight.unknown_since.is_some() {
            let resend_at = retry.map(|pause| now + pause.max(back_off(flight.tries)));
            self.plan.set_status(step, StepStatus::Unconfirmed);
            self.plan.progress.flight = Some(Flight {
                check_at: Some(now),
                checks: 0,
                resend_at,
                unknown_since: flight.unknown_since.or(Some(now)),
                ..flight
            });
            if !self.plan.state.has_ended() {
                self.plan.state = PlanState::Reconciling;
            }
            self.plan.record(&mut ledger, Event::Outcome, Actor::Server, about);
            return Ok(Some(ledger));
        }
        effects::set_phase(ledger.db(), &self.plan.id, step, Phase::NotDone, now).await?;
        self.leave_flight();
        let retry = retry.filter(|_| !self.plan.state.has_ended());
        self.plan.set_status(step, if retry.is_some() { StepStatus::Pending } else { StepStatus::Failed });
        self.plan.record(&mut ledger, Event::Outcome, Actor::Server, about);
        let tries = retry.map_or(NO_TRY_LEFT, |_| flight.tries);
        self.try_later(&mut ledger, step, tries, retry.unwrap_or(Span::ZERO), Stop::at(step, cause));
        Ok(Some(ledger))
    }

    pub(super) fn leave_flight(&mut self) {
        self.plan.progress.flight = None;
        if self.plan.state == PlanState::Reconciling {
            self.plan.state = PlanState::Running;
        }
    }

    async fn accept(
        &mut self,
        ledger: &mut Ledger,
        node: &Node,
        flight: Flight,
        reply: &Reply,
        about: About,
    ) -> Result<()> {
        let now = ledger.now;
        effects::set_phase(ledger.db(), &self.plan.id, &node.id, Phase::Done, now).await?;
        self.leave_flight();
        self.plan.progress.spent.add(&node.budget);
        let output = self
            .engine
            .entry(&node.operation.revision)
            .map(|entry| entry.output_of(&reply.body))
            .unwrap_or_default();
        // After a restore, what was sent and what the record held before are lost.
        let is_on_record = flight.arguments.is_some();
        let is_verifiable = is_on_record && node.effect().is_some_and(|effect| effect.verifiable);
        let has_log = is_on_record
            && pinned_operation(&ledger.setup, node).is_some_and(|operation| operation.system.log.is_some());
        if is_verifiable {
            self.keep(ledger, vec![(Slot::reply(&node.id), Sensitivity::Working, output.open.into())])
                .await?;
        } else {
            self.keep_output(ledger, &node.id, output).await?;
        }
        let is_checked = is_verifiable || has_log;
        self.plan.progress.flight =
            is_checked.then_some(Flight { checks: 0, check_at: Some(now), accepted_at: Some(now), ..flight });
        self.plan
            .set_status(&node.id, if is_checked { StepStatus::Checking } else { StepStatus::Unverifiable });
        self.plan.record(
            ledger,
            Event::Outcome,
            Actor::Server,
            About { outcome: Some(Outcome::Succeeded), resulting_version: reply.version.clone(), ..about },
        );
        if !is_checked {
            self.own_writes.add(node, &self.vault);
            self.plan.move_on(ledger);
            self.plan.turn_to_next_doubt(now);
        }
        Ok(())
    }

    pub(super) fn kept(&self, slot: Slot) -> Object {
        self.vault.value(&slot).and_then(Value::as_object).cloned().unwrap_or_default()
    }
}
