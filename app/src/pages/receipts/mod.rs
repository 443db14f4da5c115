//! The record of what happened, newest first, in order or by step.

mod filters;
pub mod one;
mod rows;

use contract::{problem::Problem, receipt::ReceiptQuery, view::ReceiptBrowser};
use leptos::prelude::*;

use super::{Shell, document::Head};
use crate::{
    components::{chrome::Section, forms::refusal, plan_list::pager, text::empty_state},
    islands::Live,
    links::Links,
};

/// What the address asks for.
pub struct Browsing<'a> {
    pub query: &'a ReceiptQuery,
    /// The query's filters, encoded for an address.
    pub filters: String,
    pub by_step: bool,
    /// The plan and the trace as they were typed, valid or not.
    pub typed: (&'a str, &'a str),
    pub problem: Option<&'a Problem>,
}

impl Browsing<'_> {
    fn filtered(&self, address: String, more: &str) -> String {
        let parts: Vec<&str> = [&self.filters, more].into_iter().filter(|part| !part.is_empty()).collect();
        if parts.is_empty() { address } else { format!("{address}?{}", parts.join("&")) }
    }

    fn address(&self, links: Links, by_step: bool, after: Option<&String>) -> String {
        let after = after.map(|after| format!("&after={after}")).unwrap_or_default();
        self.filtered(links.page("receipts"), &format!("by_step={by_step}{after}"))
    }
}

pub fn render(shell: &Shell, browser: &ReceiptBrowser, browsing: &Browsing) -> String {
    let (links, receipts) = (shell.links(), &browser.receipts);
    let is_newest = browsing.query.after.is_none();
    let stream = (is_newest && browsing.problem.is_none())
        .then(|| format!("{}&all=true", links.events(shell.frame.last_receipt)));
    let head = Head { section: Some(Section::Receipts), stream, ..Head::titled("Receipts") };
    shell.render(head, || {
        let list = match (receipts.items.is_empty(), &receipts.next) {
            _ if browsing.problem.is_some() => empty_state("Nothing to show", "Correct the filter above."),
            (false, _) if browsing.by_step => rows::by_step(browser, links),
            (false, _) => rows::in_order(browser, links),
            (true, Some(_)) => empty_state("None in this stretch", "Choose “Older” to look further back."),
            (true, None) if browsing.filters.is_empty() && is_newest => {
                empty_state("No receipts yet", "The first is written when an agent reads or proposes.")
            }
            (true, None) => empty_state("No receipt matches", "Try fewer filters, or a longer time."),
        };
        let order = [("In order", false), ("By step", true)].map(|(name, by_step)| {
            let current = (by_step == browsing.by_step).then_some("true");
            view! { <a href=browsing.address(links, by_step, None) aria-current=current>{name}</a> }
        });
        let older = receipts.next.as_ref().map(|next| browsing.address(links, browsing.by_step, Some(next)));
        view! {
            <div class="column stack">
                <div id="heading" class="heading"><h1>"Receipts"</h1><Live /></div>
                {scope(browser, browsing, links)}
                {filters::form(browser, browsing, links)}
                {refusal(browsing.problem)}
                <div id="tools" class="receipt-tools">
                    <nav class="filters" aria-label="Grouping">{order.collect_view()}</nav>
                    {(browser.may_export && browsing.problem.is_none()).then(|| exports(browsing, links))}
                </div>
                <div id="list" class="card flush">{list}</div>
                {pager((!is_newest).then(|| browsing.address(links, browsing.by_step, None)), older)}
            </div>
        }
        .into_any()
    })
}

fn scope(browser: &ReceiptBrowser, browsing: &Browsing, links: Links) -> AnyView {
    let text = match browsing.query.plan.as_ref().and_then(|plan| browser.titles.get_key_value(plan)) {
        Some((plan, title)) => view! {
            "Only those of "<a href=links.plan(plan).review()>{title.clone()}</a>". "
            <a href=links.page("receipts")>"Show all receipts"</a>
        }
        .into_any(),
        None => "Every read, decision and action leaves one. None holds the text of a message or a note."
            .into_any(),
    };
    view! { <p id="scope" class="muted">{text}</p> }.into_any()
}

fn exports(browsing: &Browsing, links: Links) -> AnyView {
    let link =
        |call, name| view! { <a class="button small" href=browsing.filtered(links.api(call), "")>{name}</a> };
    view! {
        <div class="buttons">
            <span class="muted small">{if browsing.filters.is_empty() { "Export all" } else { "Export the matches" }}</span>
            {link("receipts/export", "JSON Lines, with proofs")}
            {link("receipts/export.csv", "CSV")}
        </div>
    }
    .into_any()
}
