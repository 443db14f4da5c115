//! What this process need not ask the database again: people, roles and agents, and the plans that it wrote last.
//!
//! Three rules keep it true.
//! - Every commit under a workspace's lock puts a new stamp on the workspace's row. That row is read at the start
//!   of each transaction and each request, and a stamp that this process did not expect empties the memory.
//! - A transaction takes the plans that it changes out of the memory, and puts them back once it has committed.
//! - Any other write to a remembered table empties the memory, and keeps it empty until its transaction ends.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use contract::{
    ids::{PlanId, WorkspaceId},
    vault::Vault,
};
use hashlink::LruCache;
use sqlx::any::AnyRow;

use super::{decisions::Decision, presence::ServerId, sql::Sql, vault_keys::Key};
use crate::{lock, plan::Plan};

pub const TABLES: [&str; 9] =
    ["workspaces", "people", "members", "agents", "plans", "plan_titles", "decisions", "vault", "vault_keys"];
const MOST_ANSWERS: usize = 512;
const MOST_PLANS: usize = 128;

pub struct Memory {
    server: ServerId,
    state: Mutex<State>,
}

struct State {
    era: Era,
    suspensions: u32,
    commits: u32,
    stamps: HashMap<WorkspaceId, i64>,
    answers: LruCache<Sql, Arc<[AnyRow]>>,
    plans: LruCache<PlanId, KnownPlan>,
}

/// Ends whenever the memory is emptied. What was read in one era cannot be remembered in a later one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Era(u64);

/// Each part is either unknown or just as it is stored.
#[derive(Default)]
pub struct KnownPlan {
    pub row: Option<Plan>,
    pub decisions: Option<Vec<Decision>>,
    /// With the size of all that was ever put into it.
    pub vault: Option<(Vault, usize)>,
    /// A plan without values has none.
    pub key: Option<Option<Key>>,
}

/// Keeps the memory empty.
pub struct Suspension(Arc<Memory>);

impl State {
    fn empty(&mut self) {
        self.era.0 += 1;
        self.answers.clear();
        self.plans.clear();
    }

    fn takes_from(&self, era: Era) -> bool {
        self.era == era && self.suspensions == 0
    }
}

impl Memory {
    pub fn new(server: ServerId) -> Self {
        let (answers, plans) = (LruCache::new(MOST_ANSWERS), LruCache::new(MOST_PLANS));
        let state = State { era: Era(0), suspensions: 0, commits: 0, stamps: HashMap::new(), answers, plans };
        Self { server, state: Mutex::new(state) }
    }

    pub fn era(&self) -> Era {
        lock(&self.state).era
    }

    pub fn new_stamp(&self) -> i64 {
        let commits = &mut lock(&self.state).commits;
        *commits = commits.wrapping_add(1);
        i64::from(self.server) << u32::BITS | i64::from(*commits)
    }

    /// Without the lock, a reader may meet this process's own stamps early or late, which says nothing.
    pub fn meet(&self, workspace: &WorkspaceId, stamp: i64, is_locked: bool) {
        let (mut state, is_own) = (lock(&self.state), stamp >> u32::BITS == i64::from(self.server));
        if (is_locked || !is_own) && state.stamps.insert(workspace.clone(), stamp) != Some(stamp) {
            state.empty();
        }
    }

    pub fn suspend(self: &Arc<Self>) -> Suspension {
        let mut state = lock(&self.state);
        state.suspensions += 1;
        state.empty();
        Suspension(self.clone())
    }

    pub fn answer(&self, select: &Sql) -> Option<Arc<[AnyRow]>> {
        lock(&self.state).answers.get(select).cloned()
    }

    pub fn keep_answer(&self, select: Sql, rows: Arc<[AnyRow]>, asked_in: Era) {
        let mut state = lock(&self.state);
        if state.takes_from(asked_in) {
            state.answers.insert(select, rows);
        }
    }

    pub fn recall<T>(&self, plan: &PlanId, pick: impl FnOnce(&KnownPlan) -> Option<T>) -> Option<T> {
        lock(&self.state).plans.get(plan).and_then(pick)
    }

    pub fn take(&self, plan: &PlanId) -> KnownPlan {
        lock(&self.state).plans.remove(plan).unwrap_or_default()
    }

    /// After a commit that left these stamps and plans.
    pub fn put_back(
        &self,
        stamps: HashMap<WorkspaceId, i64>,
        plans: HashMap<PlanId, KnownPlan>,
        locked_in: Era,
    ) {
        let mut state = lock(&self.state);
        if state.takes_from(locked_in) {
            state.stamps.extend(stamps);
            state.plans.extend(plans);
        }
    }
}

impl Drop for Suspension {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.suspensions -= 1;
        state.empty();
    }
}
