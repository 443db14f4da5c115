//! Lists of plans: all of them, and those that a person decided.

use contract::{
    ids::{PersonId, WorkspaceId},
    time::Timestamp,
    view::PlanFilter,
    vocabulary::{Choice, PlanState},
};

use super::{
    Db,
    plan_filter::{Among, narrowed, words},
    plan_terms::{self, BLOCK},
    plans::{COLUMNS, Scope, plan},
    sql::{Row, Sql, args, sql},
};
use crate::{Result, plan::Plan};

/// A filter first tries this many rows, which is often enough.
const FIRST_STRETCH: u32 = 200;
/// Then it goes back by at most this many, unless the index of terms leaves few blocks to look in.
const LONGEST_STRETCH: u32 = 20_000;
const MOST_BLOCKS: usize = 64;

/// Newest first.
pub struct Listing<'a> {
    pub workspace: &'a WorkspaceId,
    pub scope: Scope<'a>,
    pub filter: &'a PlanFilter,
    pub before: Option<u64>,
    pub limit: u32,
}

/// Some rows, and where the next page starts, if there may be more.
pub struct Found<T> {
    pub rows: Vec<T>,
    pub next: Option<u64>,
}

/// The index that a listing follows.
struct Walk<'a> {
    from: &'a (dyn Fn(Sql) -> Sql + Sync),
    order: &'static str,
    /// The plan's number, from the first table that has it.
    number: &'static str,
    more_columns: &'static str,
}

/// A part of a walk.
#[derive(Clone, Copy)]
struct Stretch {
    before: Option<u64>,
    from: Option<u64>,
    is_few_blocks: bool,
}

impl Walk<'_> {
    /// A bound that is not needed is left out, since it can draw a planner to the wrong index.
    fn bounded(&self, select: Sql, comparison: &'static str, bound: Option<u64>) -> Sql {
        match bound {
            Some(bound) => select.then_all(["AND", self.order]).then(comparison, args![bound]),
            None => select,
        }
    }

    /// Where the walk stands after so many rows, unless it ends sooner.
    async fn floor(&self, db: &mut Db, before: Option<u64>, rows: u32) -> Result<Option<u64>> {
        let select = self.bounded((self.from)(sql("SELECT", args![]).then_all([self.order])), "< ?", before);
        let select = select.then_all(["ORDER BY", self.order]).then("DESC LIMIT 1 OFFSET ?", args![rows]);
        select.first(db, |row| row.number()).await
    }
}

pub struct Decided {
    pub plan: Plan,
    pub choice: Choice,
    pub at: Timestamp,
}

