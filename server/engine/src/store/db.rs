//! Where a statement goes: to the memory, to its transaction, or to any free connection.

use std::sync::Arc;

use contract::ids::{PlanId, WorkspaceId};
use sqlx::any::AnyRow;

use super::{
    Dialect,
    batch::Batch,
    memory::{self, KnownPlan, Memory},
    pool::Pool,
    sql::Sql,
};

pub struct Db {
    pub(super) pool: Arc<Pool>,
    pub(super) memory: Arc<Memory>,
    /// Only in a transaction.
    pub(super) batch: Option<Box<Batch>>,
}

impl Db {
    /// Other servers write to PostgreSQL all the time, so there the memory holds only under a workspace's lock.
    fn may_remember(&self) -> bool {
        match &self.batch {
            Some(batch) => batch.locked_in.is_some() && batch.suspension.is_none(),
            None => self.pool.dialect == Dialect::Sqlite,
        }
    }

    pub(super) async fn fetch(&mut self, statement: Sql) -> sqlx::Result<Vec<AnyRow>> {
        self.heed(&statement);
        let statement =
            if self.pool.dialect == Dialect::Sqlite { statement.with_opaque_values() } else { statement };
        match &mut self.batch {
            Some(batch) => batch.fetch(statement).await,
            None => self.pool.fetch(statement).await,
        }
    }

    pub(super) async fn fetch_remembered(
        &mut self,
        select: Sql,
        workspace: Option<&WorkspaceId>,
    ) -> sqlx::Result<Arc<[AnyRow]>> {
        let is_unlocked =
            self.batch.as_ref().zip(workspace).is_some_and(|(batch, id)| !batch.locked.contains_key(id));
        if is_unlocked || !self.may_remember() {
            return self.fetch(select).await.map(Arc::from);
        }
        if let Some(rows) = self.memory.answer(&select) {
            return Ok(rows);
        }
        let era = self.memory.era();
        let rows: Arc<[AnyRow]> = self.fetch(select.clone()).await?.into();
        self.memory.keep_answer(select, rows.clone(), era);
        Ok(rows)
    }

    /// Returns the number of rows changed.
    pub(super) async fn execute(&mut self, statement: Sql) -> sqlx::Result<u64> {
        self.heed(&statement);
        Ok(self.transaction()?.execute(statement).await?.rows_affected())
    }

    pub(super) async fn queue(&mut self, statement: Sql) -> sqlx::Result<()> {
        self.heed(&statement);
        self.transaction()?.queue(statement).await
    }

    pub(super) fn transaction(&mut self) -> sqlx::Result<&mut Batch> {
        self.batch
            .as_deref_mut()
            .ok_or_else(|| sqlx::Error::Protocol("a write has no transaction".to_owned()))
    }

    fn heed(&mut self, statement: &Sql) {
        let Some((batch, table)) = self.batch.as_mut().zip(statement.written_table()) else { return };
        batch.has_written = true;
        if memory::TABLES.contains(&table) && !(statement.is_noted() && batch.locked_in.is_some()) {
            self.suspend_memory();
        }
    }

    pub(super) fn suspend_memory(&mut self) {
        if let Some(batch) = &mut self.batch {
            batch.suspension.get_or_insert_with(|| self.memory.suspend());
            batch.locked.clear();
            batch.plans.clear();
        }
    }

    pub(super) fn recall<T>(&self, plan: &PlanId, pick: impl FnOnce(&KnownPlan) -> Option<T>) -> Option<T> {
        match self.batch.as_ref().and_then(|batch| batch.plans.get(plan)) {
            _ if !self.may_remember() => None,
            Some(taken) => pick(taken),
            None => self.memory.recall(plan, pick),
        }
    }

    /// What the memory will hold of a plan once this transaction has committed. See [`Sql::noted`].
    pub(super) fn note(&mut self, plan: &PlanId) -> Option<&mut KnownPlan> {
        let may_remember = self.may_remember();
        let batch = self.batch.as_mut().filter(|_| may_remember)?;
        Some(batch.plans.entry(plan.clone()).or_insert_with(|| self.memory.take(plan)))
    }

    pub(super) fn remember_committed(&mut self) {
        let Some(batch) = &mut self.batch else { return };
        if batch.suspension.take().is_none()
            && let Some(era) = batch.locked_in.take()
        {
            let stamps = batch.locked.drain().map(|(id, row)| (id, row.stamp)).collect();
            self.memory.put_back(stamps, std::mem::take(&mut batch.plans), era);
        }
    }
}
