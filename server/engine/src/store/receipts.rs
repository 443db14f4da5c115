//! The receipt log, which is also the event stream.

use contract::{
    ids::{PlanId, WorkspaceId},
    json,
    receipt::{Event, Receipt},
};

use super::{
    Db,
    plans::Scope,
    sql::{ToArg, args, insert, sql},
};
use crate::Result;

pub async fn append(db: &mut Db, receipts: &[Receipt]) -> Result<()> {
    let row = |receipt: &Receipt| {
        Ok(args![
            receipt.workspace,
            receipt.number,
            receipt.about.plan,
            receipt.event,
            json::canonical(receipt)?
        ])
    };
    let rows = receipts.iter().map(row).collect::<Result<_>>()?;
    insert(db, "INSERT INTO receipts (workspace, number, plan, event, body) VALUES", rows, "").await
}

pub enum Selection<'a> {
    Plan(&'a PlanId),
    /// The receipts of the plans in scope, and if so marked, those that concern no plan.
    Workspace {
        id: &'a WorkspaceId,
        plans: Scope<'a>,
        and_its_own: bool,
    },
}

pub struct Range<'a> {
    pub after: Option<u64>,
    pub before: Option<u64>,
    pub newest_first: bool,
    pub limit: u32,
    /// Empty for all.
    pub events: &'a [Event],
}

pub async fn list(db: &mut Db, selection: Selection<'_>, range: Range<'_>) -> Result<Vec<Receipt>> {
    let select = sql("SELECT r.body FROM receipts r WHERE", args![]);
    let mut select = match selection {
        Selection::Plan(plan) => select.then("r.plan = ?", args![plan]),
        Selection::Workspace { id, plans: Scope::All, .. } => select.then("r.workspace = ?", args![id]),
        Selection::Workspace { id, plans, and_its_own } => {
            let visible = "r.workspace = ? AND ((r.plan IS NULL AND 1 = ?) OR EXISTS (SELECT 1 FROM plans p WHERE p.id = r.plan";
            plans.restrict(select.then(visible, args![id, and_its_own])).then("))", args![])
        }
    };
    if !range.events.is_empty() {
        select = select.then("AND r.event IN", args![]).then_list(range.events.iter().map(ToArg::to_arg));
    }
    let order =
        if range.newest_first { "ORDER BY r.number DESC LIMIT ?" } else { "ORDER BY r.number LIMIT ?" };
    let select = select.then_if("AND r.number > ?", range.after).then_if("AND r.number < ?", range.before);
    select.then(order, args![range.limit]).all(db, |row| row.json()).await
}
