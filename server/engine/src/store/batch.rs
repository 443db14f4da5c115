//! One transaction's connection. A trip to it costs more than most statements do, so writes wait for the next.

use std::collections::HashMap;

use contract::ids::{PlanId, WorkspaceId};
use sqlx::{
    Any,
    any::{AnyQueryResult, AnyRow},
    pool::PoolConnection,
};

use super::{
    Dialect,
    memory::{Era, KnownPlan, Suspension},
    sql::{Sql, sql},
    workspaces::Workspace,
};

/// Longer runs of statements are unlikely to recur, and would only fill the cache of prepared ones.
const MOST_QUEUED_BYTES: usize = 8 << 10;

pub struct Batch {
    pub connection: PoolConnection<Any>,
    dialect: Dialect,
    queued: Vec<Sql>,
    /// A trip failed or was given up, so some of the statements that went with it may not have run.
    is_in_doubt: bool,
    pub locked: HashMap<WorkspaceId, Workspace>,
    /// When the present job's workspace was locked. A job without one has no use of the memory.
    pub locked_in: Option<Era>,
    /// Those that it has taken out of the memory.
    pub plans: HashMap<PlanId, KnownPlan>,
    pub suspension: Option<Suspension>,
    /// By the present job.
    pub has_written: bool,
}

impl Batch {
    pub fn new(connection: PoolConnection<Any>, dialect: Dialect) -> Self {
        Self {
            connection,
            dialect,
            queued: Vec::new(),
            is_in_doubt: false,
            locked: HashMap::new(),
            locked_in: None,
            plans: HashMap::new(),
            suspension: None,
            has_written: false,
        }
    }

    async fn trip<T>(
        &mut self,
        make: impl AsyncFnOnce(&mut PoolConnection<Any>) -> sqlx::Result<T>,
    ) -> sqlx::Result<T> {
        if std::mem::replace(&mut self.is_in_doubt, true) {
            return Err(sqlx::Error::Protocol("an earlier statement failed".to_owned()));
        }
        let answer = make(&mut self.connection).await?;
        self.is_in_doubt = false;
        Ok(answer)
    }

    pub async fn fetch(&mut self, statement: Sql) -> sqlx::Result<Vec<AnyRow>> {
        let statement = match self.dialect {
            Dialect::Sqlite => Sql::in_turn(self.queued.drain(..).chain([statement])),
            Dialect::Postgres => self.flush().await.map(|()| statement)?,
        };
        self.trip(async |connection| statement.query().fetch_all(&mut **connection).await).await
    }

    pub async fn execute(&mut self, statement: Sql) -> sqlx::Result<AnyQueryResult> {
        self.flush().await?;
        self.trip(async |connection| statement.query().execute(&mut **connection).await).await
    }

    pub async fn queue(&mut self, statement: Sql) -> sqlx::Result<()> {
        // Writes that PostgreSQL makes at once cannot see each other's rows.
        let must_follow = self.dialect == Dialect::Postgres
            && self.queued.iter().any(|earlier| earlier.written_table() == statement.written_table());
        if must_follow || self.queued.iter().map(Sql::len).sum::<usize>() > MOST_QUEUED_BYTES {
            self.flush().await?;
        }
        self.queued.push(statement);
        Ok(())
    }

    pub async fn flush(&mut self) -> sqlx::Result<()> {
        let writes = match self.dialect {
            _ if self.queued.is_empty() => return Ok(()),
            Dialect::Sqlite => Sql::in_turn(self.queued.drain(..)),
            Dialect::Postgres => Sql::at_once(self.queued.drain(..)),
        };
        self.trip(async |connection| writes.query().execute(&mut **connection).await.map(drop)).await
    }

    /// For statements without values, of which several may stand together. SQLite's wait for the next trip.
    pub async fn control(&mut self, statements: &'static str) -> sqlx::Result<()> {
        match self.dialect {
            Dialect::Sqlite => self.queued.push(sql(statements, Vec::new())),
            Dialect::Postgres => {
                self.flush().await?;
                self.trip(async |connection| sqlx::raw_sql(statements).execute(&mut **connection).await)
                    .await?;
            }
        }
        Ok(())
    }

    /// After a job has given up.
    pub fn discard_queued(&mut self) {
        self.queued.clear();
        self.is_in_doubt = false;
    }
}
