//! The plans that wait for a person.

use contract::{
    ids::{PersonId, WorkspaceId},
    time::Timestamp,
    view::PlanFilter,
    vocabulary::PlanState,
};

use super::{
    Db,
    plan_filter::{Among, narrowed},
    plans::{COLUMNS, Scope, plan},
    sql::{Sql, args, sql},
};
use crate::{Result, plan::Plan};

/// A person's inbox. The badge and the list share its conditions, so they cannot disagree.
pub struct Desk<'a> {
    pub workspace: &'a WorkspaceId,
    pub person: &'a PersonId,
    pub scope: Scope<'a>,
    pub is_manager: bool,
    pub now: Timestamp,
}

#[derive(Clone, Copy)]
pub enum Tray {
    /// Waits for the person's decision.
    Waiting,
    /// Is unconfirmed, or was approved and did not finish.
    Attention,
}

impl Desk<'_> {
    fn tray(&self, columns: &'static str, tray: Tray, filter: &PlanFilter) -> Sql {
        let select = sql(columns, args![]).then("FROM plans p WHERE p.workspace = ?", args![self.workspace]);
        let waiting = "AND p.state = ? AND p.wake_at > ?
            AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.plan = p.id AND d.round = p.round AND d.person = ?)
            AND ((p.needs_manager = 1 AND 1 = ?) OR EXISTS (SELECT 1 FROM reviewers v
                WHERE v.workspace = p.workspace AND v.person = ? AND v.number = p.number AND v.decides = 1))";
        let select = match tray {
            Tray::Waiting => select.then(
                waiting,
                args![PlanState::AwaitingApproval, self.now, self.person, self.is_manager, self.person],
            ),
            Tray::Attention => self.scope.restrict(select).then_all(["AND p.needs_attention = 1"]),
        };
        narrowed(select, filter, Among { workspace: self.workspace, number: "p.number", all_of: None })
    }

    pub async fn count(&self, db: &mut Db, tray: Tray, filter: &PlanFilter) -> Result<u32> {
        Ok(self.tray("SELECT COUNT(*)", tray, filter).first(db, |row| row.number()).await?.unwrap_or(0))
    }

    /// What waits comes most urgent first, and the rest newest first.
    pub async fn list(&self, db: &mut Db, tray: Tray, filter: &PlanFilter, limit: u32) -> Result<Vec<Plan>> {
        let order = match tray {
            Tray::Waiting => "ORDER BY p.decide_by, p.number LIMIT ?",
            Tray::Attention => "ORDER BY p.number DESC LIMIT ?",
        };
        self.tray(COLUMNS, tray, filter).then(order, args![limit]).all(db, plan).await
    }

    /// The waiting plan that is listed after `current`, or else the first.
    pub async fn after(&self, db: &mut Db, current: &Plan, filter: &PlanFilter) -> Result<Option<Plan>> {
        let order = "AND p.number <> ?
            ORDER BY CASE WHEN (p.decide_by, p.number) > (?, ?) THEN 0 ELSE 1 END, p.decide_by, p.number LIMIT 1";
        let place = args![current.number, current.decide_by().unwrap_or(self.now), current.number];
        self.tray(COLUMNS, Tray::Waiting, filter).then(order, place).first(db, plan).await
    }
}
