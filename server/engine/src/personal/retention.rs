//! The retention period, after which the server erases all the values of a plan that has ended.

use contract::{
    ids::{PlanId, WorkspaceId},
    problem::Code,
    receipt::{About, Actor, Event},
    time::{Span, Timestamp},
    vault::Vault,
    view::Retention,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    erase::{PLANS_AT_ONCE, erase_reasons, kept_because},
    officer,
};
use crate::{
    Caller, Engine, Error, Result,
    actions::required_reason,
    findings,
    plan::Plan,
    store::{Ledger, erasure, holds, receipt_search, vault, workspaces},
};

const MOST_DAYS: u32 = 36_500;
const STARTS_AFTER: Span = Span::hours(24);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetentionRequest {
    /// `null` keeps values until somebody erases them. It must be given.
    #[serde(deserialize_with = "Option::deserialize")]
    pub days: Option<u32>,
    pub reason: String,
}

impl Engine {
    pub async fn retention(&self, caller: &Caller) -> Result<Retention> {
        officer(caller)?;
        holds::retention(&mut self.store.read(), &caller.workspace).await
    }

    pub async fn set_retention(&self, caller: &Caller, request: RetentionRequest) -> Result<Retention> {
        officer(caller)?;
        let (days, reason) = (request.days, required_reason(&request.reason)?);
        if days.is_some_and(|days| !(1..=MOST_DAYS).contains(&days)) {
            let fix = format!("Give 1 to {MOST_DAYS} days, or none to keep values until they are erased.");
            return Err(Code::InvalidValue
                .because("That is not a retention period.", fix)
                .at("/days")
                .into());
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let starts_at = ledger.now + STARTS_AFTER;
        holds::set_retention(ledger.db(), &caller.workspace, days, starts_at).await?;
        let reason = Some(ledger.keep_reason(None, &reason).await?);
        ledger.record(Event::RetentionChanged, caller.actor(), About { days, reason, ..About::default() });
        ledger.commit().await?;
        Ok(Retention { days, starts_at: days.map(|_| starts_at) })
    }

    /// Runs beside the sweep, which must go on waking plans however much there is to erase.
    pub(crate) fn apply_retention(&self) {
        let engine = self.clone();
        self.runner.tasks.spawn(async move {
            let work = async {
                let workspaces = workspaces::all(&mut engine.store.read()).await?;
                for workspace in workspaces {
                    if let Err(error) = engine.erase_what_is_old(&workspace).await {
                        tracing::error!(%workspace, %error, "could not erase the values that are past their retention period");
                    }
                }
                Result::<()>::Ok(())
            };
            if let Some(Err(error)) = engine.runner.closing.run_until_cancelled(work).await {
                tracing::error!(%error, "could not list the workspaces to apply their retention periods");
            }
        });
    }

    async fn erase_what_is_old(&self, workspace: &WorkspaceId) -> Result<()> {
        let mut after = (Timestamp::from_millis(0), 0);
        loop {
            let mut ledger = Ledger::open(self, workspace).await?;
            // Holds that were placed since a backup are lost, until somebody places them again.
            if ledger.halt.as_ref().is_some_and(workspaces::Halt::follows_restore) {
                return Ok(());
            }
            let Retention { days, starts_at } = holds::retention(ledger.db(), workspace).await?;
            let Some(period) = days.filter(|_| starts_at <= Some(ledger.now)) else { return Ok(()) };
            let cutoff = ledger.now - Span::days(period.into());
            let about = About { days, ..About::default() };
            let old = erasure::with_values(ledger.db(), workspace, after, cutoff, PLANS_AT_ONCE).await?;
            if old.is_empty() {
                findings::erase_older(&mut ledger, cutoff, &about).await?;
                let young =
                    receipt_search::first_since(ledger.db(), workspace, cutoff).await?.unwrap_or(u64::MAX);
                let is_old = |receipt: u64| receipt < young;
                let count = erase_reasons(&mut ledger, |slot, _| slot.receipt().is_some_and(is_old)).await?;
                if count > 0 {
                    ledger.record(Event::Erased, Actor::Server, About { count: Some(count), ..about });
                }
                return ledger.commit().await;
            }
            for (age, id) in old {
                after = age;
                match if_erasable(&mut ledger, &id, cutoff).await {
                    Ok(Some((mut plan, values))) => {
                        let by = (Actor::Server, about.clone());
                        self.keep_only(&mut ledger, &mut plan, (&values, &Vault::default()), by).await?;
                        erasure::mark_emptied(ledger.db(), &id).await?;
                    }
                    Ok(None) => {}
                    // One damaged plan must not keep the values of all that follow it.
                    Err(Error::Internal(error)) => {
                        tracing::error!(plan = %id, error, "could not read a plan to apply the retention period");
                    }
                    Err(error) => return Err(error),
                }
            }
            ledger.commit().await?;
        }
    }
}

/// A plan with its values, if it ended before `cutoff` and nothing keeps them.
async fn if_erasable(ledger: &mut Ledger, id: &PlanId, cutoff: Timestamp) -> Result<Option<(Plan, Vault)>> {
    let plan = ledger.plan(id).await?;
    if plan.progress.ended_at.is_none_or(|ended| ended >= cutoff)
        || kept_because(ledger.db(), &plan).await?.is_some()
    {
        return Ok(None);
    }
    Ok(Some((plan, vault::load(ledger.db(), id).await?)))
}
