//! Wakes those who wait for receipts. A signal is only a hint: listeners read the log, and poll it as well.

use std::{collections::HashMap, sync::Mutex};

use contract::{
    ids::{PlanId, WorkspaceId},
    receipt::Receipt,
};
use tokio::sync::watch;

use crate::lock;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    Plan(PlanId),
    Workspace(WorkspaceId),
}

#[derive(Default)]
pub struct Signals(Mutex<HashMap<Topic, watch::Sender<()>>>);

impl Signals {
    pub fn listen(&self, topic: Topic) -> watch::Receiver<()> {
        lock(&self.0).entry(topic).or_default().subscribe()
    }

    pub fn announce(&self, receipts: &[Receipt]) {
        let plans = receipts.iter().filter_map(|receipt| receipt.about.plan.clone().map(Topic::Plan));
        let workspace = receipts.first().map(|receipt| Topic::Workspace(receipt.workspace.clone()));
        let topics = lock(&self.0);
        plans
            .chain(workspace)
            .filter_map(|topic| topics.get(&topic))
            .for_each(|listeners| listeners.send_replace(()));
    }

    pub fn forget_unheard(&self) {
        lock(&self.0).retain(|_, listeners| !listeners.is_closed());
    }
}
