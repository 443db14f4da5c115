//! A coarse index for searching plans: which terms occur in each block of receipt numbers.
//!
//! A block holds the plans that were made or decided in it. It is indexed some time after it is full, so that
//! writing a plan costs nothing here. A block that is not indexed may hold anything.

use std::collections::BTreeSet;

use contract::{
    ids::{AgentId, WorkspaceId},
    receipt::Event,
    view::PlanFilter,
};

use super::{
    Db, decisions,
    sql::{Row, ToArg, args, insert, sql},
    workspaces,
};
use crate::{Result, plan::Plan};

pub const BLOCK: u64 = 4096;
/// Every indexed block has this term.
const INDEXED: &str = "";
/// More would narrow a search little further.
const MOST_TERMS: usize = 16;

/// Ids are left out, since every block would soon have all of their terms.
fn trigrams(word: &str) -> impl Iterator<Item = String> {
    let letters: Vec<char> = if word.starts_with("pl_") { Vec::new() } else { word.chars().collect() };
    (3..=letters.len()).filter_map(move |end| Some(letters.get(end - 3..end)?.iter().collect()))
}

fn facts(agent: Option<&AgentId>, leaves: Option<bool>) -> impl Iterator<Item = String> {
    agent
        .map(|agent| format!("agent {agent}"))
        .into_iter()
        .chain(leaves.map(|leaves| format!("leaves {leaves}")))
}

async fn indexed(db: &mut Db, workspace: &WorkspaceId) -> Result<BTreeSet<u64>> {
    let select =
        sql("SELECT block FROM plan_terms WHERE workspace = $1 AND term = $2", args![workspace, INDEXED]);
    Ok(select.all(db, |row| row.number()).await?.into_iter().collect())
}

/// Oldest first. The last is the one that is still filling.
pub async fn unindexed(db: &mut Db, workspace: &WorkspaceId) -> Result<Vec<u64>> {
    let last = workspaces::get(db, workspace).await?.map_or(0, |row| row.last_receipt) / BLOCK;
    let indexed = indexed(db, workspace).await?;
    Ok((0..=last).filter(|block| !indexed.contains(block)).collect())
}

/// The blocks that may hold a match for all of `words` and for the rest of the filter, unless any might.
pub async fn candidates(
    db: &mut Db,
    workspace: &WorkspaceId,
    filter: &PlanFilter,
    words: &[String],
) -> Result<Option<BTreeSet<u64>>> {
    // It could be a part of an id.
    let is_like_an_id = |word: &&String| word.len() > 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let sought = words.iter().filter(|word| !is_like_an_id(word)).flat_map(|word| trigrams(word));
    let terms: BTreeSet<String> =
        facts(filter.agent.as_ref(), filter.leaves).chain(sought).take(MOST_TERMS).collect();
    if terms.is_empty() {
        return Ok(None);
    }
    let mut blocks = BTreeSet::from_iter(unindexed(db, workspace).await?);
    let select = sql("SELECT block FROM plan_terms WHERE workspace = $1 AND term IN", args![workspace])
        .then_list(terms.iter().map(ToArg::to_arg))
        .then("GROUP BY block HAVING COUNT(*) = ?", args![terms.len() as u64]);
    blocks.extend(select.all(db, |row| row.number::<u64>()).await?);
    Ok(Some(blocks))
}

/// For a full block, under the workspace's lock.
pub async fn index(db: &mut Db, workspace: &WorkspaceId, block: u64) -> Result<()> {
    let made =
        "SELECT agent, leaves, searchable FROM plans WHERE workspace = $1 AND number >= $2 AND number < $3
        UNION ALL SELECT p.agent, p.leaves, p.searchable FROM receipts r CROSS JOIN plans p
        WHERE r.workspace = $1 AND r.event IN ($4, $5) AND r.number >= $2 AND r.number < $3
            AND p.id = r.plan AND p.number + 0 < $2";
    let range = args![workspace, block * BLOCK, (block + 1) * BLOCK, Event::Approved, Event::Rejected];
    let read = |row: &mut Row| Ok((row.text::<AgentId>()?, row.number::<i64>()? == 1, row.text::<String>()?));
    let plans = sql(made, range).all(db, read).await?;
    let words: BTreeSet<&str> = plans.iter().flat_map(|(.., text)| text.split_whitespace()).collect();
    let facts = plans.iter().flat_map(|(agent, leaves, _)| facts(Some(agent), Some(*leaves)));
    let terms: BTreeSet<String> =
        words.into_iter().flat_map(trigrams).chain(facts).chain([INDEXED.into()]).collect();
    let rows = terms.iter().map(|term| args![workspace, term, block]).collect();
    insert(db, "INSERT INTO plan_terms (workspace, term, block) VALUES", rows, "ON CONFLICT DO NOTHING").await
}

/// For a plan whose text has changed.
pub(super) async fn forget(db: &mut Db, plan: &Plan) -> Result<()> {
    let decided = decisions::of_plan(db, &plan.id).await?;
    let blocks: BTreeSet<u64> =
        decided.iter().map(|made| made.receipt).chain([plan.number]).map(|number| number / BLOCK).collect();
    for block in blocks {
        let is_indexed = "SELECT 1 FROM plan_terms WHERE workspace = $1 AND term = $2 AND block = $3";
        if sql(is_indexed, args![plan.workspace, INDEXED, block]).first(db, |_| Ok(())).await?.is_some() {
            sql("DELETE FROM plan_terms WHERE workspace = $1 AND block = $2", args![plan.workspace, block])
                .run(db)
                .await?;
        }
    }
    Ok(())
}
