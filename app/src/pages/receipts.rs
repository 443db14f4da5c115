//! The record of what happened, newest first. Each receipt opens to all that it holds.

use contract::{
    ids::PlanId,
    view::{Page, ReceiptView},
};
use leptos::{prelude::*, serde_json};

use super::Shell;
use crate::{
    components::{
        chrome::Section,
        plan_list::pager,
        text::{Precision, empty_state, pill, time},
    },
    islands::Live,
    links::Links,
    words::Tone,
};

pub fn render(
    shell: &Shell,
    receipts: &Page<ReceiptView>,
    plan: Option<&PlanId>,
    is_first_page: bool,
) -> String {
    let links = shell.links();
    let newest = plan.map_or_else(|| links.page("receipts"), |plan| links.plan(plan).receipts());
    let joint = if plan.is_some() { '&' } else { '?' };
    let older = receipts.next.as_ref().map(|next| format!("{newest}{joint}after={next}"));
    shell.render(shell.live("Receipts", Section::Receipts), || {
        let scope = match plan {
            Some(plan) => view! {
                "Only those of "<a href=links.plan(plan).review()>"one plan"</a>". "
                <a href=links.page("receipts")>"Show all receipts"</a>
            }
            .into_any(),
            None => "Every read, decision and action leaves one. None holds the text of a message or a note."
                .into_any(),
        };
        let rows = receipts.items.iter().map(|receipt| row(receipt, links)).collect_view();
        let list = match receipts.items.is_empty() {
            true => empty_state("No receipts yet", "The first is written when an agent reads or proposes."),
            false => view! { <ol class="ledger">{rows}</ol> }.into_any(),
        };
        view! {
            <div class="column stack">
                <div id="heading" class="heading"><h1>"Receipts"</h1><Live /></div>
                <p id="scope" class="muted">{scope}</p>
                <div id="list" class="card flush">{list}</div>
                {pager((!is_first_page).then_some(newest), older)}
            </div>
        }
        .into_any()
    })
}

fn row(view: &ReceiptView, links: Links) -> AnyView {
    let receipt = &view.receipt;
    let ending =
        receipt.about.stop_reason.map(|reason| pill((reason.as_str().replace('_', " "), Tone::Danger)));
    let plan = receipt.about.plan.as_ref().map(|plan| {
        let label = format!("Open the plan of receipt {}", receipt.number);
        view! { <a href=links.plan(plan).review() aria-label=label>"Open the plan"</a> }
    });
    view! {
        <li id=format!("receipt-{}", receipt.number)>
            <details>
                <summary>
                    <span class="number">{receipt.number}</span>
                    {time(receipt.at, Precision::Exact)}
                    <span class="sentence">{view.sentence.clone()}" "{ending}</span>
                </summary>
                <pre>{serde_json::to_string_pretty(receipt).unwrap_or_default()}</pre>
            </details>
            {plan}
        </li>
    }
    .into_any()
}
