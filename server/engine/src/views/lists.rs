//! Lists of plans and of a person's decisions, the directory, and what every page shows.

use contract::{
    ids::{AgentId, PersonId},
    time::Span,
    vault::Slot,
    view::*,
    vocabulary::{Choice, PlanState, Role},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{page_size, status::reason_for};
use crate::{
    Caller, Engine, Error, Result,
    actions::MAY_HALT,
    caller::Who,
    catalog::OperationKind,
    plan::Plan,
    store::{
        Db, agents, invitations, people,
        plan_lists::{Decided, Found, Listing},
        vault::{self, Holder},
        workspaces::{self, Halt, HaltedBy},
    },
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
        let has_expired = plan.progress.expires_at.is_some_and(|expiry| self.now() >= expiry);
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

    pub async fn workspaces_of(&self, person: &PersonId) -> Result<Vec<WorkspaceView>> {
        workspaces::of_person(&mut self.store.read(), person).await
    }

    pub async fn frame(&self, caller: &Caller) -> Result<Frame> {
        let (person, role) = caller.person_who_may(Role::ALL, "open the console")?;
        let mut db = self.store.read();
        let gone = || contract::problem::Problem::no_such("workspace");
        // Read first, so that a stream which starts here misses nothing that the page lacks.
        let state = workspaces::get(&mut db, &caller.workspace).await?.ok_or_else(gone)?;
        let workspaces = workspaces::of_person(&mut db, person).await?;
        Ok(Frame {
            person: named(&mut db, person).await?,
            role,
            workspace: workspaces
                .iter()
                .find(|workspace| workspace.id == caller.workspace)
                .cloned()
                .ok_or_else(gone)?,
            workspaces,
            waiting_count: if role.can_own() { self.badge(&mut db, caller).await? } else { 0 },
            emergency_stop: emergency_stop(&mut db, caller, state.halt).await?,
            may_stop: MAY_HALT.contains(&role),
            last_receipt: state.last_receipt,
        })
    }

    pub async fn directory(&self, caller: &Caller) -> Result<Directory> {
        caller.person_who_may(&[Role::Admin, Role::Manager], "list people and agents")?;
        let mut db = self.store.read();
        let mut agents = Vec::new();
        for agents::Agent { id, authority, halt } in agents::all(&mut db, &caller.workspace).await? {
            agents.push(AgentView {
                id,
                acts_for: named(&mut db, &authority.delegation.terms.person).await?,
                in_force: authority.in_force(self.now()).is_ok(),
                delegation_version: authority.delegation.version,
                delegation_expires_at: authority.delegation.terms.expires_at,
                grant_version: authority.grant.version,
                grant: authority.grant.terms,
                emergency_stop: emergency_stop(&mut db, caller, halt).await?,
            });
        }
        let catalog = &self.setup(&caller.workspace).catalog;
        let systems = catalog.systems().iter().map(|system| {
            let own = || catalog.operations().filter(|operation| operation.system.id == system.id);
            let unclassified = own().filter(|operation| operation.entry.kind == OperationKind::Unclassified);
            let last_call = system.reader.last_call().map(|(since, worked)| {
                let since = Span::milliseconds(since.as_millis().try_into().unwrap_or_default());
                LastCall { at: self.now() - since, worked }
            });
            SystemView {
                id: system.id.clone(),
                name: system.name.clone(),
                operations: own().map(|operation| operation.id.name.to_string()).collect(),
                unclassified: unclassified.map(|operation| operation.id.name.to_string()).collect(),
                last_call,
            }
        });
        let mut people = people::directory(&mut db, &caller.workspace).await?;
        for (person, until) in invitations::open_in(&mut db, &caller.workspace).await? {
            let invited = people.iter_mut().filter(|member| member.person.id == person);
            invited.for_each(|member| member.invited_until = Some(until));
        }
        Ok(Directory { systems: systems.collect(), people, agents })
    }
}

async fn named(db: &mut Db, person: &PersonId) -> Result<PersonView> {
    people::named(db, [person])
        .await?
        .pop()
        .ok_or(Error::Internal("a record names a person who does not exist"))
}

async fn emergency_stop(db: &mut Db, caller: &Caller, halt: Option<Halt>) -> Result<Option<EmergencyStop>> {
    let Some(halt) = halt else { return Ok(None) };
    let values =
        vault::load_some(db, Holder::Workspace(&caller.workspace), &[Slot::reason(halt.receipt)]).await?;
    Ok(Some(EmergencyStop {
        at: halt.at,
        by: match &halt.by {
            HaltedBy::Person(person) => Some(named(db, person).await?.name),
            HaltedBy::Operator => Some("the operator".to_owned()),
            HaltedBy::Restore => None,
        },
        reason: reason_for(caller, &values, halt.receipt),
    }))
}
