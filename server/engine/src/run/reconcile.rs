//! An unconfirmed effect: finding out whether it happened. Its absence proves nothing, since it may still land.

use connectors::{Lookup, Reply, Sent};
use contract::{
    gate::idempotency_key,
    manifest::{Node, Sealed},
    receipt::Actor,
    stop::{Cause, Stop},
    time::Span,
    vault::Slot,
    vocabulary::StepStatus,
};
use verifier::{EndState, Expected, Finding, Packet};

use super::{Run, back_off, flight::Answer, observe::pinned_operation};
use crate::{Result, plan::Flight};

/// After this an unconfirmed effect is left to a manager.
const CHECK_FOR: Span = Span::days(7);
/// Systems forget idempotency keys, commonly after a day.
const RESEND_WITHIN: Span = Span::hours(1);

enum Inquiry {
    Happened(Reply),
    NoSign,
    NoWayToAsk,
}

impl Run {
    pub(super) async fn reconcile(&mut self, sealed: &Sealed, node: &Node, flight: Flight) -> Result<()> {
        let can_ask = match self.inquire(node, &flight).await {
            Inquiry::Happened(reply) => {
                return self.land(&Answer { flight, sent: Sent::Accepted(reply) }).await;
            }
            Inquiry::NoSign => true,
            Inquiry::NoWayToAsk => false,
        };
        let now = self.engine.now();
        let may_resend = node.effect().is_some_and(|effect| effect.deduplicated)
            && !self.plan.state.has_ended()
            && now < flight.started_at + RESEND_WITHIN;
        let resend_at = flight.resend_at.filter(|_| may_resend);
        if resend_at.is_some_and(|at| now >= at) && !self.engine.runner.closing.is_cancelled() {
            // If the gate refuses, the flight is as it was, and the checking goes on.
            self.send(sealed, node, None).await?;
        }
        let Some(mut ledger) = self.open_flight(&flight, &[StepStatus::Unconfirmed]).await? else {
            return Ok(());
        };
        let (now, checks, since) =
            (ledger.now, flight.checks + 1, flight.unknown_since.unwrap_or(flight.started_at));
        let stops_at = since + ledger.setup.settings.unconfirmed_stops_after;
        let is_worth_it = (can_ask && now < since + CHECK_FOR) || (resend_at.is_some() && now < stops_at);
        let sooner = [resend_at, Some(stops_at)].into_iter().flatten().filter(|at| *at > now);
        let check_at = sooner.chain([now + back_off(checks)]).min().filter(|_| is_worth_it);
        self.plan.progress.flight = Some(Flight { checks, check_at, ..flight });
        if check_at.is_none() || now >= stops_at {
            self.plan.stop(&mut ledger, Actor::Server, Stop::at(&node.id, Cause::NoConfirmation), None);
        }
        ledger.commit_plan(&self.plan).await
    }

    async fn inquire(&self, node: &Node, flight: &Flight) -> Inquiry {
        let (setup, trace) = (self.setup(), &self.plan.progress.trace);
        let Some(operation) = pinned_operation(&setup, node) else { return Inquiry::NoWayToAsk };
        let target = &operation.system.reader;
        if target.offers(&Lookup::ByKey) {
            return target
                .by_key(&idempotency_key(&self.plan.id, &node.id), trace)
                .await
                .map_or(Inquiry::NoSign, Inquiry::Happened);
        }
        let end_state = flight.arguments.and_then(|_| self.end_state(&setup, operation, node));
        let Some(end_state) = end_state.filter(|end_state| self.would_show(node, end_state)) else {
            return Inquiry::NoWayToAsk;
        };
        let report = verifier::verify(
            &Packet { step: &node.id, end_state: Some(end_state), log: None, is_conditional: false },
            target,
            trace,
        )
        .await;
        match report.finding {
            Finding::AsApproved | Finding::ProtectedChanged(_) => {
                Inquiry::Happened(Reply { body: report.observed.unwrap_or_default(), version: None })
            }
            _ => Inquiry::NoSign,
        }
    }

    /// Whether reading an existing record back can tell this effect from its absence.
    fn would_show(&self, node: &Node, end_state: &EndState) -> bool {
        end_state.identity.is_some()
            && match &end_state.expected {
                Expected::Gone => true,
                Expected::Fields { declared, .. } => {
                    !verifier::differing(declared, &self.kept(Slot::snapshot(&node.id))).is_empty()
                }
            }
    }
}
