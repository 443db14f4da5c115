//! The outbox's rows. A row lasts until its letter is delivered or given up.

use contract::{
    ids::WorkspaceId,
    time::{Span, Timestamp},
};

use super::{
    Db,
    sql::{args, insert, json, sql},
};
use crate::{Result, outbox::Letter};

/// How long a letter waits for an outlet that was removed, or that asked for no more.
const KEPT_OVERDUE: Span = Span::days(30);

pub async fn add(db: &mut Db, workspace: &WorkspaceId, letters: &[Letter], now: Timestamp) -> Result<()> {
    let row = |letter: &Letter| {
        Ok(args![workspace, letter.outlet, letter.id, letter.body, json(&letter.trace)?, 0_u32, now])
    };
    let head = "INSERT INTO deliveries (workspace, outlet, id, body, trace, tries, due_at) VALUES";
    insert(db, head, letters.iter().map(row).collect::<Result<_>>()?, "ON CONFLICT DO NOTHING").await
}

/// Each with the number of its failed tries.
pub async fn due(
    db: &mut Db,
    workspace: &WorkspaceId,
    outlet: &str,
    now: Timestamp,
    limit: u32,
) -> Result<Vec<(Letter, u32)>> {
    let select = "SELECT outlet, id, body, trace, tries FROM deliveries
        WHERE workspace = $1 AND outlet = $2 AND due_at <= $3 ORDER BY due_at LIMIT $4";
    sql(select, args![workspace, outlet, now, limit])
        .all(db, |row| {
            let letter =
                Letter { outlet: row.text()?, id: row.text()?, body: row.text()?, trace: row.json()? };
            Ok((letter, row.number()?))
        })
        .await
}

pub async fn put_off(db: &mut Db, workspace: &WorkspaceId, letter: &Letter, until: Timestamp) -> Result<()> {
    let update = "UPDATE deliveries SET tries = tries + 1, due_at = $4 WHERE workspace = $1 AND outlet = $2 AND id = $3";
    sql(update, args![workspace, letter.outlet, letter.id, until]).run(db).await.map(drop)
}

pub async fn remove(db: &mut Db, workspace: &WorkspaceId, letter: &Letter) -> Result<()> {
    let delete = "DELETE FROM deliveries WHERE workspace = $1 AND outlet = $2 AND id = $3";
    sql(delete, args![workspace, letter.outlet, letter.id]).run(db).await.map(drop)
}

pub async fn forget_abandoned(db: &mut Db, now: Timestamp) -> Result<()> {
    sql("DELETE FROM deliveries WHERE due_at < $1", args![now - KEPT_OVERDUE]).run(db).await.map(drop)
}
