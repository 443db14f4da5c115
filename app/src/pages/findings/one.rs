//! One finding: how far it can be trusted, its claims, the plans that cite it, and its earlier rounds.

use contract::{
    finding::FindingLabel,
    problem::Problem,
    view::{FindingView, RoundView},
    vocabulary::PlanState,
};
use leptos::prelude::*;

use super::{claim, label, severity, title};
use crate::{
    components::{
        chrome::Section,
        forms::{Dialog, hidden, post_button, reason_field, refusal},
        plan_list::plan_list,
        text::{Precision, pill, time},
    },
    pages::{Shell, document::Head},
};

/// `reason` is what was typed for a reveal that was refused.
pub fn render(shell: &Shell, finding: &FindingView, problem: Option<&Problem>, reason: &str) -> String {
    let (row, links) = (&finding.row, shell.links());
    shell.render(Head { section: Some(Section::Findings), ..Head::titled(title(row)) }, || {
        let revealed = finding.receipt.map(|receipt| {
            view! { <p class="notice accent">{format!("This is shown once. Receipt {receipt} records that you saw it.")}</p> }
        });
        let plans = (!finding.plans.is_empty()).then(|| {
            view! {
                <section id="plans" class="card flush" aria-label="Plans that cite it">
                    <header><h2>"Plans that cite it"</h2></header>
                    {plan_list(&finding.plans, links)}
                </section>
            }
        });
        let story = finding.story.clone().map(|story| {
            view! {
                <details class="card aside">
                    <summary>"The agent’s reasoning "<span class="muted">"Nothing checks it, and no critic sees it."</span></summary>
                    <p class="prose" dir="auto">{story}</p>
                </details>
            }
        });
        view! {
            <div class="column stack">
                <a class="back" href=links.page("findings")>"Findings"</a>
                <div>
                    <div class="heading"><h1 dir="auto">{title(row)}</h1><span id="label">{pill(label(row.label))}</span></div>
                    <ul class="byline">
                        {severity(row).map(|severity| view! { <li>{severity}</li> })}
                        <li>{row.system.clone()}</li>
                        <li>{format!("Reported by {}, ", row.author)}{time(row.created_at, Precision::Minute)}</li>
                        {(row.round > 1).then(|| view! { <li>{format!("Round {}", row.round)}</li> })}
                    </ul>
                </div>
                {refusal(problem)}
                {revealed}
                {standing(shell, finding, reason)}
                {plans}
                <div id="claims" class="stack">{finding.claims.iter().map(|each| claim::card(each, row.is_erased)).collect_view()}</div>
                {story}
                {finding.earlier_rounds.iter().map(|round| earlier(round, row.is_erased)).collect_view()}
            </div>
        }
        .into_any()
    })
}

fn standing(shell: &Shell, finding: &FindingView, reason: &str) -> AnyView {
    let (row, here) = (&finding.row, shell.links().finding(&finding.row.id));
    let is_fixed = finding.plans.iter().any(|plan| plan.state == PlanState::Completed);
    let (lead, advice) = match row.label {
        _ if row.is_erased => ("Its text and evidence were erased.", "It can no longer be checked."),
        FindingLabel::Verified if finding.is_unconfirmed => (
            "A critic confirmed this from what the system did.",
            "It could not be checked again just now, so it may have changed.",
        ),
        FindingLabel::Verified => {
            ("A critic confirmed this from what the system did.", "Its evidence is still as it was.")
        }
        FindingLabel::Stale if is_fixed => {
            ("A plan to fix this has finished.", "The evidence below is from before the fix.")
        }
        FindingLabel::Stale => {
            ("This was confirmed, and may no longer hold.", "Its evidence has changed or grown old.")
        }
        FindingLabel::Refuted => {
            ("A critic’s own reads contradict this.", "The agent has to correct it. Do not act on it.")
        }
        FindingLabel::Hypothesis => (
            "This is not confirmed.",
            "It may be true, but no critic has shown all of it from what the system did.",
        ),
        FindingLabel::Question => ("This is only a question.", "The agent cites no evidence for it."),
    };
    let until = finding
        .fresh_until
        .map(|until| view! { " The label lasts until "{time(until, Precision::Minute)}"." });
    let check =
        finding.can_check.then(|| post_button(here.clone(), "button", "Check again", hidden("do", "check")));
    let reveal = finding.can_reveal.then(|| {
        let field = reason_field("reveal", "Say why you need to read it.", reason);
        view! {
            <Dialog id="reveal".into() opener="Reveal…" title="Reveal withheld text" action=here submit="Reveal" submit_class="button primary" is_open=false>
                <p>"An agent wrote this after reading something private. You will see it once, and a receipt records that you looked."</p>
                {field}
            </Dialog>
        }
    });
    let suggest = shell.frame.role.can_own().then(|| {
        view! { <a class="button" href=shell.links().page(&format!("suggest-rule?finding={}", row.id))>"Suggest a rule"</a> }
    });
    view! {
        <div id="standing" class=format!("notice wide {}", label(row.label).1.class())>
            <div><p><strong>{lead}</strong></p><p>{advice}{until}</p></div>
            <div class="buttons">{check}{reveal}{suggest}</div>
        </div>
    }
    .into_any()
}

fn earlier(round: &RoundView, is_erased: bool) -> AnyView {
    let was_refuted = round.claims.iter().any(|claim| claim.label == FindingLabel::Refuted);
    view! {
        <details class="earlier" open=was_refuted>
            <summary>
                <strong>{format!("Round {}, since replaced ", round.round)}</strong>
                <span class="muted">{time(round.at, Precision::Minute)}</span>
            </summary>
            <div class="stack">{round.claims.iter().map(|each| claim::card(each, is_erased)).collect_view()}</div>
        </details>
    }
    .into_any()
}
