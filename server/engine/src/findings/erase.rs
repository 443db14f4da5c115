//! Erasing a finding's values. Its text seldom says which part is about whom, so all of it goes.

use contract::{
    address::Address,
    ids::WorkspaceId,
    receipt::{About, Actor, Event},
    time::Timestamp,
    vault::Vault,
    view::{ConcernedFinding, Erasure},
};

use super::Finding;
use crate::{
    Caller, Engine, Result,
    store::{Db, Ledger, findings, holds, vault, vault::Holder},
};

pub async fn concerning(
    db: &mut Db,
    workspace: &WorkspaceId,
    address: &Address,
) -> Result<Vec<ConcernedFinding>> {
    let mut found = Vec::new();
    for Finding { id, created_at, .. } in findings::mentioning(db, workspace, address).await? {
        let is_on_hold = holds::cover_values(db, workspace, Holder::Finding(&id)).await?;
        found.push(ConcernedFinding { finding: id, created_at, is_on_hold });
    }
    Ok(found)
}

/// Returns how many values went, or `None` if a hold covers them.
async fn erase(
    ledger: &mut Ledger,
    mut finding: Finding,
    actor: Actor,
    about: &About,
) -> Result<Option<u64>> {
    let holder = Holder::Finding(&finding.id);
    if holds::cover_values(ledger.db(), &finding.workspace, holder).await? {
        return Ok(None);
    }
    let count = vault::load_all(ledger.db(), holder).await?.entries().count() as u64;
    vault::replace(ledger.db(), holder, &Vault::default()).await?;
    // A hash without a salt would let somebody test a guess.
    (finding.first_report, finding.latest_report, finding.written_at) = (None, None, None);
    let reviews = finding.round.claims.iter_mut().flat_map(|claim| &mut claim.reviews);
    reviews.for_each(|review| review.has_lapsed = true);
    finding.record(ledger, Event::Erased, actor, About { count: Some(count), ..about.clone() });
    finding.save(ledger).await.map(|()| Some(count))
}

pub async fn erase_older(ledger: &mut Ledger, cutoff: Timestamp, about: &About) -> Result<()> {
    let workspace = ledger.workspace.clone();
    for finding in findings::written_before(ledger.db(), &workspace, cutoff).await? {
        erase(ledger, finding, Actor::Server, about).await?;
    }
    Ok(())
}

impl Engine {
    pub(crate) async fn erase_findings_of(
        &self,
        caller: &Caller,
        address: &Address,
        about: &About,
        done: &mut Erasure,
    ) -> Result<()> {
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        for finding in findings::mentioning(ledger.db(), &caller.workspace, address).await? {
            match erase(&mut ledger, finding, caller.actor(), about).await? {
                Some(values) => (done.findings, done.values) = (done.findings + 1, done.values + values),
                None => done.findings_on_hold += 1,
            }
        }
        ledger.commit().await
    }
}
