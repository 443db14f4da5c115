//! Findings, and the plans that cite them.

use contract::{
    address::Address,
    digest::Digest,
    finding::{Citation, FindingLabel},
    ids::{FindingId, WorkspaceId},
    time::Timestamp,
};

use super::{
    Db, mentions,
    plans::{self, Scope},
    sql::{Sql, args, insert, json, sql},
};
use crate::{Result, findings::Finding, plan::Plan};

pub async fn save(db: &mut Db, finding: &Finding) -> Result<()> {
    let upsert = "INSERT INTO findings
            (id, workspace, number, author, person, label, awaits_critic, fresh_until, fingerprint, written_at, body)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
        ON CONFLICT (id) DO UPDATE SET
            label = $6, awaits_critic = $7, fresh_until = $8, fingerprint = $9, written_at = $10, body = $11";
    let mut values =
        args![finding.id.as_str(), finding.workspace, finding.number, finding.author, finding.person];
    values.extend(args![finding.label.as_str(), finding.awaits_critic(), finding.fresh_until()]);
    values.extend(args![finding.first_report, finding.written_at, json(finding)?]);
    sql(upsert, values).run(db).await.map(drop)
}

/// An owner sees what their own agents found, and what the plans that they review rest on.
fn select(workspace: &WorkspaceId, scope: Scope) -> Sql {
    let select = sql("SELECT f.body FROM findings f WHERE f.workspace = $1", args![workspace]);
    match scope {
        Scope::All => select,
        Scope::OwnedBy(person) => select.then(
            "AND (f.person = ? OR EXISTS (SELECT 1 FROM citations c JOIN reviewers v ON v.number = c.number
                WHERE c.finding = f.id AND v.workspace = f.workspace AND v.person = ?))",
            args![person, person],
        ),
        Scope::ProposedBy(agent) => select.then("AND f.author = ?", args![agent]),
        Scope::Nothing => select.then_all(["AND 1 = 0"]),
    }
}

pub async fn get(
    db: &mut Db,
    workspace: &WorkspaceId,
    scope: Scope<'_>,
    id: &FindingId,
) -> Result<Option<Finding>> {
    select(workspace, scope).then("AND f.id = ?", args![id.as_str()]).first(db, |row| row.json()).await
}

pub async fn first_reported_as(db: &mut Db, fingerprint: Digest) -> Result<Option<Finding>> {
    sql("SELECT body FROM findings WHERE fingerprint = $1", args![fingerprint])
        .first(db, |row| row.json())
        .await
}

/// Newest first.
pub async fn list(
    db: &mut Db,
    workspace: &WorkspaceId,
    (scope, label): (Scope<'_>, Option<FindingLabel>),
    before: Option<u64>,
    limit: u32,
) -> Result<Vec<Finding>> {
    select(workspace, scope)
        .then_if("AND f.label = ?", label.map(FindingLabel::as_str))
        .then_if("AND f.number < ?", before)
        .then("ORDER BY f.number DESC LIMIT ?", args![limit])
        .all(db, |row| row.json())
        .await
}

/// Oldest first.
pub async fn awaiting_critic(
    db: &mut Db,
    workspace: &WorkspaceId,
    after: Option<u64>,
    limit: u32,
) -> Result<Vec<Finding>> {
    select(workspace, Scope::All)
        .then_all(["AND f.awaits_critic = 1"])
        .then_if("AND f.number > ?", after)
        .then("ORDER BY f.number LIMIT ?", args![limit])
        .all(db, |row| row.json())
        .await
}

/// Those that are recorded as verified. With `aged_by`, only those whose time has run out by then.
pub async fn verified(
    db: &mut Db,
    workspace: &WorkspaceId,
    aged_by: Option<Timestamp>,
) -> Result<Vec<Finding>> {
    select(workspace, Scope::All)
        .then_all(["AND f.fresh_until IS NOT NULL"])
        .then_if("AND f.fresh_until <= ?", aged_by)
        .all(db, |row| row.json())
        .await
}

pub async fn written_before(db: &mut Db, workspace: &WorkspaceId, cutoff: Timestamp) -> Result<Vec<Finding>> {
    select(workspace, Scope::All).then("AND f.written_at < ?", args![cutoff]).all(db, |row| row.json()).await
}

/// Newest first.
pub async fn mentioning(db: &mut Db, workspace: &WorkspaceId, address: &Address) -> Result<Vec<Finding>> {
    let select = "SELECT f.body FROM mentions m JOIN findings f ON f.id = m.holder
        WHERE m.address = $1 AND f.workspace = $2 ORDER BY f.number DESC";
    sql(select, args![mentions::key(address), workspace]).all(db, |row| row.json()).await
}

pub async fn cite(db: &mut Db, plan: &Plan, citations: &[Citation]) -> Result<()> {
    let rows = citations.iter().map(|citation| args![citation.id.as_str(), plan.number, plan.id]).collect();
    insert(db, "INSERT INTO citations (finding, number, plan) VALUES", rows, "").await
}

/// Newest first.
pub async fn citing(db: &mut Db, finding: &FindingId, scope: Scope<'_>, limit: u32) -> Result<Vec<Plan>> {
    let from = "FROM citations c JOIN plans p ON p.id = c.plan WHERE c.finding = ?";
    let select = scope.restrict(sql(plans::COLUMNS, args![]).then(from, args![finding.as_str()]));
    select.then("ORDER BY c.number DESC LIMIT ?", args![limit]).all(db, plans::plan).await
}
