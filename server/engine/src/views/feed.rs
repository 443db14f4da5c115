//! Live receipts. A feed is only a cursor into the log, so it can neither skip nor repeat.

use std::{sync::Arc, time::Duration};

use contract::{ids::PlanId, receipt::Event, time::Timestamp, vocabulary::Role};
use tokio::sync::watch;

use super::tail::{Access, Bulletin, Entry, News, Tail};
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
    caller: Caller,
    renewed_at: Timestamp,
    /// As it stood before then. `None` until the feed has caught up with the tail.
    access: Option<Access>,
    source: Source,
    cursor: u64,
    /// Which of a workspace's events to give. Empty for all.
    events: &'static [Event],
    signal: watch::Receiver<()>,
}

enum Source {
    Plan(PlanId),
    Workspace(Arc<Tail>),
}

impl Engine {
    /// The receipts after number `after`: all of one plan's, or the workspace's headlines.
    pub fn feed(&self, caller: &Caller, plan: Option<PlanId>, after: u64) -> Feed {
        let topic = plan.clone().map_or_else(|| Topic::Workspace(caller.workspace.clone()), Topic::Plan);
        Feed {
            engine: self.clone(),
            caller: caller.clone(),
            renewed_at: self.now(),
            access: None,
            source: plan.map_or_else(|| Source::Workspace(self.tail(&caller.workspace)), Source::Plan),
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
    ///
    /// `renewed` gives the caller as they stand now. It is awaited whenever that may have changed.
    pub async fn read(
        &mut self,
        renewed: impl Future<Output = Result<Caller>>,
    ) -> Result<Option<Vec<Bulletin>>> {
        self.signal.mark_unchanged();
        let news = match &self.source {
            Source::Plan(_) => None,
            Source::Workspace(tail) => tail.after(&self.engine, self.cursor).await?,
        };
        let access = news.as_ref().map(|news| news.access);
        let before = std::mem::replace(&mut self.access, access);
        if access.is_none() || access != before || self.until_renewal().is_none() {
            self.renewed_at = self.engine.now();
            self.caller = renewed.await?;
        }
        // The tail knows who could see each plan at the time. For older receipts it is the present that counts.
        let Some(News { entries, .. }) = news.filter(|_| before.is_some()) else {
            return self.read_log().await;
        };
        self.cursor = entries.last().map_or(self.cursor, |entry| entry.bulletin.number);
        Ok(Some(
            entries.iter().filter(|entry| self.shows(entry)).map(|entry| entry.bulletin.clone()).collect(),
        ))
    }

    /// A sign-in also ends by age.
    fn until_renewal(&self) -> Option<Duration> {
        let passed = u64::try_from(self.engine.now().millis() - self.renewed_at.millis()).ok()?;
        POLL_EVERY.checked_sub(Duration::from_millis(passed)).filter(|left| !left.is_zero())
    }

    /// Everybody hears of an emergency stop, but an owner of nothing else that concerns no plan.
    fn shows_workspaces_own(&self) -> bool {
        self.caller.role().is_some_and(|role| role != Role::Owner || !self.events.is_empty())
    }

    fn shows(&self, Entry { event, plan, .. }: &Entry) -> bool {
        (self.events.is_empty() || self.events.contains(event))
            && plan.as_ref().map_or(self.shows_workspaces_own(), |plan| self.caller.scope().includes(plan))
    }

    async fn read_log(&mut self) -> Result<Option<Vec<Bulletin>>> {
        let (engine, caller) = (&self.engine, &self.caller);
        let (selection, events, last, has_ended) = match &self.source {
            Source::Plan(id) => {
                let plan = engine.read_plan(caller, id).await?;
                let has_ended = plan.state.has_ended() && plan.progress.flight.is_none();
                (Selection::Plan(id), &[][..], plan.progress.last_receipt, has_ended)
            }
            Source::Workspace(_) => {
                let (id, and_its_own) = (&caller.workspace, self.shows_workspaces_own());
                let last =
                    workspaces::get(&mut engine.store.read(), id).await?.map_or(0, |row| row.last_receipt);
                (Selection::Workspace { id, plans: caller.scope(), and_its_own }, self.events, last, false)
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
        let found = receipts::list(&mut engine.store.read(), selection, range).await?;
        self.cursor =
            found.last().filter(|_| found.len() >= BATCH as usize).map_or(last, |receipt| receipt.number);
        if self.cursor < last || has_ended {
            self.access = None;
            self.signal.mark_changed();
        }
        found.into_iter().map(|receipt| engine.bulletin(receipt)).collect::<Result<_>>().map(Some)
    }

    /// Returns when there may be more to read. False once the server is shutting down.
    pub async fn changed(&mut self) -> bool {
        let at_most = self.until_renewal().unwrap_or(POLL_EVERY);
        self.engine.listen(&mut self.signal, at_most).await
    }
}
