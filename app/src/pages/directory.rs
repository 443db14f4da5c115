//! Who and what is in a workspace, and how far each agent may go.

use contract::{
    budget::Budget,
    view::{AgentView, Directory, MemberView, SystemCheck, SystemView},
    vocabulary::Role,
};
use leptos::prelude::*;

use super::{Shell, admin::Task};
use crate::{
    components::{
        chrome::Section,
        forms::post_button,
        text::{Precision, empty_state, fact, pill, time},
    },
    islands::Live,
    words::{self, Tone},
};

/// `checks` are those that an admin has just asked for.
pub fn render(shell: &Shell, directory: &Directory, checks: &[SystemCheck]) -> String {
    let mut head = shell.live("Directory", Section::Directory);
    if !checks.is_empty() {
        // A live update would take the results away.
        head.stream = None;
    }
    shell.render(head, || {
        let agents = directory.agents.iter().map(|each| agent(shell, each)).collect_view();
        let no_agents = (directory.agents.is_empty())
            .then(|| empty_state("No agents yet", "An admin adds one, and gives it its token."));
        let systems = directory.systems.iter().map(|each| system(each, checks.iter().find(|check| check.system == each.id)));
        let no_systems = (directory.systems.is_empty())
            .then(|| empty_state("No systems yet", "Whoever runs the server adds one with “countersign connect”."));
        let check = (is_admin(shell) && !directory.systems.is_empty())
            .then(|| post_button(shell.links().page("directory/check#systems"), "button small", "Check now", ()));
        view! {
            <div class="column stack">
                <div id="heading" class="heading">
                    <h1>"People, agents and systems"</h1>
                    {checks.is_empty().then(|| view! { <Live /> })}
                </div>
                <section id="people" class="card flush" aria-label="People">
                    <header><h2>"People"</h2>{task(shell, Task::Invite, &[], "Invite a person", "end")}</header>
                    <ul class="members" class:read-only=!is_admin(shell)>
                        {directory.people.iter().map(|each| member(shell, each)).collect_view()}
                    </ul>
                </section>
                <section id="agents" class="card flush" aria-label="Agents">
                    <header><h2>"Agents"</h2>{task(shell, Task::AddAgent, &[], "Add an agent", "end")}</header>
                    {agents}
                    {no_agents}
                </section>
                <section id="systems" class="card flush" aria-label="Systems">
                    <header><h2>"Systems"</h2>{check}</header>
                    {systems.collect_view()}
                    {no_systems}
                </section>
            </div>
        }
        .into_any()
    })
}

fn is_admin(shell: &Shell) -> bool {
    shell.frame.role == Role::Admin
}

/// Only an admin is offered it.
fn task(
    shell: &Shell,
    task: Task,
    about: &[(&str, &str)],
    label: &'static str,
    class: &str,
) -> Option<AnyView> {
    let (href, class) = (task.address(shell.links(), about), format!("button small {class}"));
    is_admin(shell).then(|| view! { <a class=class href=href>{label}</a> }.into_any())
}

fn member(shell: &Shell, member: &MemberView) -> AnyView {
    let manage = match member.person.id == shell.frame.person.id {
        true => is_admin(shell).then(|| view! { <span class="muted small">"You"</span> }.into_any()),
        false => task(shell, Task::Person, &[("person", member.person.id.as_str())], "Manage", ""),
    };
    view! {
        <li id=format!("person-{}", member.person.id)>
            <strong>{member.person.name.clone()}</strong>
            <span class="muted">{member.person.email.clone()}</span>
            <span class="pills">
                {member.invited_until.map(|_| pill(("No password yet", Tone::Caution)))}
                {pill((words::role(member.role), Tone::Neutral))}
            </span>
            {manage}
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
        fact(
            "Stopped by",
            (stop.by.as_ref().map(|by| format!("{by}, ")), time(stop.at, Precision::Minute), reason),
        )
    });
    let accounts = grant.subjects.as_ref().map_or("All".into_any(), |ids| names(ids.iter()));
    let fields = grant.fields.iter().map(|(operation, fields)| {
        fact("Only these fields", (format!("In {operation}: "), names(fields.iter())))
    });
    let until = agent.delegation_expires_at.map(|at| (", until ", time(at, Precision::Exact)));
    let about = [("agent", agent.id.as_str())];
    let tasks =
        [(Task::Grant, "What it may do"), (Task::Delegation, "Whom it acts for"), (Task::Token, "New token")];
    let tasks = is_admin(shell).then(|| {
        view! { <div class="buttons">{tasks.map(|(each, label)| task(shell, each, &about, label, ""))}</div> }
    });
    let facts = vec![
        fact("Acts for", (format!("{} (version {})", agent.acts_for.name, agent.delegation_version), until)),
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
            {tasks}
        </article>
    }
    .into_any()
}

fn system(system: &SystemView, check: Option<&SystemCheck>) -> AnyView {
    let health = match check.map(|check| check.is_good).or(system.last_call.map(|call| call.worked)) {
        Some(true) => ("Working", Tone::Good),
        Some(false) => ("Not working", Tone::Danger),
        None => ("Not called yet", Tone::Neutral),
    };
    let called = system.last_call.map(|call| (" · last called ", time(call.at, Precision::Minute)));
    let findings = check.map(|check| {
        view! { <p class=if check.is_good { "notice good" } else { "notice danger" }>{check.findings.join("\n")}</p> }
    });
    let unclassified = (!system.unclassified.is_empty()).then(|| {
        let count = words::count(system.unclassified.len(), "action");
        view! { <p class="hint">{format!("Not classified yet, and so in need of a manager each time: {count}.")}</p> }
    });
    view! {
        <article id=format!("system-{}", system.id) class="entry">
            <header>
                <h3>{system.name.clone()}</h3>
                {pill(health)}
                <span class="muted small">{words::count(system.operations.len(), "action")}{called}</span>
            </header>
            {findings}
            {names(system.operations.iter())}
            {unclassified}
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
    let parts: Vec<_> =
        effects.chain(budget.amount.map(|most| format!("amounts up to {}", words::grouped(most)))).collect();
    if parts.is_empty() { "None".to_owned() } else { parts.join(", ") }
}
