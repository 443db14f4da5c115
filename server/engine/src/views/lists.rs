//! The inbox, lists of plans, the directory, and what every page shows.

use contract::{
    ids::PersonId,
    vault::Slot,
    view::*,
    vocabulary::{PlanState, Role},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{page, page_size, status::reason_for};
use crate::{
    Caller, Engine, Error, Result,
    actions::MAY_HALT,
    plan::{Flight, Plan},
    store::{
        Db, agents, people, plans, plans::Awaiting, plans::Filter, vault, vault::Holder, workspaces,
        workspaces::Halt,
    },
};
use crate::{catalog::OperationKind, store::invitations};
use contract::time::Span;

const INBOX_ROWS: u32 = 200;
const RECENT_ROWS: u32 = 10;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanQuery {
    pub state: Option<PlanState>,
    /// The `next` of the page before.
    pub after: Option<u64>,
    pub limit: Option<u32>,
}

impl Engine {
    pub(crate) fn row(&self, plan: Plan) -> PlanRow {
        let (review_url, stop) = (self.review_url(&plan), plan.progress.stop.as_ref());
        // A list shows no step for "this step" to mean.
        let sentence = plan
            .stop_sentence()
            .map(|sentence| sentence.replace("this step", "a step").replace("This step", "A step"));
        // The runner records an expiry within a moment. A list should not wait for that.
        let has_expired = plan.progress.expires_at.is_some_and(|expiry| self.now() >= expiry);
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
            stop_reason: stop.map(|stop| stop.cause.reason()),
            stop: sentence,
        }
    }

    /// Newest first.
    pub async fn plans(&self, caller: &Caller, query: &PlanQuery) -> Result<Page<PlanRow>> {
        if caller.role().is_some() {
            caller.person_who_may(&[Role::Owner, Role::Manager, Role::Compliance], "list plans")?;
        }
        let size = page_size(query.limit);
        let filter = Filter {
            scope: caller.scope(),
            state: query.state,
            needing_attention: false,
            before: query.after,
            limit: size + 1,
        };
        let plans = plans::list(&mut *self.store.read().await?, &caller.workspace, filter).await?;
        Ok(page(plans, size, |plan| plan.number, |plan| self.row(plan)))
    }

    fn awaiting<'a>(&self, caller: &'a Caller, person: &'a PersonId, role: Role) -> Awaiting<'a> {
        Awaiting { workspace: &caller.workspace, person, is_manager: role == Role::Manager, now: self.now() }
    }

    pub async fn inbox(&self, caller: &Caller) -> Result<Inbox> {
        let (person, role) = caller.person_who_may(&[Role::Owner, Role::Manager], "have an inbox")?;
        let (mut db, awaiting) = (self.store.read().await?, self.awaiting(caller, person, role));
        let filter = |needing_attention, limit| Filter {
            scope: caller.scope(),
            state: None,
            needing_attention,
            before: None,
            limit,
        };
        let waiting = awaiting.list(&mut db, INBOX_ROWS).await?;
        let waiting_count = match u32::try_from(waiting.len()) {
            Ok(count) if count < INBOX_ROWS => count,
            _ => awaiting.count(&mut db).await?,
        };
        let unfinished = plans::list(&mut db, &caller.workspace, filter(true, INBOX_ROWS)).await?;
        let mut recent = plans::list(&mut db, &caller.workspace, filter(false, 5 * RECENT_ROWS)).await?;
        recent.retain(|plan| {
            plan.digest.is_some() && waiting.iter().chain(&unfinished).all(|listed| listed.id != plan.id)
        });
        recent.truncate(RECENT_ROWS as usize);
        let (unconfirmed, unfinished) = unfinished
            .into_iter()
            .partition(|plan| plan.progress.flight.as_ref().is_some_and(Flight::is_unconfirmed));
        let rows = |plans: Vec<Plan>| plans.into_iter().map(|plan| self.row(plan)).collect();
        Ok(Inbox {
            now: awaiting.now,
            waiting: rows(waiting),
            waiting_count,
            unconfirmed: rows(unconfirmed),
            unfinished: rows(unfinished),
            recent: rows(recent),
        })
    }

    pub async fn workspaces_of(&self, person: &PersonId) -> Result<Vec<WorkspaceView>> {
        workspaces::of_person(&mut *self.store.read().await?, person).await
    }

    pub async fn frame(&self, caller: &Caller) -> Result<Frame> {
        let (person, role) = caller.person_who_may(Role::ALL, "open the console")?;
        let mut db = self.store.read().await?;
        let gone = || contract::problem::Problem::no_such("workspace");
        // Read first, so that a stream which starts here misses nothing that the page lacks.
        let state = workspaces::get(&mut db, &caller.workspace, false).await?.ok_or_else(gone)?;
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
            waiting_count: if role.can_own() {
                self.awaiting(caller, person, role).count(&mut db).await?
            } else {
                0
            },
            emergency_stop: emergency_stop(&mut db, caller, state.halt).await?,
            may_stop: MAY_HALT.contains(&role),
            last_receipt: state.last_receipt,
        })
    }

    pub async fn directory(&self, caller: &Caller) -> Result<Directory> {
        caller.person_who_may(&[Role::Admin, Role::Manager], "list people and agents")?;
        let mut db = self.store.read().await?;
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
        by: named(db, &halt.by).await?.name,
        reason: reason_for(caller, &values, halt.receipt),
    }))
}
