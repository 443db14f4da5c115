//! How far each target's action log has been read, so that no check reads its history again.

use contract::ids::{TargetId, WorkspaceId};

use super::{
    Db,
    sql::{args, sql},
};
use crate::Result;

pub async fn get(db: &mut Db, workspace: &WorkspaceId, target: &TargetId) -> Result<Option<u64>> {
    sql(
        "SELECT number FROM log_cursors WHERE workspace = $1 AND target = $2",
        args![workspace, target.as_str()],
    )
    .first(db, |row| row.number())
    .await
}

/// It may move backwards: an earlier cursor only costs reading more.
pub async fn set(db: &mut Db, workspace: &WorkspaceId, target: &TargetId, number: u64) -> Result<()> {
    let upsert = "INSERT INTO log_cursors (workspace, target, number) VALUES ($1, $2, $3)
        ON CONFLICT (workspace, target) DO UPDATE SET number = $3";
    sql(upsert, args![workspace, target.as_str(), number]).queue(db).await
}
