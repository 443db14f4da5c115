//! Finding receipts. One filter's index gives the candidates and the others test them, a stretch at a time,
//! so that no combination of filters can make a request read the whole log.

use contract::{ids::WorkspaceId, receipt::ReceiptQuery, time::Timestamp};

use super::{
    Db,
    plans::Scope,
    sql::{Arg, Sql, ToArg, args, sql},
};
use crate::Result;

/// How many candidates one search tests at most.
pub const STRETCH: u32 = 10_000;
/// Between its bounds, a period leaves out only the few receipts from after a clock had stepped back.
const ROOM_FOR_LATE_ONES: u32 = 200;

pub struct Search<'a> {
    pub workspace: &'a WorkspaceId,
    pub plans: Scope<'a>,
    /// With a narrower scope than all: also the receipts that concern no plan.
    pub and_its_own: bool,
    /// Its filters and its order.
    pub query: &'a ReceiptQuery,
    /// The numbers to look between, both left out.
    pub between: (u64, u64),
    pub limit: u32,
}

pub struct Found {
    /// Each number with its RFC 8785 text.
    pub receipts: Vec<(u64, String)>,
    /// The number after which to go on, unless all has been looked at.
    pub next: Option<u64>,
}

/// A filter in two forms. `|| ''` keeps the database from choosing that column's index.
struct Condition {
    candidates: &'static str,
    test: &'static str,
    value: Arg,
}

/// The most selective first.
fn conditions(query: &ReceiptQuery) -> Vec<Condition> {
    fn given(
        value: Option<impl ToString>,
        candidates: &'static str,
        test: &'static str,
    ) -> Option<Condition> {
        Some(Condition { candidates, test, value: value?.to_string().to_arg() })
    }
    macro_rules! column {
        ($name:ident) => {
            given(
                query.$name.as_ref(),
                concat!("receipts WHERE ", stringify!($name), " = ? AND workspace = ?"),
                concat!("AND r.", stringify!($name), " || '' = ?"),
            )
        };
    }
    let all = [
        given(query.plan.as_ref(), "receipts WHERE plan = ? AND workspace || '' = ?", "AND r.plan || '' = ?"),
        given(
            query.trace_id.as_ref(),
            "receipts WHERE plan IN (SELECT plan FROM receipts WHERE trace = ?) AND workspace || '' = ?",
            "AND r.plan || '' IN (SELECT plan FROM receipts WHERE trace = ?)",
        ),
        column!(stop_reason),
        column!(outcome).filter(|_| query.outcome != Some(contract::receipt::Outcome::Succeeded)),
        column!(event),
        column!(operation),
        column!(actor),
        given(
            query.approver.as_ref(),
            "approved_receipts WHERE person = ? AND workspace = ?",
            "AND EXISTS (SELECT 1 FROM approved_receipts a WHERE a.workspace = r.workspace AND a.person = ? AND a.number = r.number)",
        ),
        column!(target),
        column!(outcome).filter(|_| query.outcome == Some(contract::receipt::Outcome::Succeeded)),
    ];
    all.into_iter().flatten().collect()
}

/// The first receipt at or after a time. A late one is never first, since a later time stands before it.
pub async fn first_since(db: &mut Db, workspace: &WorkspaceId, time: Timestamp) -> Result<Option<u64>> {
    let select = "SELECT number FROM receipts WHERE workspace = $1 AND is_late = 0 AND at >= $2 ORDER BY at, number LIMIT 1";
    sql(select, args![workspace, time]).first(db, |row| row.number()).await
}

impl Search<'_> {
    async fn bounds(&self, db: &mut Db) -> Result<(u64, u64)> {
        let (mut low, mut high) = self.between;
        if let Some(from) = self.query.from {
            low = first_since(db, self.workspace, from).await?.map_or(high, |first| low.max(first - 1));
        }
        if let Some(to) = self.query.to
            && let Some(beyond) = first_since(db, self.workspace, to).await?
        {
            let late =
                "SELECT MAX(number + 0) FROM receipts WHERE workspace = $1 AND is_late = 1 AND at < $2";
            let late =
                sql(late, args![self.workspace, to]).first(db, |row| row.maybe_number::<u64>()).await?;
            high = high.min(late.flatten().map_or(beyond, |late| beyond.max(late + 1)));
        }
        Ok((low, high))
    }

    pub async fn run(&self, db: &mut Db) -> Result<Found> {
        let Self { workspace, query, limit, .. } = *self;
        let (low, high) = self.bounds(db).await?;
        let order =
            if query.newest_first { "ORDER BY number DESC LIMIT ?" } else { "ORDER BY number LIMIT ?" };
        let candidates = |select: Sql, count: u32| {
            match conditions(query).into_iter().next() {
                Some(first) => select.then(first.candidates, vec![first.value, workspace.to_arg()]),
                None => select.then("receipts WHERE workspace = ?", args![workspace]),
            }
            .then("AND number > ? AND number < ?", args![low, high])
            .then(order, args![count])
        };
        let tests: Vec<Condition> = conditions(query).into_iter().skip(1).collect();
        let sees_all = matches!(self.plans, Scope::All);
        let (stretch, is_plain) = match query.from.or(query.to) {
            _ if !tests.is_empty() || !sees_all => (STRETCH, false),
            Some(_) => (limit + 1 + ROOM_FOR_LATE_ONES, false),
            None => (limit + 1, true),
        };

        let select = "SELECT r.number, r.body FROM receipts r WHERE r.workspace = $1 AND r.number IN (SELECT number FROM";
        let select = candidates(sql(select, args![workspace]), stretch).then(")", args![]);
        let mut select =
            (tests.into_iter().fold(select, |select, test| select.then(test.test, vec![test.value])))
                .then_if("AND r.at + 0 >= ?", query.from)
                .then_if("AND r.at + 0 < ?", query.to);
        if !sees_all {
            select = super::receipts::visible(select, self.plans, self.and_its_own);
        }
        let mut receipts: Vec<(u64, String)> =
            select.then(order, args![limit + 1]).all(db, |row| Ok((row.number()?, row.text()?))).await?;
        let next = if receipts.len() > limit as usize {
            receipts.pop();
            receipts.last().map(|(number, _)| *number)
        } else if is_plain {
            None
        } else {
            let last = candidates(sql("SELECT number FROM", args![]), 1).then("OFFSET ?", args![stretch - 1]);
            last.first(db, |row| row.number()).await?
        };
        Ok(Found { receipts, next })
    }
}
