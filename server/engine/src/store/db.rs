//! One connection. Each trip to it costs more than most statements do, so a transaction makes as few as it can.

use std::collections::HashMap;

use contract::ids::WorkspaceId;
use sqlx::{Any, any::AnyRow, pool::PoolConnection};

use super::{
    Dialect,
    sql::{Sql, sql},
    workspaces::Workspace,
};

/// Longer runs of statements are unlikely to recur, and would only fill the cache of prepared ones.
const MOST_QUEUED_BYTES: usize = 8 << 10;

pub struct Db {
    pub(super) connection: PoolConnection<Any>,
    /// Only in a transaction.
    pub(super) batch: Option<Batch>,
}

/// What the jobs of one transaction share.
pub(super) struct Batch {
    dialect: Dialect,
    /// Statements that go with the next trip.
    queued: Option<Sql>,
    /// A trip failed or was given up, so some of the statements that went with it may not have run.
    is_in_doubt: bool,
    /// Answers to [`Sql::all_remembered`].
    answers: HashMap<Sql, Vec<AnyRow>>,
    /// The row that the transaction has locked.
    pub workspace: Option<(WorkspaceId, Workspace)>,
}

impl Batch {
    fn check(&self) -> sqlx::Result<()> {
        if self.is_in_doubt {
            Err(sqlx::Error::Protocol("an earlier statement failed".to_owned()))
        } else {
            Ok(())
        }
    }
}

impl Db {
    pub(super) fn new(connection: PoolConnection<Any>) -> Self {
        Self { connection, batch: None }
    }

    pub(super) fn for_batch(connection: PoolConnection<Any>, dialect: Dialect) -> Self {
        Self {
            connection,
            batch: Some(Batch {
                dialect,
                queued: None,
                is_in_doubt: false,
                answers: HashMap::new(),
                workspace: None,
            }),
        }
    }

    /// Makes the trip, with whatever is queued.
    pub(super) async fn fetch(&mut self, statement: Sql) -> sqlx::Result<Vec<AnyRow>> {
        let Some(batch) = &mut self.batch else {
            return statement.query().fetch_all(&mut *self.connection).await;
        };
        batch.check()?;
        batch.is_in_doubt = true;
        let rows = Sql::join(batch.queued.take(), statement).query().fetch_all(&mut *self.connection).await?;
        batch.is_in_doubt = false;
        Ok(rows)
    }

    pub(super) async fn fetch_remembered(&mut self, select: Sql) -> sqlx::Result<Vec<AnyRow>> {
        let Some(batch) = &self.batch else { return self.fetch(select).await };
        if let Some(rows) = batch.answers.get(&select) {
            return Ok(rows.clone());
        }
        let rows = self.fetch(select.clone()).await?;
        self.batch.iter_mut().for_each(|batch| drop(batch.answers.insert(select.clone(), rows.clone())));
        Ok(rows)
    }

    /// Returns the number of rows changed.
    pub(super) async fn execute(&mut self, statement: Sql) -> sqlx::Result<u64> {
        self.flush().await?;
        self.forget();
        Ok(statement.query().execute(&mut *self.connection).await?.rows_affected())
    }

    pub(super) async fn queue(&mut self, statement: Sql) -> sqlx::Result<()> {
        match &mut self.batch {
            // PostgreSQL takes one statement at a time where values are bound.
            Some(batch) if batch.dialect == Dialect::Sqlite => {
                let queued = batch.queued.take();
                let is_long = batch.queued.insert(Sql::join(queued, statement)).len() > MOST_QUEUED_BYTES;
                if is_long { self.flush().await } else { Ok(()) }
            }
            _ => self.fetch(statement).await.map(drop),
        }
    }

    async fn flush(&mut self) -> sqlx::Result<()> {
        match self.batch.as_mut().and_then(|batch| batch.queued.take()) {
            Some(queued) => self.fetch(queued).await.map(drop),
            None => Ok(()),
        }
    }

    /// Makes the trip, for statements without values. Several may stand together.
    pub(super) async fn send(&mut self, statements: &'static str) -> sqlx::Result<()> {
        self.batch.iter().try_for_each(Batch::check)?;
        match self.batch.as_ref().map(|batch| batch.dialect) {
            Some(Dialect::Sqlite) => self.fetch(sql(statements, Vec::new())).await.map(drop),
            _ => sqlx::raw_sql(statements).execute(&mut *self.connection).await.map(drop),
        }
    }

    /// After a job has given up.
    pub(super) fn discard_queued(&mut self) {
        self.forget();
        self.batch.iter_mut().for_each(|batch| (batch.queued, batch.is_in_doubt) = (None, false));
    }

    fn forget(&mut self) {
        if let Some(batch) = &mut self.batch {
            (batch.answers, batch.workspace) = Default::default();
        }
    }
}
