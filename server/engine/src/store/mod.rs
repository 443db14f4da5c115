//! The database, on SQLite or PostgreSQL. Each query stands once, through sqlx's `Any` driver.

pub mod agents;
pub mod backlog;
pub mod backup;
pub mod candidates;
mod db;
pub mod decisions;
pub mod definitions;
pub mod deliveries;
pub mod disclosures;
pub mod edits;
pub mod effects;
pub mod erasure;
pub mod exposures;
pub mod findings;
pub mod holds;
pub mod invitations;
mod ledger;
pub mod log_cursors;
pub mod mentions;
pub mod notices;
pub mod people;
pub mod plan_lists;
pub mod plans;
pub mod presence;
pub mod receipt_search;
pub mod receipts;
pub mod restores;
pub mod sessions;
mod sql;
#[cfg(test)]
pub mod tests;
pub mod tree;
pub mod vault;
pub mod workspaces;
mod writer;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Mutex,
    time::Duration,
};

use contract::ids::WorkspaceId;
pub use db::Db;
pub use ledger::Ledger;
use sqlx::{
    AnyPool, Connection, Executor, any::AnyPoolOptions, migrate::Migrator, sqlite::SqliteConnectOptions,
};
pub use writer::Tx;

use self::{presence::ServerId, writer::Writer};
use crate::{Error, Result, lock};

/// A connection that has been idle for longer is checked before it is used.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

static SQLITE: Migrator = sqlx::migrate!("../../migrations/sqlite");
static POSTGRES: Migrator = sqlx::migrate!("../../migrations/postgres");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

pub struct Store {
    pub url: String,
    pub dialect: Dialect,
    pub server: ServerId,
    pool: AnyPool,
    /// Transactions that would wait for each other queue here and share commits: on PostgreSQL those of
    /// one workspace, and on SQLite all.
    writers: Mutex<HashMap<Option<WorkspaceId>, Writer>>,
}

impl Dialect {
    fn of(url: &str) -> Self {
        if url.starts_with("sqlite:") { Self::Sqlite } else { Self::Postgres }
    }

    fn migrations(self) -> &'static Migrator {
        match self {
            Self::Sqlite => &SQLITE,
            Self::Postgres => &POSTGRES,
        }
    }

    fn settings(self) -> &'static str {
        match self {
            Self::Sqlite => "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
                PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000",
            // A server that hangs or is cut off loses its locks. An intent is on disk before its call.
            Self::Postgres => {
                "SET idle_in_transaction_session_timeout = '10s'; SET tcp_user_timeout = '10s';
                SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
            }
        }
    }
}

/// The URL of a SQLite database in `file`, which is made if it is missing.
pub fn sqlite_url(file: &Path) -> Result<String> {
    let file = url::Url::from_file_path(std::path::absolute(file).map_err(Error::File)?);
    Ok(format!(
        "sqlite://{}?mode=rwc",
        file.map_err(|()| Error::Internal("the path cannot name a database"))?.path()
    ))
}

/// `None` for PostgreSQL.
pub fn sqlite_file(url: &str) -> Result<Option<PathBuf>> {
    Ok(match Dialect::of(url) {
        Dialect::Sqlite => Some(url.parse::<SqliteConnectOptions>()?.get_filename().to_owned()),
        Dialect::Postgres => None,
    })
}

impl Store {
    /// Brings the database up to date.
    pub async fn open(url: &str) -> Result<Self> {
        let store = Self::connect(url).await?;
        store.dialect.migrations().run(&store.pool).await?;
        Ok(store)
    }

    async fn connect(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let dialect = Dialect::of(url);
        let options = AnyPoolOptions::new().test_before_acquire(false).after_connect(move |db, _| {
            Box::pin(async move { db.execute(dialect.settings()).await.map(drop) })
        });
        let options = match dialect {
            Dialect::Sqlite => options.max_connections(5),
            Dialect::Postgres => options.max_connections(16).before_acquire(|db, connection| {
                Box::pin(async move { Ok(connection.idle_for < TRUSTED_FOR || db.ping().await.is_ok()) })
            }),
        };
        let pool = options.connect(url).await?;
        Ok(Self { url: url.to_owned(), dialect, server: ServerId::new()?, pool, writers: Mutex::default() })
    }

    pub async fn read(&self) -> Result<Box<Db>> {
        Ok(Box::new(Db::new(self.pool.acquire().await?)))
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(self.pool.acquire().await?.ping().await?)
    }

    /// A transaction for what belongs to no workspace. For the rest, see [`Ledger`].
    pub async fn write(&self) -> Result<Tx> {
        let writer = match self.dialect {
            Dialect::Sqlite => self.writer(None),
            // By itself, since batches that lock rows in different orders could deadlock.
            Dialect::Postgres => Writer::start(self.pool.clone(), self.dialect),
        };
        writer.begin().await
    }

    fn writer(&self, workspace: Option<&WorkspaceId>) -> Writer {
        let queue = workspace.filter(|_| self.dialect == Dialect::Postgres).cloned();
        lock(&self.writers)
            .entry(queue)
            .or_insert_with(|| Writer::start(self.pool.clone(), self.dialect))
            .clone()
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
