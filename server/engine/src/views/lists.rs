//! Lists of plans, and of a person's decisions.

use contract::{
    ids::AgentId,
    view::*,
    vocabulary::{Choice, PlanState, Role},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page_size;
use crate::{
    Caller, Engine, Result,
    caller::Who,
    plan::Plan,
    store::plan_lists::{Decided, Found, Listing},
    wording,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanQuery {
    pub state: Option<PlanState>,
    /// Words that must all occur in the title, the consequence, the agent's name or the id.
    pub search: Option<String>,
    pub agent: Option<AgentId>,
    /// Whether something leaves the workspace.
    pub leaves: Option<bool>,
    /// The `next` of the page before.
    pub after: Option<u64>,
    pub limit: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HistoryQuery {
    pub decision: Option<Choice>,
    /// As for a list of plans.
    pub search: Option<String>,
    /// The `next` of the page before.
    pub after: Option<u64>,
    pub limit: Option<u32>,
}

fn page<R, T>(found: Found<R>, show: impl FnMut(R) -> T) -> Page<T> {
    Page { items: found.rows.into_iter().map(show).collect(), next: found.next.map(|next| next.to_string()) }
}

fn listing<'a>(
    caller: &'a Caller,
    filter: &'a PlanFilter,
    before: Option<u64>,
    limit: Option<u32>,
) -> Listing<'a> {
    Listing { workspace: &caller.workspace, scope: caller.scope(), filter, before, limit: page_size(limit) }
}

impl Engine {
    pub(crate) fn row(&self, caller: &Caller, plan: Plan) -> PlanRow {
        let (review_url, stop) = (self.review_url(&plan), plan.progress.stop.as_ref());
        let sentence = plan.stop_sentence().map(|sentence| wording::about_some_step(&sentence));
        // The runner records an expiry within a moment. A list should not wait for that.
        let has_expired = plan.has_run_out(self.now());
        let is_open = plan.state == PlanState::AwaitingApproval && !has_expired;
        let (approvals_given, approvals_missing) = if is_open { plan.progress.approvals } else { (0, 0) };
        let is_second_approver =
            matches!(&caller.who, Who::Person(id, Role::Manager) if !plan.progress.owners.contains(id));
        PlanRow {
            id: plan.id,
            title: plan.summary.title,
            consequence: plan.summary.consequence,
            leaves: plan.summary.leaves,
            state: if has_expired { PlanState::Expired } else { plan.state },
            digest: plan.digest,
            round: plan.progress.round,
            review_url,
            agent: plan.agent,
            created_at: plan.created_at,
            expires_at: plan.progress.expires_at.filter(|_| !has_expired),
            stale_at: plan.progress.stale_at.filter(|_| is_open),
            approvals_missing,
            approvals_given,
            is_second_approval: is_open && plan.progress.manager_seat_open && is_second_approver,
            is_under_way: is_open && plan.progress.was_approved,
            stop_reason: stop.map(|stop| stop.cause.reason()),
            stop: sentence,
        }
    }

    /// Newest first.
    pub async fn plans(&self, caller: &Caller, query: &PlanQuery) -> Result<Page<PlanRow>> {
        if caller.role().is_some() {
            caller.person_who_may(&[Role::Owner, Role::Manager, Role::Compliance], "list plans")?;
        }
        let filter =
            PlanFilter { search: query.search.clone(), agent: query.agent.clone(), leaves: query.leaves };
        let listing = listing(caller, &filter, query.after, query.limit);
        let found = listing.plans(&mut self.store.read(), query.state).await?;
        Ok(page(found, |plan| self.row(caller, plan)))
    }

    /// The caller's own decisions, newest first.
    pub async fn history(&self, caller: &Caller, query: &HistoryQuery) -> Result<Page<PastDecision>> {
        let (person, _) =
            caller.person_who_may(&[Role::Owner, Role::Manager], "have decisions to look back on")?;
        let filter = PlanFilter { search: query.search.clone(), ..PlanFilter::default() };
        let listing = listing(caller, &filter, query.after, query.limit);
        let found = listing.decided_by(&mut self.store.read(), person, query.decision).await?;
        Ok(page(found, |Decided { plan, choice, at }| PastDecision {
            decision: choice,
            at,
            plan: self.row(caller, plan),
        }))
    }
}
