//! What the workspace's rules say about the plan, and why.

use contract::{
    view::{Review, RuleView},
    vocabulary::Requirement,
};
use leptos::prelude::*;

use super::values;
use crate::links::PlanLinks;

pub fn card(review: &Review) -> Option<AnyView> {
    let verdict = review.plan.verdict.as_ref()?;
    let (title, tone) = match verdict.requirement {
        Requirement::Forbidden => ("Why this is forbidden", "danger"),
        Requirement::Allow => ("Why this needs no approval", "neutral"),
        _ if review.may.decide => ("Why this needs you", "accent"),
        Requirement::Owner => ("Why this needs the owner", "neutral"),
        Requirement::OwnerAndManager => ("Why this needs two people", "accent"),
    };
    // A milder rule adds nothing once a stricter one applies.
    let rules: Vec<_> = verdict.rules.iter().filter(|rule| rule.requirement == verdict.requirement).collect();
    (!rules.is_empty()).then(|| {
        view! {
            <section id="verdict" class=format!("card verdict {tone}") aria-label=title>
                <h2>{title}</h2>
                {rules.into_iter().map(|each| rule(each, review)).collect_view()}
            </section>
        }
        .into_any()
    })
}

fn rule(rule: &RuleView, review: &Review) -> AnyView {
    let plan = PlanLinks::to(&review.plan);
    let path = (rule.path.len() > 1).then(|| {
        let hops = rule.path.iter().map(|step| {
            view! { <li><a href=plan.step(step)>{values::title_of(step, review).to_owned()}</a></li> }
        });
        view! { <ol class="path small" aria-label="The path behind the rule">{hops.collect_view()}</ol> }
    });
    let way_forward = rule.way_forward.clone().filter(|_| rule.requirement == Requirement::Forbidden);
    view! {
        <div class="rule">
            <p>{rule.why.clone()}</p>
            {path}
            {way_forward.map(|way| view! { <p><strong>"Way forward: "</strong>{way}</p> })}
            <p class="muted small">"Rule "<code>{rule.id.to_string()}</code></p>
        </div>
    }
    .into_any()
}
