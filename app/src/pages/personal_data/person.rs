//! What concerns one person, and what can be done with it.

use contract::view::{Concern, ConcernedFinding, Erasure, Kept, PersonalData};
use leptos::prelude::*;

use super::{Attempt, head, held_by};
use crate::{
    components::{
        forms::{Dialog, hidden, post_button, reason_field, refusal},
        text::{Precision, empty_state, pill, time},
    },
    links::Links,
    pages::{Shell, document::sheet},
    words::{self, Tone, count},
};

struct Action {
    name: &'static str,
    opener: &'static str,
    title: &'static str,
    effect: &'static str,
    submit: &'static str,
}

const EXPORT: Action = Action {
    name: "export",
    opener: "Export…",
    title: "Export what concerns them",
    effect: "The file lists their plans and steps, with the text that was written to them. Internal and private text is marked as withheld. Read it before you pass it on.",
    submit: "Download",
};
const HOLD: Action = Action {
    name: "hold",
    opener: "Place a hold…",
    title: "Place a hold",
    effect: "No plan that has this address will lose any value, on request or by age, until the hold is released.",
    submit: "Place the hold",
};
const RELEASE: Action = Action {
    name: "release",
    opener: "Release the hold…",
    title: "Release the hold",
    effect: "Their values can be erased again. Those that are past the retention period go within minutes.",
    submit: "Release",
};
const ERASE: Action = Action {
    name: "erase",
    opener: "Erase…",
    title: "Erase their values for good",
    effect: "Their address and name go, with the text of the plans that are about them. Those plans can then no longer be undone. Receipts stay, and still verify. Nothing changes in the connected systems.",
    submit: "Erase for good",
};

pub fn person(shell: &Shell, data: &PersonalData, attempt: &Attempt) -> String {
    let links = shell.links();
    let (page, most) = (links.page("personal-data"), PersonalData::EXPORTED_AT_ONCE);
    shell.render(head(shell), || {
        let dialog = |action: &'static Action| {
            let problem = attempt.refusal_of(action.name);
            let hint = "Give the request’s reference, and not the person’s name.";
            let fields = view! {
                {refusal(problem)}
                <p>{action.effect}</p>
                {(action.name == EXPORT.name && data.total > u64::from(most)).then(|| view! {
                    <p class="notice caution">{format!("The file holds only the newest {} plans. The rest can be exported through the API.", words::grouped(most as usize))}</p>
                })}
                {hidden("action", action.name)}
                {hidden("address", &data.address)}
                {reason_field(action.name, hint, attempt.reason_for(action.name))}
            };
            let class = if action.name == ERASE.name { "button danger solid" } else { "button primary" };
            view! {
                <Dialog
                    id=action.name.into()
                    opener=action.opener
                    title=action.title
                    action=page.clone()
                    submit=action.submit
                    submit_class=class
                    is_open=problem.is_some()
                >
                    {fields}
                </Dialog>
            }
        };
        let actions: &[&Action] = if data.hold.is_some() { &[&EXPORT, &RELEASE] } else { &[&EXPORT, &HOLD, &ERASE] };
        // Somebody else may have placed or released a hold since the form was drawn.
        let stray = attempt.problem.as_ref().filter(|_| actions.iter().all(|action| action.name != attempt.action));
        let hold = data.hold.as_ref().map(|hold| {
            view! { <div class="notice caution"><p><strong>"On hold: nothing of theirs can be erased."</strong></p>{held_by(hold)}</div> }
        });
        let list = match data.plans.is_empty() {
            true => empty_state("No plan holds this address", "A person may have other addresses. Look for each of them."),
            false => {
                let rows = data.plans.iter().map(|plan| row(plan, links));
                view! { <ul class="concerns">{rows.collect_view()}</ul> }.into_any()
            }
        };
        let older = data.next.as_ref().map(|next| {
            post_button(page.clone(), "button", "Older", (hidden("address", &data.address), hidden("after", next)))
        });
        let content = view! {
            {refusal(stray)}
            {attempt.erasure.as_ref().map(|erasure| erased(erasure, links))}
            {hold}
            <div class="buttons">{actions.iter().copied().map(dialog).collect_view()}</div>
            <section class="card flush" aria-label="Plans">
                <header><h2>{count(data.total as usize, "plan")}</h2></header>
                {list}
            </section>
            {older}
            {findings(&data.findings, links)}
        };
        sheet(data.address.to_string(), Some((page.clone(), "Personal data".into())), content.into_any())
    })
}

fn erased(erasure: &Erasure, links: Links) -> AnyView {
    let left = [
        (erasure.findings_on_hold, "finding", "covered by somebody else’s hold"),
        (erasure.under_way, "plan", "still under way. Erase again after the end, or ask an owner for a stop"),
        (erasure.on_hold, "plan", "covered by somebody else’s hold"),
    ];
    let left: Vec<_> = (left.into_iter().filter(|(kept, ..)| *kept > 0))
        .map(
            |(kept, noun, why)| view! { <p>{format!("Not erased: {} {why}.", count(kept as usize, noun))}</p> },
        )
        .collect();
    let (values, plans) = (count(erasure.values as usize, "value"), count(erasure.plans as usize, "plan"));
    let findings =
        (erasure.findings > 0).then(|| format!(" and {}", count(erasure.findings as usize, "finding")));
    let findings = findings.unwrap_or_default();
    let class = if left.is_empty() { "notice good" } else { "notice caution" };
    view! {
        <div class=class role="status">
            <p>
                <strong>{format!("Erased {values} from {plans}{findings}. ")}</strong>
                <a href=links.receipt(erasure.receipt)>{format!("Receipt {}", erasure.receipt)}</a>" records it."
            </p>
            {left}
        </div>
    }
    .into_any()
}

fn findings(found: &[ConcernedFinding], links: Links) -> Option<AnyView> {
    let row = |each: &ConcernedFinding| {
        view! {
            <li>
                <p><a href=links.finding(&each.finding)><strong>"Finding of "{time(each.created_at, Precision::Minute)}</strong></a></p>
                <span class="end">{each.is_on_hold.then(|| pill(("On hold", Tone::Caution)))}</span>
            </li>
        }
    };
    (!found.is_empty()).then(|| {
        view! {
            <section class="card flush" aria-label="Findings">
                <header><h2>{count(found.len(), "finding")}</h2></header>
                <ul class="concerns">{found.iter().map(row).collect_view()}</ul>
            </section>
        }
        .into_any()
    })
}

fn row(plan: &Concern, links: Links) -> AnyView {
    let part = match plan.steps.as_slice() {
        [] => "Only mentions the address".to_owned(),
        [step] => format!("Their step: {}", step.title),
        [first, rest @ ..] => format!("Their steps: {} and {} more", first.title, rest.len()),
    };
    let name = (!plan.names.is_empty()).then(|| format!(" ({})", plan.names.join(", ")));
    let kept = plan.kept_because.map(|why| match why {
        Kept::UnderWay => pill(("Cannot be erased yet", Tone::Caution)),
        Kept::OnHold => pill(("On hold", Tone::Caution)),
    });
    view! {
        <li>
            <div>
                <p><a href=links.plan(&plan.plan).review()><strong>{plan.title.clone()}</strong></a></p>
                <p class="muted small">
                    {part}{name}{format!(" · {} · ", count(plan.values as usize, "value"))}
                    {time(plan.created_at, Precision::Minute)}
                </p>
            </div>
            <span class="end">{kept}{pill(words::state(plan.state))}</span>
        </li>
    }
    .into_any()
}
