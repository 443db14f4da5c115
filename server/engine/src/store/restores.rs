//! The times that a workspace was put back to an earlier state, and whether a server has dealt with each.

use contract::ids::WorkspaceId;

use super::{
    Db,
    sql::{args, sql},
};
use crate::Result;

/// A mark that was made before changes nothing.
pub async fn mark(db: &mut Db, workspace: &WorkspaceId, mark: &str) -> Result<()> {
    let insert =
        "INSERT INTO restores (workspace, mark, is_handled) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING";
    sql(insert, args![workspace, mark]).run(db).await.map(drop)
}

pub async fn unhandled(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    sql("SELECT DISTINCT workspace FROM restores WHERE is_handled = 0", args![])
        .all(db, |row| row.text())
        .await
}

/// Returns whether there was one to deal with.
pub async fn take(db: &mut Db, workspace: &WorkspaceId) -> Result<bool> {
    let update = "UPDATE restores SET is_handled = 1 WHERE workspace = $1 AND is_handled = 0";
    Ok(sql(update, args![workspace]).run(db).await? > 0)
}
