//! Removing what the database's files still hold of erased values.

use std::time::Duration;

use sqlx::{AnyConnection, AssertSqlSafe};

use super::{Dialect, Store};
use crate::{Error, Result};

/// The tables from which an erasure deletes or overwrites text, or the keys to it.
const PERSONAL_TABLES: [&str; 9] = [
    "vault_keys",
    "mentions",
    "holds",
    "plan_titles",
    "plan_terms",
    "findings",
    "disclosures",
    "disclosure_domains",
    "disclosure_recipients",
];

/// They double, to 13 seconds in all.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const MOST_PAUSES: u32 = 8;

impl Store {
    /// Rewrites those tables, so that their free space holds nothing that was erased. Writes wait for each.
    pub async fn scrub(&self) -> Result<()> {
        let mut db = self.pool.all.acquire().await?;
        // It gets settings of its own, and a failure leaves a transaction open.
        db.close_on_drop();
        match self.pool.dialect {
            Dialect::Sqlite => self.scrub_sqlite(&mut db).await,
            Dialect::Postgres => scrub_postgres(&mut db).await,
        }
    }

    /// `secure_delete` zeroes the pages that SQLite frees, but moving rows between pages can leave copies behind.
    async fn scrub_sqlite(&self, db: &mut AnyConnection) -> Result<()> {
        let writer = self.writer(None);
        for table in PERSONAL_TABLES {
            let rewrite = format!(
                "PRAGMA temp_store = FILE; PRAGMA cache_size = -32000; BEGIN IMMEDIATE; CREATE TABLE scrubbing AS SELECT * FROM {table};
                DELETE FROM {table}; INSERT INTO {table} SELECT * FROM scrubbing; DROP TABLE scrubbing; COMMIT"
            );
            let _paused = writer.pause().await;
            sqlx::raw_sql(AssertSqlSafe(rewrite)).execute(&mut *db).await?;
        }
        let _paused = writer.pause().await;
        // It waits for readers, and says in its first column whether it gave up.
        match sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&mut *db).await? {
            0_i64 => Ok(()),
            _ => Err(Error::Internal("another program is reading the database, so its log was not emptied")),
        }
    }
}

/// A rewrite keeps the deleted rows that an older transaction could still see, even one in another database.
/// The table's `relfrozenxid` then says how old the oldest was.
async fn scrub_postgres(db: &mut AnyConnection) -> Result<()> {
    // Every write would queue behind a wait for a backup.
    sqlx::raw_sql("SET lock_timeout = '2s'").execute(&mut *db).await?;
    let erased_before: String =
        sqlx::query_scalar("SELECT pg_current_xact_id()::xid::text").fetch_one(&mut *db).await?;
    let is_clean =
        "SELECT age(relfrozenxid) <= age($1::text::xid) FROM pg_class WHERE oid = $2::text::regclass";
    let mut pauses = (0..MOST_PAUSES).map(|earlier| FIRST_PAUSE * (1 << earlier));
    for table in PERSONAL_TABLES {
        loop {
            sqlx::raw_sql(AssertSqlSafe(format!("VACUUM FULL {table}"))).execute(&mut *db).await?;
            if sqlx::query_scalar(is_clean).bind(&erased_before).bind(table).fetch_one(&mut *db).await? {
                break;
            }
            let pause = pauses.next().ok_or(Error::Internal(
                "an old transaction, a standby or a replication slot keeps erased rows on disk",
            ))?;
            tokio::time::sleep(pause).await;
        }
    }
    Ok(())
}
