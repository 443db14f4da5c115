//! The database, on SQLite or PostgreSQL. Each query stands once, through sqlx's `Any` driver.

pub mod agents;
pub mod backlog;
pub mod backup;
mod batch;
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
pub mod inbox;
pub mod invitations;
mod ledger;
pub mod log_cursors;
mod memory;
#[cfg(test)]
mod memory_tests;
pub mod mentions;
pub mod notices;
pub mod people;
mod plan_filter;
pub mod plan_lists;
pub mod plan_terms;
mod plan_titles;
pub mod plans;
mod pool;
pub mod presence;
pub mod receipt_search;
pub mod receipts;
pub mod restores;
mod scrub;
pub mod sessions;
mod sql;
#[cfg(test)]
pub mod tests;
pub mod tree;
pub mod vault;
mod vault_keys;
pub mod workspaces;
mod writer;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use contract::ids::WorkspaceId;
pub use db::Db;
pub use ledger::{Commit, Ledger};
use sqlx::{Connection, migrate::Migrator, sqlite::SqliteConnectOptions};
pub use writer::Tx;

use self::{memory::Memory, pool::Pool, presence::ServerId, writer::Writer};
use crate::{Error, Result, lock};

static SQLITE: Migrator = sqlx::migrate!("../../migrations/sqlite");
static POSTGRES: Migrator = sqlx::migrate!("../../migrations/postgres");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

pub struct Store {
    pub url: String,
    pub server: ServerId,
    pool: Arc<Pool>,
    memory: Arc<Memory>,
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
        store.pool.dialect.migrations().run(&store.pool.all).await?;
        Ok(store)
    }

    async fn connect(url: &str) -> Result<Self> {
        let pool = Arc::new(Pool::connect(url).await?);
        let server = ServerId::new()?;
        let memory = Arc::new(Memory::new(server));
        Ok(Self { url: url.to_owned(), server, pool, memory, writers: Mutex::default() })
    }

    /// It holds a connection only while a statement runs.
    pub fn read(&self) -> Db {
        Db { pool: self.pool.clone(), memory: self.memory.clone(), batch: None }
    }

    /// For those who read from the memory between requests, such as the runner and long waits.
    pub async fn notice_other_writers(&self) -> Result<()> {
        match self.pool.dialect {
            Dialect::Sqlite => workspaces::rows(&mut self.read()).await.map(drop),
            Dialect::Postgres => Ok(()),
        }
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(self.pool.all.acquire().await?.ping().await?)
    }

    /// A transaction for what belongs to no workspace. For the rest, see [`Ledger`].
    pub async fn write(&self) -> Result<Tx> {
        let writer = match self.pool.dialect {
            Dialect::Sqlite => self.writer(None),
            // By itself, since batches that lock rows in different orders could deadlock.
            Dialect::Postgres => Writer::start(self.read()),
        };
        writer.begin(None).await
    }

    fn writer(&self, workspace: Option<&WorkspaceId>) -> Writer {
        let queue = workspace.filter(|_| self.pool.dialect == Dialect::Postgres).cloned();
        lock(&self.writers).entry(queue).or_insert_with(|| Writer::start(self.read())).clone()
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
