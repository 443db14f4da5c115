//! Workspaces, their receipt counters and their emergency stops.

use contract::{
    digest::Digest,
    ids::{PersonId, WorkspaceId},
    time::Timestamp,
    view::WorkspaceView,
};
use serde::{Deserialize, Serialize};

use super::{
    Db,
    sql::{args, json, sql},
};
use crate::Result;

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

pub async fn get(db: &mut Db, id: &WorkspaceId, lock: bool) -> Result<Option<Workspace>> {
    let select = sql(
        "SELECT last_receipt, tree_edge, latest_at, halt, edition FROM workspaces WHERE id = $1",
        args![id],
    );
    let select = if lock { select.then("FOR UPDATE", args![]) } else { select };
    select
        .first(db, |row| {
            Ok(Workspace {
                last_receipt: row.number()?,
                tree_edge: row.text()?,
                latest_at: row.time()?,
                halt: row.maybe_json()?,
                edition: row.maybe_text()?,
            })
        })
        .await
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
