//! Every change of a plan's state, each with its receipt.

use contract::{
    gate::RoundCause,
    ids::{PlanId, StepId},
    manifest::{Detail, Node, Sealed},
    receipt::{About, Actor, Event},
    stop::{Cause, Stop, StopReason},
    time::{Span, Timestamp},
    vault::Commitment,
    vocabulary::{Driver, NodeKind, PlanState, Requirement, StepStatus, Verification},
};

use super::Plan;
use crate::{
    Settings,
    store::{Ledger, presence::ServerId},
};

/// How soon a running plan is picked up again if its runner has failed.
const RUNNER_SILENCE: Span = Span::seconds(5);

impl Plan {
    fn deadline(&self) -> Option<Timestamp> {
        self.manifest.as_ref().map(|sealed| sealed.deadline)
    }

    fn needs_approval(&self) -> bool {
        self.manifest.as_ref().is_none_or(|sealed| sealed.verdict.requirement != Requirement::Allow)
    }

    pub fn is_driven_by_agent(&self) -> bool {
        self.manifest.as_ref().is_some_and(|sealed| sealed.driver == Driver::Agent)
    }

    fn lapses_at(&self, settings: &Settings) -> Option<Timestamp> {
        let can_lapse = self.state == PlanState::Running
            && self.needs_approval()
            && self.first_pending_effect().is_some();
        can_lapse.then(|| self.progress.last_progress_at + settings.approval_lapses_after)
    }

    /// The next call that the server makes by itself: a read in its turn, or an effect.
    pub fn next_for_server(&self) -> Option<StepId> {
        let takes_effects = !self.is_driven_by_agent();
        let (node, _) = self.steps().find(|(node, status)| {
            *status == StepStatus::Pending
                && (node.is_deferred_read() || (takes_effects && node.kind().is_effect()))
                && self.is_unblocked(&node.id)
        })?;
        (self.state == PlanState::Running).then(|| node.id.clone())
    }

