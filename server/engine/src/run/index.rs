//! Keeps the index for searching plans up to date.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::{
    Engine, Result,
    store::{Ledger, plan_terms, workspaces},
};

/// How many full blocks all workspaces had at the last look.
#[derive(Default)]
pub struct FullBlocks(AtomicU64);

impl Engine {
    /// Unless `afresh`, only if another block has filled.
    pub(super) async fn index_plans(&self, afresh: bool) -> Result<()> {
        let rows = workspaces::rows(&mut self.store.read()).await?;
        let full = rows.iter().map(|row| row.last_receipt / plan_terms::BLOCK).sum();
        if self.runner.full_blocks.0.swap(full, Ordering::Relaxed) == full && !afresh {
            return Ok(());
        }
        for row in rows {
            let blocks = plan_terms::unindexed(&mut self.store.read(), &row).await?;
            for block in blocks.into_iter().take_while(|_| !self.runner.closing.is_cancelled()) {
                let mut ledger = Ledger::open(self, &row.id).await?;
                plan_terms::index(ledger.db(), &row.id, block).await?;
                ledger.commit().await?;
            }
        }
        Ok(())
    }
}
