//! Finds the earlier plan that answers a repeated request.

use contract::{digest::Digest, ids::PlanId, problem::Code, time::Timestamp};
use serde_json::{Value, json};

use crate::{
    Caller, Result,
    plan::Plan,
    store::{Db, Ledger, plans},
};

/// An idempotency key, scoped to its agent, and the request that it came with.
#[derive(Clone, Copy)]
pub(super) struct RequestKey {
    pub key: Digest,
    pub request: Digest,
}

impl RequestKey {
    pub(super) fn new(caller: &Caller, key: &Value, request: &Value) -> Result<Self> {
        Ok(Self {
            key: Digest::of_json(&json!([caller.workspace, caller.agent()?, key])),
            request: Digest::of_json(&json!([key, request])),
        })
    }

    pub(super) async fn earlier_plan(self, db: &mut Db, now: Timestamp) -> Result<Option<PlanId>> {
        match plans::by_request_key(db, self.key, now).await? {
            Some((request, _)) if request != self.request => Err(Code::KeyReused
                .because(
                    "This Idempotency-Key was used for a different proposal.",
                    "Use a new key for each proposal.",
                )
                .into()),
            earlier => Ok(earlier.map(|(_, plan)| plan)),
        }
    }

    pub(super) async fn keep(self, ledger: &mut Ledger, plan: &PlanId) -> Result<()> {
        let until = ledger.now + ledger.setup.settings.repeats_answered_for;
        plans::keep_request_key(ledger.db(), self.key, self.request, plan, until).await
    }
}

/// The plan that answers a repeat: by its key, or because the same steps are live or were just rejected.
pub(super) async fn earlier_plan(
    ledger: &mut Ledger,
    key: Option<RequestKey>,
    fingerprint: Digest,
) -> Result<Option<Plan>> {
    let now = ledger.now;
    if let Some(key) = key
        && let Some(id) = key.earlier_plan(ledger.db(), now).await?
    {
        return ledger.plan(&id).await.map(Some);
    }
    for id in plans::with_fingerprint(ledger.db(), fingerprint).await? {
        let mut plan = ledger.plan(&id).await?;
        if plan.catch_up(ledger) {
            ledger.save(&plan).await?;
        }
        let is_recent = plan
            .progress
            .ended_at
            .is_none_or(|ended| now < ended + ledger.setup.settings.repeats_answered_for);
        if plan.fingerprint.is_some() && is_recent {
            return Ok(Some(plan));
        }
    }
    Ok(None)
}
