//! Plans, their manifests and who reviews them.

use contract::{
    digest::Digest,
    ids::{AgentId, PersonId, PlanId, WorkspaceId},
    time::Timestamp,
    vocabulary::PlanState,
};

use super::{
    Db, Store, plan_terms, plan_titles,
    presence::ServerId,
    sql::{Row, Sql, ToArg, args, insert, json, sql},
    workspaces,
};
use crate::{Result, plan::Plan};

/// The plans that somebody can see.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    All,
    OwnedBy(&'a PersonId),
    ProposedBy(&'a AgentId),
    Nothing,
}

impl Scope<'_> {
    /// Narrows a query in which plans are called `p`.
    pub(super) fn restrict(self, select: Sql) -> Sql {
        match self {
            Self::All => select,
            // The offset keeps a planner from turning this into a walk through all of the owner's plans.
            Self::OwnedBy(person) => select.then(
                "AND EXISTS (SELECT 1 FROM reviewers v
                    WHERE v.workspace = p.workspace AND v.person = ? AND v.number = p.number LIMIT 1 OFFSET 0)",
                args![person],
            ),
            Self::ProposedBy(agent) => select.then("AND p.agent = ?", args![agent]),
            Self::Nothing => select.then("AND 1 = 0", args![]),
        }
    }

    pub fn includes(self, plan: &Plan) -> bool {
        match self {
            Self::All => true,
            Self::OwnedBy(person) => {
                plan.progress.owners.iter().chain(&plan.progress.former_owners).any(|owner| owner == person)
            }
            Self::ProposedBy(agent) => plan.agent == *agent,
            Self::Nothing => false,
        }
    }
}

pub(super) const COLUMNS: &str =
    "SELECT p.id, p.workspace, p.number, p.agent, p.created_at, p.state, p.digest,
    (SELECT t.summary FROM plan_titles t WHERE t.workspace = p.workspace AND t.number = p.number),
    p.progress, p.fingerprint, p.claimed_by";

/// A plan without its manifest.
pub(super) fn plan(row: &mut Row) -> Result<Plan> {
    Ok(Plan {
        id: row.text()?,
        workspace: row.text()?,
        number: row.number()?,
        agent: row.text()?,
        created_at: row.time()?,
        state: row.text()?,
        digest: row.maybe_text()?,
        summary: row.json()?,
        progress: row.json()?,
        fingerprint: row.maybe_text()?,
        claimed_by: row.maybe_number()?,
        manifest: None,
    })
}

pub async fn create(
    db: &mut Db,
    plan: &Plan,
    wake_at: Option<Timestamp>,
    claim: Option<ServerId>,
) -> Result<()> {
    let insert =
        "INSERT INTO plans (id, progress, round, needs_manager, wake_at, decide_by, state, needs_attention,
            fingerprint, claimed_by, workspace, number, agent, created_at, digest, leaves)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
        ON CONFLICT (id) DO UPDATE SET digest = $15, leaves = $16, progress = $2,
            round = $3, needs_manager = $4, wake_at = $5, decide_by = $6, state = $7, needs_attention = $8,
            fingerprint = $9, claimed_by = $10";
    let mut values = changing(plan, wake_at, claim)?;
    values.extend(args![
        plan.workspace,
        plan.number,
        plan.agent,
        plan.created_at,
        plan.digest,
        plan.summary.leaves
    ]);
    let is_new = workspaces::locked(db, &plan.workspace).is_some_and(|row| row.last_receipt < plan.number);
    let is_untouched = !db.transaction()?.plans.contains_key(&plan.id);
    if let Some(known) = db.note(&plan.id) {
        if is_new && is_untouched {
            (known.decisions, known.vault, known.key) =
                (Some(Vec::new()), Some(Default::default()), Some(None));
        }
        known.row = Some(Plan { claimed_by: claim, manifest: None, ..plan.clone() });
    }
    sql(insert, values).noted().queue(db).await?;
    plan_titles::upsert(plan)?.noted().queue(db).await?;
    if let Some(sealed) = &plan.manifest {
        sql("INSERT INTO manifests (plan, body) VALUES ($1, $2)", args![plan.id, sealed.text()])
            .queue(db)
            .await?;
    }
    if !is_new {
        plan_terms::forget(db, &plan.workspace, [plan.number]).await?;
    }
    save_reviewers(db, plan).await
}

fn changing(
    plan: &Plan,
    wake_at: Option<Timestamp>,
    claim: Option<ServerId>,
) -> Result<Vec<super::sql::Arg>> {
    let progress = &plan.progress;
    let mut values = args![
        plan.id,
        json(progress)?,
        progress.round,
        progress.manager_seat_open,
        wake_at,
        plan.decide_by()
    ];
    values.extend(args![plan.state, needs_attention(plan), plan.fingerprint, claim]);
    Ok(values)
}

fn needs_attention(plan: &Plan) -> bool {
    plan.progress.needs_attention || plan.state == PlanState::Reconciling
}

pub async fn update(
    db: &mut Db,
    plan: &Plan,
    wake_at: Option<Timestamp>,
    claim: Option<ServerId>,
) -> Result<()> {
    let mut values = changing(plan, wake_at, claim)?;
    let row = db.note(&plan.id).and_then(|known| known.row.as_mut());
    let indexed = |plan: &Plan, claim| (plan.state, needs_attention(plan), plan.fingerprint, claim);
    let is_indexed_alike =
        row.as_ref().is_some_and(|row| indexed(row, row.claimed_by) == indexed(plan, claim));
    if let Some(row) = row {
        (row.state, row.progress, row.fingerprint, row.claimed_by) =
            (plan.state, plan.progress.clone(), plan.fingerprint, claim);
    }
    let mut update =
        "UPDATE plans SET progress = $2, round = $3, needs_manager = $4, wake_at = $5, decide_by = $6,
        state = $7, needs_attention = $8, fingerprint = $9, claimed_by = $10 WHERE id = $1";
    // SQLite rewrites an index for each column that is named, even if its value stays.
    if is_indexed_alike {
        update = "UPDATE plans SET progress = $2, round = $3, needs_manager = $4, wake_at = $5, decide_by = $6 WHERE id = $1";
        values.truncate(6);
    }
    sql(update, values).noted().queue(db).await
}