impl Listing<'_> {
    pub async fn plans(&self, db: &mut Db, state: Option<PlanState>) -> Result<Found<Plan>> {
        let of_workspace = |select: Sql| {
            select
                .then("FROM plans p WHERE p.workspace = ?", args![self.workspace])
                .then_if("AND p.state = ?", state)
        };
        if let (Scope::OwnedBy(person), None) = (self.scope, state) {
            let of_owner = |select: Sql| {
                let from = "FROM reviewers o CROSS JOIN plans p WHERE o.workspace = ? AND o.person = ? AND p.id = o.plan";
                select.then(from, args![self.workspace, person])
            };
            let walk = Walk { from: &of_owner, order: "o.number", number: "o.number", more_columns: "" };
            return self.walk(db, walk, plan).await;
        }
        let walk = Walk { from: &of_workspace, order: "p.number", number: "p.number", more_columns: "" };
        self.walk(db, walk, plan).await
    }

    /// A withdrawn approval reads as `Withdraw`.
    pub async fn decided_by(
        &self,
        db: &mut Db,
        person: &PersonId,
        choice: Option<Choice>,
    ) -> Result<Found<Decided>> {
        let from = |select: Sql| {
            let from = "FROM decisions d CROSS JOIN plans p WHERE d.person = ? AND p.id = d.plan AND p.workspace = ?";
            let select = select.then(from, args![person, self.workspace]);
            match choice {
                Some(Choice::Withdraw) => select.then_all(["AND d.withdrawn_at IS NOT NULL"]),
                // In words, so that the partial index applies.
                Some(Choice::Reject) => select.then_all(["AND d.choice = 'reject'"]),
                Some(choice) => select.then("AND d.choice = ? AND d.withdrawn_at IS NULL", args![choice]),
                None => select,
            }
        };
        let decided = |row: &mut Row| {
            let (plan, choice, at) = (plan(row)?, row.text()?, row.time()?);
            let (choice, at) = row.maybe_time()?.map_or((choice, at), |at| (Choice::Withdraw, at));
            Ok(Decided { plan, choice, at })
        };
        let more_columns = ", d.choice, d.decided_at, d.withdrawn_at";
        self.walk(db, Walk { from: &from, order: "d.receipt", number: "p.number", more_columns }, decided)
            .await
    }

    async fn walk<T>(
        &self,
        db: &mut Db,
        walk: Walk<'_>,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Found<T>> {
        let floor = match *self.filter == PlanFilter::default() {
            true => None,
            false => walk.floor(db, self.before, FIRST_STRETCH.max(2 * self.limit)).await?,
        };
        let first = Stretch { before: self.before, from: floor, is_few_blocks: false };
        let Found { mut rows, next } = self.look(db, &walk, first, self.limit, &read).await?;
        let Some(before) = floor.filter(|_| rows.len() < self.limit as usize) else {
            return Ok(Found { rows, next: next.or(floor) });
        };
        let (stretches, floor) = self.further(db, &walk, before).await?;
        for stretch in stretches {
            let room = self.limit - rows.len() as u32;
            if room == 0 {
                return Ok(Found { rows, next: stretch.before });
            }
            let more = self.look(db, &walk, stretch, room, &read).await?;
            rows.extend(more.rows);
            if more.next.is_some() {
                return Ok(Found { rows, next: more.next });
            }
        }
        Ok(Found { rows, next: floor })
    }

    /// Where to look below `before`, newest first, and the place below which that leaves all unseen.
    async fn further(
        &self,
        db: &mut Db,
        walk: &Walk<'_>,
        before: u64,
    ) -> Result<(Vec<Stretch>, Option<u64>)> {
        let mut blocks =
            plan_terms::candidates(db, self.workspace, self.filter, &words(self.filter), before).await?;
        let mut floor = None;
        if blocks.len() > MOST_BLOCKS {
            floor = walk.floor(db, Some(before), LONGEST_STRETCH).await?;
            blocks.retain(|block| Some((block + 1) * BLOCK) > floor);
        }
        if blocks.len() > MOST_BLOCKS {
            return Ok((vec![Stretch { before: Some(before), from: floor, is_few_blocks: false }], floor));
        }
        let stretch = |neighbours: &[u64]| Stretch {
            before: neighbours.last().map(|last| before.min((last + 1) * BLOCK)),
            from: neighbours.first().map(|first| first * BLOCK).max(floor),
            is_few_blocks: true,
        };
        Ok((blocks.chunk_by(|one, next| one + 1 == *next).rev().map(stretch).collect(), floor))
    }

    /// Gives a `next` only if the stretch has more than `limit` matches.
    async fn look<T>(
        &self,
        db: &mut Db,
        walk: &Walk<'_>,
        Stretch { before, from, is_few_blocks }: Stretch,
        limit: u32,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Found<T>> {
        let Walk { order, number, more_columns, .. } = *walk;
        let select = (walk.from)(sql(COLUMNS, args![]).then_all([more_columns, ",", order]));
        let select = walk.bounded(walk.bounded(select, "< ?", before), ">= ?", from);
        let all_of = from.zip(before).filter(|_| is_few_blocks && order == number).map(|(from, to)| from..to);
        let among = Among { workspace: self.workspace, number, all_of };
        let select = self.scope.restrict(narrowed(select, self.filter, among));
        let select = select.then_all(["ORDER BY", order]).then("DESC LIMIT ?", args![limit + 1]);
        let mut rows = select.all(db, |row| Ok((read(row)?, row.number::<u64>()?))).await?;
        let has_more = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let next = rows.last().filter(|_| has_more).map(|(_, place)| *place);
        Ok(Found { rows: rows.into_iter().map(|(row, _)| row).collect(), next })
    }
}
