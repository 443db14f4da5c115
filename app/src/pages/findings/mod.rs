//! Findings: their list, one finding's page, and the card on a plan that cites one.

mod claim;
mod one;

use contract::{
    finding::FindingLabel,
    view::{CitedFinding, FindingRow, Page, Review},
};
use leptos::prelude::*;
pub use one::render;

use super::{Shell, document::Head};
use crate::{
    address::Address,
    components::{
        chrome::Section,
        narrowing::{chips, choice, nothing_matches},
        plan_list::{pager, when},
        text::{empty_state, pill},
    },
    links::Links,
    words::Tone,
};

fn label(label: FindingLabel) -> (&'static str, Tone) {
    match label {
        FindingLabel::Question => ("Question", Tone::Neutral),
        FindingLabel::Hypothesis => ("Hypothesis", Tone::Caution),
        FindingLabel::Verified => ("Verified", Tone::Good),
        FindingLabel::Stale => ("Stale", Tone::Neutral),
        FindingLabel::Refuted => ("Refuted", Tone::Danger),
    }
}

fn title(row: &FindingRow) -> String {
    let instead = if row.is_erased { "its text was erased" } else { "its text is withheld" };
    row.title.clone().unwrap_or_else(|| format!("A finding about {} ({instead})", row.system))
}

/// The engine has already qualified it.
fn severity(row: &FindingRow) -> Option<String> {
    row.severity.as_ref().map(|severity| format!("Severity: {severity}"))
}

pub fn list(shell: &Shell, findings: &Page<FindingRow>, address: &Address) -> String {
    let links = shell.links();
    shell.render(Head { section: Some(Section::Findings), ..Head::titled("Findings") }, || {
        let labels = FindingLabel::ALL.iter().map(|each| choice(each, label(*each).0));
        let rows = match (findings.items.is_empty(), address.is_filtered()) {
            (false, _) => {
                view! { <ul class="plans findings">{findings.items.iter().map(|each| row(each, links)).collect_view()}</ul> }
                    .into_any()
            }
            (true, true) => nothing_matches(address),
            (true, false) => empty_state("No findings yet", "What an agent finds wrong in a connected system is listed here."),
        };
        let rules = (shell.frame.role.can_own())
            .then(|| view! { <a class="button small end" href=links.page("candidates")>"Suggested rules"</a> });
        let (newest, older) = address.neighbours(findings.next.as_ref());
        view! {
            <div class="column stack">
                <div class="heading"><h1>"Findings"</h1>{rules}</div>
                {chips(address, "label", "Filter by label", [choice("", "All")].into_iter().chain(labels))}
                <div id="list" class="card flush">{rows}</div>
                {pager(newest, older)}
            </div>
        }
        .into_any()
    })
}

fn row(row: &FindingRow, links: Links) -> AnyView {
    let round = (row.round > 1).then(|| format!("Round {}", row.round));
    let back = (!row.must_change.is_empty()).then(|| "Back with its author".to_owned());
    let facts: Vec<String> =
        [severity(row), Some(row.system.clone()), round, back].into_iter().flatten().collect();
    view! {
        <li>
            <div class="what">
                <a href=links.finding(&row.id) data-row="" dir="auto">{title(row)}</a>
                <p>{facts.join(" · ")}</p>
            </div>
            {when(pill(label(row.label)), &row.author, row.created_at)}
        </li>
    }
    .into_any()
}

pub(super) fn cited(shell: &Shell, review: &Review) -> Option<AnyView> {
    let one = |cited: &CitedFinding| {
        let CitedFinding { label: then, concerns_the_plan, was_revised, finding } = cited;
        let since = match () {
            () if *was_revised => Some("It has been revised since.".to_owned()),
            () if finding.label != *then => {
                Some(format!("That was its label when this was proposed. Now it is {}.", finding.label))
            }
            () => None,
        };
        let elsewhere = (*concerns_the_plan == Some(false))
            .then(|| view! { <p class="alert small">"What was verified concerns no record that this plan touches."</p> });
        view! {
            <div class="cited">
                <p>{pill(label(*then))}" "<a href=shell.links().finding(&finding.id) dir="auto">{title(finding)}</a></p>
                <p class="muted small">{since.unwrap_or_else(|| then.meaning().to_owned())}</p>
                {elsewhere}
            </div>
        }
    };
    (!review.findings.is_empty()).then(|| {
        view! {
            <section id="findings" class="card verdict neutral" aria-label="What this is meant to fix">
                <h2>"What this is meant to fix"</h2>
                {review.findings.iter().map(one).collect_view()}
            </section>
        }
        .into_any()
    })
}
