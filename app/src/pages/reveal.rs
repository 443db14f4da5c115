//! Asking to see withheld text, and seeing it once.

use contract::{
    ids::StepId,
    problem::Problem,
    view::{Revealed, Review},
};
use leptos::prelude::*;

use super::{
    Shell,
    document::{Head, sheet},
};
use crate::{
    components::{
        forms::{reason_field, refusal, submit_or_cancel},
        text::empty_state,
    },
    links::PlanLinks,
};

pub fn ask(
    shell: &Shell,
    review: &Review,
    step: Option<&StepId>,
    reason: &str,
    problem: Option<&Problem>,
) -> String {
    let plan = PlanLinks::to(&review.plan);
    let place = review.steps.iter().find(|each| Some(&each.id) == step);
    let whole = if step == Some(&StepId::asides()) { "the agent’s own remarks" } else { "this plan" };
    let place = place.map_or(whole.to_owned(), |step| format!("“{}”", step.title));
    shell.render(Head::titled("Reveal withheld text"), || {
        let form = view! {
            <form class="card stack" method="post" action=plan.reveal(step)>
                {refusal(problem)}
                <p>{format!("You will see the withheld text of {place} once. A receipt records that you looked.")}</p>
                {reason_field("reveal", "Say why you need to read it.", reason)}
                {submit_or_cancel("Reveal", "button primary", plan.review())}
            </form>
        };
        sheet("Reveal withheld text".into(), Some((plan.review(), review.plan.title.clone())), form.into_any())
    })
}

pub fn show(shell: &Shell, revealed: &Revealed) -> String {
    let back = shell.links().plan(&revealed.plan).review();
    shell.render(Head::titled("Revealed text"), || {
        let items = revealed.items.iter().map(|item| {
            view! {
                <section class="card stack">
                    <h2>{item.label.clone()}</h2>
                    <p class="prose" dir="auto">{item.text.clone()}</p>
                </section>
            }
        });
        let nothing = (revealed.items.is_empty())
            .then(|| empty_state("Nothing to reveal", "No text that you may see is withheld here."));
        let content = view! {
            <p class="notice accent">
                {format!("This is shown once. Receipt {} records that you saw it.", revealed.receipt)}
            </p>
            {items.collect_view()}
            {nothing}
            <div class="buttons"><a class="button" href=back.clone()>"Back to the plan"</a></div>
        };
        sheet("Revealed text".into(), Some((back, revealed.title.clone())), content.into_any())
    })
}
