//! What people and agents are shown. Withholding happens here, once, before anything is rendered.

mod consequences;
mod difference;
mod disclosures;
mod draft;
mod editors;
mod effects;
mod feed;
mod folds;
mod frame;
pub(crate) mod impact;
mod inbox;
mod lists;
mod offers;
mod outlook;
mod promises;
mod provenance;
mod reading;
mod receipt_browser;
mod receipts;
mod results;
mod revealable;
mod review;
mod rules;
mod status;
mod steps;
mod summary;
mod tail;
mod verdict;
mod withholding;

pub use feed::Feed;
pub use lists::{HistoryQuery, PlanQuery};
pub(crate) use reading::Reading;
pub(crate) use receipt_browser::names_in;
pub use tail::{Bulletin, Tails};
pub(crate) use withholding::values_for;

const USUAL_PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1_000;

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PageQuery {
    /// The `next` of the page before.
    pub after: Option<u64>,
    pub limit: Option<u32>,
}

pub(crate) fn page_size(asked: Option<u32>) -> u32 {
    asked.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE)
}

/// `rows` holds one more than `size` if there is a next page.
pub(crate) fn page<R, T>(
    mut rows: Vec<R>,
    size: u32,
    cursor: impl Fn(&R) -> u64,
    show: impl FnMut(R) -> T,
) -> contract::view::Page<T> {
    let has_more = rows.len() > size as usize;
    rows.truncate(size as usize);
    let next = rows.last().filter(|_| has_more).map(|last| cursor(last).to_string());
    contract::view::Page { items: rows.into_iter().map(show).collect(), next }
}
