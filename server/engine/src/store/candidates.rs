//! Candidate rules.

use contract::{
    candidate::CandidateState,
    ids::{CandidateId, WorkspaceId},
};

use super::{
    Db,
    sql::{Sql, args, json, sql},
};
use crate::{Result, candidates::Candidate};

const MOST_SHARED: u32 = 200;

pub async fn save(db: &mut Db, rule: &Candidate) -> Result<()> {
    let upsert = "INSERT INTO candidate_rules (id, workspace, number, author, state, shared_at, body)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE SET state = $5, shared_at = $6, body = $7";
    let (id, state) = (rule.id.as_str(), rule.state.as_str());
    let values = args![id, rule.workspace, rule.number, rule.author, state, rule.shared_at, json(rule)?];
    sql(upsert, values).run(db).await.map(drop)
}

fn select(workspace: &WorkspaceId, author: Option<&str>) -> Sql {
    sql("SELECT body FROM candidate_rules WHERE workspace = $1", args![workspace])
        .then_if("AND author = ?", author)
}

pub async fn get(
    db: &mut Db,
    workspace: &WorkspaceId,
    author: Option<&str>,
    id: &CandidateId,
) -> Result<Option<Candidate>> {
    select(workspace, author).then("AND id = ?", args![id.as_str()]).first(db, |row| row.json()).await
}

/// Newest first.
pub async fn list(
    db: &mut Db,
    workspace: &WorkspaceId,
    author: Option<&str>,
    before: Option<u64>,
    limit: u32,
) -> Result<Vec<Candidate>> {
    let select = select(workspace, author).then_if("AND number < ?", before);
    select.then("ORDER BY number DESC LIMIT ?", args![limit]).all(db, |row| row.json()).await
}

pub async fn in_state(
    db: &mut Db,
    workspace: &WorkspaceId,
    author: Option<&str>,
    state: CandidateState,
) -> Result<Vec<Candidate>> {
    select(workspace, author)
        .then("AND state = ? ORDER BY number", args![state.as_str()])
        .all(db, |row| row.json())
        .await
}

/// What the other workspaces offer this one, or one of those. Newest first.
pub async fn offered(db: &mut Db, to: &WorkspaceId, id: Option<&CandidateId>) -> Result<Vec<Candidate>> {
    sql("SELECT body FROM candidate_rules WHERE shared_at IS NOT NULL AND workspace <> $1", args![to])
        .then_if("AND id = ?", id.map(CandidateId::as_str))
        .then("ORDER BY shared_at DESC LIMIT ?", args![MOST_SHARED])
        .all(db, |row| row.json())
        .await
}
