//! One plan's audit record, laid out for paper. The bundle beside it is what verifies.

use contract::{
    view::{AuditRecord, Review},
    vocabulary::Role,
};
use leptos::prelude::*;

use super::{Shell, document::Head};
use crate::{
    components::{
        table::table,
        text::{Precision, code, fact, muted, time},
    },
    links::Links,
    words::{self, in_words, who},
};

fn section<const N: usize>(
    title: &'static str,
    columns: [&'static str; N],
    rows: Vec<[AnyView; N]>,
) -> AnyView {
    let content = if rows.is_empty() { muted("None.") } else { table("record", columns, rows) };
    view! { <section class="card stack" aria-label=title><h2>{title}</h2>{content}</section> }.into_any()
}

/// The way here from the review page.
pub(super) fn link(shell: &Shell, review: &Review) -> Option<AnyView> {
    (shell.frame.role == Role::Compliance && review.plan.digest.is_some()).then(|| {
        let href = shell.links().plan(&review.plan.id).action("audit");
        view! { <a id="audit" class="button" href=href>"Audit record"</a> }.into_any()
    })
}

pub fn render(shell: &Shell, record: &AuditRecord) -> String {
    let (links, plan) = (shell.links(), &record.plan);
    shell.render(Head::titled(format!("Audit record of {}", plan.id)), || {
        view! {
            <div class="column stack audit">
                <a class="back" href=links.plan(&plan.id).review()>{plan.title.clone()}</a>
                <div class="heading">
                    <h1>"Audit record"</h1>
                    <a class="button primary end" href=links.plan(&plan.id).api("bundle")>"Download the bundle"</a>
                </div>
                <section class="card stack" aria-label="The plan">
                    <h2>{plan.title.clone()}</h2>
                    <dl class="facts">
                        {fact("Workspace", shell.frame.workspace.name.clone())}
                        {fact("Plan", code(&plan.id))}
                        {plan.digest.map(|digest| fact("Digest", code(&digest)))}
                        {fact("Proposed", view! { {time(plan.created_at, Precision::Exact)}{format!(" by {}", plan.agent)} })}
                        {fact("As proposed", plan.consequence.clone())}
                        {fact("State", format!("{}. {}", words::state(plan.state).0, plan.stop.as_deref().unwrap_or_default()))}
                    </dl>
                </section>
                {tables(record, links)}
                <section class="card stack" aria-label="Proof">
                    <h2>"Proof"</h2>
                    <p>
                        "This checkpoint covers every receipt above. The bundle holds the whole manifest, the policy and each receipt’s proof, and "
                        <code>"countersign verify BUNDLE --key KEY"</code>" checks it offline."
                    </p>
                    <pre class="listing">{record.proof.checkpoint.clone()}</pre>
                    <dl class="facts">{fact("Key", code(&record.proof.key))}</dl>
                </section>
                <section class="card stack" aria-label="Policy">
                    <h2>"The policy that judged it"</h2>
                    <dl class="facts">{fact("Version", code(&record.policy_version))}</dl>
                    <pre class="listing">{record.policy.clone()}</pre>
                </section>
            </div>
        }
        .into_any()
    })
}

fn tables(record: &AuditRecord, links: Links) -> Vec<AnyView> {
    let receipt = |number: u64| view! { <a href=links.receipt(number)>{number}</a> }.into_any();
    let decisions = record.decisions.iter().map(|made| {
        [
            format!("{} ({})", made.name, made.email).into_any(),
            words::role(made.role).into_any(),
            format!("{}, in round {}", in_words(&made.event), made.round).into_any(),
            time(made.at, Precision::Exact),
            receipt(made.receipt),
        ]
    });
    let steps = record.steps.iter().map(|step| {
        [
            code(&step.id),
            step.title.clone().into_any(),
            in_words(&step.kind).into_any(),
            code(&step.operation),
            in_words(&step.status).into_any(),
        ]
    });
    let receipts = record.receipts.iter().map(|view| {
        [
            receipt(view.receipt.number),
            time(view.receipt.at, Precision::Exact),
            who(&view.receipt.actor, &record.people).into_any(),
            view.sentence.clone().into_any(),
        ]
    });
    vec![
        section(
            "Decisions",
            ["Person", "Role at the time", "Decision", "When", "Receipt"],
            decisions.collect(),
        ),
        section("Manifest", ["Step", "What", "Kind", "Operation", "Status"], steps.collect()),
        section("Receipts", ["Receipt", "When", "Actor", "What happened"], receipts.collect()),
    ]
}
