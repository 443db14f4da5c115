//! Live receipts. A feed is only a cursor into the log, so it can neither skip nor repeat.

use std::time::Duration;

use contract::{ids::PlanId, receipt::Event, view::ReceiptView, vocabulary::Role};
use tokio::sync::watch;

use crate::{
    Caller, Engine, Result,
    signals::Topic,
    store::{
        receipts::{self, Range, Selection},
        workspaces,
    },
};

/// A signal is only a hint, and another process on the same database sends none.
const POLL_EVERY: Duration = Duration::from_secs(2);
const BATCH: u32 = 200;

/// The events that change an inbox, a list of plans or a page's banner.
const HEADLINES: &[Event] = &[
    Event::Settled,
    Event::Followed,
    Event::Checked,
    Event::Sealed,
    Event::Approved,
    Event::Rejected,
    Event::Reassigned,
    Event::RoundOpened,
    Event::Expired,
    Event::Superseded,
    Event::Outcome,
    Event::WaitStarted,
    Event::WaitEnded,
    Event::Completed,
    Event::Stopped,
    Event::Acknowledged,
    Event::EmergencyStop,
    Event::StopLifted,
    Event::Restored,
];

pub struct Feed {
    engine: Engine,
    plan: Option<PlanId>,
    cursor: u64,
    /// Which of a workspace's events to give. Empty for all.
    events: &'static [Event],
    signal: watch::Receiver<()>,
}

impl Engine {
    /// The receipts after number `after`: all of one plan's, or the workspace's headlines.
    pub fn feed(&self, caller: &Caller, plan: Option<PlanId>, after: u64) -> Feed {
        let topic = plan.clone().map_or_else(|| Topic::Workspace(caller.workspace.clone()), Topic::Plan);
        Feed {
            engine: self.clone(),
            plan,
            cursor: after,
            // An admin sees no plans, and every other receipt changes their pages.
            events: if caller.role() == Some(Role::Admin) { &[] } else { HEADLINES },
            signal: self.signals.listen(topic),
        }
    }

    /// Waits for a signal, or until it is time to look anyway. False once the server is shutting down.
    pub(super) async fn listen(&self, signal: &mut watch::Receiver<()>, at_most: Duration) -> bool {
        self.runner
            .closing
            .run_until_cancelled(tokio::time::timeout(at_most.min(POLL_EVERY), signal.changed()))
            .await
            .is_some()
    }
}

impl Feed {
    /// Gives every receipt of the workspace that the caller can see, and not only the headlines.
    pub fn widen(&mut self) {
        self.events = &[];
    }

    /// What is new, which may be nothing. `None` once the plan has ended and all its receipts were given.
    pub async fn read(&mut self, caller: &Caller) -> Result<Option<Vec<ReceiptView>>> {
        self.signal.mark_unchanged();
        let engine = &self.engine;
        let (selection, events, last, has_ended) = match &self.plan {
            Some(id) => {
                let plan = engine.read_plan(caller, id).await?;
                let is_settled = plan.progress.flight.is_none();
                (
                    Selection::Plan(id),
                    &[][..],
                    plan.progress.last_receipt,
                    plan.state.has_ended() && is_settled,
                )
            }
            None => {
                let workspace = workspaces::get(&mut *engine.store.read().await?, &caller.workspace).await?;
                let selection = Selection::Workspace {
                    id: &caller.workspace,
                    plans: caller.scope(),
                    // Everybody hears of an emergency stop, but an owner of nothing else that concerns no plan.
                    and_its_own: caller
                        .role()
                        .is_some_and(|role| role != Role::Owner || !self.events.is_empty()),
                };
                (selection, self.events, workspace.map_or(0, |workspace| workspace.last_receipt), false)
            }
        };
        if self.cursor >= last {
            return Ok((!has_ended).then(Vec::new));
        }
        let range = Range {
            after: Some(self.cursor),
            before: Some(last + 1),
            newest_first: false,
            limit: BATCH,
            events,
        };
        let found = receipts::list(&mut *engine.store.read().await?, selection, range).await?;
        self.cursor =
            found.last().filter(|_| found.len() >= BATCH as usize).map_or(last, |receipt| receipt.number);
        if self.cursor < last || has_ended {
            self.signal.mark_changed();
        }
        Ok(Some(found.into_iter().map(|receipt| engine.explained(receipt)).collect()))
    }

    /// Returns when there may be more to read. False once the server is shutting down.
    pub async fn changed(&mut self) -> bool {
        self.engine.listen(&mut self.signal, POLL_EVERY).await
    }
}
