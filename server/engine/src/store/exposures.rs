//! The private reads that each agent has been served lately.

use std::collections::BTreeSet;

use contract::{
    digest::Digest,
    ids::{AgentId, RecordId, WorkspaceId},
    time::Timestamp,
};

use super::{
    Db, Ledger,
    sql::{ToArg, args, insert, sql},
};
use crate::Result;

/// One private read.
pub struct Exposure {
    /// Stands for the agent, the subject and the text, so that reading a note again adds no rows.
    pub source: Digest,
    /// Left out where the read concerns no single subject, and so counts for all.
    pub subject: Option<RecordId>,
    pub runs: BTreeSet<i64>,
}

pub async fn record(ledger: &mut Ledger, agent: &AgentId, exposure: &Exposure) -> Result<()> {
    let (workspace, now, source) = (ledger.workspace.clone(), ledger.now, exposure.source);
    let expires_at = now + ledger.setup.settings.exposure_lasts;
    let renew = sql(
        "UPDATE exposures SET served_at = $2, expires_at = $3 WHERE source = $1",
        args![source, now, expires_at],
    );
    if renew.run(ledger.db()).await? == 1 {
        return Ok(());
    }
    let add =
        "INSERT INTO exposures (source, workspace, agent, subject, first_served_at, served_at, expires_at)
        VALUES ($1, $2, $3, $4, $5, $5, $6)";
    sql(add, args![source, workspace, agent, exposure.subject, now, expires_at]).run(ledger.db()).await?;
    let runs = exposure.runs.iter().map(|run| args![run, source]).collect();
    insert(ledger.db(), "INSERT INTO private_runs (run, source) VALUES", runs, "ON CONFLICT DO NOTHING").await
}

/// When the agent was last served private evidence on any of `subjects`; with none given, on anything.
pub async fn latest(
    db: &mut Db,
    workspace: &WorkspaceId,
    agent: &AgentId,
    subjects: Vec<&RecordId>,
    now: Timestamp,
    first_served_by: Option<Timestamp>,
) -> Result<Option<Timestamp>> {
    let select = "SELECT served_at FROM exposures WHERE workspace = $1 AND agent = $2 AND expires_at > $3";
    let mut select =
        sql(select, args![workspace, agent, now]).then_if("AND first_served_at <= ?", first_served_by);
    if !subjects.is_empty() {
        select = select
            .then("AND (subject IS NULL OR subject IN", args![])
            .then_list(subjects.iter().map(ToArg::to_arg))
            .then(")", args![]);
    }
    select.then("ORDER BY expires_at DESC LIMIT 1", args![]).first(db, |row| row.time()).await
}

/// Those of `runs` that private prose holds. The hashes are keyed by workspace and agent.
pub async fn matching_runs(db: &mut Db, runs: &[i64], now: Timestamp) -> Result<Vec<i64>> {
    let mut found = Vec::new();
    for runs in runs.chunks(256) {
        let select = "SELECT r.run FROM private_runs r JOIN exposures e ON e.source = r.source WHERE e.expires_at > $1 AND r.run IN";
        found.extend(
            sql(select, args![now])
                .then_list(runs.iter().map(ToArg::to_arg))
                .all(db, |row| row.number::<i64>())
                .await?,
        );
    }
    Ok(found)
}

/// Under the workspace's lock, so that a renewal cannot fall between the two statements.
pub async fn forget_expired(ledger: &mut Ledger) -> Result<()> {
    let (workspace, now) = (ledger.workspace.clone(), ledger.now);
    let runs = "DELETE FROM private_runs WHERE source IN (SELECT source FROM exposures WHERE workspace = $1 AND expires_at <= $2)";
    sql(runs, args![workspace, now]).run(ledger.db()).await?;
    sql("DELETE FROM exposures WHERE workspace = $1 AND expires_at <= $2", args![workspace, now])
        .run(ledger.db())
        .await
        .map(drop)
}
