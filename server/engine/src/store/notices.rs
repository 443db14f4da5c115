//! Notices that have not been put in a batch yet.

use contract::{
    ids::{PlanId, WorkspaceId},
    time::Timestamp,
    vocabulary::Notice,
};

use super::{
    Db,
    sql::{args, sql},
};
use crate::Result;

/// A later notice of the same kind replaces the earlier one, whose round or step has passed.
pub async fn add(
    db: &mut Db,
    workspace: &WorkspaceId,
    plan: &PlanId,
    notice: Notice,
    due_at: Timestamp,
) -> Result<()> {
    let upsert = "INSERT INTO notices (workspace, plan, reason, due_at) VALUES ($1, $2, $3, $4)
        ON CONFLICT (plan, reason) DO UPDATE SET due_at = $4";
    sql(upsert, args![workspace, plan, notice.as_str(), due_at]).run(db).await.map(drop)
}

pub async fn is_any_due(db: &mut Db, workspace: &WorkspaceId, now: Timestamp) -> Result<bool> {
    let select = sql(
        "SELECT due_at FROM notices WHERE workspace = $1 AND due_at <= $2 LIMIT 1",
        args![workspace, now],
    );
    Ok(select.first(db, |row| row.time()).await?.is_some())
}

/// Removes and returns the oldest of those that are due by `until`.
pub async fn take(
    db: &mut Db,
    workspace: &WorkspaceId,
    until: Timestamp,
    most: u32,
) -> Result<Vec<(PlanId, Notice)>> {
    let delete = "DELETE FROM notices WHERE (plan, reason) IN
        (SELECT plan, reason FROM notices WHERE workspace = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3)
        RETURNING plan, reason";
    sql(delete, args![workspace, until, most]).all(db, |row| Ok((row.text()?, row.text()?))).await
}

pub async fn forget(db: &mut Db, plan: &PlanId, notice: Notice) -> Result<()> {
    sql("DELETE FROM notices WHERE plan = $1 AND reason = $2", args![plan, notice.as_str()])
        .run(db)
        .await
        .map(drop)
}
