//! Candidate rules: their list, the form that suggests one, and one rule's page.

mod one;
mod suggest;
mod trial;

use contract::{
    candidate::CandidateState,
    view::{CandidateView, Page, SharedRule},
    vocabulary::{Requirement, Role},
};
use leptos::prelude::*;
pub use one::render;
pub(super) use suggest::offer;
pub use suggest::suggest;

use super::{Shell, document::Head};
use crate::{
    address::Address,
    components::{
        chrome::Section,
        forms::{hidden, post_button},
        plan_list::{pager, when},
        text::{empty_state, pill},
    },
    links::Links,
    words::Tone,
};

fn state(state: CandidateState) -> (&'static str, Tone) {
    match state {
        CandidateState::Candidate => ("Not in force", Tone::Caution),
        CandidateState::Published => ("Published", Tone::Good),
        CandidateState::Reverted => ("Reverted", Tone::Neutral),
        CandidateState::Dismissed => ("Set aside", Tone::Neutral),
    }
}

fn requirement(requirement: Requirement) -> &'static str {
    match requirement {
        Requirement::Allow => "No approval",
        Requirement::Owner => "Owner",
        Requirement::OwnerAndManager => "Owner and manager",
        Requirement::Forbidden => "Forbidden",
    }
}

fn head(shell: &Shell, title: &str) -> Head {
    let section = if shell.frame.role == Role::Admin { Section::Candidates } else { Section::Findings };
    Head { section: Some(section), ..Head::titled(title) }
}

fn list_title(shell: &Shell) -> &'static str {
    if shell.frame.role == Role::Admin { "Candidate rules" } else { "Suggested rules" }
}

pub fn list(shell: &Shell, own: &Page<CandidateView>, shared: &[SharedRule], address: &Address) -> String {
    let links = shell.links();
    shell.render(head(shell, list_title(shell)), || {
        let rows = match own.items.is_empty() {
            true => empty_state("No rules yet", "A person or an agent can suggest one after a rejection, a stop or a finding."),
            false => view! { <ul class="plans findings">{own.items.iter().map(|rule| row(rule, links)).collect_view()}</ul> }.into_any(),
        };
        let offered = (!shared.is_empty()).then(|| {
            view! {
                <section id="shared" class="card flush" aria-label="Shared by other workspaces">
                    <header><h2>"Shared by other workspaces"</h2></header>
                    {shared.iter().map(|rule| offered(rule, links)).collect_view()}
                </section>
            }
        });
        let (newest, older) = address.neighbours(own.next.as_ref());
        view! {
            <div class="column stack">
                <div class="heading"><h1>{list_title(shell)}</h1></div>
                <div id="list" class="card flush">{rows}</div>
                {pager(newest, older)}
                {offered}
            </div>
        }
        .into_any()
    })
}

fn row(rule: &CandidateView, links: Links) -> AnyView {
    view! {
        <li>
            <div class="what">
                <a href=links.candidate(&rule.id) data-row="" dir="auto">{rule.content.why.clone()}</a>
                <p><code>{rule.content.rule_id.to_string()}</code>{rule.is_shared.then_some(" · Shared")}</p>
            </div>
            {when(pill(state(rule.state)), &rule.author, rule.created_at)}
        </li>
    }
    .into_any()
}

fn offered(rule: &SharedRule, links: Links) -> AnyView {
    view! {
        <article class="entry">
            <h3 dir="auto">{rule.content.why.clone()}</h3>
            <pre class="prose">{rule.content.rule.clone()}</pre>
            <div class="buttons">{post_button(links.page("candidates"), "button small", "Copy as a candidate", hidden("shared", &rule.id))}</div>
        </article>
    }
    .into_any()
}
