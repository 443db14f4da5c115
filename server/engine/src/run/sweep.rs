//! The background loops that wake plans whose time has come, and forget what has expired.

use std::time::Duration;

use contract::time::Span;
use tokio::time::MissedTickBehavior;

use crate::{
    Engine, Result, lock,
    store::{Ledger, deliveries, exposures, plans, sessions, workspaces},
};

const TICK: Duration = Duration::from_millis(200);
const SECOND: Duration = Duration::from_secs(1);
const TIDY_EVERY: Span = Span::minutes(10);

impl Engine {
    /// Picks up the plans that were under way, and keeps running plans until [`Self::shut_down`].
    pub async fn start(&self) -> Result<()> {
        self.join_cluster().await?;
        self.take_over_abandoned().await?;
        self.every(TICK, "look for plans that are due", |engine| async move { engine.sweep().await });
        self.every(SECOND, "take plans over", |engine| async move { engine.take_over_abandoned().await });
        self.every(SECOND, "sign a checkpoint", |engine| async move { engine.sign_what_is_new().await });
        self.every(SECOND, "index plans", |engine| async move {
            if engine.cluster.is_leader() { engine.index_plans(false).await } else { Ok(()) }
        });
        // By the engine's clock, which tests move on.
        let mut tidy_at = self.now() + TIDY_EVERY;
        self.every(TICK, "tidy up", move |engine| {
            let is_due = engine.now() >= tidy_at && engine.cluster.is_leader();
            if is_due {
                tidy_at = engine.now() + TIDY_EVERY;
            }
            async move { if is_due { engine.tidy().await } else { Ok(()) } }
        });
        Ok(())
    }

    fn every<Job: Future<Output = Result<()>> + Send>(
        &self,
        period: Duration,
        purpose: &'static str,
        mut job: impl FnMut(Self) -> Job + Send + 'static,
    ) {
        let engine = self.clone();
        self.runner.tasks.spawn(async move {
            let mut ticks = tokio::time::interval(period);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            while engine.runner.closing.run_until_cancelled(ticks.tick()).await.is_some() {
                if let Err(error) = job(engine.clone()).await {
                    tracing::error!(%error, "could not {purpose}");
                }
            }
        });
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
            lock(&self.setups).values().flat_map(|known| known.setup.catalog.systems().to_vec()).collect();
        futures_util::future::join_all(systems.iter().map(|system| system.writer.close())).await;
        if let Err(error) = self.sign_what_is_new().await {
            tracing::error!(%error, "could not sign a checkpoint");
        }
        self.store.close().await;
        self.cluster.leave().await;
    }

    async fn sweep(&self) -> Result<()> {
        self.runner.turns.forget_unheld();
        self.signals.forget_unheard();
        if !self.cluster.is_present() {
            return Ok(());
        }
        self.store.notice_other_writers().await?;
        let due = plans::due(&self.store, self.now()).await?;
        for (workspace, plan) in due.into_iter().filter(|(_, plan)| !self.runner.turns.is_held(plan)) {
            self.spawn_run(workspace, plan, None);
        }
        if self.cluster.is_leader() {
            self.send_due_letters();
            self.batch_due_notices().await?;
        }
        Ok(())
    }

    async fn take_over_abandoned(&self) -> Result<()> {
        if self.cluster.may_take_over() {
            for (workspace, plan, server) in plans::abandoned(&self.store).await? {
                if !self.runner.turns.is_held(&plan) {
                    self.spawn_run(workspace, plan, Some(server));
                }
            }
        }
        Ok(())
    }

    async fn tidy(&self) -> Result<()> {
        self.apply_retention();
        self.recheck_findings();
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
        // Erasures, and drafts that are submitted late, leave blocks to be indexed again.
        self.index_plans(true).await
    }
}
