//! Lists of plans: all of them, those that wait for a person, and those that a person decided.

use contract::{
    ids::{PersonId, WorkspaceId},
    time::Timestamp,
    view::PlanFilter,
    vocabulary::{Choice, PlanState},
};

use super::{
    Db,
    plan_terms::{self, BLOCK},
    plans::{COLUMNS, Scope, plan},
    sql::{Row, Sql, args, sql},
};
use crate::{Result, plan::Plan};

/// A filter first tries this many rows, which is often enough.
const FIRST_STRETCH: u32 = 200;
/// Then it looks through at most this many of those that the index of terms leaves.
const LONGEST_STRETCH: u32 = 20_000;
/// With more blocks than this to look in, matches are taken to be common.
const MOST_BLOCKS: usize = 64;
/// More than any plan shows.
const MOST_WORDS: usize = 100;

fn words(filter: &PlanFilter) -> Vec<String> {
    let text = filter.search.as_deref().unwrap_or_default().to_lowercase();
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    // No title is longer, so the rest of a word could only exceed the database's limit on patterns.
    words.take(MOST_WORDS).map(|word| word.chars().take(250).collect()).collect()
}

fn narrowed(select: Sql, filter: &PlanFilter) -> Sql {
    let select =
        select.then_if("AND p.agent = ?", filter.agent.as_ref()).then_if("AND p.leaves = ?", filter.leaves);
    words(filter).iter().fold(select, |select, word| {
        let literal = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        select.then("AND p.searchable LIKE ? ESCAPE '!'", args![format!("%{literal}%")])
    })
}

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
    more_columns: &'static str,
}

/// A part of a walk, which ends at a number or after so many rows.
#[derive(Clone, Copy)]
struct Stretch {
    before: Option<u64>,
    from: Option<u64>,
    rows: Option<u32>,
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
            return self.walk(db, Walk { from: &of_owner, order: "o.number", more_columns: "" }, plan).await;
        }
        self.walk(db, Walk { from: &of_workspace, order: "p.number", more_columns: "" }, plan).await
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
        self.walk(db, Walk { from: &from, order: "d.receipt", more_columns }, decided).await
    }

    async fn walk<T>(
        &self,
        db: &mut Db,
        walk: Walk<'_>,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Found<T>> {
        let mut stretch = Stretch { before: self.before, from: None, rows: None };
        if *self.filter == PlanFilter::default() {
            return self.look(db, &walk, stretch, self.limit, &read).await;
        }
        stretch.rows = Some(FIRST_STRETCH.max(2 * self.limit));
        let mut found = self.look(db, &walk, stretch, self.limit, &read).await?;
        let Some(before) = found.next.filter(|_| found.rows.len() < self.limit as usize) else {
            return Ok(found);
        };
        let blocks =
            plan_terms::candidates(db, self.workspace, self.filter, &words(self.filter), before).await?;
        let stretches = match blocks.filter(|blocks| blocks.len() <= MOST_BLOCKS) {
            None => vec![Stretch { before: Some(before), from: None, rows: Some(LONGEST_STRETCH) }],
            Some(blocks) => (blocks.into_iter().rev())
                .map(|block| Stretch {
                    before: Some(before.min((block + 1) * BLOCK)),
                    from: Some(block * BLOCK),
                    rows: None,
                })
                .collect(),
        };
        found.next = None;
        for stretch in stretches {
            let room = self.limit - found.rows.len() as u32;
            if room == 0 {
                found.next = found.next.or(stretch.before);
                break;
            }
            let more = self.look(db, &walk, stretch, room, &read).await?;
            found.rows.extend(more.rows);
            found.next = more.next;
        }
        Ok(found)
    }

    /// Gives no `next` once the stretch has been looked through to its `from`.
    async fn look<T>(
        &self,
        db: &mut Db,
        Walk { from, order, more_columns }: &Walk<'_>,
        stretch: Stretch,
        limit: u32,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Found<T>> {
        // A bound that is not needed is left out, since it can draw a planner to the wrong index.
        let bounded = |select: Sql, comparison, bound: Option<u64>| match bound {
            Some(bound) => select.then_all(["AND", order]).then(comparison, args![bound]),
            None => select,
        };
        let start = |select: Sql| bounded(from(select), "< ?", stretch.before);
        let newest_first = ["ORDER BY", order, "DESC"];
        let mut floor = None;
        if let Some(rows) = stretch.rows {
            let select = start(sql("SELECT", args![]).then_all([order])).then_all(newest_first);
            floor = select.then("LIMIT 1 OFFSET ?", args![rows]).first(db, |row| row.number()).await?;
        }
        let select = start(sql(COLUMNS, args![]).then_all([more_columns, ",", order]));
        let select = bounded(select, ">= ?", floor.or(stretch.from));
        let select = narrowed(self.scope.restrict(select), self.filter).then_all(newest_first);
        let select = select.then("LIMIT ?", args![limit + 1]);
        let mut rows = select.all(db, |row| Ok((read(row)?, row.number::<u64>()?))).await?;
        let is_full = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let next = if is_full { rows.last().map(|(_, place)| *place) } else { floor };
        Ok(Found { rows: rows.into_iter().map(|(row, _)| row).collect(), next })
    }
}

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
        narrowed(select, filter)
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
