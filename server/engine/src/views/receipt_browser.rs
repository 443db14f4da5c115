//! Receipts by filter, and the words that a page needs for them.

use std::collections::{BTreeMap, BTreeSet};

use contract::{
    ids::{PersonId, PlanId},
    problem::Problem,
    receipt::{Actor, ReceiptQuery},
    view::{Page, ReceiptBrowser, ReceiptView},
    vocabulary::Role,
};

use super::page_size;
use crate::{
    Caller, Engine, Result,
    proof::MAY_EXPORT,
    store::{Db, agents, people, plans, plans::Scope, receipt_search::Search},
};

/// The names of the people whom some receipts mention.
pub(crate) async fn names_in(db: &mut Db, receipts: &[ReceiptView]) -> Result<BTreeMap<PersonId, String>> {
    let mut ids = BTreeSet::new();
    for ReceiptView { receipt, .. } in receipts {
        let about = &receipt.about;
        ids.extend(if let Actor::Person { id, .. } = &receipt.actor { Some(id) } else { None });
        ids.extend(about.approvers.iter().flatten().chain(&about.person));
        ids.extend(about.delegation.as_ref().map(|delegation| &delegation.person));
    }
    Ok(people::named(db, ids).await?.into_iter().map(|person| (person.id, person.name)).collect())
}

impl Engine {
    /// A page can be short, or empty, and still have a `next`: one request looks only so far.
    pub async fn receipts(&self, caller: &Caller, query: &ReceiptQuery) -> Result<Page<ReceiptView>> {
        let between = match query.newest_first {
            true => (0, query.after.unwrap_or(u64::MAX)),
            false => (query.after.unwrap_or(0), u64::MAX),
        };
        self.receipts_between(caller, query, between).await
    }

    pub async fn receipt(&self, caller: &Caller, number: u64) -> Result<ReceiptView> {
        let around = (number.saturating_sub(1), number.saturating_add(1));
        let mut found = self.receipts_between(caller, &ReceiptQuery::default(), around).await?;
        Ok(found.items.pop().ok_or_else(|| Problem::no_such("receipt"))?)
    }

    async fn receipts_between(
        &self,
        caller: &Caller,
        query: &ReceiptQuery,
        between: (u64, u64),
    ) -> Result<Page<ReceiptView>> {
        let plans = match &query.plan {
            Some(plan) => self.read_plan(caller, plan).await.map(|_| Scope::All)?,
            None => caller.scope(),
        };
        let (and_its_own, limit) = (caller.role() == Some(Role::Admin), page_size(query.limit));
        let search = Search { workspace: &caller.workspace, plans, and_its_own, query, between, limit };
        let found = search.run(&mut self.store.read()).await?;
        Ok(Page {
            items: self.explained_texts(found.receipts)?,
            next: found.next.map(|next| next.to_string()),
        })
    }

    /// Adds to receipts that the caller was given.
    pub async fn receipt_browser(
        &self,
        caller: &Caller,
        receipts: Page<ReceiptView>,
    ) -> Result<ReceiptBrowser> {
        let (_, role) = caller.person_who_may(Role::ALL, "browse receipts")?;
        let (mut db, workspace) = (self.store.read(), &caller.workspace);
        let mut titles = BTreeMap::new();
        let ids: BTreeSet<&PlanId> =
            receipts.items.iter().flat_map(|view| &view.receipt.about.plan).collect();
        for id in ids {
            titles
                .extend(plans::get(&mut db, workspace, id).await?.map(|plan| (plan.id, plan.summary.title)));
        }
        let (mut people, mut agents) = (names_in(&mut db, &receipts.items).await?, BTreeSet::new());
        agents.extend(receipts.items.iter().filter_map(|view| view.receipt.about.agent.clone()));
        if matches!(caller.scope(), Scope::All) {
            let members = people::directory(&mut db, workspace).await?;
            people.extend(members.into_iter().map(|member| (member.person.id, member.person.name)));
            agents.extend(agents::all(&mut db, workspace).await?.into_iter().map(|agent| agent.id));
        }
        let catalog = &self.setup(workspace).catalog;
        let operations: BTreeSet<_> =
            catalog.operations().map(|operation| operation.id.name.clone()).collect();
        Ok(ReceiptBrowser {
            receipts,
            titles,
            people,
            agents: agents.into_iter().collect(),
            operations: operations.into_iter().collect(),
            targets: catalog.systems().iter().map(|system| system.target.clone()).collect(),
            may_export: MAY_EXPORT.contains(&role),
        })
    }
}
