//! Every effect in full. What leaves the workspace comes first, and many small changes of one sort are grouped.

use contract::{
    ids::StepId,
    view::{Review, Shown, StepChange, StepView},
    vocabulary::{NodeKind, Recovery, StepStatus},
};
use leptos::prelude::*;

use super::values;
use crate::{
    components::text::pill,
    links::PlanLinks,
    words::{self, Tone},
};

const FEWEST_GROUPED: usize = 4;

pub fn cards(review: &Review) -> AnyView {
    let of_kind = |kind| review.steps.iter().filter(move |step| step.kind == kind);
    let mut cards: Vec<AnyView> = of_kind(NodeKind::Disclosure).map(|step| card(step, review)).collect();

    let mut sorts: Vec<Vec<&StepView>> = Vec::new();
    for step in of_kind(NodeKind::Mutation) {
        let is_like = |other: &&StepView| other.operation == step.operation && other.effects == step.effects;
        match sorts.iter_mut().find(|sort| sort.first().is_some_and(is_like)) {
            Some(sort) => sort.push(step),
            None => sorts.push(vec![step]),
        }
    }
    for sort in sorts {
        match sort.first() {
            Some(first) if sort.len() >= FEWEST_GROUPED => cards.push(group(first, &sort, review)),
            _ => cards.extend(sort.into_iter().map(|step| card(step, review))),
        }
    }
    view! {
        <section id="effects" class="effects" aria-label="What it does">{cards}{story(review)}</section>
    }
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

fn group(first: &StepView, steps: &[&StepView], review: &Review) -> AnyView {
    let members = steps.iter().map(|step| {
        // Only what is routine starts folded.
        let needs_care = step.stop.is_some()
            || step.recovery == Some(Recovery::Irreversible)
            || step.notes.iter().any(|note| note.alert);
        view! {
            <details id=format!("effect-{}", step.id) open=needs_care>
                <summary><span>{words::telling_title(step)}</span>{progress(step)}</summary>
                <p class="muted small">{context(step)}</p>
                {values::of_step(step, review)}
                {drop_link(step, review)}
            </details>
        }
        .into_any()
    });
    view! {
        <article id=format!("group-{}", first.id) class="card effect group">
            <header>
                <span class="mark mutation"></span>
                <h2>{format!("{} changes of one kind", steps.len())}</h2>
                {words::recovery(first).map(pill)}
            </header>
            {members.collect_view()}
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
