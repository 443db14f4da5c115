//! Every effect in full. What leaves the workspace comes first, and many of one sort are folded into a table.

use contract::{
    ids::StepId,
    view::{Review, Shown, StepChange, StepView},
    vocabulary::{NodeKind, StepStatus},
};
use leptos::prelude::*;

use super::{fold, values};
use crate::{
    components::text::pill,
    links::PlanLinks,
    words::{self, Tone},
};

pub fn cards(review: &Review) -> AnyView {
    let steps = review.steps_by_id();
    let folds = review.folds_by_step();
    // A draft's effects have no values to show yet.
    let of_kind =
        |kind| review.steps.iter().filter(move |step| step.kind == kind && review.plan.digest.is_some());
    let cards =
        of_kind(NodeKind::Disclosure).chain(of_kind(NodeKind::Mutation)).filter_map(|step| {
            match folds.get(&step.id) {
                Some(fold) if fold.steps.first() == Some(&step.id) => {
                    let members: Vec<_> = fold.steps.iter().filter_map(|id| steps.get(id).copied()).collect();
                    fold::card(fold, &members, review)
                }
                Some(_) => None,
                None => Some(card(step, review)),
            }
        });
    view! { <section id="effects" class="effects" aria-label="What it does">{cards.collect_view()}{story(review)}</section> }
        .into_any()
}

fn card(step: &StepView, review: &Review) -> AnyView {
    view! {
        <article id=format!("effect-{}", step.id) class="card effect">
            <header>
                <span class=format!("mark {}", step.kind)></span>
                <h2>{step.title.clone()}</h2>
                {words::recovery(step).map(pill)}
                {progress(step)}
            </header>
            <p class="muted small">{context(step)}</p>
            {values::of_step(step, review)}
            {drop_link(step, review)}
        </article>
    }
    .into_any()
}

fn context(step: &StepView) -> String {
    step.record.as_ref().map_or_else(|| step.tag.clone(), |record| format!("{} · {record}", step.tag))
}

/// How the step differs from the last revision, and how far it has come once it has started.
pub fn progress(step: &StepView) -> AnyView {
    let status = words::status(step);
    let change = step.change.map(|change| match change {
        StepChange::Added => pill(("New", Tone::Accent)),
        StepChange::Changed => pill(("Changed", Tone::Accent)),
    });
    let status = (step.status != StepStatus::Pending).then(|| pill((status.word, status.tone)));
    view! { <span class="end">{change}{status}</span> }.into_any()
}

fn drop_link(step: &StepView, review: &Review) -> Option<AnyView> {
    let has_others = || review.steps.iter().any(|other| other.kind.is_effect() && other.id != step.id);
    (review.may.edit && has_others()).then(|| {
        let href = PlanLinks::to(&review.plan).drop_step(&step.id);
        view! { <a class="quiet small" href=href>"Drop this step…"</a> }.into_any()
    })
}

fn story(review: &Review) -> Option<AnyView> {
    let story = review.story.as_ref().filter(|story| **story != Shown::Nothing)?;
    let story = view! {
        <details id="story" class="story">
            <summary>"The agent’s own account (not checked)"</summary>
            <p class="prose">{values::shown(story, &PlanLinks::to(&review.plan).reveal(Some(&StepId::asides())))}</p>
        </details>
    };
    Some(story.into_any())
}
