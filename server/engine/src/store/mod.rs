//! The database, on SQLite or PostgreSQL. Each query stands once, through sqlx's `Any` driver.

pub mod agents;
pub mod decisions;
pub mod definitions;
pub mod deliveries;
pub mod disclosures;
pub mod edits;
pub mod effects;
pub mod erasure;
pub mod exposures;
pub mod holds;
pub mod invitations;
mod ledger;
pub mod log_cursors;
pub mod mentions;
pub mod notices;
pub mod people;
pub mod plan_lists;
pub mod plans;
pub mod receipt_search;
pub mod receipts;
pub mod sessions;
mod sql;
#[cfg(test)]
pub mod tests;
pub mod tree;
pub mod vault;
pub mod workspaces;
mod writer;

use std::ops::{Deref, DerefMut};

pub use ledger::Ledger;
use sqlx::{
    Any, AnyConnection, AnyPool, Executor, Transaction, any::AnyPoolOptions, migrate::Migrator,
    pool::PoolConnection,
};

use crate::Result;

pub type Db = AnyConnection;

static SQLITE: Migrator = sqlx::migrate!("../../migrations/sqlite");
static POSTGRES: Migrator = sqlx::migrate!("../../migrations/postgres");

pub struct Store {
    pool: AnyPool,
    /// SQLite has one writer at a time, so its transactions queue here and share commits.
    writer: Option<writer::Writer>,
}

/// A transaction. Do no network I/O while holding one.
pub enum Tx {
    Shared(writer::Lease),
    Own(Transaction<'static, Any>),
}

impl Store {
    pub async fn open(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let is_sqlite = url.starts_with("sqlite:");
        let options = AnyPoolOptions::new();
        let options = if is_sqlite {
            options.max_connections(5).test_before_acquire(false).after_connect(|db, _| {
                let settings =
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
                Box::pin(async move { db.execute(settings).await.map(drop) })
            })
        } else {
            options.max_connections(16)
        };
        let pool = options.connect(url).await?;
        if is_sqlite { &SQLITE } else { &POSTGRES }.run(&pool).await?;
        Ok(Self { writer: is_sqlite.then(|| writer::Writer::start(pool.clone())), pool })
    }

    pub async fn read(&self) -> Result<PoolConnection<Any>> {
        Ok(self.pool.acquire().await?)
    }

    /// A transaction for what belongs to no workspace. For the rest, see [`Ledger`].
    pub async fn write(&self) -> Result<Tx> {
        Ok(match &self.writer {
            Some(writer) => Tx::Shared(writer.lease().await?),
            None => Tx::Own(self.pool.begin().await?),
        })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

impl Tx {
    /// Returns once the changes are on disk. Dropping a transaction rolls it back.
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Shared(lease) => lease.commit().await,
            Self::Own(transaction) => Ok(transaction.commit().await?),
        }
    }
}

impl Deref for Tx {
    type Target = Db;
    fn deref(&self) -> &Db {
        match self {
            Self::Shared(lease) => &lease.db,
            Self::Own(transaction) => transaction,
        }
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Db {
        match self {
            Self::Shared(lease) => &mut lease.db,
            Self::Own(transaction) => transaction,
        }
    }
}
