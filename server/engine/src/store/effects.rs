//! Effects across plans: which are alike, and what an agent has spent.

use contract::{
    budget::Budget,
    digest::Digest,
    gate::Alike,
    ids::{PlanId, StepId},
    manifest::Node,
    time::Timestamp,
    vocabulary::EffectClass,
};

use super::{
    Db,
    sql::{Row, args, insert, json, sql},
};
use crate::{Error, Result, plan::Plan};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Its intent has committed, and nothing has settled it.
    Sent,
    Done,
    /// It definitely did not happen.
    NotDone,
    /// A reviewer rejected its plan.
    Rejected,
}

impl Phase {
    fn as_str(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::Done => "done",
            Self::NotDone => "not_done",
            Self::Rejected => "rejected",
        }
    }
}

/// `effects` pairs each node with its alike key.
pub async fn record(
    db: &mut Db,
    plan: &Plan,
    effects: Vec<(&Node, Digest)>,
    phase: Phase,
    at: Timestamp,
) -> Result<()> {
    let row = |(node, alike): (&Node, Digest)| {
        let (classes, amount) = (json(&node.effects)?, node.budget.amount.unwrap_or(0));
        Ok(args![plan.id, node.id, plan.workspace, plan.agent, alike, classes, amount, phase.as_str(), at])
    };
    let head = "INSERT INTO effects (plan, step, workspace, agent, alike, classes, amount, phase, changed_at) VALUES";
    let tail =
        "ON CONFLICT (plan, step) DO UPDATE SET phase = excluded.phase, changed_at = excluded.changed_at";
    insert(db, head, effects.into_iter().map(row).collect::<Result<_>>()?, tail).await
}

pub async fn set_phase(db: &mut Db, plan: &PlanId, step: &StepId, phase: Phase, at: Timestamp) -> Result<()> {
    let update = "UPDATE effects SET phase = $3, changed_at = $4 WHERE plan = $1 AND step = $2";
    sql(update, args![plan, step, phase.as_str(), at]).queue(db).await
}

/// The other plan that most recently had an alike effect in this phase, and when.
pub async fn latest(
    db: &mut Db,
    plan: &PlanId,
    alike: Digest,
    phase: Phase,
) -> Result<Option<(PlanId, Timestamp)>> {
    let select = "SELECT plan, changed_at FROM effects WHERE alike = $1 AND phase = $2 AND plan <> $3 ORDER BY changed_at DESC LIMIT 1";
    sql(select, args![alike, phase.as_str(), plan]).first(db, |row| Ok((row.text()?, row.time()?))).await
}

pub async fn alike(db: &mut Db, plan: &PlanId, alike: Digest) -> Result<Alike> {
    let select = "SELECT (SELECT 1 FROM effects WHERE alike = $1 AND phase = $2 AND plan <> $4 LIMIT 1),
        (SELECT changed_at FROM effects WHERE alike = $1 AND phase = $3 AND plan <> $4 ORDER BY changed_at DESC LIMIT 1)";
    let read = |row: &mut Row| {
        Ok(Alike { unsettled: row.maybe_number::<i64>()?.is_some(), last_completed_at: row.maybe_time()? })
    };
    let found =
        sql(select, args![alike, Phase::Sent.as_str(), Phase::Done.as_str(), plan]).first(db, read).await?;
    found.ok_or(Error::Internal("the database gave no answer"))
}

/// An effect counts from its intent, so that concurrent plans cannot both spend the last of a budget.
/// The step that is asking is left out, so that sending it again does not count it twice.
pub async fn spent_since(db: &mut Db, plan: &Plan, step: &StepId, since: Timestamp) -> Result<Budget> {
    let select = "SELECT classes, COUNT(*), CAST(SUM(amount) AS BIGINT) FROM effects
        WHERE workspace = $1 AND agent = $2 AND changed_at > $3 AND phase IN ($4, $5)
            AND NOT (plan = $6 AND step = $7) GROUP BY classes";
    let groups = sql(
        select,
        args![plan.workspace, plan.agent, since, Phase::Sent.as_str(), Phase::Done.as_str(), plan.id, step],
    )
    .all(db, |row| {
        let (classes, count): (Vec<EffectClass>, u32) = (row.json()?, row.number()?);
        Ok(Budget {
            effects: classes.into_iter().map(|class| (class, count)).collect(),
            amount: Some(row.number()?),
        })
    })
    .await?;
    let mut spent = Budget::default();
    groups.iter().for_each(|group| spent.add(group));
    Ok(spent)
}
