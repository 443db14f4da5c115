//! Hands the verifier what was approved, and acts on what it finds. Nothing is repaired.

use connectors::Lookup;
use contract::{
    gate::idempotency_key,
    ids::RecordId,
    json::Object,
    manifest::Node,
    receipt::{About, Actor, Event},
    stop::{Cause, Stop},
    time::Span,
    vault::{Sensitivity, Slot},
    vocabulary::{EffectClass, Settlement, StepStatus},
};
use serde_json::Value;
use verifier::{EndState, Expected, Finding, Locator, LogQuestion, Packet, Report};

use super::{Next, Run, back_off, observe::pinned_operation};
use crate::{
    Result, Setup,
    catalog::{Operation, Output, System},
    plan::{Comparison, Flight, Observation, about_step},
    store::{Ledger, effects, effects::Phase, log_cursors},
};

impl Run {
    pub(super) fn end_state<'a>(
        &self,
        setup: &'a Setup,
        operation: &'a Operation,
        node: &'a Node,
    ) -> Option<EndState<'a>> {
        let (entry, input) = (&operation.entry, self.kept(Slot::frozen(&node.id)));
        let record =
            node.effect()?.records.iter().find(|record| entry.written_record() == Some(&record.field));
        let kind = record.and_then(|record| operation.system.records.get(&record.kind));
        let read = kind.and_then(|kind| setup.catalog.tool(&operation.system, &kind.read));
        let identity = kind.zip(record).map(|(kind, record)| (kind.id.as_str(), &record.id));
        if let Some(removed) = &entry.removes {
            let place = Object::from_iter([(read?.record_read()?.1.to_owned(), input.get(removed)?.clone())]);
            return Some(EndState {
                lookup: Lookup::Read(kind?.read.clone()),
                locator: Locator::Known(place),
                identity,
                expected: Expected::Gone,
            });
        }
        let read_back = entry.read_back.as_ref()?;
        let mut declared = read_back.expect.clone();
        declared.extend(input.clone());
        declared
            .retain(|field, _| !read_back.ignore.contains(field) && entry.changes.as_ref() != Some(field));
        let mut protected = self.kept(Slot::snapshot(&node.id));
        protected.retain(|field, _| entry.protected.contains(field) && !input.contains_key(field));
        let lookup = Lookup::ReadBack(node.operation.name.tool().to_owned());
        let locator = if operation.system.reader.takes(&lookup).iter().all(|field| input.contains_key(field))
        {
            Locator::Known(input)
        } else if operation.system.reader.offers(&Lookup::ByKey) {
            Locator::ByKey(input, idempotency_key(&self.plan.id, &node.id))
        } else {
            // Only the reply can say where a new record is. It says nothing else, and never overrides the input.
            Locator::Known(self.kept(Slot::reply(&node.id)).into_iter().chain(input).collect())
        };
        let as_passed_on = Box::new(move |record: &Object| {
            read.map(|read| read.entry.output_of(record).whole()).unwrap_or_default()
        });
        Some(EndState {
            lookup,
            locator,
            identity,
            expected: Expected::Fields { declared, protected, as_passed_on },
        })
    }

    fn log_question<'a>(&'a self, system: &'a System, written: Vec<&'a RecordId>) -> Option<LogQuestion<'a>> {
        let intended =
            self.plan.steps().filter(|(node, status)| node.kind().is_effect() && status.may_have_happened());
        Some(LogQuestion {
            format: system.log.as_ref()?,
            after: *self.plan.progress.log_from.get(&system.target)?,
            plan: &self.plan.id,
            intents: intended.map(|(node, _)| (&node.id, node.operation.name.tool())).collect(),
            written,
        })
    }

    pub(super) async fn read_back(&mut self, node: &Node, flight: Flight) -> Result<()> {
        let setup = self.setup();
        let operation = pinned_operation(&setup, node);
        let (report, observation) = match operation {
            Some(operation) => {
                let packet = Packet {
                    step: &node.id,
                    end_state: self.end_state(&setup, operation, node),
                    log: self.log_question(&operation.system, written_records(node)),
                    is_conditional: operation.entry.conditional,
                };
                let report =
                    verifier::verify(&packet, &operation.system.reader, &self.plan.progress.trace).await;
                let observation = observation(operation, packet.end_state.as_ref(), &report);
                (report, observation)
            }
            None => (
                Report {
                    finding: Finding::Unreadable,
                    observed: None,
                    cursor: None,
                    is_absent_from_log: false,
                },
                None,
            ),
        };
        let Some(mut ledger) = self.open_flight(&flight, &[StepStatus::Checking]).await? else {
            return Ok(());
        };
        let settle =
            operation.and_then(|operation| operation.entry.read_back.as_ref()?.settle).unwrap_or(Span::ZERO);
        let accepted_at = flight.accepted_at.unwrap_or(flight.started_at);
        let (checks, is_settling) = (flight.checks + 1, ledger.now < accepted_at + settle);
        let is_worth_waiting = match report.finding {
            Finding::Unreadable => {
                is_settling
                    || (operation.is_some()
                        && ledger.now < accepted_at + setup.settings.unconfirmed_stops_after)
            }
            Finding::Differs(_) => is_settling,
            _ => false,
        };
        if is_worth_waiting {
            self.plan.progress.flight =
                Some(Flight { checks, check_at: Some(ledger.now + back_off(checks)), ..flight });
            return ledger.commit_plan(&self.plan).await;
        }
        self.leave_flight();
        if let Some(cursor) = report.cursor {
            log_cursors::set(ledger.db(), &self.plan.workspace, &node.target, cursor).await?;
        }
        if let Some(observation) = observation {
            self.keep(
                &mut ledger,
                vec![(Slot::observed(&node.id), Sensitivity::Working, serde_json::to_value(observation)?)],
            )
            .await?;
        }
        let mut about = About { finished_at: Some(ledger.now), ..self.about_flight(node, &flight) };
        if let Some(operation) = operation.filter(|_| report.finding == Finding::AsApproved) {
            let confirmed = self.confirmed(operation, node, report.observed.unwrap_or_default());
            let created = confirmed.open.get("id").and_then(RecordId::from_json);
            if let Some(id) = created.filter(|_| operation.entry.written_record().is_none()) {
                about.records.get_or_insert_default().push(id);
            }
            self.keep_output(&mut ledger, &node.id, confirmed).await?;
        }
        let stop = |cause, fields| Some(Stop::at(&node.id, cause).with_fields(fields));
        let (status, stop) = match report.finding {
            Finding::AsApproved => (StepStatus::Verified, None),
            Finding::Unverifiable => (StepStatus::Unverifiable, None),
            Finding::Overtaken(fields) => (StepStatus::Unverifiable, stop(Cause::Overtaken, fields)),
            Finding::Differs(fields) => (StepStatus::Mismatch, stop(Cause::NotAsApproved, fields)),
            Finding::ProtectedChanged(fields) => {
                (StepStatus::Mismatch, stop(Cause::ProtectedFieldChanged, fields))
            }
            Finding::Undeclared(_) => (StepStatus::Mismatch, stop(Cause::UndeclaredWrite, Vec::new())),
            Finding::Unreadable => {
                // It stays in flight, for a manager to settle.
                self.plan.progress.flight = Some(Flight {
                    check_at: None,
                    unknown_since: Some(accepted_at),
                    accepted_at: None,
                    ..flight.clone()
                });
                (StepStatus::Unconfirmed, stop(Cause::ReadBackFailed, Vec::new()))
            }
        };
        self.plan.set_status(&node.id, status);
        self.plan.record(&mut ledger, Event::Checked, Actor::Server, About { stop: stop.clone(), ..about });
        match stop {
            Some(stop) => {
                // Even a plan that had already stopped must now be looked at.
                self.plan.progress.needs_attention = true;
                self.plan.progress.late_finding = self.plan.state.has_ended().then(|| stop.clone());
                self.plan.stop(&mut ledger, Actor::Server, stop, None);
            }
            None => {
                self.own_writes.add(node, &self.vault);
                self.plan.move_on(&mut ledger);
            }
        }
        self.plan.turn_to_next_doubt(ledger.now);
        self.commit_and_go_on(ledger, None).await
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

    /// Once a plan has ended early: looks in the action logs for writes behind its blocked and refused steps.
    pub(super) async fn audit(&mut self, tries: u32) -> Result<Next> {
        let (setup, mut found, mut is_unread) = (self.setup(), Vec::new(), false);
        for system in setup.catalog.systems() {
            let Some(question) = self.log_question(system, Vec::new()) else { continue };
            match verifier::audit(&question, None, None, &system.reader, &self.plan.progress.trace).await {
                Some(audit) => found.extend(audit.undeclared),
                None => is_unread = true,
            }
        }
        let mut ledger = self.open().await?;
        let (sealed, now) = (self.plan.sealed()?, ledger.now);
        // A call that a manager did not find may still be on its way.
        let may_yet_land =
            self.plan.progress.settlement == Some(Settlement::DidNotHappen) && found.is_empty();
        self.plan.progress.audit = ((is_unread || may_yet_land) && tries < MOST_AUDITS)
            .then(|| (now + back_off(tries + 1), tries + 1));
        let last_sent = self
            .plan
            .steps()
            .filter(|(node, status)| node.kind().is_effect() && status.may_have_happened())
            .last()
            .map(|(node, _)| node.id.clone());
        for step in found {
            let Some(node) = step
                .or(last_sent.clone())
                .and_then(|step| sealed.node(&step))
                .filter(|node| node.kind().is_effect())
            else {
                continue;
            };
            let progress = &self.plan.progress;
            let is_known = progress.stop.iter().chain(&progress.late_finding).any(|stop| {
                matches!(
                    stop.cause,
                    Cause::UndeclaredWrite | Cause::ProtectedFieldChanged | Cause::HappenedAnyway
                )
            });
            if self.plan.status(&node.id).is_some_and(|status| !status.may_have_happened()) {
                let alike = self.plan.alike_key(node, &self.vault);
                effects::record(ledger.db(), &self.plan, vec![(node, alike)], Phase::Done, now).await?;
                self.plan.set_status(&node.id, StepStatus::Mismatch);
                self.report_late(&mut ledger, node, Cause::HappenedAnyway);
            } else if !is_known {
                self.report_late(&mut ledger, node, Cause::UndeclaredWrite);
            }
        }
        ledger.commit_plan(&self.plan).await.map(|()| Next::Pause)
    }

    fn report_late(&mut self, ledger: &mut Ledger, node: &Node, cause: Cause) {
        self.plan.set_status(&contract::ids::StepId::verification(), StepStatus::Failed);
        let stop = Stop::at(&node.id, cause);
        (self.plan.progress.needs_attention, self.plan.progress.late_finding) = (true, Some(stop.clone()));
        self.plan.record(
            ledger,
            Event::Checked,
            Actor::Server,
            About { stop_reason: Some(cause.reason()), stop: Some(stop), ..about_step(node) },
        );
    }
}

