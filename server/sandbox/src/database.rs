//! Opens the SQLite file and seeds it once.

use std::path::Path;

use serde::Deserialize;
use sqlx::{
    Sqlite, SqlitePool, Transaction,
    pool::PoolConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use crate::{
    Error,
    records::{self, Fields, Kind, Record},
};

const SCHEMA: &str = include_str!("schema.sql");
const SEED: &str = include_str!("../../../fixtures/sandbox.json");
const READERS: u32 = 4;

#[derive(Deserialize)]
struct Seed {
    records: Vec<SeedRecord>,
}

#[derive(Deserialize)]
struct SeedRecord {
    kind: Kind,
    id: String,
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Clone)]
pub struct Database {
    /// One connection, so that writers queue here and not in SQLite's busy loop.
    writer: SqlitePool,
    readers: SqlitePool,
}

impl Database {
    pub async fn open(path: &Path) -> Result<Database, Error> {
        let file = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            // Commits survive a killed process, which is all that fictional data needs.
            .synchronous(SqliteSynchronous::Normal);
        let pool = |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false);
        let database = Database {
            writer: pool(1).connect_with(file.clone()).await?,
            readers: pool(READERS).connect_lazy_with(file),
        };
        database.seed_when_new().await?;
        Ok(database)
    }

    pub async fn read(&self) -> Result<PoolConnection<Sqlite>, Error> {
        Ok(self.readers.acquire().await?)
    }

    pub async fn write(&self) -> Result<Transaction<'static, Sqlite>, Error> {
        Ok(self.writer.begin_with("BEGIN IMMEDIATE").await?)
    }

    async fn seed_when_new(&self) -> Result<(), Error> {
        let mut db = self.write().await?;
        let schema_version: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *db).await?;
        if schema_version == 0 {
            sqlx::query(SCHEMA).execute(&mut *db).await?;
            for SeedRecord { kind, id, fields } in serde_json::from_str::<Seed>(SEED)?.records {
                records::save(&mut db, &mut Record::new(kind, id, fields)).await?;
            }
        }
        Ok(db.commit().await?)
    }
}
