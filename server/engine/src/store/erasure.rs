//! Removing what other tables derived from erased values.

use std::collections::BTreeSet;

use contract::{
    ids::{PlanId, StepId, WorkspaceId},
    time::Timestamp,
};

use super::{
    Db, decisions, plan_terms, plan_titles,
    sql::{args, sql},
};
use crate::{Result, plan::Plan};

/// A hash without a salt would let somebody test a guess, so those go too.
pub async fn forget_derived(db: &mut Db, plan: &Plan, steps: &BTreeSet<StepId>) -> Result<()> {
    plan_titles::upsert(plan)?.run(db).await?;
    let decided_at = decisions::of_plan(db, &plan.id).await?.into_iter().map(|made| made.receipt);
    plan_terms::forget(db, &plan.workspace, decided_at.chain([plan.number])).await?;
    // The key stays, so that a repeat of the request is refused and not proposed afresh.
    sql("UPDATE request_keys SET request_hash = key_hash WHERE plan = $1", args![plan.id]).run(db).await?;
    for step in steps {
        sql("UPDATE effects SET alike = '' WHERE plan = $1 AND step = $2", args![plan.id, step])
            .run(db)
            .await?;
    }
    Ok(())
}

/// A place in the order in which retention goes through plans.
pub type Age = (Timestamp, u64);

/// Plans that were made before `cutoff` and still have values, oldest first.
pub async fn with_values(
    db: &mut Db,
    workspace: &WorkspaceId,
    after: Age,
    cutoff: Timestamp,
    limit: u32,
) -> Result<Vec<(Age, PlanId)>> {
    let select = "SELECT created_at, number, id FROM plans WHERE workspace = $1 AND is_emptied = 0
        AND (created_at, number) > ($2, $3) AND created_at < $4 ORDER BY created_at, number LIMIT $5";
    sql(select, args![workspace, after.0, after.1, cutoff, limit])
        .all(db, |row| Ok(((row.time()?, row.number()?), row.text()?)))
        .await
}

pub async fn mark_emptied(db: &mut Db, plan: &PlanId) -> Result<()> {
    sql("UPDATE plans SET is_emptied = 1 WHERE id = $1", args![plan]).run(db).await.map(drop)
}
