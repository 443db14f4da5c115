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
    sql::{Row, Sql, args, json, sql},
};
use crate::Result;

#[derive(Clone)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub last_receipt: u64,
    /// See [`super::tree`].
    pub tree_edge: String,
    /// The latest time that a receipt has had.
    pub latest_at: Timestamp,
    pub halt: Option<Halt>,
    /// See [`super::edits::Edits::edition`].
    pub edition: Option<Digest>,
    /// See [`super::memory`].
    pub(super) stamp: i64,
}

/// An emergency stop that is in force.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Halt {
    pub at: Timestamp,
    pub by: HaltedBy,
    pub receipt: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HaltedBy {
    Person(PersonId),
    Operator,
    /// The server found its database restored.
    Restore,
}

impl Halt {
    pub fn follows_restore(&self) -> bool {
        matches!(self.by, HaltedBy::Restore)
    }
}

/// Returns whether it is new.
pub async fn create(db: &mut Db, id: &WorkspaceId, name: &str) -> Result<bool> {
    let insert = "INSERT INTO workspaces (id, name, last_receipt) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING";
    Ok(sql(insert, args![id, name]).run(db).await? == 1)
}

pub(super) const COLUMNS: &str =
    "SELECT w.id, w.last_receipt, w.tree_edge, w.latest_at, w.halt, w.edition, w.stamp";

/// Every read of a workspace's row comes through here, so that the memory meets its stamp.
pub(super) async fn select<T>(
    db: &mut Db,
    select: Sql,
    read_more: impl Fn(&mut Row) -> Result<T>,
) -> Result<Vec<(Workspace, T)>> {
    let read = |row: &mut Row| {
        let workspace = Workspace {
            id: row.text()?,
            last_receipt: row.number()?,
            tree_edge: row.text()?,
            latest_at: row.time()?,
            halt: row.maybe_json()?,
            edition: row.maybe_text()?,
            stamp: row.number()?,
        };
        Ok((workspace, read_more(row)?))
    };
    let found = select.all(db, read).await?;
    found.iter().for_each(|(row, _)| db.memory.meet(&row.id, row.stamp, db.batch.is_some()));
    Ok(found)
}

async fn select_one(db: &mut Db, id: &WorkspaceId, locking: &'static str) -> Result<Option<Workspace>> {
    let one = sql(COLUMNS, args![]).then("FROM workspaces w WHERE w.id = ?", args![id]).then_all([locking]);
    Ok(select(db, one, |_| Ok(())).await?.pop().map(|(row, ())| row))
}

pub async fn get(db: &mut Db, id: &WorkspaceId) -> Result<Option<Workspace>> {
    match locked(db, id) {
        Some(row) => Ok(Some(row.clone())),
        None => select_one(db, id, "").await,
    }
}

pub async fn rows(db: &mut Db) -> Result<Vec<Workspace>> {
    let all = sql(COLUMNS, args![]).then_all(["FROM workspaces w ORDER BY w.id"]);
    Ok(select(db, all, |_| Ok(())).await?.into_iter().map(|(row, ())| row).collect())
}

/// One that does not exist counts as halted.
pub async fn is_halted(db: &mut Db, id: &WorkspaceId) -> Result<bool> {
    let running = sql("SELECT 1 FROM workspaces WHERE id = $1 AND halt IS NULL", args![id]);
    Ok(running.all_remembered(db, Some(id), |_| Ok(())).await?.is_empty())
}

pub(super) async fn lock(db: &mut Db, id: &WorkspaceId) -> Result<()> {
    if locked(db, id).is_none() {
        let row =
            select_one(db, id, if db.pool.dialect == Dialect::Postgres { "FOR UPDATE" } else { "" }).await?;
        db.transaction()?.locked.extend(row.map(|row| (id.clone(), row)));
    }
    db.transaction()?.locked_in = Some(db.memory.era());
    Ok(())
}

pub(super) fn locked<'a>(db: &'a mut Db, id: &WorkspaceId) -> Option<&'a mut Workspace> {
    db.batch.as_mut()?.locked.get_mut(id)
}

/// The last write of every job under the workspace's lock.
pub(super) async fn advance(
    db: &mut Db,
    id: &WorkspaceId,
    Tip { size, tree_edge, latest_at }: Tip,
) -> Result<()> {
    let update =
        "UPDATE workspaces SET last_receipt = $2, tree_edge = $3, latest_at = $4, stamp = $5 WHERE id = $1";
    let stamp = db.memory.new_stamp();
    sql(update, args![id, size, tree_edge, latest_at, stamp]).noted().queue(db).await?;
    if let Some(row) = locked(db, id) {
        (row.last_receipt, row.tree_edge, row.latest_at, row.stamp) = (size, tree_edge, latest_at, stamp);
    }
    Ok(())
}

pub async fn all(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    sql("SELECT id FROM workspaces ORDER BY id", args![]).all(db, |row| row.text()).await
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