    /// When time alone will next change this plan.
    pub fn next_timer(&self, settings: &Settings) -> Option<Timestamp> {
        if self.state.has_ended() || self.progress.expires_at.is_some() {
            return self.progress.expires_at;
        }
        [self.deadline(), self.lapses_at(settings), self.progress.waits.values().min().copied()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Whether [`Self::catch_up`] has something to apply.
    pub fn is_behind(&self, now: Timestamp, settings: &Settings) -> bool {
        self.progress.flight.is_none() && self.next_timer(settings).is_some_and(|at| now >= at)
    }

    /// When the runner must next look at this plan. Every live state has such a time.
    pub fn wake_at(&self, now: Timestamp, settings: &Settings) -> Option<Timestamp> {
        if let Some(flight) = &self.progress.flight {
            return flight.check_at;
        }
        let work = self
            .next_for_server()
            .map(|_| self.progress.delay.as_ref().map_or(now + RUNNER_SILENCE, |delay| delay.until));
        work.into_iter().chain(self.next_timer(settings)).chain(self.progress.audit.map(|(at, _)| at)).min()
    }

    /// Whose the plan is once `server` has saved it: nobody's while there is no call to make.
    pub fn claim(&self, server: ServerId) -> Option<ServerId> {
        let has_work = match &self.progress.flight {
            Some(flight) => flight.check_at.is_some(),
            None => self.progress.audit.is_some() || self.next_for_server().is_some(),
        };
        has_work.then(|| self.claimed_by.unwrap_or(server))
    }

    /// Applies what time has done: expiry, the deadline, the end of a wait, a lapse. Returns whether anything changed.
    pub fn catch_up(&mut self, ledger: &mut Ledger) -> bool {
        let now = ledger.now;
        let has_come = |time: Option<Timestamp>| time.is_some_and(|time| now >= time);
        if self.state.has_ended() || self.progress.flight.is_some() {
            return false;
        }
        let ended_wait =
            self.progress.waits.iter().find(|(_, until)| now >= **until).map(|(step, _)| step.clone());
        if self.progress.expires_at.is_some() {
            if !has_come(self.progress.expires_at) {
                return false;
            }
            self.progress.needs_attention = self.progress.was_approved;
            self.end(PlanState::Expired, now);
            self.record(ledger, Event::Expired, Actor::Server, About::default());
        } else if has_come(self.deadline()) {
            self.stop(ledger, Actor::Server, Cause::Deadline.into(), None);
        } else if let Some(step) = ended_wait {
            self.end_wait(ledger, step);
        } else if has_come(self.lapses_at(&ledger.setup.settings)) {
            self.ask_again(ledger, RoundCause::Lapsed);
        } else {
            return false;
        }
        true
    }

    fn set_statuses(&mut self, change: impl Fn(&Self, NodeKind, &StepId, StepStatus) -> StepStatus) {
        let statuses =
            self.steps().map(|(node, status)| change(self, node.kind(), &node.id, status)).collect();
        self.progress.statuses.0 = statuses;
    }

    /// The state that its verdict gives a plan that was just sealed. Follow it with the receipt.
    pub fn begin(&mut self, ledger: &Ledger, sealed: &Sealed) {
        let status = |node: &Node| match node.kind() {
            NodeKind::Read | NodeKind::Inference if !node.is_deferred_read() => StepStatus::Done,
            _ => StepStatus::Pending,
        };
        self.progress.statuses.0 = sealed.nodes.iter().map(status).collect();
        match sealed.verdict.requirement {
            Requirement::Forbidden => self.end(PlanState::Forbidden, ledger.now),
            Requirement::Allow => self.allow_to_run(ledger.now),
            Requirement::Owner | Requirement::OwnerAndManager => self.open_round(ledger),
        }
    }

    fn open_round(&mut self, ledger: &Ledger) {
        let lasts_until = ledger.now + ledger.setup.settings.round_lasts;
        self.state = PlanState::AwaitingApproval;
        self.progress.round += 1;
        self.progress.evidence_checked_at = None;
        self.progress.round_opened_at = ledger.now;
        self.progress.manager_seat_open = self.needs_manager();
        self.progress.expires_at =
            Some(self.deadline().map_or(lasts_until, |deadline| deadline.min(lasts_until)));
        let seats = self.progress.owners.len() + usize::from(self.needs_manager());
        self.progress.approvals = (0, seats.try_into().unwrap_or(u32::MAX));
        let limits = self.steps().filter_map(|(node, _)| match &node.detail {
            Detail::Inference(inference) => Some(inference.fresh_until),
            _ => None,
        });
        self.progress.stale_at =
            limits.filter(|limit| ledger.now < *limit && Some(*limit) < self.progress.expires_at).min();
        // A target's `Retry-After` outlasts a round.
        self.progress.delay.take_if(|delay| delay.is_held);
        let reached =
            self.steps().filter(|(node, _)| node.kind() == NodeKind::Decision && self.is_unblocked(&node.id));
        if let Some(decision) = reached.last().map(|(node, _)| node.id.clone()) {
            self.set_status(&decision, StepStatus::Running);
        }
    }

    /// A new round on the same digest.
    pub fn ask_again(&mut self, ledger: &mut Ledger, cause: RoundCause) {
        self.open_round(ledger);
        self.progress.round_cause = Some(cause);
        self.record(ledger, Event::RoundOpened, Actor::Server, About::default());
    }

    /// Every seat is filled, or the policy asks for none. Follow it with a receipt and [`Self::move_on`].
    pub fn allow_to_run(&mut self, now: Timestamp) {
        self.state = PlanState::Running;
        self.progress.was_approved = true;
        self.progress.expires_at = None;
        self.progress.last_progress_at = now;
        self.close_decisions(StepStatus::Done);
    }

    fn close_decisions(&mut self, outcome: StepStatus) {
        self.set_statuses(|_, kind, _, status| {
            if kind == NodeKind::Decision && status == StepStatus::Running { outcome } else { status }
        });
    }

    /// After a step has succeeded: begins the waits that are due, and completes the plan if nothing is left.
    pub fn move_on(&mut self, ledger: &mut Ledger) {
        if self.state.has_ended() || self.state == PlanState::AwaitingApproval {
            return;
        }
        self.progress.last_progress_at = ledger.now;
        let is_ready = |step: &StepId, status| status == StepStatus::Pending && self.is_unblocked(step);
        let due_waits: Vec<(StepId, Span)> = (self.steps())
            .filter_map(|(node, status)| match node.detail {
                Detail::Wait { duration } if is_ready(&node.id, status) => Some((node.id.clone(), duration)),
                _ => None,
            })
            .collect();
        let is_call = |kind: NodeKind| kind.is_effect() || kind == NodeKind::Read;
        let has_work = self.steps().any(|(node, status)| is_call(node.kind()) && is_ready(&node.id, status));
        self.state = if has_work { PlanState::Running } else { PlanState::Waiting };
        for (step, duration) in due_waits {
            self.progress.waits.insert(step.clone(), ledger.now + duration);
            self.set_status(&step, StepStatus::Running);
            self.record(
                ledger,
                Event::WaitStarted,
                Actor::Server,
                About { step: Some(step), ..About::default() },
            );
        }
        if !has_work && self.progress.waits.is_empty() && self.progress.flight.is_none() {
            self.complete(ledger);
        }
    }

    fn end_wait(&mut self, ledger: &mut Ledger, step: StepId) {
        self.progress.waits.remove(&step);
        self.progress.last_wait_ended_at = Some(ledger.now);
        self.set_status(&step, StepStatus::Done);
        self.record(ledger, Event::WaitEnded, Actor::Server, About { step: Some(step), ..About::default() });
        self.progress.last_progress_at = ledger.now;
        let is_effect_due = self.pending_effects().any(|node| self.is_unblocked(&node.id));
        // Where another wait or a read comes first, the gate asks again once an effect is reached.
        if self.needs_approval() && is_effect_due {
            self.ask_again(ledger, RoundCause::WaitEnded);
        } else {
            self.move_on(ledger);
        }
    }

    fn complete(&mut self, ledger: &mut Ledger) {
        let is_partial = self.steps().any(|(_, status)| status == StepStatus::Unverifiable);
        let verification = Some(if is_partial { Verification::Partial } else { Verification::Passed });
        self.set_statuses(|_, kind, _, status| match kind {
            NodeKind::Verification if is_partial => StepStatus::Unverifiable,
            NodeKind::Verification | NodeKind::Decision => StepStatus::Done,
            _ => status,
        });
        self.progress.verification = verification;
        self.end(PlanState::Completed, ledger.now);
        self.record(ledger, Event::Completed, Actor::Server, About { verification, ..About::default() });
    }

    /// Nothing is left queued. An effect in flight stays in flight, and its outcome is still recorded.
    fn end(&mut self, state: PlanState, now: Timestamp) {
        self.state = state;
        self.progress.ended_at = Some(now);
        self.progress.audit =
            (state != PlanState::Completed && !self.progress.log_from.is_empty()).then_some((now, 0));
        self.progress.expires_at = None;
        self.progress.delay = None;
        self.progress.waits.clear();
        self.fingerprint = self.fingerprint.filter(|_| state == PlanState::Rejected);
        self.set_statuses(|_, kind, _, status| match status {
            StepStatus::Pending => StepStatus::Blocked,
            StepStatus::Running if !kind.is_effect() => StepStatus::Blocked,
            status => status,
        });
    }

    /// Follow it with the receipt.
    pub fn reject(&mut self, now: Timestamp) {
        self.close_decisions(StepStatus::Failed);
        self.end(PlanState::Rejected, now);
    }

    /// Does nothing to a plan that has ended: the first reason stands.
    pub fn stop(&mut self, ledger: &mut Ledger, actor: Actor, mut stop: Stop, reason: Option<Commitment>) {
        if self.state.has_ended() {
            return;
        }
        stop.step = stop.step.or_else(|| self.first_pending_effect().map(|node| node.id.clone()));
        stop.in_flight = self.progress.flight.iter().map(|flight| flight.step.clone()).collect();
        let was_meant =
            matches!(stop.cause, Cause::PlanStopped | Cause::ApprovalWithdrawn) && stop.in_flight.is_empty();
        self.progress.needs_attention = self.progress.was_approved && !was_meant;
        if stop.cause.reason() == StopReason::VerificationFailed {
            self.set_status(&StepId::verification(), StepStatus::Failed);
        }
        self.end(PlanState::Stopped, ledger.now);
        self.progress.stop = Some(stop.clone());
        let about = About {
            step: stop.step.clone(),
            stop_reason: Some(stop.cause.reason()),
            stop: Some(stop),
            reason,
            ..About::default()
        };
        self.progress.stop_receipt = Some(self.record(ledger, Event::Stopped, actor, about));
    }

    /// A plan that was stopped, rejected or expired keeps saying so.
    pub fn supersede(&mut self, ledger: &mut Ledger, actor: Actor, by: &PlanId) {
        if !self.state.has_ended() || self.state == PlanState::Forbidden {
            self.end(PlanState::Superseded, ledger.now);
        }
        self.progress.superseded_by = Some(by.clone());
        self.progress.needs_attention = false;
        self.record(
            ledger,
            Event::Superseded,
            actor,
            About { related_plan: Some(by.clone()), ..About::default() },
        );
    }
}