/// A merge also writes to the record that it keeps, which reading the other back cannot show.
fn written_records(node: &Node) -> Vec<&RecordId> {
    match node.effect().filter(|_| node.effects.contains(&EffectClass::Merge)) {
        Some(merge) => merge.records.iter().map(|record| &record.id).collect(),
        None => node.writes.iter().filter_map(|write| write.id.as_ref()).collect(),
    }
}

/// With back-off, about half an hour.
const MOST_AUDITS: u32 = 10;

/// Declared beside observed. A text that differs is not kept: it may be another record's, and private.
fn observation(operation: &Operation, end_state: Option<&EndState>, report: &Report) -> Option<Observation> {
    let end_state = end_state.filter(|_| report.finding != Finding::Unreadable)?;
    let undone = operation.entry.undo.iter().flat_map(|undo| undo.input.keys());
    let undo_fields = undone
        .filter_map(|name| Some((name.clone(), report.observed.as_ref()?.get(name)?.clone())))
        .collect();
    let mut observation = Observation {
        was_found: report.observed.is_some(),
        is_absent_from_log: report.is_absent_from_log,
        undo_fields,
        fields: Vec::new(),
    };
    if let (Expected::Fields { declared, protected, as_passed_on }, Some(record)) =
        (&end_state.expected, &report.observed)
    {
        for (expected, found, is_protected) in
            [(declared, record, false), (protected, &as_passed_on(record), true)]
        {
            let differing = verifier::differing(expected, found);
            observation.fields.extend(expected.iter().map(|(name, value)| {
                let field = operation.entry.input.get(name).cloned().unwrap_or_default();
                let (agrees, found) =
                    (!differing.contains(name), found.get(name).cloned().unwrap_or_default());
                let keepable =
                    |value: &Value| Some(value.clone()).filter(|value| field.admits_as_plain(value));
                Comparison {
                    field: name.clone(),
                    is_protected,
                    agrees,
                    was: keepable(value).filter(|_| is_protected),
                    found: keepable(&found).filter(|_| !agrees),
                }
            }));
        }
    }
    Some(observation)
}
