//! The receipt log, which is also the event stream.

use std::collections::BTreeSet;

use contract::{
    ids::{PlanId, TargetId, WorkspaceId},
    json,
    proof::merkle::Hash,
    receipt::{Event, Outcome, Receipt},
    stop::StopReason,
    time::Timestamp,
    trace::TraceId,
    vocabulary::{Choice, PlanState},
};

use super::{
    Db, decisions,
    plans::Scope,
    sql::{Sql, ToArg, args, insert, sql},
    tree,
};
use crate::Result;

/// What the next receipt is added to.
pub struct Tip {
    pub size: u64,
    pub tree_edge: String,
    pub latest_at: Timestamp,
}

pub async fn append(db: &mut Db, workspace: &WorkspaceId, tip: &Tip, receipts: &[Receipt]) -> Result<Tip> {
    let (mut tree, mut latest_at) = (tree::frontier(tip.size, &tip.tree_edge)?, tip.latest_at);
    let row = |receipt: &Receipt| {
        let (body, about) = (json::canonical(receipt)?, &receipt.about);
        let opens_plan = matches!(receipt.event, Event::Drafted | Event::Sealed);
        latest_at = latest_at.max(receipt.at);
        Ok(args![
            workspace,
            receipt.number,
            about.plan,
            receipt.event,
            tree::encode(&tree.push(Hash::of_leaf(body.as_bytes()))),
            body,
            receipt.at,
            receipt.at < latest_at,
            receipt.actor.id(),
            about.operation.as_ref().map(|operation| operation.name.as_str()),
            about.target.as_ref().map(TargetId::as_str),
            about.outcome.map(Outcome::as_str),
            about.stop_reason.map(StopReason::as_str),
            about.trace_id.as_ref().filter(|_| opens_plan).map(TraceId::as_str),
        ])
    };
    let rows = receipts.iter().map(row).collect::<Result<_>>()?;
    let head = "INSERT INTO receipts (workspace, number, plan, event, hashes, body,
        at, is_late, actor, operation, target, outcome, stop_reason, trace) VALUES";
    insert(db, head, rows, "").await?;
    index_by_approver(db, receipts).await?;
    Ok(Tip { size: tree.size(), tree_edge: tree::encode(tree.edge()), latest_at })
}

async fn index_by_approver(db: &mut Db, receipts: &[Receipt]) -> Result<()> {
    let mut rows = Vec::new();
    for run in receipts.chunk_by(|one, next| one.about.plan == next.about.plan) {
        let plan = run
            .iter()
            .find(|receipt| may_follow_an_approval(receipt))
            .and_then(|receipt| receipt.about.plan.as_ref());
        let Some(plan) = plan else { continue };
        let made = decisions::of_plan(db, plan).await?;
        for Receipt { workspace, number, .. } in run {
            let approvals =
                made.iter().filter(|made| made.choice == Choice::Approve && made.receipt <= *number);
            let approvers: BTreeSet<_> = approvals.map(|made| &made.person).collect();
            rows.extend(approvers.into_iter().map(|person| args![workspace, person, number]));
        }
    }
    insert(db, "INSERT INTO approved_receipts (workspace, person, number) VALUES", rows, "").await
}

fn may_follow_an_approval(Receipt { event, about, .. }: &Receipt) -> bool {
    let is_sealing =
        matches!(event, Event::Read | Event::Sealed) && about.state == Some(PlanState::AwaitingApproval);
    about.round.is_some() && !is_sealing
}

/// Narrows a query in which receipts are called `r`.
pub(super) fn visible(select: Sql, plans: Scope, and_its_own: bool) -> Sql {
    let start = "AND ((r.plan IS NULL AND 1 = ?) OR EXISTS (SELECT 1 FROM plans p WHERE p.id = r.plan";
    plans.restrict(select.then(start, args![and_its_own])).then("))", args![])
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
            visible(select.then("r.workspace = ?", args![id]), plans, and_its_own)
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
