//! Decisions: one row per reviewer, plan, digest and round.

use contract::{
    digest::Digest,
    gate::Signature,
    ids::{PersonId, PlanId},
    time::Timestamp,
    vocabulary::Choice,
};

use super::{
    Db,
    sql::{args, sql},
};
use crate::Result;

#[derive(Clone)]
pub struct Decision {
    pub person: PersonId,
    pub digest: Digest,
    pub round: u32,
    pub choice: Choice,
    pub receipt: u64,
    pub at: Timestamp,
    pub looked_at: Timestamp,
    /// The receipt and time of an approval's withdrawal.
    pub withdrawn: Option<(u64, Timestamp)>,
}

impl Decision {
    pub fn is_standing_approval(&self) -> bool {
        self.choice == Choice::Approve && self.withdrawn.is_none()
    }

    pub fn signature(&self) -> Option<Signature> {
        let Self { digest, round, looked_at, .. } = *self;
        self.is_standing_approval().then(|| Signature {
            person: self.person.clone(),
            digest,
            round,
            looked_at,
        })
    }
}

pub async fn insert(db: &mut Db, plan: &PlanId, made: &Decision) -> Result<()> {
    let insert = "INSERT INTO decisions (plan, round, person, digest, choice, receipt, decided_at, looked_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    let values =
        args![plan, made.round, made.person, made.digest, made.choice, made.receipt, made.at, made.looked_at];
    db.note(plan).into_iter().flat_map(|known| &mut known.decisions).for_each(|all| all.push(made.clone()));
    sql(insert, values).noted().queue(db).await
}

pub async fn withdraw(
    db: &mut Db,
    plan: &PlanId,
    made: &Decision,
    receipt: u64,
    at: Timestamp,
) -> Result<()> {
    let update = "UPDATE decisions SET withdrawal_receipt = $4, withdrawn_at = $5 WHERE plan = $1 AND round = $2 AND person = $3";
    sql(update, args![plan, made.round, made.person, receipt, at]).run(db).await.map(drop)
}

/// Oldest first.
pub async fn of_plan(db: &mut Db, plan: &PlanId) -> Result<Vec<Decision>> {
    if let Some(made) = db.recall(plan, |known| known.decisions.clone()) {
        return Ok(made);
    }
    let select = "SELECT person, digest, round, choice, receipt, decided_at, looked_at, withdrawal_receipt, withdrawn_at
        FROM decisions WHERE plan = $1 ORDER BY receipt";
    sql(select, args![plan])
        .all(db, |row| {
            Ok(Decision {
                person: row.text()?,
                digest: row.text()?,
                round: row.number()?,
                choice: row.text()?,
                receipt: row.number()?,
                at: row.time()?,
                looked_at: row.time()?,
                withdrawn: row.maybe_number()?.zip(row.maybe_time()?),
            })
        })
        .await
}
