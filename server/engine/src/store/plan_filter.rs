//! A filter on plans, as conditions of a query in which plans are called `p`.

use std::ops::Range;

use contract::{ids::WorkspaceId, view::PlanFilter};

use super::sql::{Sql, args};

/// More than any plan shows.
const MOST_WORDS: usize = 100;

pub fn words(filter: &PlanFilter) -> Vec<String> {
    let text = filter.search.as_deref().unwrap_or_default().to_lowercase();
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    // No title is longer, so the rest of a word could only exceed the database's limit on patterns.
    words.take(MOST_WORDS).map(|word| word.chars().take(250).collect()).collect()
}

/// The plans whose titles are searched.
pub struct Among<'a> {
    pub workspace: &'a WorkspaceId,
    /// The column that gives a plan's number soonest.
    pub number: &'static str,
    /// With these, their titles are read in a row. That is several times quicker than looking up each.
    pub all_of: Option<Range<u64>>,
}

pub fn narrowed(select: Sql, filter: &PlanFilter, Among { workspace, number, all_of }: Among) -> Sql {
    let select =
        select.then_if("AND p.agent = ?", filter.agent.as_ref()).then_if("AND p.leaves = ?", filter.leaves);
    let words = words(filter);
    if words.is_empty() {
        return select;
    }
    let titles = "IN (SELECT t.number FROM plan_titles t WHERE t.workspace = ?";
    let select = select.then_all(["AND (", number]).then(titles, args![workspace]);
    let select = match all_of {
        Some(numbers) => select.then("AND t.number >= ? AND t.number < ?", args![numbers.start, numbers.end]),
        None => select.then_all(["AND t.number =", number]),
    };
    let has_word = |select: Sql, word: &String| {
        let literal = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        select.then("AND t.searchable LIKE ? ESCAPE '!'", args![format!("%{literal}%")])
    };
    // `IS TRUE` keeps PostgreSQL from making it a join, which may read all the titles again for each plan.
    words.iter().fold(select, has_word).then_all([")) IS TRUE"])
}
