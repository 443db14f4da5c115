//! Receipts as rows, each a link to its own page.

use contract::{
    ids::{PlanId, StepId},
    view::{ReceiptBrowser, ReceiptView},
};
use leptos::prelude::*;

use crate::{
    components::text::{Precision, pill, time},
    links::Links,
    words::{Tone, in_words, who},
};

fn plan_link(plan: &PlanId, browser: &ReceiptBrowser, links: Links) -> AnyView {
    let title = browser.titles.get(plan).cloned().unwrap_or_else(|| plan.to_string());
    view! { <a class="plan" href=links.plan(plan).receipts()>{title}</a> }.into_any()
}

fn row(view: &ReceiptView, plan: Option<AnyView>, browser: &ReceiptBrowser, links: Links) -> AnyView {
    let receipt = &view.receipt;
    let ending = receipt.about.stop_reason.map(|reason| pill((in_words(&reason), Tone::Danger)));
    view! {
        <li id=format!("receipt-{}", receipt.number)>
            <span class="number">{receipt.number}</span>
            {time(receipt.at, Precision::Exact)}
            <div class="what">
                <p><a class="sentence" href=links.receipt(receipt.number)>{view.sentence.clone()}</a>" "{ending}</p>
                {plan}
            </div>
            <span class="who">{who(&receipt.actor, &browser.people)}</span>
        </li>
    }
    .into_any()
}

pub fn in_order(browser: &ReceiptBrowser, links: Links) -> AnyView {
    let rows = browser.receipts.items.iter().map(|view| {
        row(
            view,
            view.receipt.about.plan.as_ref().map(|plan| plan_link(plan, browser, links)),
            browser,
            links,
        )
    });
    view! { <ol class="ledger">{rows.collect_view()}</ol> }.into_any()
}

/// A step's receipts stand together, where its newest one would. Decisions and the like belong to no step.
pub fn by_step(browser: &ReceiptBrowser, links: Links) -> AnyView {
    type Group<'a> = ((Option<&'a PlanId>, Option<&'a StepId>), Vec<&'a ReceiptView>);
    let mut groups: Vec<Group> = Vec::new();
    for view in &browser.receipts.items {
        let key = (view.receipt.about.plan.as_ref(), view.receipt.about.step.as_ref());
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, members)) => members.push(view),
            None => groups.push((key, vec![view])),
        }
    }
    let sections = groups.into_iter().map(|((plan, step), members)| {
        let title = match (plan, step) {
            (_, Some(step)) => format!("Step “{step}”"),
            (Some(_), None) => "The plan as a whole".to_owned(),
            (None, None) => "The workspace".to_owned(),
        };
        let operation = members.iter().find_map(|view| view.receipt.about.operation.as_ref());
        let id = format!("group-{}-{}", plan.map_or("", PlanId::as_str), step.map_or("", StepId::as_str));
        view! {
            <section id=id class="receipt-group">
                <header>
                    <h2>{title}</h2>
                    {operation.map(|operation| view! { <code>{operation.name.to_string()}</code> })}
                    {plan.map(|plan| plan_link(plan, browser, links))}
                </header>
                <ol class="ledger">{members.iter().map(|view| row(view, None, browser, links)).collect_view()}</ol>
            </section>
        }
    });
    sections.collect_view().into_any()
}
