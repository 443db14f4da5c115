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
    words::grouped,
};

pub struct Report {
    pub rows: Page<DisclosureView>,
    /// Of all that left, and of all that was blocked, whichever outcome the list is narrowed to.
    pub left: DisclosureTotals,
    pub blocked: DisclosureTotals,
    /// Of the list.
    pub listed: DisclosureTotals,
    /// The reader asked to wait for a full count.
    pub is_thorough: bool,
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
    let mut head = shell.live("Left the workspace", Section::Disclosures);
    // A refused filter would be refused at each refresh.
    head.stream.take_if(|_| report.is_err());
    shell.render(head, || {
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
    let (newest, older) = address.neighbours(report.rows.next.as_ref());
    view! {
        {tiles(address, report)}
        {partial(address, report)}
        {(report.listed.all > 0).then(|| charts::both(report, is_blocked, address))}
        <section id="list" class="card flush" aria-label=title>
            <header><h2>{title}</h2><p class="muted">"Newest first"</p></header>
            {list}
        </section>
        {pager(newest, older)}
    }
    .into_any()
}

/// Says so where a count stopped at its limit.
fn partial(address: &Address, report: &Report) -> Option<AnyView> {
    let cut_short =
        [&report.left, &report.blocked, &report.listed].into_iter().find(|totals| totals.is_partial)?;
    let count_all = (!report.is_thorough)
        .then(|| view! { <a href=address.with("count", "all").to_string()>"Count them all"</a> });
    let notice = view! {
        <p id="partial" class="notice caution">
            {format!("The totals and charts count the latest {} only. ", grouped(cut_short.all))}
            "The list and the CSV are complete. "
            {count_all}
        </p>
    };
    Some(notice.into_any())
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
                <strong class=is_alert.then_some("alert")>{grouped(count)}</strong>
            </a>
        }
    });
    view! { <nav id="totals" class="card flush totals" aria-label="Totals">{tiles}</nav> }.into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(left: (u32, bool), blocked: (u32, bool)) -> Report {
        let totals = |(all, is_partial)| DisclosureTotals { all, is_partial, ..DisclosureTotals::default() };
        Report {
            rows: Page { items: Vec::new(), next: None },
            left: totals(left),
            blocked: totals(blocked),
            listed: totals(left),
            is_thorough: false,
            days: (None, 0),
            utc_offset: Span::ZERO,
            csv: String::new(),
        }
    }

    fn address() -> Address {
        Address::new("/disclosures".into(), &[("kind".into(), "export".into())], &FILTERS)
    }

    fn notice(report: &Report) -> Option<String> {
        partial(&address(), report).map(RenderHtml::to_html)
    }

    #[test]
    fn a_count_that_was_cut_short_says_so_and_offers_the_rest() {
        assert_eq!(notice(&report((9_999, false), (3, false))), None);
        for report in [report((10_000, true), (3, false)), report((3, false), (10_000, true))] {
            let html = notice(&report).unwrap();
            assert!(html.contains("the latest 10,000 only"), "{html}");
            assert!(
                html.contains(r#"href="/disclosures?kind=export&amp;count=all">Count them all"#),
                "{html}"
            );
        }
    }

    #[test]
    fn a_full_count_that_is_still_cut_short_offers_no_more() {
        let html = notice(&Report { is_thorough: true, ..report((1_000_000, true), (3, false)) }).unwrap();
        assert!(html.contains("the latest 1,000,000 only") && !html.contains("Count them all"), "{html}");
    }

    #[test]
    fn totals_have_thousands_separators() {
        let html = tiles(&address(), &report((123_456, false), (999, false))).to_html();
        assert!(html.contains(">123,456<") && html.contains(">999<"), "{html}");
    }
}