/// A draft is seen by the person whom its agent acts for, until sealing finds its owners.
pub async fn clear_reviewers(db: &mut Db, plan: &Plan) -> Result<()> {
    for person in &plan.progress.owners {
        sql(
            "DELETE FROM reviewers WHERE workspace = $1 AND person = $2 AND number = $3",
            args![plan.workspace, person, plan.number],
        )
        .run(db)
        .await?;
    }
    Ok(())
}

pub async fn save_reviewers(db: &mut Db, plan: &Plan) -> Result<()> {
    let row = |person: &PersonId| {
        args![plan.workspace, person, plan.number, plan.id, plan.progress.owners.contains(person)]
    };
    let rows = plan.progress.owners.iter().chain(&plan.progress.former_owners).map(row).collect();
    let tail = "ON CONFLICT (workspace, person, number) DO UPDATE SET decides = excluded.decides";
    insert(db, "INSERT INTO reviewers (workspace, person, number, plan, decides) VALUES", rows, tail).await
}

pub async fn get(db: &mut Db, workspace: &WorkspaceId, id: &PlanId) -> Result<Option<Plan>> {
    if let Some(known) = db.recall(id, |known| known.row.clone()) {
        return Ok(Some(known).filter(|plan| plan.workspace == *workspace));
    }
    let select =
        sql(COLUMNS, args![]).then("FROM plans p WHERE p.workspace = ? AND p.id = ?", args![workspace, id]);
    let found = select.first(db, plan).await?;
    if found.is_some() {
        db.note(id).into_iter().for_each(|known| known.row.clone_from(&found));
    }
    Ok(found)
}

pub async fn by_number(db: &mut Db, workspace: &WorkspaceId, number: u64) -> Result<Option<Plan>> {
    sql(COLUMNS, args![])
        .then("FROM plans p WHERE p.workspace = ? AND p.number = ?", args![workspace, number])
        .first(db, plan)
        .await
}

pub async fn manifest(db: &mut Db, id: &PlanId) -> Result<Option<String>> {
    sql("SELECT body FROM manifests WHERE plan = $1", args![id]).first(db, |row| row.text()).await
}

/// Plans that are live or were rejected keep their fingerprint.
pub async fn with_fingerprint(db: &mut Db, fingerprint: Digest) -> Result<Vec<PlanId>> {
    sql("SELECT id FROM plans WHERE fingerprint = $1", args![fingerprint]).all(db, |row| row.text()).await
}

pub async fn live(db: &mut Db, workspace: &WorkspaceId, agent: Option<&AgentId>) -> Result<Vec<PlanId>> {
    let states = PlanState::ALL.iter().filter(|state| !state.has_ended()).map(ToArg::to_arg);
    let select =
        sql("SELECT id FROM plans WHERE workspace = $1 AND state IN", args![workspace]).then_list(states);
    select.then_if("AND agent = ?", agent).then("ORDER BY number", args![]).all(db, |row| row.text()).await
}

/// Those that no other server has claimed.
pub async fn due(store: &Store, now: Timestamp) -> Result<Vec<(WorkspaceId, PlanId)>> {
    let select = "SELECT workspace, id FROM plans WHERE wake_at <= $1 AND COALESCE(claimed_by, $2) = $2
        ORDER BY wake_at LIMIT 1000";
    sql(select, args![now, store.server]).all(&mut store.read(), |row| Ok((row.text()?, row.text()?))).await
}

/// Those whose server is gone.
pub async fn abandoned(store: &Store) -> Result<Vec<(WorkspaceId, PlanId, ServerId)>> {
    let select =
        "SELECT workspace, id, claimed_by FROM plans WHERE claimed_by IS NOT NULL AND claimed_by NOT IN";
    let select = store.present(sql(select, args![])).then("LIMIT 1000", args![]);
    select.all(&mut store.read(), |row| Ok((row.text()?, row.text()?, row.number()?))).await
}

/// The hash of the request that an idempotency key was first used for, and the plan that it made.
pub async fn by_request_key(db: &mut Db, key: Digest, now: Timestamp) -> Result<Option<(Digest, PlanId)>> {
    sql(
        "SELECT request_hash, plan FROM request_keys WHERE key_hash = $1 AND expires_at > $2",
        args![key, now],
    )
    .first(db, |row| Ok((row.text()?, row.text()?)))
    .await
}

pub async fn keep_request_key(
    db: &mut Db,
    key: Digest,
    request: Digest,
    plan: &PlanId,
    until: Timestamp,
) -> Result<()> {
    let upsert = "INSERT INTO request_keys (key_hash, request_hash, plan, expires_at) VALUES ($1, $2, $3, $4)
        ON CONFLICT (key_hash) DO UPDATE SET request_hash = $2, plan = $3, expires_at = $4";
    sql(upsert, args![key, request, plan, until]).queue(db).await
}

pub async fn forget_request_keys(db: &mut Db, now: Timestamp) -> Result<()> {
    sql("DELETE FROM request_keys WHERE expires_at <= $1", args![now]).run(db).await.map(drop)
}
