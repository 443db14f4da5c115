//! The background loop that wakes plans whose time has come, and forgets what has expired.

use std::time::Duration;

use contract::time::Span;
use tokio::time::MissedTickBehavior;

use crate::{
    Engine, Result, lock,
    store::{Ledger, deliveries, exposures, plans, sessions, workspaces},
};

const TICK: Duration = Duration::from_millis(200);
const TIDY_EVERY: Span = Span::minutes(10);

impl Engine {
    /// Picks up the plans that were under way, and keeps running plans until [`Self::shut_down`].
    pub async fn start(&self) -> Result<()> {
        for (workspace, plan) in plans::under_way(&mut *self.store.read().await?).await? {
            self.spawn_run(workspace, plan, true);
        }
        let engine = self.clone();
        self.runner.tasks.spawn(async move {
            let mut ticks = tokio::time::interval(TICK);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            let mut tidy_at = engine.now() + TIDY_EVERY;
            while engine.runner.closing.run_until_cancelled(ticks.tick()).await.is_some() {
                let is_time_to_tidy = engine.now() >= tidy_at;
                if is_time_to_tidy {
                    tidy_at = engine.now() + TIDY_EVERY;
                }
                if let Err(error) = engine.sweep(is_time_to_tidy).await {
                    tracing::error!(%error, "could not look for plans that are due");
                }
            }
        });
        Ok(())
    }

    /// Starts no further effect, and ends event streams and long waits.
    pub fn begin_shutdown(&self) {
        self.runner.closing.cancel();
    }

    /// Lets the calls in flight finish, then closes the database.
    pub async fn shut_down(&self) {
        self.begin_shutdown();
        self.runner.tasks.close();
        self.runner.tasks.wait().await;
        let systems: Vec<_> =
            lock(&self.setups).values().flat_map(|setup| setup.catalog.systems().to_vec()).collect();
        futures_util::future::join_all(systems.iter().map(|system| system.writer.close())).await;
        self.store.close().await;
    }

    async fn sweep(&self, tidy: bool) -> Result<()> {
        lock(&self.runner.turns).retain(|_, turn| turn.strong_count() > 0);
        self.signals.forget_unheard();
        self.send_due_letters();
        let due = plans::due(&mut *self.store.read().await?, self.now()).await?;
        for (workspace, plan) in due.into_iter().filter(|(_, plan)| !self.runner.is_busy_with(plan)) {
            self.spawn_run(workspace, plan, false);
        }
        self.batch_due_notices().await?;
        if tidy { self.tidy().await } else { Ok(()) }
    }

    async fn tidy(&self) -> Result<()> {
        self.apply_retention();
        let mut tx = self.store.write().await?;
        sessions::forget_expired(&mut tx, self.now()).await?;
        plans::forget_request_keys(&mut tx, self.now()).await?;
        deliveries::forget_abandoned(&mut tx, self.now()).await?;
        let workspaces = workspaces::all(&mut tx).await?;
        tx.commit().await?;
        for workspace in workspaces {
            let mut ledger = Ledger::open(self, &workspace).await?;
            exposures::forget_expired(&mut ledger).await?;
            ledger.commit().await?;
            if let Err(error) = self.send_checkpoint(&workspace).await {
                tracing::error!(%workspace, %error, "could not send a checkpoint");
            }
        }
        Ok(())
    }
}
