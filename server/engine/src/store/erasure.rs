//! Removing what other tables derived from erased values, and what the database's files still hold of them.

use std::collections::BTreeSet;

use contract::{
    ids::{PlanId, StepId, WorkspaceId},
    time::Timestamp,
};
use sqlx::AssertSqlSafe;

use super::{
    Db, Dialect, Store, decisions, plan_terms, plan_titles,
    sql::{args, sql},
};
use crate::{Error, Result, plan::Plan};

/// A hash without a salt would let somebody test a guess, so those go too.
pub async fn forget_derived(db: &mut Db, plan: &Plan, steps: &BTreeSet<StepId>) -> Result<()> {
    plan_titles::upsert(plan)?.run(db).await?;
    let decided_at = decisions::of_plan(db, &plan.id).await?.into_iter().map(|made| made.receipt);
    plan_terms::forget(db, &plan.workspace, decided_at.chain([plan.number])).await?;
    // The key stays, so that a repeat of the request is refused and not proposed afresh.
    sql("UPDATE request_keys SET request_hash = key_hash WHERE plan = $1", args![plan.id]).run(db).await?;
    for step in steps {
        sql("UPDATE effects SET alike = '' WHERE plan = $1 AND step = $2", args![plan.id, step])
            .run(db)
            .await?;
    }
    Ok(())
}

/// A place in the order in which retention goes through plans.
pub type Age = (Timestamp, u64);

/// Plans that were made before `cutoff` and still have values, oldest first.
pub async fn with_values(
    db: &mut Db,
    workspace: &WorkspaceId,
    after: Age,
    cutoff: Timestamp,
    limit: u32,
) -> Result<Vec<(Age, PlanId)>> {
    let select = "SELECT created_at, number, id FROM plans WHERE workspace = $1 AND is_emptied = 0
        AND (created_at, number) > ($2, $3) AND created_at < $4 ORDER BY created_at, number LIMIT $5";
    sql(select, args![workspace, after.0, after.1, cutoff, limit])
        .all(db, |row| Ok(((row.time()?, row.number()?), row.text()?)))
        .await
}

pub async fn mark_emptied(db: &mut Db, plan: &PlanId) -> Result<()> {
    sql("UPDATE plans SET is_emptied = 1 WHERE id = $1", args![plan]).run(db).await.map(drop)
}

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

impl Store {
    /// Rewrites those tables, so that their free space holds nothing that was erased. Writes wait meanwhile.
    ///
    /// `secure_delete` zeroes the pages that SQLite frees, but moving rows between pages can leave copies behind.
    pub async fn scrub(&self) -> Result<()> {
        let mut db = self.pool.all.acquire().await?;
        // It gets settings of its own, and a failure leaves a transaction open.
        db.close_on_drop();
        if self.pool.dialect == Dialect::Postgres {
            // Every write would queue behind a wait for a backup.
            sqlx::raw_sql("SET lock_timeout = '2s'").execute(&mut *db).await?;
            let vacuum = AssertSqlSafe(format!("VACUUM FULL {}", PERSONAL_TABLES.join(", ")));
            return Ok(sqlx::raw_sql(vacuum).execute(&mut *db).await.map(drop)?);
        }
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
