//! Counts of the plans that have not ended.

use contract::{
    ids::{AgentId, WorkspaceId},
    vocabulary::PlanState,
};

use super::{
    Db,
    sql::{args, sql},
};
use crate::Result;

/// Drafts, and plans that await approval.
pub async fn of_agent(db: &mut Db, workspace: &WorkspaceId, agent: &AgentId) -> Result<u64> {
    // The states are written as the index `plans_waiting` has them.
    let select = "SELECT COUNT(*) FROM plans
        WHERE workspace = $1 AND agent = $2 AND state IN ('draft', 'awaiting_approval')";
    Ok(sql(select, args![workspace, agent]).first(db, |row| row.number()).await?.unwrap_or(0))
}

pub async fn in_state(db: &mut Db, workspace: &WorkspaceId, state: PlanState) -> Result<i64> {
    let select =
        sql("SELECT COUNT(*) FROM plans WHERE workspace = $1 AND state = $2", args![workspace, state]);
    Ok(select.first(db, |row| row.number()).await?.unwrap_or(0))
}
