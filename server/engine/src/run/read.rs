//! A read that comes after an effect or a wait, and so runs in its turn.

use connectors::ReadError;
use contract::{
    gate,
    manifest::{Node, Sealed},
    receipt::{About, Actor, Event, Outcome},
    stop::{Cause, Stop},
    vocabulary::StepStatus,
};

use super::{NO_TRY_LEFT, Next, Present, Run, back_off, observe::pinned_operation};
use crate::{
    Error, Result,
    plan::about_step,
    seal::fetch::{Fetcher, Miss},
};

impl Miss {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Failed(ReadError::NotFound) | Self::AnotherRecord => Outcome::NotFound,
            Self::Failed(ReadError::Forbidden | ReadError::OtherTarget | ReadError::Redefined) => {
                Outcome::Forbidden
            }
            Self::Failed(ReadError::Rejected) => Outcome::Refused,
            Self::Failed(ReadError::Unavailable) => Outcome::Unavailable,
        }
    }
}

impl Run {
    /// Under the lock, the plan may have ended or moved on, or be back where it was before a commit that failed.
    fn is_next(&self, node: &Node) -> bool {
        self.plan.progress.flight.is_none() && self.plan.next_for_server().as_ref() == Some(&node.id)
    }

    pub(super) async fn read_in_turn(&mut self, sealed: &Sealed, node: &Node) -> Result<Next> {
        let mut ledger = self.open().await?;
        if !self.is_next(node) {
            return Ok(Next::Pause);
        }
        let present = Present::read(&mut ledger, &self.plan, &[]).await?;
        let input = gate::standing(sealed, node, &present.standing(&self.plan, node)?)
            .and_then(|()| gate::approved_input(node, &self.vault, None));
        let input = match input {
            Ok(input) => input,
            Err(cause) => {
                self.plan.stop(&mut ledger, Actor::Server, Stop::at(&node.id, cause), None);
                return ledger.commit_plan(&self.plan).await.map(|()| Next::Pause);
            }
        };
        drop(ledger);

        let operation = pinned_operation(&present.setup, node)
            .ok_or(Error::Internal("the gate passed a changed operation"))?;
        let (clock, trace) = (self.engine.clock.clone(), self.plan.progress.trace.clone());
        let (fetcher, grant) =
            (Fetcher::new(&present.setup.catalog, &clock, &trace), &present.agent.authority.grant.terms);
        let mut answer = fetcher.read(operation, &input).await;
        // The record may have moved to another account since the plan was sealed.
        for (kind, id) in node
            .reads
            .iter()
            .filter_map(|read| Some((&read.kind, read.id.as_ref()?)))
            .filter(|_| grant.subjects.is_some())
        {
            let subject = fetcher.record(&operation.system, kind, id).await.map(|record| record.subject);
            if !subject.is_ok_and(|subject| subject.is_some_and(|subject| grant.allows_subject(&subject))) {
                answer = answer.and(Err(Miss::Failed(ReadError::Forbidden)));
            }
        }

        let mut ledger = self.open().await?;
        if !self.is_next(node) {
            return Ok(Next::Pause);
        }
        let about =
            About { started_at: Some(present.time), finished_at: Some(ledger.now), ..about_step(node) };
        match answer {
            Ok(fetched) => {
                let served = operation.served(&fetched, grant);
                self.keep_output(&mut ledger, &node.id, served.output).await?;
                self.plan.set_status(&node.id, StepStatus::Done);
                self.plan.progress.delay = None;
                let about =
                    About { outcome: Some(Outcome::Succeeded), resulting_version: served.version, ..about };
                self.plan.record(&mut ledger, Event::Read, Actor::Server, about);
                self.plan.move_on(&mut ledger);
            }
            Err(miss) => {
                self.plan.record(
                    &mut ledger,
                    Event::Read,
                    Actor::Server,
                    About { outcome: Some(miss.outcome()), ..about },
                );
                let (tries, cause) = match miss.outcome() {
                    Outcome::Unavailable => (self.tries(&node.id) + 1, Cause::TargetUnavailable),
                    _ if matches!(miss, Miss::Failed(ReadError::OtherTarget | ReadError::Redefined)) => {
                        (NO_TRY_LEFT, miss.cause())
                    }
                    _ => (NO_TRY_LEFT, Cause::TargetRefused),
                };
                self.try_later(&mut ledger, &node.id, tries, back_off(tries), Stop::at(&node.id, cause));
            }
        }
        ledger.commit_plan(&self.plan).await.map(|()| Next::Continue)
    }
}
