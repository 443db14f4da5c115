//! Suggesting a rule without writing Cedar.

use contract::{
    candidate::{RuleCondition, RuleOrigin},
    ids::OperationName,
    problem::Problem,
    view::PlanStatus,
    vocabulary::PlanState,
};
use leptos::prelude::*;

use super::head;
use crate::{
    components::{
        controls::required,
        forms::{hidden, refusal, submit_or_cancel},
        narrowing::choice,
    },
    pages::{Shell, Typed, document::sheet},
};

/// On the page of a plan that went wrong.
pub fn offer(shell: &Shell, plan: &PlanStatus) -> Option<AnyView> {
    (shell.frame.role.can_own() && matches!(plan.state, PlanState::Rejected | PlanState::Stopped)).then(|| {
        let href = shell.links().page(&format!("suggest-rule?plan={}", plan.id));
        view! { <p id="suggest" class="card demo small">"Should plans like this be held back?"<a href=href>"Suggest a rule"</a></p> }.into_any()
    })
}

pub fn suggest(
    shell: &Shell,
    origin: &RuleOrigin,
    operations: &[(OperationName, String)],
    typed: Typed,
    problem: Option<&Problem>,
) -> String {
    let links = shell.links();
    shell.render(head(shell, "Suggest a rule"), || {
        let (back, from) = match origin {
            RuleOrigin::Plan(plan) => (links.plan(plan).review(), hidden("plan", plan)),
            RuleOrigin::Finding(finding) => (links.finding(finding), hidden("finding", finding)),
            RuleOrigin::Shared(_) => (links.page("candidates"), ().into_any()),
        };
        let operations = operations.iter().map(|(name, title)| choice(name, title)).collect();
        let effects =
            vec![choice("manager", "Need a manager’s approval too"), choice("forbid", "Be forbidden")];
        let conditions =
            RuleCondition::ALL.iter().map(|condition| choice(condition, condition.meaning())).collect();
        let hint =
            "Reviewers will read this whenever the rule applies. Name no customer, and nothing private.";
        let form = view! {
            <form class="card stack" method="post" action=links.page("suggest-rule")>
                {refusal(problem)}
                <p>"An admin sees what it would change, and decides. Until then it has no effect."</p>
                {from}
                {typed.choice(required("operation", "This action", ""), operations, "")}
                {typed.choice(required("effect", "Should", ""), effects, "")}
                {typed.choice(required("condition", "When", ""), conditions, "")}
                {typed.area(required("why", "Why", hint), 3, "")}
                {submit_or_cancel("Suggest it", "button primary", back)}
            </form>
        };
        sheet("Suggest a rule".into(), None, form.into_any())
    })
}
