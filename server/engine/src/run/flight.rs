//! An effect after its intent: its outcome, finding out what is unknown, and reading it back. Nothing here sends.

use connectors::{Lookup, Reply, Sent};
use contract::{
    gate::idempotency_key,
    json::Object,
    manifest::Node,
    receipt::{About, Actor, Event, Outcome},
    stop::{Cause, Stop},
    time::Span,
    vault::{Sensitivity, Slot},
    vocabulary::{PlanState, StepStatus},
};
use serde_json::Value;

use super::{MOST_TRIES, Next, Run, back_off, node, observe::pinned_operation};
use crate::{
    Result, Setup,
    catalog::{Operation, Output},
    plan::Flight,
    store::{Ledger, effects, effects::Phase},
    verifier::{self, Expected, Finding, Packet},
};

/// After this an unconfirmed effect is left to a manager.
const CHECK_FOR: Span = Span::days(7);

impl Run {
    /// After a restart, nothing is waiting for the reply to a call that was in flight.
    pub(super) async fn recover(&mut self) -> Result<()> {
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
            Some(StepStatus::Unconfirmed) => self.reconcile(node, flight).await?,
            _ => self.land(node, flight, Sent::Unknown).await?,
        }
        Ok(Next::Continue)
    }

    /// The lock, unless somebody else has settled this flight meanwhile.
    async fn open_flight(&mut self, flight: &Flight, statuses: &[StepStatus]) -> Result<Option<Ledger>> {
        let ledger = self.open().await?;
        let is_same = self
            .plan
            .progress
            .flight
            .as_ref()
            .is_some_and(|now| now.step == flight.step && now.started_at == flight.started_at);
        Ok((is_same && self.plan.status(&flight.step).is_some_and(|status| statuses.contains(&status)))
            .then_some(ledger))
    }

    /// Commits what came of a call. This happens after a stop too.
    pub(super) async fn land(&mut self, node: &Node, flight: Flight, sent: Sent) -> Result<()> {
        let Some(mut ledger) =
            self.open_flight(&flight, &[StepStatus::Running, StepStatus::Unconfirmed]).await?
        else {
            return Ok(());
        };
        let (step, now, tries) = (&node.id, ledger.now, flight.earlier_tries + 1);
        let about = About { finished_at: Some(now), ..self.about_flight(node, &flight) };
        let (outcome, retry, cause) = match sent {
            Sent::Accepted(reply) => {
                self.accept(&mut ledger, node, flight, reply, about).await?;
                return ledger.commit_plan(&self.plan).await;
            }
            Sent::Unknown => {
                self.plan.set_status(step, StepStatus::Unconfirmed);
                self.plan.progress.flight = Some(Flight { check_at: Some(now), ..flight });
                if !self.plan.state.has_ended() {
                    self.plan.state = PlanState::Reconciling;
                }
                self.plan.record(
                    &mut ledger,
                    Event::Outcome,
                    Actor::Server,
                    About { outcome: Some(Outcome::Unknown), finished_at: None, ..about },
                );
                return ledger.commit_plan(&self.plan).await;
            }
            Sent::Refused => (Outcome::Refused, None, Cause::TargetRefused),
            Sent::Conflict => (Outcome::Conflict, Some(Span::ZERO), Cause::RecordChanged),
            Sent::TurnedAway { retry_after } => (
                Outcome::Unavailable,
                Some(back_off(tries).max(retry_after.unwrap_or(Span::ZERO))),
                Cause::TargetUnavailable,
            ),
        };
        effects::set_phase(ledger.db(), &self.plan.id, step, Phase::NotDone, now).await?;
        self.leave_flight();
        let tries = if retry.is_some() { tries } else { MOST_TRIES };
        let will_retry = tries < MOST_TRIES && !self.plan.state.has_ended();
        self.plan.set_status(step, if will_retry { StepStatus::Pending } else { StepStatus::Failed });
        self.plan.record(
            &mut ledger,
            Event::Outcome,
            Actor::Server,
            About { outcome: Some(outcome), ..about },
        );
        self.try_later(&mut ledger, step, tries, retry.unwrap_or(Span::ZERO), Stop::at(step, cause));
        ledger.commit_plan(&self.plan).await
    }

    fn leave_flight(&mut self) {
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
        reply: Reply,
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
        let is_verifiable = node.effect().is_some_and(|effect| effect.verifiable);
        if is_verifiable {
            self.keep(ledger, vec![(Slot::reply(&node.id), Sensitivity::Working, output.open.into())])
                .await?;
            self.plan.progress.flight = Some(Flight { checks: 0, check_at: Some(ledger.now), ..flight });
        } else {
            self.keep_output(ledger, &node.id, output).await?;
        }
        self.plan.set_status(
            &node.id,
            if is_verifiable { StepStatus::Checking } else { StepStatus::Unverifiable },
        );
        let about = About { outcome: Some(Outcome::Succeeded), resulting_version: reply.version, ..about };
        self.plan.record(ledger, Event::Outcome, Actor::Server, about);
        if !is_verifiable {
            self.own_writes.add(node, &self.vault);
            self.plan.move_on(ledger);
        }
        Ok(())
    }

    fn kept(&self, slot: Slot) -> Object {
        self.vault.value(&slot).and_then(Value::as_object).cloned().unwrap_or_default()
    }

    fn packet<'a>(&self, setup: &'a Setup, operation: &'a Operation, node: &'a Node) -> Option<Packet<'a>> {
        let (entry, input) = (&operation.entry, self.kept(Slot::frozen(&node.id)));
        let record =
            node.effect()?.records.iter().find(|record| entry.written_record() == Some(&record.field));
        let kind = record.and_then(|record| operation.system.records.get(&record.kind));
        let read = kind.and_then(|kind| setup.catalog.tool(&operation.system, &kind.read));
        let identity = kind.zip(record).map(|(kind, record)| (kind.id.as_str(), &record.id));
        if let Some(removed) = &entry.removes {
            let locator =
                Object::from_iter([(read?.record_read()?.1.to_owned(), input.get(removed)?.clone())]);
            return Some(Packet {
                lookup: Lookup::Read(kind?.read.clone()),
                locator,
                identity,
                expected: Expected::Gone,
            });
        }
        let ignored = &entry.read_back.as_ref()?.ignore;
        let mut declared = input.clone();
        declared.retain(|field, _| !ignored.contains(field) && entry.changes.as_ref() != Some(field));
        let mut protected = self.kept(Slot::snapshot(&node.id));
        protected.retain(|field, _| entry.protected.contains(field) && !input.contains_key(field));
        Some(Packet {
            lookup: Lookup::ReadBack(node.operation.name.tool().to_owned()),
            // The reply only says where to look, and never overrides what was approved.
            locator: self.kept(Slot::reply(&node.id)).into_iter().chain(input).collect(),
            identity,
            expected: Expected::Fields { declared, protected, read: read.map(|read| &read.entry) },
        })
    }

    async fn read_back(&mut self, node: &Node, flight: Flight) -> Result<()> {
        let setup = self.setup();
        let operation = pinned_operation(&setup, node);
        let finding =
            match operation.and_then(|operation| Some((self.packet(&setup, operation, node)?, operation))) {
                Some((packet, operation)) => {
                    verifier::verify(&packet, &operation.system.reader, &self.plan.progress.trace).await
                }
                None => Finding::Unreadable,
            };
        let Some(mut ledger) = self.open_flight(&flight, &[StepStatus::Checking]).await? else {
            return Ok(());
        };
        let settle =
            operation.and_then(|operation| operation.entry.read_back.as_ref()?.settle).unwrap_or(Span::ZERO);
        let (checks, is_settling) = (flight.checks + 1, ledger.now < flight.started_at + settle);
        let is_worth_waiting = match finding {
            Finding::Unreadable => checks < MOST_TRIES || is_settling,
            Finding::Differs(_) => is_settling,
            Finding::AsApproved(_) | Finding::ProtectedChanged(_) => false,
        };
        if is_worth_waiting {
            self.plan.progress.flight =
                Some(Flight { checks, check_at: Some(ledger.now + back_off(checks)), ..flight });
            return ledger.commit_plan(&self.plan).await;
        }
        self.leave_flight();
        let stop = match finding {
            Finding::AsApproved(observed) => {
                let confirmed =
                    operation.map(|operation| self.confirmed(operation, node, observed)).unwrap_or_default();
                self.keep_output(&mut ledger, &node.id, confirmed).await?;
                self.own_writes.add(node, &self.vault);
                None
            }
            Finding::Differs(fields) => Some(Stop::at(&node.id, Cause::NotAsApproved).with_fields(fields)),
            Finding::ProtectedChanged(fields) => {
                Some(Stop::at(&node.id, Cause::ProtectedFieldChanged).with_fields(fields))
            }
            Finding::Unreadable => Some(Stop::at(&node.id, Cause::ReadBackFailed)),
        };
        self.plan
            .set_status(&node.id, if stop.is_some() { StepStatus::Mismatch } else { StepStatus::Verified });
        self.plan.record(&mut ledger, Event::Checked, Actor::Server, self.about_flight(node, &flight));
        match stop {
            Some(stop) => {
                // Even a plan that had already stopped must now be looked at.
                self.plan.progress.needs_attention = true;
                self.plan.stop(&mut ledger, Actor::Server, stop, None);
            }
            None => self.plan.move_on(&mut ledger),
        }
        ledger.commit_plan(&self.plan).await
    }

    /// The ids that reading back gave, and the bounded values that it confirmed.
    fn confirmed(&self, operation: &Operation, node: &Node, observed: Object) -> Output {
        let mut output = operation.entry.output_of(&observed);
        output.open.retain(|_, value| !value.is_null());
        let is_bounded = |(name, value): &(String, Value)| {
            observed.contains_key(name)
                && operation.entry.input.get(name).is_some_and(|field| field.bounds(value))
        };
        output.open.extend(self.kept(Slot::frozen(&node.id)).into_iter().filter(is_bounded));
        output
    }

    /// Asks the target whether an unconfirmed effect happened. Its absence proves nothing: it may still land.
    async fn reconcile(&mut self, node: &Node, flight: Flight) -> Result<()> {
        let (setup, trace) = (self.setup(), self.plan.progress.trace.clone());
        let mut can_find_out = false;
        if let Some(operation) = pinned_operation(&setup, node) {
            let reader = &operation.system.reader;
            let key =
                Object::from_iter([("key".to_owned(), idempotency_key(&self.plan.id, &node.id).into())]);
            if reader.offers(&Lookup::ByKey) {
                can_find_out = true;
                if let Ok(reply) = reader.read(&Lookup::ByKey, &key, &trace).await {
                    return self.land(node, flight, Sent::Accepted(reply)).await;
                }
            } else if let Some(packet) =
                self.packet(&setup, operation, node).filter(|packet| self.would_show(node, packet))
            {
                can_find_out = true;
                if let Finding::AsApproved(body) = verifier::verify(&packet, reader, &trace).await {
                    return self.land(node, flight, Sent::Accepted(Reply { body, version: None })).await;
                }
            }
        }
        let Some(mut ledger) = self.open_flight(&flight, &[StepStatus::Unconfirmed]).await? else {
            return Ok(());
        };
        let (now, checks) = (ledger.now, flight.checks + 1);
        let stops_at = flight.started_at + setup.settings.unconfirmed_stops_after;
        let next_look =
            if now < stops_at { stops_at.min(now + back_off(checks)) } else { now + back_off(checks) };
        let check_at = Some(next_look).filter(|_| can_find_out && now < flight.started_at + CHECK_FOR);
        self.plan.progress.flight = Some(Flight { checks, check_at, ..flight });
        if check_at.is_none() || now >= stops_at {
            self.plan.stop(&mut ledger, Actor::Server, Stop::at(&node.id, Cause::NoConfirmation), None);
        }
        ledger.commit_plan(&self.plan).await
    }

    /// Whether reading an existing record back can tell this effect from its absence.
    fn would_show(&self, node: &Node, packet: &Packet) -> bool {
        packet.identity.is_some()
            && match &packet.expected {
                Expected::Gone => true,
                Expected::Fields { declared, .. } => {
                    !verifier::differing(declared, &self.kept(Slot::snapshot(&node.id))).is_empty()
                }
            }
    }
}
