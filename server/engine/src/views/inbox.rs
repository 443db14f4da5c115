//! What needs an owner or a manager.

use contract::{
    ids::PlanId,
    view::{Inbox, PlanFilter, PlanRow},
    vocabulary::Role,
};

use crate::{
    Caller, Engine, Result,
    plan::{Flight, Plan},
    store::{
        Db, agents,
        inbox::{Desk, Tray},
        plan_lists::Listing,
    },
};

const INBOX_ROWS: u32 = 200;
const RECENT_ROWS: u32 = 10;

impl Engine {
    fn desk<'a>(&self, caller: &'a Caller) -> Result<Desk<'a>> {
        let (person, role) = caller.person_who_may(&[Role::Owner, Role::Manager], "have an inbox")?;
        let (workspace, scope) = (&caller.workspace, caller.scope());
        Ok(Desk { workspace, person, scope, is_manager: role == Role::Manager, now: self.now() })
    }

    pub(super) async fn badge(&self, db: &mut Db, caller: &Caller) -> Result<u32> {
        let (desk, all) = (self.desk(caller)?, PlanFilter::default());
        let attention = if desk.is_manager { desk.count(db, Tray::Attention, &all).await? } else { 0 };
        Ok(desk.count(db, Tray::Waiting, &all).await? + attention)
    }

    pub async fn inbox(&self, caller: &Caller, filter: &PlanFilter) -> Result<Inbox> {
        let (desk, mut db) = (self.desk(caller)?, self.store.read());
        let (waiting, waiting_count) = counted(&mut db, &desk, Tray::Waiting, filter).await?;
        let (attention, attention_count) = counted(&mut db, &desk, Tray::Attention, filter).await?;
        let latest = Listing {
            workspace: desk.workspace,
            scope: desk.scope,
            filter,
            before: None,
            limit: 5 * RECENT_ROWS,
        };
        let mut recent = latest.plans(&mut db, None).await?.rows;
        recent.retain(|plan| {
            plan.digest.is_some() && waiting.iter().chain(&attention).all(|listed| listed.id != plan.id)
        });
        recent.truncate(RECENT_ROWS as usize);
        let (unconfirmed, unfinished) = attention
            .into_iter()
            .partition(|plan| plan.progress.flight.as_ref().is_some_and(Flight::is_unconfirmed));
        let rows = |plans: Vec<Plan>| plans.into_iter().map(|plan| self.row(caller, plan)).collect();
        Ok(Inbox {
            now: desk.now,
            waiting: rows(waiting),
            waiting_count,
            unconfirmed: rows(unconfirmed),
            unfinished: rows(unfinished),
            attention_count,
            recent: rows(recent),
            agents: agents::all(&mut db, desk.workspace).await?.into_iter().map(|agent| agent.id).collect(),
        })
    }

    /// The plan that follows this one in the caller's inbox, starting again from the top after the last.
    pub async fn next_waiting(
        &self,
        caller: &Caller,
        id: &PlanId,
        filter: &PlanFilter,
    ) -> Result<Option<PlanRow>> {
        let (desk, current) = (self.desk(caller)?, self.read_plan(caller, id).await?);
        let next = desk.after(&mut self.store.read(), &current, filter).await?;
        Ok(next.map(|plan| self.row(caller, plan)))
    }
}

async fn counted(db: &mut Db, desk: &Desk<'_>, tray: Tray, filter: &PlanFilter) -> Result<(Vec<Plan>, u32)> {
    let plans = desk.list(db, tray, filter, INBOX_ROWS).await?;
    let count = match u32::try_from(plans.len()) {
        Ok(count) if count < INBOX_ROWS => count,
        _ => desk.count(db, tray, filter).await?,
    };
    Ok((plans, count))
}
