//! What an operator's logs and metrics are made from.

use contract::{ids::WorkspaceId, receipt::Receipt, vocabulary::PlanState};

use crate::{
    Engine, Result,
    store::{backlog, workspaces},
};

pub type Observer = Box<dyn Fn(&Receipt) + Send + Sync>;

/// How one workspace stands, whichever server is asked.
pub struct Census {
    pub workspace: WorkspaceId,
    pub is_stopped: bool,
    pub live_plans: Vec<(PlanState, i64)>,
}

impl Engine {
    /// Shows `observer` each receipt that this server commits. Only the first observer counts.
    pub fn observe(&self, observer: Observer) {
        _ = self.observer.set(observer);
    }

    pub(crate) fn report(&self, receipts: &[Receipt]) {
        if let Some(observer) = self.observer.get() {
            receipts.iter().for_each(observer);
        }
    }

    pub async fn census(&self) -> Result<Vec<Census>> {
        let (mut db, mut all) = (self.store.read(), Vec::new());
        for row in workspaces::rows(&mut db).await? {
            let mut live_plans = Vec::new();
            for &state in PlanState::ALL.iter().filter(|state| !state.has_ended()) {
                live_plans.push((state, backlog::in_state(&mut db, &row.id, state).await?));
            }
            all.push(Census { workspace: row.id, is_stopped: row.halt.is_some(), live_plans });
        }
        Ok(all)
    }
}
