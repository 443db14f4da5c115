//! Says what goes with some steps before they are dropped.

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
    words::count,
};

const KEPT_SHOWN: usize = 10;

pub fn render(shell: &Shell, review: &Review, preview: &DropPreview, problem: Option<&Problem>) -> String {
    let plan = PlanLinks::to(&review.plan);
    let (title, submit) = match preview.titles.as_slice() {
        [only] => (format!("Drop “{only}”"), "Drop the step"),
        several => (format!("Drop {}", count(several.len(), "step")), "Drop the steps"),
    };
    let part = |name: &'static str, titles: &[String], if_none: &'static str| {
        let list = if titles.is_empty() { view! { <p>{if_none}</p> }.into_any() } else { bullets(titles) };
        view! { <section aria-label=name><h2>{name}</h2>{list}</section> }
    };
    let more =
        (preview.kept.len() > KEPT_SHOWN).then(|| format!("And {} more", preview.kept.len() - KEPT_SHOWN));
    let kept: Vec<String> = preview.kept.iter().take(KEPT_SHOWN).cloned().chain(more).collect();
    shell.render(Head::titled(&title), || {
        let onward = if kept.is_empty() {
            view! { <div class="buttons"><a class="button" href=plan.review()>"Back to the plan"</a></div> }.into_any()
        } else {
            view! {
                <p class="hint">"This makes a new revision, which is checked afresh and needs its own approval."</p>
                {submit_or_cancel(submit, "button primary", plan.review())}
            }
            .into_any()
        };
        let form = view! {
            <form class="card stack" method="post" action=plan.action("drop")>
                {refusal(problem)}
                {review.plan.digest.map(|digest| hidden("digest", digest))}
                {preview.steps.iter().map(|step| hidden("step", step)).collect_view()}
                {hidden("confirmed", true)}
                {(preview.titles.len() > 1).then(|| part("Dropped", &preview.titles, ""))}
                {part("Goes with it", &preview.also_dropped, "Nothing else depends on what you drop.")}
                {part("Stays in the plan", &kept, "Nothing would be left to do. Reject the plan instead.")}
                {onward}
            </form>
        };
        sheet(title, Some((plan.review(), review.plan.title.clone())), form.into_any())
    })
}
