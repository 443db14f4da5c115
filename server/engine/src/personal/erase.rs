//! Erasing values. Manifests and receipts hold only commitments to them, and stay as they are.

use contract::{
    address::Address,
    ids::WorkspaceId,
    problem::Code,
    receipt::{About, Actor, Event},
    stop::Cause,
    vault::{Entry, Slot, Vault},
    view::{Erasure, Kept},
};

use super::{PersonRequest, footprint::Footprint, officer};
use crate::{
    Caller, Engine, Error, Result,
    actions::required_reason,
    plan::Plan,
    store::{Db, Ledger, erasure, holds, mentions, vault, vault::Holder},
};

/// Others get their turn to write after this many plans.
pub(super) const PLANS_AT_ONCE: u32 = 50;

pub(super) async fn kept_because(db: &mut Db, plan: &Plan) -> Result<Option<Kept>> {
    let is_over = plan.state.has_ended() && plan.progress.flight.is_none() && plan.progress.audit.is_none();
    let is_held = holds::cover(db, &plan.workspace, &plan.id).await?;
    Ok(is_held.then_some(Kept::OnHold).or((!is_over).then_some(Kept::UnderWay)))
}

/// Erases some of the reasons that belong to no plan, unless they name somebody on hold. Returns how many.
pub(super) async fn erase_reasons(ledger: &mut Ledger, goes: impl Fn(&Slot, &Entry) -> bool) -> Result<u64> {
    let workspace: WorkspaceId = ledger.workspace.clone();
    let (holder, held) = (Holder::Workspace(&workspace), holds::list(ledger.db(), &workspace, None).await?);
    let reasons = vault::load_all(ledger.db(), holder).await?;
    let is_held = |entry: &Entry| {
        let named = Address::in_value(&entry.value);
        held.iter().any(|hold| named.contains(&hold.address))
    };
    let kept = reasons.entries().filter(|(slot, entry)| !goes(slot, entry) || is_held(entry));
    let kept: Vault = kept.map(|(slot, entry)| (slot.clone(), entry.clone())).collect();
    let erased = reasons.entries().count() - kept.entries().count();
    if erased > 0 {
        vault::replace(ledger.db(), holder, &kept).await?;
    }
    Ok(erased as u64)
}

fn without(address: &Address, reason: &str) -> Result<String> {
    let pattern = regex::Regex::new(&format!("(?i){}", regex::escape(address.as_str())))
        .map_err(|_| Error::Internal("an address cannot be searched for"))?;
    Ok(pattern.replace_all(reason, "[erased]").into_owned())
}

impl Engine {
    /// Asking again is safe, and finishes an erasure that a crash cut short.
    pub async fn erase_person(&self, caller: &Caller, request: PersonRequest) -> Result<Erasure> {
        officer(caller)?;
        let reason = without(&request.address, &required_reason(&request.reason)?)?;
        let (engine, caller) = (self.clone(), caller.clone());
        // A browser that stops waiting must not leave it half done.
        self.runner.tasks.spawn(async move { engine.erase(&caller, &request.address, &reason).await }).await?
    }

    async fn erase(&self, caller: &Caller, address: &Address, reason: &str) -> Result<Erasure> {
        let workspace = &caller.workspace;
        let mut ledger = Ledger::open(self, workspace).await?;
        if !holds::list(ledger.db(), workspace, Some(address)).await?.is_empty() {
            let fix = "Nothing was erased. Release the hold first.";
            return Err(Code::OnHold.because("This person's values are on hold.", fix).into());
        }
        let values =
            erase_reasons(&mut ledger, |_, entry| Address::in_value(&entry.value).contains(address)).await?;
        let about = About { reason: Some(ledger.keep_reason(None, reason).await?), ..About::default() };
        let receipt = ledger.record(Event::ErasureOrdered, caller.actor(), about.clone());
        let plans = mentions::plans(ledger.db(), workspace, address, None, u32::MAX).await?;
        ledger.commit().await?;

        let mut done = Erasure { receipt, values, ..Erasure::default() };
        for plans in plans.chunks(PLANS_AT_ONCE as usize) {
            let mut ledger = Ledger::open(self, workspace).await?;
            for (_, id) in plans {
                let mut plan = ledger.plan(id).await?;
                // Nobody is waiting for an agent's unsubmitted calls, so they must not delay an erasure.
                if plan.progress.is_bench && !holds::cover(ledger.db(), workspace, id).await? {
                    plan.stop(&mut ledger, caller.actor(), Cause::PlanStopped.into(), None);
                }
                match kept_because(ledger.db(), &plan).await? {
                    Some(Kept::UnderWay) => done.under_way += 1,
                    Some(Kept::OnHold) => done.on_hold += 1,
                    None => {
                        let values = vault::load(ledger.db(), id).await?;
                        let kept = Footprint::of(address, &plan, &values).remainder()?;
                        let by = (caller.actor(), about.clone());
                        done.values += self.keep_only(&mut ledger, &mut plan, (&values, &kept), by).await?;
                        done.plans += 1;
                    }
                }
            }
            ledger.commit().await?;
        }
        self.erase_findings_of(caller, address, &about, &mut done).await?;
        self.store.scrub().await.map_err(|error| {
            tracing::error!(%error, "the database's files could not be rewritten after an erasure");
            Code::Unavailable.because(
                "The values are erased, but the database's files may still hold traces of them.",
                "Erase again once any backup has finished. If this goes on, ask the operator to look in the server's log.",
            )
        })?;
        Ok(done)
    }

    /// Leaves a plan with `kept` of its `values`, and with nothing derived from the rest. Returns how many went.
    pub(super) async fn keep_only(
        &self,
        ledger: &mut Ledger,
        plan: &mut Plan,
        (values, kept): (&Vault, &Vault),
        (actor, about): (Actor, About),
    ) -> Result<u64> {
        let gone: Vec<&Slot> =
            values.entries().map(|(slot, _)| slot).filter(|slot| kept.entry(slot).is_none()).collect();
        if let Some(sealed) = &plan.manifest {
            plan.summary = self.summary(sealed, kept);
        }
        (plan.fingerprint, plan.progress.has_erased_values) = (None, true);
        vault::replace(ledger.db(), Holder::Plan(&plan.id), kept).await?;
        erasure::forget_derived(ledger.db(), plan, &gone.iter().filter_map(|slot| slot.step()).collect())
            .await?;
        let count = gone.len() as u64;
        plan.record(ledger, Event::Erased, actor, About { count: Some(count), ..about });
        ledger.save(plan).await?;
        Ok(count)
    }
}
