//! What lists show of each plan. It can name people, so it stands in a small table that an erasure can rewrite.

use super::sql::{Sql, args, json, sql};
use crate::{Result, plan::Plan};

pub fn upsert(plan: &Plan) -> Result<Sql> {
    let upsert = "INSERT INTO plan_titles (workspace, number, summary, searchable) VALUES ($1, $2, $3, $4)
        ON CONFLICT (workspace, number) DO UPDATE SET summary = $3, searchable = $4";
    let Plan { workspace, number, summary, agent, id, .. } = plan;
    let searchable = format!("{} {} {agent} {id}", summary.title, summary.consequence).to_lowercase();
    Ok(sql(upsert, args![workspace, number, json(summary)?, searchable]))
}
