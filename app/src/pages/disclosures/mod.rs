//! "Left the workspace": totals, charts, filters and the list, for what left and for what was blocked.

mod charts;
mod filters;
mod table;

use contract::{
    problem::Problem,
    time::Span,
    view::{Delivery, DisclosureChoices, DisclosureTotals, DisclosureView, Page},
};
pub use filters::{FILTERS, USUAL_DAYS};
use leptos::prelude::*;

use super::Shell;
use crate::{
    address::Address,
    components::{
        chrome::Section, forms::refusal, narrowing::nothing_matches, plan_list::pager, text::empty_state,
    },
    islands::Live,
};

pub struct Report {
    pub rows: Page<DisclosureView>,
    /// Of all that left, and of all that was blocked, whichever outcome the list is narrowed to.
    pub left: DisclosureTotals,
    pub blocked: DisclosureTotals,
    /// Of the list.
    pub listed: DisclosureTotals,
    /// The first and the last day, counted from 1970. All time has no first day.
    pub days: (Option<i64>, i64),
    pub utc_offset: Span,
    pub csv: String,
}

pub fn render(
    shell: &Shell,
    address: &Address,
    choices: &DisclosureChoices,
    report: Result<&Report, &Problem>,
) -> String {
    shell.render(shell.live("Left the workspace", Section::Disclosures), || {
        let download = report.ok().map(|report| {
            view! { <a id="download" class="button small end" href=report.csv.clone() download="">"Download as CSV"</a> }
        });
        view! {
            <div class="report stack">
                <div id="heading" class="heading"><h1>"Left the workspace"</h1><Live />{download}</div>
                <p id="scope" class="muted">
                    "Every message, export, share and commitment, including those that are unconfirmed. \
                     This shows only what passed through Countersign, and not what people or agents sent by other means."
                </p>
                {refusal(report.err())}
                {filters::controls(address, choices)}
                {report.ok().map(|report| findings(shell, address, report))}
            </div>
        }
        .into_any()
    })
}

fn findings(shell: &Shell, address: &Address, report: &Report) -> AnyView {
    let is_blocked = address.get("outcome") == Delivery::Blocked.as_str();
    let list = match (report.rows.items.is_empty(), filters::active(address)) {
        (false, _) => table::of(&report.rows.items, is_blocked, address, shell.links()),
        (true, 0) if is_blocked => {
            empty_state("Nothing was blocked", "No plan was kept from sending in this period.")
        }
        (true, 0) => {
            empty_state("Nothing left", "No agent sent, shared or promised anything in this period.")
        }
        (true, _) => nothing_matches(address),
    };
    let title = if is_blocked { "Blocked, and why" } else { "What left" };
    let partial = (report.left.is_partial || report.listed.is_partial).then(|| {
        view! {
            <p id="partial" class="notice caution">
                {format!("The totals and charts count the latest {} only. ", report.left.all.max(report.listed.all))}
                "The list and the CSV are complete. "
                <a href=address.with("count", "all").to_string()>"Count them all"</a>
            </p>
        }
    });
    let (newest, older) = address.neighbours(report.rows.next.as_ref());
    view! {
        {tiles(address, report)}
        {partial}
        {(report.listed.all > 0).then(|| charts::both(report, is_blocked, address))}
        <section id="list" class="card flush" aria-label=title>
            <header><h2>{title}</h2><p class="muted">"Newest first"</p></header>
            {list}
        </section>
        {pager(newest, older)}
    }
    .into_any()
}

/// Each leads to the rows that it counts.
fn tiles(address: &Address, Report { left, blocked, .. }: &Report) -> AnyView {
    let all = address.with("outcome", "");
    let tiles = [
        ("Left the workspace", left.all, all.clone(), false),
        ("To a first-time recipient", left.first_time, all.with("first_time", true), false),
        ("Fed by private evidence", left.private_evidence, all.with("private_evidence", true), false),
        ("Unconfirmed", left.unconfirmed, all.with("outcome", Delivery::Unconfirmed), left.unconfirmed > 0),
        ("Blocked", blocked.all, all.with("outcome", Delivery::Blocked), false),
    ];
    let tiles = tiles.map(|(label, count, target, is_alert)| {
        view! {
            <a href=target.to_string()>
                <span class="muted">{label}</span>" "
                <strong class=is_alert.then_some("alert")>{count}</strong>
            </a>
        }
    });
    view! { <nav id="totals" class="card flush totals" aria-label="Totals">{tiles}</nav> }.into_any()
}
