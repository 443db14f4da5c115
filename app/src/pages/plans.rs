//! Every plan that the reader can see, and the reader's own decisions. Both come newest first.

use contract::{
    view::{Page, PastDecision, PlanRow},
    vocabulary::{Choice, PlanState},
};
use leptos::prelude::*;

use super::Shell;
use crate::{
    address::Address,
    components::{
        chrome::Section,
        narrowing::{chips, choice, nothing_matches, search},
        plan_list::{Extras, list, pager, plan_list, plan_row},
        text::{Precision, empty_state, time},
    },
    islands::Live,
    words,
};

pub fn render(shell: &Shell, plans: &Page<PlanRow>, address: &Address) -> String {
    shell.render(shell.live("Plans", Section::Plans), || {
        let states = PlanState::ALL.iter().map(|state| choice(state, words::state(*state).0));
        let controls = (
            search(address, &["state", "agent", "leaves"], None),
            chips(address, "state", "Filter by state", [choice("", "All")].into_iter().chain(states)),
        );
        let list = instead_of(plans, address, "No plans yet", "Whatever an agent proposes is listed here.")
            .unwrap_or_else(|| plan_list(&plans.items, shell.links()));
        layout("Plans", controls.into_any(), list, address.neighbours(plans.next.as_ref()))
    })
}

pub fn history(shell: &Shell, decisions: &Page<PastDecision>, address: &Address) -> String {
    shell.render(shell.live("Your decisions", Section::History), || {
        let choices = [
            choice("", "All"),
            choice(Choice::Approve, "Approved"),
            choice(Choice::Reject, "Rejected"),
            choice(Choice::Withdraw, "Withdrawn"),
        ];
        let controls = view! {
            <div id="narrowing" class="narrowing">
                {chips(address, "decision", "Filter by decision", choices)}
                {search(address, &["decision"], None)}
            </div>
        };
        let rows = decisions.items.iter().map(|PastDecision { decision, at, plan }| {
            let did = match decision {
                Choice::Approve => "You approved it, ",
                Choice::Reject => "You rejected it, ",
                Choice::Withdraw => "You withdrew your approval, ",
            };
            let remark = Some((did, time(*at, Precision::Minute)).into_any());
            let extras = Extras { key: format!("-{}", at.millis()), remark, ..Extras::stating(plan) };
            plan_row(plan, shell.links().plan(&plan.id).review(), extras)
        });
        let first = "What you approve or reject is listed here, with what came of it.";
        let list = instead_of(decisions, address, "No decisions yet", first).unwrap_or_else(|| list(rows));
        layout("Your decisions", controls.into_any(), list, address.neighbours(decisions.next.as_ref()))
    })
}

/// What stands in for a page without rows.
fn instead_of<T>(
    page: &Page<T>,
    address: &Address,
    title: &'static str,
    text: &'static str,
) -> Option<AnyView> {
    page.items.is_empty().then(|| match (&page.next, address.is_filtered()) {
        (Some(_), _) => empty_state("Nothing matches so far", "Press “Older” to search further back."),
        (None, true) => nothing_matches(address),
        (None, false) => empty_state(title, text),
    })
}

fn layout(
    title: &'static str,
    controls: AnyView,
    list: AnyView,
    (newest, older): (Option<String>, Option<String>),
) -> AnyView {
    view! {
        <div class="column stack">
            <div id="heading" class="heading"><h1>{title}</h1><Live /></div>
            {controls}
            <div id="list" class="card flush">{list}</div>
            {pager(newest, older)}
        </div>
    }
    .into_any()
}
