//! A coarse index for searching plans: which terms occur in each block of receipt numbers.
//!
//! A block holds the plans that were made or decided in it. It is indexed some time after it is full, so that
//! writing a plan costs nothing here. A block that is not indexed may hold anything.

use std::collections::{BTreeSet, HashMap};

use contract::{
    ids::{AgentId, WorkspaceId},
    receipt::Event,
    view::PlanFilter,
};

use super::{
    Db,
    sql::{Row, ToArg, args, insert, sql},
    workspaces::Workspace,
};
use crate::Result;

pub const BLOCK: u64 = 4096;
/// Every indexed block has this term.
const INDEXED: &str = "";
/// More would narrow a search little further.
const MOST_TERMS: usize = 16;

fn trigrams(word: &str) -> impl Iterator<Item = String> {
    let letters: Vec<char> = word.chars().collect();
    (3..=letters.len()).filter_map(move |end| Some(letters.get(end - 3..end)?.iter().collect()))
}

fn facts(agent: Option<&AgentId>, leaves: Option<bool>) -> impl Iterator<Item = String> {
    agent
        .map(|agent| format!("agent {agent}"))
        .into_iter()
        .chain(leaves.map(|leaves| format!("leaves {leaves}")))
}

/// The blocks that are indexed, each with how many of `terms` it has.
async fn indexed(
    db: &mut Db,
    workspace: &WorkspaceId,
    terms: &BTreeSet<String>,
) -> Result<HashMap<u64, usize>> {
    let select =
        sql("SELECT block, COUNT(*) - 1 FROM plan_terms WHERE workspace = $1 AND term IN", args![workspace])
            .then_list(terms.iter().map(String::as_str).chain([INDEXED]).map(|term| term.to_arg()))
            .then_all(["GROUP BY block"]);
    Ok(select.all(db, |row| Ok((row.number()?, row.number()?))).await?.into_iter().collect())
}

/// Of the full blocks.
pub async fn unindexed(db: &mut Db, workspace: &Workspace) -> Result<Vec<u64>> {
    let indexed = indexed(db, &workspace.id, &BTreeSet::new()).await?;
    Ok((0..workspace.last_receipt / BLOCK).filter(|block| !indexed.contains_key(block)).collect())
}

/// The blocks below number `before` that may hold a match for all of `words` and for the rest of the filter.
pub async fn candidates(
    db: &mut Db,
    workspace: &WorkspaceId,
    filter: &PlanFilter,
    words: &[String],
    before: u64,
) -> Result<Vec<u64>> {
    let is_like_an_id = |word: &&String| {
        word.starts_with("pl_") || (word.len() > 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let sought = words.iter().filter(|word| !is_like_an_id(word)).flat_map(|word| trigrams(word));
    let terms: BTreeSet<String> =
        facts(filter.agent.as_ref(), filter.leaves).chain(sought).take(MOST_TERMS).collect();
    let indexed = indexed(db, workspace, &terms).await?;
    let may_match = |block: &u64| indexed.get(block).is_none_or(|found| *found == terms.len());
    Ok((0..before.div_ceil(BLOCK)).filter(may_match).collect())
}

/// For a full block, under the workspace's lock.
pub async fn index(db: &mut Db, workspace: &WorkspaceId, block: u64) -> Result<()> {
    let made = "SELECT p.id, p.agent, p.leaves, t.searchable FROM plans p CROSS JOIN plan_titles t
        WHERE p.workspace = $1 AND p.number >= $2 AND p.number < $3 AND t.workspace = $1 AND t.number = p.number
        UNION ALL SELECT p.id, p.agent, p.leaves, t.searchable FROM receipts r CROSS JOIN plans p CROSS JOIN plan_titles t
        WHERE r.workspace = $1 AND r.event IN ($4, $5) AND r.number >= $2 AND r.number < $3
            AND p.id = r.plan AND p.number + 0 < $2 AND t.workspace = $1 AND t.number = p.number";
    let range = args![workspace, block * BLOCK, (block + 1) * BLOCK, Event::Approved, Event::Rejected];
    let read = |row: &mut Row| {
        let (id, agent, leaves) = (row.text::<String>()?, row.text::<AgentId>()?, row.flag()?);
        // Every block would soon have all the terms that ids have.
        Ok((agent, leaves, row.text::<String>()?.replace(&id, "")))
    };
    let plans = sql(made, range).all(db, read).await?;
    let words: BTreeSet<&str> = plans.iter().flat_map(|(.., text)| text.split_whitespace()).collect();
    let facts = plans.iter().flat_map(|(agent, leaves, _)| facts(Some(agent), Some(*leaves)));
    let terms: BTreeSet<String> =
        words.into_iter().flat_map(trigrams).chain(facts).chain([INDEXED.into()]).collect();
    let rows = terms.iter().map(|term| args![workspace, term, block]).collect();
    insert(db, "INSERT INTO plan_terms (workspace, term, block) VALUES", rows, "ON CONFLICT DO NOTHING").await
}

/// For the receipts at which a plan was made or decided, once its text has changed.
pub(super) async fn forget(
    db: &mut Db,
    workspace: &WorkspaceId,
    receipts: impl IntoIterator<Item = u64>,
) -> Result<()> {
    for block in receipts.into_iter().map(|number| number / BLOCK).collect::<BTreeSet<_>>() {
        let is_indexed = "SELECT 1 FROM plan_terms WHERE workspace = $1 AND term = $2 AND block = $3";
        if sql(is_indexed, args![workspace, INDEXED, block]).first(db, |_| Ok(())).await?.is_some() {
            sql("DELETE FROM plan_terms WHERE workspace = $1 AND block = $2", args![workspace, block])
                .run(db)
                .await?;
        }
    }
    Ok(())
}
