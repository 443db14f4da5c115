//! A database that was put back to an earlier state has forgotten what was approved and sent since.

use contract::{
    ids::WorkspaceId,
    receipt::{About, Actor, Event},
};

use crate::{
    Engine, Result,
    store::{
        Ledger, plans, restores, workspaces,
        workspaces::{Halt, HaltedBy},
    },
};

impl Engine {
    /// Stops each workspace that was restored, or whose receipts do not follow from its last checkpoint.
    pub(crate) async fn face_restores(&self) -> Result<()> {
        for workspace in self.workspaces().await? {
            if let Some(checkpoint) = self.lost_checkpoint(&workspace).await? {
                let mut tx = self.store.write().await?;
                restores::mark(&mut tx, &workspace, &hex::encode(checkpoint.root.0)).await?;
                tx.commit().await?;
            }
        }
        let restored = restores::unhandled(&mut self.store.read()).await?;
        for workspace in restored {
            self.stop_restored(&workspace).await?;
        }
        Ok(())
    }

    async fn stop_restored(&self, workspace: &WorkspaceId) -> Result<()> {
        let mut ledger = Ledger::open(self, workspace).await?;
        if !restores::take(ledger.db(), workspace).await? {
            return Ok(());
        }
        let halt = Halt { at: ledger.now, by: HaltedBy::Restore, receipt: ledger.next_receipt() };
        workspaces::set_halt(ledger.db(), workspace, Some(&halt)).await?;
        ledger.record(Event::Restored, Actor::Server, About::default());
        for id in plans::live(ledger.db(), workspace, None).await? {
            let mut plan = ledger.plan(&id).await?;
            plan.doubt(&mut ledger).await?;
            ledger.save(&plan).await?;
        }
        ledger.commit().await?;
        tracing::warn!(%workspace, "the database was put back to an earlier state, so the emergency stop is on");
        Ok(())
    }
}
