//! A workspace's newest receipts, read and written out once for all of its open streams.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use contract::{
    ids::WorkspaceId,
    receipt::{Event, Receipt},
};
use tokio::sync::watch;

use crate::{
    Engine, Error, Result,
    plan::Plan,
    signals::Topic,
    store::{
        plans::{self, Scope},
        receipts::{self, Range, Selection},
        sessions, workspaces,
    },
    weak_map::WeakMap,
};

const MOST_KEPT: u32 = 256;
/// Without a signal.
const READ_AGAIN_AFTER: Duration = Duration::from_millis(500);

/// A receipt as a stream sends it.
#[derive(Clone)]
pub struct Bulletin {
    pub number: u64,
    pub json: Arc<str>,
}

pub struct Entry {
    pub bulletin: Bulletin,
    pub event: Event,
    pub plan: Option<Arc<Plan>>,
}

pub struct News {
    pub entries: Vec<Arc<Entry>>,
    pub access: Access,
}

/// Differs after anything that could cost a caller their place.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Access {
    /// As counted after the newest receipt had committed.
    sign_outs: u64,
    /// Every change of a role or a token leaves a receipt that concerns no plan.
    last_without_plan: u64,
}

pub type Tails = WeakMap<WorkspaceId, Tail>;

pub struct Tail {
    workspace: WorkspaceId,
    newest: tokio::sync::Mutex<Newest>,
}

struct Newest {
    /// Without a gap, and ending with `last`.
    entries: VecDeque<Arc<Entry>>,
    last: u64,
    access: Access,
    read_at: Option<Instant>,
    signal: watch::Receiver<()>,
}

impl Engine {
    pub(super) fn tail(&self, workspace: &WorkspaceId) -> Arc<Tail> {
        self.tails.get_or_make(workspace, || {
            let signal = self.signals.listen(Topic::Workspace(workspace.clone()));
            let newest = Newest {
                entries: VecDeque::new(),
                last: 0,
                access: Access::default(),
                read_at: None,
                signal,
            };
            Tail { workspace: workspace.clone(), newest: newest.into() }
        })
    }

    pub(super) fn bulletin(&self, receipt: Receipt) -> Result<Bulletin> {
        Ok(Bulletin { number: receipt.number, json: serde_json::to_string(&self.explained(receipt))?.into() })
    }
}

impl Tail {
    /// All the receipts after `cursor`, unless it lies too far back.
    pub async fn after(&self, engine: &Engine, cursor: u64) -> Result<Option<News>> {
        let mut newest = self.newest.lock().await;
        let is_fresh = newest.read_at.is_some_and(|at| at.elapsed() < READ_AGAIN_AFTER);
        if !is_fresh || newest.signal.has_changed().unwrap_or(true) {
            newest.signal.mark_unchanged();
            // So that the next stream reads again if this one fails or leaves.
            newest.read_at = None;
            self.read(engine, &mut newest).await?;
            newest.read_at = Some(Instant::now());
        }
        let wanted = usize::try_from(newest.last.saturating_sub(cursor)).unwrap_or(usize::MAX);
        let from = newest.entries.len().checked_sub(wanted);
        Ok(from.map(|from| News {
            entries: newest.entries.range(from..).cloned().collect(),
            access: newest.access,
        }))
    }

    async fn read(&self, engine: &Engine, newest: &mut Newest) -> Result<()> {
        let (mut db, id) = (engine.store.read(), &self.workspace);
        let last = workspaces::get(&mut db, id).await?.map_or(0, |row| row.last_receipt);
        if last == newest.last {
            return Ok(());
        }
        newest.access.sign_outs = sessions::sign_outs(&mut db).await?;
        if last.checked_sub(newest.last).is_none_or(|added| added > MOST_KEPT.into()) {
            (newest.entries, newest.last, newest.access.last_without_plan) = (VecDeque::new(), last, last);
            return Ok(());
        }
        let all = Selection::Workspace { id, plans: Scope::All, and_its_own: true };
        let (after, before) = (Some(newest.last), Some(last + 1));
        let range = Range { after, before, newest_first: false, limit: MOST_KEPT, events: &[] };
        let (added, mut known) = (receipts::list(&mut db, all, range).await?, HashMap::new());
        for plan in added.iter().filter_map(|receipt| receipt.about.plan.clone()).collect::<HashSet<_>>() {
            let row = plans::get(&mut db, id, &plan).await?;
            known.insert(plan, Arc::new(row.ok_or(Error::Internal("a receipt's plan is missing"))?));
        }
        for receipt in added {
            let plan = receipt.about.plan.as_ref().and_then(|plan| known.get(plan)).cloned();
            let entry = Entry { event: receipt.event, plan, bulletin: engine.bulletin(receipt)? };
            if newest.entries.len() == MOST_KEPT as usize {
                newest.entries.pop_front();
            }
            newest.last = entry.bulletin.number;
            if entry.plan.is_none() {
                newest.access.last_without_plan = newest.last;
            }
            newest.entries.push_back(Arc::new(entry));
        }
        Ok(())
    }
}
