//! Sign-ins, by the hash of their id, and counts of attempts to sign in.

use contract::{digest::Digest, ids::PersonId, time::Timestamp};

use super::{
    Db,
    sql::{args, sql},
};
use crate::Result;

pub async fn create(db: &mut Db, id: Digest, data: &str, expires_at: Timestamp) -> Result<()> {
    sql("INSERT INTO sessions (id_hash, data, expires_at) VALUES ($1, $2, $3)", args![id, data, expires_at])
        .run(db)
        .await
        .map(drop)
}

/// Never inserts, and never extends: a request that was in flight cannot bring back an ended sign-in.
pub async fn update(db: &mut Db, id: Digest, data: &str) -> Result<()> {
    sql("UPDATE sessions SET data = $2 WHERE id_hash = $1", args![id, data]).run(db).await.map(drop)
}

pub async fn load(db: &mut Db, id: Digest, now: Timestamp) -> Result<Option<(String, Timestamp)>> {
    sql("SELECT data, expires_at FROM sessions WHERE id_hash = $1 AND expires_at > $2", args![id, now])
        .first(db, |row| Ok((row.text()?, row.time()?)))
        .await
}

pub async fn delete(db: &mut Db, id: Digest) -> Result<()> {
    sql("DELETE FROM sessions WHERE id_hash = $1", args![id]).run(db).await.map(drop)
}

/// A sign-in's data names its person, whose id is random.
pub async fn end_all_of(db: &mut Db, person: &PersonId) -> Result<()> {
    sql("DELETE FROM sessions WHERE data LIKE $1", args![format!("%\"{person}\"%")]).run(db).await.map(drop)
}

/// Counts one attempt, and returns the count in the present window and when that ends.
pub async fn count_attempt(
    db: &mut Db,
    counter: Digest,
    now: Timestamp,
    resets_at: Timestamp,
) -> Result<Option<(u32, Timestamp)>> {
    let upsert = "INSERT INTO sign_in_attempts AS a (counter, attempts, resets_at) VALUES ($1, 1, $3)
        ON CONFLICT (counter) DO UPDATE SET
            attempts = CASE WHEN a.resets_at > $2 THEN a.attempts + 1 ELSE 1 END,
            resets_at = CASE WHEN a.resets_at > $2 THEN a.resets_at ELSE $3 END
        RETURNING attempts, resets_at";
    sql(upsert, args![counter, now, resets_at]).first(db, |row| Ok((row.number()?, row.time()?))).await
}

pub async fn uncount_attempt(db: &mut Db, counter: Digest) -> Result<()> {
    sql(
        "UPDATE sign_in_attempts SET attempts = attempts - 1 WHERE counter = $1 AND attempts > 0",
        args![counter],
    )
    .run(db)
    .await
    .map(drop)
}

pub async fn forget_expired(db: &mut Db, now: Timestamp) -> Result<()> {
    sql("DELETE FROM sessions WHERE expires_at <= $1", args![now]).run(db).await?;
    sql("DELETE FROM sign_in_attempts WHERE resets_at <= $1", args![now]).run(db).await.map(drop)
}
