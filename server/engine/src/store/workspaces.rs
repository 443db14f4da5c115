//! Workspaces, their receipt counters and their emergency stops.

use contract::{
    digest::Digest,
    ids::{PersonId, WorkspaceId},
    time::Timestamp,
    view::WorkspaceView,
};
use serde::{Deserialize, Serialize};

use super::{
    Db, Dialect,
    receipts::Tip,
    sql::{Row, args, json, sql},
};
use crate::Result;

#[derive(Clone)]
pub struct Workspace {
    pub last_receipt: u64,
    /// See [`super::tree`].
    pub tree_edge: String,
    /// The latest time that a receipt has had.
    pub latest_at: Timestamp,
    pub halt: Option<Halt>,
    /// See [`super::edits::Edits::edition`].
    pub edition: Option<Digest>,
}

/// An emergency stop that is in force.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Halt {
    pub at: Timestamp,
    /// `None` where the server found its database restored.
    pub by: Option<PersonId>,
    pub receipt: u64,
}

/// Returns whether it is new.
pub async fn create(db: &mut Db, id: &WorkspaceId, name: &str) -> Result<bool> {
    let insert = "INSERT INTO workspaces (id, name, last_receipt) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING";
    Ok(sql(insert, args![id, name]).run(db).await? == 1)
}

pub async fn get(db: &mut Db, id: &WorkspaceId) -> Result<Option<Workspace>> {
    match locked(db, id) {
        Some(row) => Ok(Some(row.clone())),
        None => select(db, id, "").await,
    }
}

pub(super) async fn lock(db: &mut Db, id: &WorkspaceId, dialect: Dialect) -> Result<Option<Workspace>> {
    if let Some(row) = locked(db, id) {
        return Ok(Some(row.clone()));
    }
    let row = select(db, id, if dialect == Dialect::Postgres { "FOR UPDATE" } else { "" }).await?;
    db.batch.iter_mut().for_each(|batch| batch.workspace = row.clone().map(|row| (id.clone(), row)));
    Ok(row)
}

fn locked<'a>(db: &'a mut Db, id: &WorkspaceId) -> Option<&'a mut Workspace> {
    db.batch.as_mut()?.workspace.as_mut().filter(|(locked, _)| locked == id).map(|(_, row)| row)
}

async fn select(db: &mut Db, id: &WorkspaceId, locking: &'static str) -> Result<Option<Workspace>> {
    let select = "SELECT last_receipt, tree_edge, latest_at, halt, edition FROM workspaces WHERE id = $1";
    let workspace = |row: &mut Row| {
        Ok(Workspace {
            last_receipt: row.number()?,
            tree_edge: row.text()?,
            latest_at: row.time()?,
            halt: row.maybe_json()?,
            edition: row.maybe_text()?,
        })
    };
    sql(select, args![id]).then_all([locking]).first(db, workspace).await
}

pub(super) async fn advance(
    db: &mut Db,
    id: &WorkspaceId,
    Tip { size, tree_edge, latest_at }: Tip,
) -> Result<()> {
    let update = "UPDATE workspaces SET last_receipt = $2, tree_edge = $3, latest_at = $4 WHERE id = $1";
    sql(update, args![id, size, tree_edge, latest_at]).queue(db).await?;
    if let Some(row) = locked(db, id) {
        (row.last_receipt, row.tree_edge, row.latest_at) = (size, tree_edge, latest_at);
    }
    Ok(())
}

pub async fn all(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    sql("SELECT id FROM workspaces ORDER BY id", args![]).all(db, |row| row.text()).await
}

pub async fn sizes(db: &mut Db) -> Result<Vec<(WorkspaceId, u64)>> {
    sql("SELECT id, last_receipt FROM workspaces", args![])
        .all(db, |row| Ok((row.text()?, row.number()?)))
        .await
}

pub async fn of_person(db: &mut Db, person: &PersonId) -> Result<Vec<WorkspaceView>> {
    sql("SELECT w.id, w.name FROM members m JOIN workspaces w ON w.id = m.workspace WHERE m.person = $1 ORDER BY w.id", args![person])
        .all(db, |row| Ok(WorkspaceView { id: row.text()?, name: row.text()? }))
        .await
}

pub async fn set_halt(db: &mut Db, id: &WorkspaceId, halt: Option<&Halt>) -> Result<()> {
    sql("UPDATE workspaces SET halt = $2 WHERE id = $1", args![id, halt.map(json).transpose()?])
        .run(db)
        .await
        .map(drop)
}
