//! Sign-ins, by the hash of their id; those under way at a provider; and counts of attempts to sign in.

use contract::{
    digest::Digest,
    ids::PersonId,
    time::Timestamp,
    view::{Arrival, SignInView},
};

use super::{
    Db,
    sql::{Arg, args, json, sql},
};
use crate::Result;

const MOST_LISTED: u32 = 100;

/// A sign-in is never changed afterwards, so a request that was in flight cannot bring back one that has ended.
pub async fn create(
    db: &mut Db,
    id: Digest,
    person: &PersonId,
    arrival: &Arrival,
    [started_at, expires_at]: [Timestamp; 2],
) -> Result<()> {
    let insert =
        "INSERT INTO sessions (id_hash, person, arrival, started_at, expires_at) VALUES ($1, $2, $3, $4, $5)";
    sql(insert, args![id, person, json(arrival)?, started_at, expires_at]).run(db).await.map(drop)
}

pub async fn load(db: &mut Db, id: Digest, now: Timestamp) -> Result<Option<(PersonId, Timestamp)>> {
    sql("SELECT person, expires_at FROM sessions WHERE id_hash = $1 AND expires_at > $2", args![id, now])
        .first(db, |row| Ok((row.text()?, row.time()?)))
        .await
}

/// `current` first, then the newest.
pub async fn of(db: &mut Db, person: &PersonId, current: Digest, now: Timestamp) -> Result<Vec<SignInView>> {
    let select = "SELECT id_hash, arrival, started_at, expires_at FROM sessions
        WHERE person = $1 AND expires_at > $2 ORDER BY id_hash = $3 DESC, started_at DESC LIMIT $4";
    sql(select, args![person, now, current, MOST_LISTED])
        .all(db, |row| {
            let (id, arrival, started_at, expires_at) = (row.text()?, row.json()?, row.time()?, row.time()?);
            Ok(SignInView { id, arrival, started_at, expires_at, is_current: id == current })
        })
        .await
}

/// Returns whether there were any.
async fn end(db: &mut Db, which: &'static str, values: Vec<Arg>) -> Result<bool> {
    // First, so that all transactions lock this row and the sign-ins' in one order.
    let count = "INSERT INTO sign_outs AS s (id, total) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET total = s.total + 1";
    sql(count, args![]).run(db).await?;
    Ok(sql("DELETE FROM sessions WHERE", args![]).then(which, values).run(db).await? > 0)
}

/// Rises whenever a sign-in is ended before its time.
pub async fn sign_outs(db: &mut Db) -> Result<u64> {
    Ok(sql("SELECT total FROM sign_outs", args![]).first(db, |row| row.number()).await?.unwrap_or(0))
}

pub async fn delete(db: &mut Db, id: Digest) -> Result<()> {
    end(db, "id_hash = ?", args![id]).await.map(drop)
}

/// Returns whether the person had it.
pub async fn end_one_of(db: &mut Db, person: &PersonId, id: Digest) -> Result<bool> {
    end(db, "person = ? AND id_hash = ?", args![person, id]).await
}

pub async fn end_others_of(db: &mut Db, person: &PersonId, spared: Digest) -> Result<()> {
    end(db, "person = ? AND id_hash <> ?", args![person, spared]).await.map(drop)
}

pub async fn end_all_of(db: &mut Db, person: &PersonId) -> Result<()> {
    end(db, "person = ?", args![person]).await.map(drop)
}

pub async fn begin_handshake(db: &mut Db, secret: Digest, next: &str, until: Timestamp) -> Result<()> {
    let insert = "INSERT INTO handshakes (secret_hash, next_page, expires_at) VALUES ($1, $2, $3)";
    sql(insert, args![secret, next, until]).run(db).await.map(drop)
}

/// Gives the page to go on to, once.
pub async fn take_handshake(db: &mut Db, secret: Digest, now: Timestamp) -> Result<Option<String>> {
    let delete = "DELETE FROM handshakes WHERE secret_hash = $1 AND expires_at > $2 RETURNING next_page";
    sql(delete, args![secret, now]).first(db, |row| row.text()).await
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
    sql("DELETE FROM handshakes WHERE expires_at <= $1", args![now]).run(db).await?;
    sql("DELETE FROM sign_in_attempts WHERE resets_at <= $1", args![now]).run(db).await.map(drop)
}
