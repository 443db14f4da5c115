//! Says what goes with a step before it is dropped.

use contract::{
    problem::Problem,
    view::{DropPreview, Review},
};
use leptos::prelude::*;

use super::{
    Shell,
    document::{Head, sheet},
};
use crate::{
    components::{
        forms::{hidden, refusal, submit_or_cancel},
        text::bullets,
    },
    links::PlanLinks,
};

pub fn render(shell: &Shell, review: &Review, preview: &DropPreview, problem: Option<&Problem>) -> String {
    let plan = PlanLinks::to(&review.plan);
    let title = format!("Drop “{}”", preview.title);
    let part = |name: &'static str, titles: &[String], if_none: &'static str| {
        let list = if titles.is_empty() { view! { <p>{if_none}</p> }.into_any() } else { bullets(titles) };
        view! { <section aria-label=name><h2>{name}</h2>{list}</section> }
    };
    shell.render(Head::titled(&title), || {
        let onward = if preview.kept.is_empty() {
            view! { <div class="buttons"><a class="button" href=plan.review()>"Back to the plan"</a></div> }
                .into_any()
        } else {
            view! {
                <p class="hint">"This makes a new revision, which is checked afresh and needs its own approval."</p>
                {submit_or_cancel("Drop the step", "button primary", plan.review())}
            }
            .into_any()
        };
        let form = view! {
            <form class="card stack" method="post" action=plan.drop_step(&preview.step)>
                {refusal(problem)}
                {review.plan.digest.map(|digest| hidden("digest", digest))}
                {part("Goes with it", &preview.also_dropped, "Nothing else depends on this step.")}
                {part("Stays in the plan", &preview.kept, "Nothing would be left to do. Reject the plan instead.")}
                {onward}
            </form>
        };
        sheet(title, Some((plan.review(), review.plan.title.clone())), form.into_any())
    })
}
