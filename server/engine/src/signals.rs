//! Wakes those who wait for receipts. A signal is only a hint: listeners read the log, and poll it as well.

use std::{
    collections::{HashMap, HashSet},
    sync::Mutex,
};

use contract::{
    ids::{PlanId, WorkspaceId},
    receipt::Receipt,
    vocabulary::PlanState,
};
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, watch};

use crate::lock;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    Plan(PlanId),
    End(PlanId),
    Workspace(WorkspaceId),
}

#[derive(Default)]
pub struct Signals {
    listeners: Mutex<HashMap<Topic, watch::Sender<()>>>,
    /// What the other servers have yet to hear. `None` while there are none.
    untold: Mutex<Option<HashSet<Topic>>>,
    has_news: Notify,
}

impl Signals {
    pub fn listen(&self, topic: Topic) -> watch::Receiver<()> {
        lock(&self.listeners).entry(topic).or_default().subscribe()
    }

    pub fn announce(&self, receipts: &[Receipt]) {
        let plans = receipts.iter().filter_map(|receipt| receipt.about.plan.clone().map(Topic::Plan));
        let workspace = receipts.first().map(|receipt| Topic::Workspace(receipt.workspace.clone()));
        let ended = receipts.iter().filter(|receipt| receipt.about.state.is_some_and(PlanState::has_ended));
        let ends = ended.filter_map(|receipt| receipt.about.plan.clone().map(Topic::End));
        let mut topics: Vec<Topic> = plans.chain(ends).chain(workspace).collect();
        topics.dedup();
        self.raise(&topics);
        if let Some(untold) = &mut *lock(&self.untold) {
            untold.extend(topics);
            self.has_news.notify_one();
        }
    }

    /// On this server alone.
    pub fn raise(&self, topics: &[Topic]) {
        let listeners = lock(&self.listeners);
        topics.iter().filter_map(|topic| listeners.get(topic)).for_each(|signal| signal.send_replace(()));
    }

    pub fn relay(&self, has_company: bool) {
        let mut untold = lock(&self.untold);
        *untold = has_company.then(|| untold.take().unwrap_or_default());
    }

    /// Waits for something to tell the other servers.
    pub async fn untold(&self) -> Vec<Topic> {
        self.has_news.notified().await;
        lock(&self.untold).iter_mut().flat_map(HashSet::drain).collect()
    }

    pub fn forget_unheard(&self) {
        lock(&self.listeners).retain(|_, signal| !signal.is_closed());
    }
}
