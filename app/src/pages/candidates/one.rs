//! One candidate rule. An admin is shown its trial before the button that publishes or reverts it.

use contract::{
    candidate::{CandidateState, RuleOrigin},
    problem::Problem,
    view::{CandidateView, Trial},
    vocabulary::Role,
};
use leptos::prelude::*;

use super::{head, list_title, state, trial};
use crate::{
    components::{
        controls::required,
        forms::{hidden, post_button, refusal},
        text::{Precision, pill, short_digest, time},
    },
    pages::{Shell, Typed},
};

pub fn render(
    shell: &Shell,
    rule: &CandidateView,
    tried: Option<&Trial>,
    typed: Typed,
    problem: Option<&Problem>,
) -> String {
    let (links, content) = (shell.links(), &rule.content);
    let here = links.candidate(&rule.id);
    shell.render(head(shell, content.rule_id.as_str()), || {
        let (words, href) = match &rule.origin {
            RuleOrigin::Plan(plan) => ("From a plan that was rejected or stopped", Some(links.plan(plan).review())),
            RuleOrigin::Finding(finding) => ("From a finding", Some(links.finding(finding))),
            RuleOrigin::Shared(_) => ("From another workspace", None),
        };
        let origin = match href.filter(|_| shell.frame.role != Role::Admin) {
            Some(href) => view! { <a href=href>{words}</a> }.into_any(),
            None => words.into_any(),
        };
        let is_published = rule.state == CandidateState::Published;
        let version = rule.published_as.filter(|_| is_published).map(|version| view! { <li>"Made policy "{short_digest(version)}</li> });
        let waiting = (tried.is_none() && rule.state == CandidateState::Candidate)
            .then(|| view! { <p class="notice caution">"This has no effect until an admin publishes it."</p> });
        let dismiss = rule.can_change.then(|| post_button(here.clone(), "button", "Set aside", hidden("do", "dismiss")));
        let share = match (tried.is_some(), rule.is_shared) {
            (true, true) => Some(post_button(here.clone(), "button", "Stop sharing", hidden("do", "unshare"))),
            (true, false) if is_published => Some(post_button(here.clone(), "button", "Share with other workspaces", hidden("do", "share"))),
            _ => None,
        };
        let decide = tried.filter(|tried| tried.obstacles.is_empty()).map(|tried| {
            let (action, class, label) =
                if is_published { ("revert", "button danger", "Revert this rule") } else { ("publish", "button primary", "Publish this rule") };
            post_button(here.clone(), class, label, (hidden("do", action), hidden("digest", tried.digest)))
        });
        view! {
            <div class="column stack">
                <a class="back" href=links.page("candidates")>{list_title(shell)}</a>
                <div>
                    <div class="heading"><h1 dir="auto">{content.why.clone()}</h1><span id="state">{pill(state(rule.state))}</span></div>
                    <ul class="byline">
                        <li>{format!("Suggested by {}, ", rule.author)}{time(rule.created_at, Precision::Minute)}</li>
                        <li>{origin}</li>
                        {version}
                        {rule.is_shared.then(|| view! { <li>"Shared with other workspaces"</li> })}
                    </ul>
                </div>
                {refusal(problem)}
                {waiting}
                <section class="card stack" aria-label="The rule">
                    <h2>"The rule"</h2>
                    <pre class="prose">{content.rule.clone()}</pre>
                    {rule.can_change.then(|| editor(rule, here.clone(), typed))}
                    {(typed.was_posted && !rule.can_change).then(|| unsaved(typed))}
                </section>
                {tried.map(|tried| trial::sections(tried, is_published))}
                <div class="buttons">{decide}{share}{dismiss}</div>
            </div>
        }
        .into_any()
    })
}

fn editor(rule: &CandidateView, here: String, typed: Typed) -> AnyView {
    let cases = serde_json::to_string_pretty(&rule.content.cases).unwrap_or_default();
    let hint = "Each has a name, an operation, facts, and what to expect: allow, owner, owner_and_manager or forbidden.";
    view! {
        <details class="aside" open=typed.was_posted>
            <summary>"Edit the rule and its test cases"</summary>
            <form class="stack source" method="post" action=here>
                {hidden("do", "save")}
                {typed.area(required("rule", "Rule", "One Cedar rule, with @id and @why."), 7, &rule.content.rule)}
                {typed.area(required("cases", "Test cases", hint), 10, &cases)}
                <div class="buttons"><button class="button">"Save"</button></div>
            </form>
        </details>
    }
    .into_any()
}

fn unsaved(typed: Typed) -> AnyView {
    let text = format!("{}\n\n{}", typed.text("rule"), typed.text("cases"));
    view! { <h3>"What you typed, which was not saved"</h3><pre class="prose">{text}</pre> }.into_any()
}
