//! Who and what is in a workspace, and how far each agent may go.

use contract::{
    budget::Budget,
    view::{AgentView, Directory, MemberView, SystemView},
};
use leptos::prelude::*;

use super::Shell;
use crate::{
    components::{
        chrome::Section,
        text::{Precision, empty_state, fact, pill, time},
    },
    islands::Live,
    words::{self, Tone},
};

pub fn render(shell: &Shell, directory: &Directory) -> String {
    shell.render(shell.live("Directory", Section::Directory), || {
        let agents = directory.agents.iter().map(|each| agent(shell, each)).collect_view();
        let no_agents = (directory.agents.is_empty())
            .then(|| empty_state("No agents yet", "An admin adds one from the command line."));
        view! {
            <div class="column stack">
                <div id="heading" class="heading"><h1>"People, agents and systems"</h1><Live /></div>
                <section id="people" class="card flush" aria-label="People">
                    <header><h2>"People"</h2></header>
                    <ul class="rows">{directory.people.iter().map(member).collect_view()}</ul>
                </section>
                <section id="agents" class="card flush" aria-label="Agents">
                    <header><h2>"Agents"</h2></header>
                    {agents}
                    {no_agents}
                </section>
                <section id="systems" class="card flush" aria-label="Systems">
                    <header><h2>"Systems"</h2></header>
                    {directory.systems.iter().map(system).collect_view()}
                </section>
            </div>
        }
        .into_any()
    })
}

fn member(member: &MemberView) -> AnyView {
    view! {
        <li>
            <strong>{member.person.name.clone()}</strong>
            <span class="muted">{member.person.email.clone()}</span>
            {pill((words::role(member.role), Tone::Neutral))}
        </li>
    }
    .into_any()
}

fn agent(shell: &Shell, agent: &AgentView) -> AnyView {
    let (grant, stop) = (&agent.grant, agent.emergency_stop.as_ref());
    let standing = match (stop, agent.in_force) {
        (Some(_), _) => ("Stopped", Tone::Danger),
        (None, true) => ("Active", Tone::Good),
        (None, false) => ("Revoked or expired", Tone::Neutral),
    };
    let control = shell.frame.may_stop.then(|| {
        let href = shell.links().emergency(stop.is_some(), Some(&agent.id));
        let (class, label) = match stop {
            Some(_) => ("button small", "Lift its stop…"),
            None => ("button small danger", "Stop this agent…"),
        };
        view! { <a class=class href=href>{label}</a> }
    });
    let stopped = stop.map(|stop| {
        let reason = stop.reason.as_ref().map(|reason| format!(": “{reason}”"));
        fact("Stopped by", (format!("{}, ", stop.by), time(stop.at, Precision::Minute), reason))
    });
    let accounts = grant.subjects.as_ref().map_or("All".into_any(), |ids| names(ids.iter()));
    let fields = grant.fields.iter().map(|(operation, fields)| {
        fact("Only these fields", (format!("In {operation}: "), names(fields.iter())))
    });
    let facts = vec![
        fact("Acts for", format!("{} (version {})", agent.acts_for.name, agent.delegation_version)),
        fact("May use", (names(grant.operations.iter()), format!(" (version {})", agent.grant_version))),
        fact("Accounts", accounts),
        fact("Limit per plan", limits(&grant.per_plan)),
        fact("Limit per day", limits(&grant.per_day)),
        fact("Expires", grant.expires_at.map_or("Never".into_any(), |at| time(at, Precision::Exact))),
    ];
    view! {
        <article id=format!("agent-{}", agent.id) class="entry">
            <header><h3>{agent.id.to_string()}</h3>{pill(standing)}{control}</header>
            <dl class="facts">{stopped}{facts}{fields.collect_view()}</dl>
        </article>
    }
    .into_any()
}

fn system(system: &SystemView) -> AnyView {
    view! {
        <article class="entry">
            <header>
                <h3>{system.name.clone()}</h3>
                <span class="muted">{words::count(system.operations.len(), "action")}</span>
            </header>
            {names(system.operations.iter())}
        </article>
    }
    .into_any()
}

fn names(names: impl Iterator<Item = impl ToString>) -> AnyView {
    let names = names.map(|name| view! { <code>{name.to_string()}</code> }).collect_view();
    view! { <span class="names">{names}</span> }.into_any()
}

fn limits(budget: &Budget) -> String {
    let effects = (budget.effects.iter())
        .map(|(class, most)| words::count(*most as usize, &class.as_str().replace('_', " ")));
    let parts: Vec<_> = effects.chain(budget.amount.map(|most| format!("amounts up to {most}"))).collect();
    if parts.is_empty() { "None".to_owned() } else { parts.join(", ") }
}
