//! One receipt: what it says in words, and all that it holds.

use contract::{
    receipt::Actor,
    view::{ReceiptBrowser, ReceiptView},
};
use leptos::prelude::*;

use crate::{
    components::{
        chrome::Section,
        text::{Precision, code, fact, short_digest, time},
    },
    pages::{
        Shell,
        document::{Head, sheet},
    },
    words::{self, in_words, name_of, who},
};

pub fn render(shell: &Shell, browser: &ReceiptBrowser, view: &ReceiptView) -> String {
    let (links, receipt, about) = (shell.links(), &view.receipt, &view.receipt.about);
    let title = format!("Receipt {}", receipt.number);
    shell.render(Head { section: Some(Section::Receipts), ..Head::titled(&title) }, || {
        let name = |person| name_of(person, &browser.people);
        let link = |href: String, text: String| view! { <a href=href>{text}</a> };
        let role = match &receipt.actor {
            Actor::Person { role, .. } => format!(", {} at the time", words::role(*role).to_lowercase()),
            Actor::Agent { .. } | Actor::Server => String::new(),
        };
        let approvers = about.approvers.as_ref().filter(|approvers| !approvers.is_empty());
        let facts = [
            Some(fact("When", time(receipt.at, Precision::Exact))),
            Some(fact("Actor", who(&receipt.actor, &browser.people) + &role)),
            about.person.as_ref().map(|person| fact("Concerns", name(person))),
            (about.plan.as_ref().and_then(|plan| browser.titles.get_key_value(plan)))
                .map(|(plan, title)| fact("Plan", link(links.plan(plan).review(), title.clone()))),
            (about.finding.as_ref()).map(|finding| fact("Finding", code(&format!("{}, round {}", finding.id, finding.round)))),
            about.candidate.as_ref().map(|rule| fact("Candidate rule", code(rule))),
            about.digest.map(|digest| fact("Digest", short_digest(digest))),
            about.step.as_ref().map(|step| fact("Step", code(step))),
            (about.agent.as_ref().zip(about.delegation.as_ref()))
                .map(|(agent, delegation)| fact("Agent", format!("{agent}, for {}", name(&delegation.person)))),
            approvers.map(|all| fact("Approved by", all.iter().map(name).collect::<Vec<_>>().join(", "))),
            about.operation.as_ref().map(|operation| fact("Operation", code(&operation.name))),
            about.target.as_ref().map(|target| fact("Target", target.to_string())),
            about.outcome.map(|outcome| fact("Outcome", in_words(&outcome))),
            about.stop_reason.map(|reason| fact("Stop reason", reason.meaning())),
            about.trace_id.as_ref().map(|trace| {
                fact("Trace", link(links.page(&format!("receipts?trace_id={trace}")), trace.to_string()))
            }),
        ];
        let download = links.api(&format!("receipts/export?after={}&limit=1", receipt.number - 1));
        let content = view! {
            <section class="card stack">
                <h2>{view.sentence.clone()}</h2>
                <dl class="facts">{facts.collect_view()}</dl>
            </section>
            <div class="buttons">
                {about.plan.as_ref().map(|plan| view! {
                    <a class="button" href=links.plan(plan).receipts()>"The plan’s receipts"</a>
                })}
                {browser.may_export.then(|| view! { <a class="button" href=download>"Download with its proof"</a> })}
            </div>
            <section class="card stack">
                <h2>"All that it holds"</h2>
                <pre class="listing">{serde_json::to_string_pretty(receipt).unwrap_or_default()}</pre>
            </section>
        };
        sheet(title, Some((links.page("receipts"), "Receipts".into())), content.into_any())
    })
}
