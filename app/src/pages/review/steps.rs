//! The plan's steps, as a diagram with the selected step's details, or as a list that says the same.

use std::collections::{BTreeMap, HashMap};

use contract::{
    ids::StepId,
    view::{EdgeView, Fold, Review, StepView},
};
use leptos::prelude::*;

use super::{Options, effects, values};
use crate::{
    components::text::{empty_state, fact},
    diagram::diagram,
    links::PlanLinks,
    words,
};

/// Beyond this many, a step's sources are counted and not named.
const MOST_SOURCES_NAMED: usize = 40;

pub fn card(review: &Review, options: &Options) -> AnyView {
    let selected = review.steps.iter().find(|step| Some(&step.id) == options.step.as_ref());
    let page = PlanLinks::to(&review.plan).review();
    let sources = Sources::in_plan(review);
    let content = if review.steps.is_empty() {
        empty_state("No steps yet", "They appear here as the agent adds them.")
    } else if options.as_list {
        let items = review.steps.iter().map(|step| {
            let current = selected.is_some_and(|selected| selected.id == step.id).then_some("true");
            let details = details(step, review, &sources, |source| format!("#step-{source}"));
            view! { <li id=format!("step-{}", step.id) aria-current=current>{details}</li> }
        });
        view! { <ol id="step-list" class="step-list">{items.collect_view()}</ol> }.into_any()
    } else {
        let link = |source: &StepId| PlanLinks::to(&review.plan).step(source);
        let fold = review.folds.iter().find(|fold| Some(&fold.id) == options.step.as_ref());
        let chosen = selected.map(|step| (&step.id, details(step, review, &sources, link)));
        let (id, details) = chosen.or_else(|| fold.map(|fold| (&fold.id, members(fold, review)))).unzip();
        let details = id.map(|id| {
            view! {
                <div id=format!("selected-{id}") class="selected">
                    {details}
                    <a class="quiet small" href=format!("{page}#steps")>"Clear the selection"</a>
                </div>
            }
        });
        view! {
            {diagram(review, id)}
            <div id="selection" role="region" aria-label="Selected step" aria-live="polite">{details}</div>
        }
        .into_any()
    };
    let current = |is_list| (options.as_list == is_list).then_some("true");
    view! {
        <section id="steps" class="card steps" aria-label="Steps">
            <header>
                <h2>"How it gets there"</h2>
                <p class="muted small">
                    {if options.as_list { "In order" } else { "Select a step to see all that feeds it" }}
                </p>
                <nav class="switch" aria-label="Show the steps as">
                    <a href=format!("{page}?view=diagram#steps") aria-current=current(false)>"Diagram"</a>
                    <a href=format!("{page}?view=list#steps") aria-current=current(true)>"List"</a>
                </nav>
            </header>
            {content}
        </section>
    }
    .into_any()
}

fn members(fold: &Fold, review: &Review) -> AnyView {
    let plan = PlanLinks::to(&review.plan);
    let mut steps = review.steps.iter().filter(|step| fold.steps.contains(&step.id)).peekable();
    let content = match steps.peek().copied() {
        Some(first) if first.kind.is_effect() => {
            view! { <p><a href=format!("#group-{}", first.id)>"See each of them in the table"</a></p> }
                .into_any()
        }
        _ => {
            let links =
                steps.map(|step| view! { <li><a href=plan.step(&step.id)>{step.title.clone()}</a></li> });
            view! { <ul class="sources">{links.collect_view()}</ul> }.into_any()
        }
    };
    view! { <header><h3>{fold.title.clone()}</h3></header>{content} }.into_any()
}

/// For each step, the arrows that reach it and the steps that they come from.
struct Sources<'a>(HashMap<&'a StepId, Vec<(&'a EdgeView, &'a StepView)>>);

impl<'a> Sources<'a> {
    fn in_plan(review: &'a Review) -> Self {
        let steps = review.steps_by_id();
        let mut sources: HashMap<_, Vec<_>> = HashMap::new();
        for edge in &review.edges {
            sources.entry(&edge.to).or_default().extend(steps.get(&edge.from).map(|from| (edge, *from)));
        }
        Self(sources)
    }

    fn rows(&self, step: &StepId, link: impl Fn(&StepId) -> String) -> Vec<AnyView> {
        let mut by_meaning: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (edge, from) in self.0.get(step).into_iter().flatten() {
            by_meaning.entry((edge.kind, words::reliance(edge))).or_default().push((edge, from));
        }
        let row = |((_, meaning), sources): ((_, &str), Vec<(&&EdgeView, &&StepView)>)| {
            let named = sources.iter().take(MOST_SOURCES_NAMED).map(|(edge, from)| {
                let private = edge.private.then_some(" (private)");
                view! { <li><a href=link(&from.id)>{from.title.clone()}</a>{private}</li> }
            });
            let more = sources.len().checked_sub(MOST_SOURCES_NAMED).filter(|more| *more > 0);
            let more = more.map(|more| view! { <li>{format!("and {more} more")}</li> });
            fact(meaning, view! { <ul class="sources">{named.collect_view()}{more}</ul> })
        };
        by_meaning.into_iter().map(row).collect()
    }
}

fn details(step: &StepView, review: &Review, sources: &Sources, link: impl Fn(&StepId) -> String) -> AnyView {
    let context =
        [Some(&step.tag), step.record.as_ref().filter(|name| **name != step.title), Some(&step.caption)];
    let context: Vec<&str> =
        context.into_iter().flatten().map(String::as_str).filter(|part| !part.is_empty()).collect();
    let mut rows = sources.rows(&step.id, link);
    rows.extend(step.operation.clone().map(|name| fact("Action", view! { <code>{name}</code> })));
    view! {
        <header>
            <span class=format!("mark {}", step.kind)></span>
            <h3>{step.title.clone()}</h3>
            {effects::progress(step)}
        </header>
        <p class="muted small">{context.join(" · ")}</p>
        {values::of_step(step, review)}
        {(!rows.is_empty()).then(|| view! { <dl class="facts">{rows}</dl> })}
    }
    .into_any()
}
