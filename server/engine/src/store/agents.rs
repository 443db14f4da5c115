//! Agents, their hashed tokens and their present authority.

use contract::{
    authority::Authority,
    digest::Digest,
    ids::{AgentId, WorkspaceId},
};

use super::{
    Db,
    sql::{Row, args, json, sql},
    workspaces::{self, Halt, Workspace},
};
use crate::Result;

pub struct Agent {
    pub id: AgentId,
    pub authority: Authority,
    pub halt: Option<Halt>,
}

fn agent(row: &mut Row) -> Result<Agent> {
    Ok(Agent { id: row.text()?, authority: row.json()?, halt: row.maybe_json()? })
}

pub async fn create(db: &mut Db, workspace: &WorkspaceId, agent: &Agent, token: Digest) -> Result<()> {
    let insert = "INSERT INTO agents (workspace, id, token_hash, authority) VALUES ($1, $2, $3, $4)";
    sql(insert, args![workspace, agent.id, token, json(&agent.authority)?]).run(db).await.map(drop)
}

pub async fn update(db: &mut Db, workspace: &WorkspaceId, agent: &Agent) -> Result<()> {
    let halt = agent.halt.as_ref().map(json).transpose()?;
    let update = "UPDATE agents SET authority = $3, halt = $4 WHERE workspace = $1 AND id = $2";
    sql(update, args![workspace, agent.id, json(&agent.authority)?, halt]).run(db).await.map(drop)
}

pub async fn set_token(db: &mut Db, workspace: &WorkspaceId, id: &AgentId, token: Digest) -> Result<()> {
    sql("UPDATE agents SET token_hash = $3 WHERE workspace = $1 AND id = $2", args![workspace, id, token])
        .run(db)
        .await
        .map(drop)
}

pub async fn by_token(db: &mut Db, token: Digest) -> Result<Option<(Workspace, AgentId)>> {
    let from = ", a.id FROM agents a JOIN workspaces w ON w.id = a.workspace WHERE a.token_hash = ?";
    Ok(workspaces::select(db, sql(workspaces::COLUMNS, args![]).then(from, args![token]), |row| row.text())
        .await?
        .pop())
}

pub async fn get(db: &mut Db, workspace: &WorkspaceId, id: &AgentId) -> Result<Agent> {
    let select =
        sql("SELECT id, authority, halt FROM agents WHERE workspace = $1 AND id = $2", args![workspace, id]);
    Ok(select
        .all_remembered(db, Some(workspace), agent)
        .await?
        .pop()
        .ok_or_else(|| contract::problem::Problem::no_such("agent"))?)
}

pub async fn all(db: &mut Db, workspace: &WorkspaceId) -> Result<Vec<Agent>> {
    sql("SELECT id, authority, halt FROM agents WHERE workspace = $1 ORDER BY id", args![workspace])
        .all(db, agent)
        .await
}

pub async fn ids(db: &mut Db, workspace: &WorkspaceId) -> Result<Vec<AgentId>> {
    sql("SELECT id FROM agents WHERE workspace = $1 ORDER BY id", args![workspace])
        .all(db, |row| row.text())
        .await
}
