//! What publishing or reverting a rule would do: to its cases, to recent plans, and to those that are waiting.

use contract::view::{CaseResult, Trial, VerdictChange};
use leptos::prelude::*;

use super::requirement;
use crate::{
    components::{
        table::table,
        text::{Precision, bullets, pill, time},
    },
    pages::admin::affected,
    words::{self, Tone, count, grouped},
};

const MOST_LISTED: usize = 50;

pub fn sections(trial: &Trial, is_published: bool) -> AnyView {
    let then = if is_published { "Once reverted" } else { "With the rule" };
    let broken: Vec<_> = trial.earlier_cases.iter().filter(|case| case.then != case.expect).collect();
    let earlier = match (trial.earlier_cases.len(), broken.len()) {
        (0, _) => "No other published rule has cases.".to_owned(),
        (all, 0) => format!("Other published rules have {}. None would fail.", count(all, "case")),
        (all, failing) => format!("Other published rules have {}. {failing} would fail.", count(all, "case")),
    };
    let (different, tried) = (trial.differences.len(), count(trial.plans_tried as usize, "recent plan"));
    let unlisted = (different > MOST_LISTED).then(|| format!(" The newest {MOST_LISTED} are listed."));
    let erased = (trial.plans_erased > 0).then(|| {
        format!(" {} more cannot be tried, since their values were erased.", grouped(trial.plans_erased))
    });
    let results = (!trial.cases.is_empty() || trial.plans_tried > 0).then(|| {
        view! {
            <section id="cases" class="card flush" aria-label="Test cases">
                <header><h2>"Test cases"</h2><p class="muted">{earlier}</p></header>
                {table("trial", ["Case", "Expects", "Now", then], trial.cases.iter().chain(broken).map(case))}
            </section>
            <section id="differences" class="card flush" aria-label="Recent plans">
                <header><h2>"Recent plans"</h2><p class="muted">{format!("{} of {tried} would have had another verdict.", grouped(different))}{unlisted}{erased}</p></header>
                {(different > 0).then(|| table("trial", ["Plan", "State", "Now", then], trial.differences.iter().take(MOST_LISTED).map(change)))}
            </section>
        }
    });
    (results, outlook(trial, is_published)).into_any()
}

fn case(case: &CaseResult) -> [AnyView; 4] {
    let result = |found| {
        let word = if found == case.expect { ("Passes", Tone::Good) } else { ("Fails", Tone::Danger) };
        (pill(word), " ", requirement(found)).into_any()
    };
    [case.name.clone().into_any(), requirement(case.expect).into_any(), result(case.now), result(case.then)]
}

fn change(change: &VerdictChange) -> [AnyView; 4] {
    let plan = (
        format!("{}, ", change.agent),
        time(change.created_at, Precision::Minute),
        view! { <br /><code class="muted">{change.plan.to_string()}</code> },
    );
    [
        plan.into_any(),
        pill(words::state(change.state)),
        requirement(change.now).into_any(),
        view! { <strong>{requirement(change.then)}</strong> }.into_any(),
    ]
}

fn outlook(trial: &Trial, is_published: bool) -> AnyView {
    let action = if is_published { "reverted" } else { "published" };
    match (trial.obstacles.is_empty(), trial.impact.count as usize) {
        (false, _) => view! { <div class="notice danger"><p><strong>{format!("It cannot be {action} yet.")}</strong></p>{bullets(&trial.obstacles)}</div> }.into_any(),
        (true, 0) => view! { <p class="notice neutral">"No waiting plan is affected."</p> }.into_any(),
        (true, waiting) => view! {
            <details class="notice caution">
                <summary>
                    <strong>{format!("If it is {action}, {} will no longer be able to run. ", count(waiting, "waiting plan"))}</strong>
                    "Any change of the rules stops them, and their agents can propose them again."
                </summary>
                <ul class="affected">{trial.impact.plans.iter().map(affected).collect_view()}</ul>
            </details>
        }
        .into_any(),
    }
}
