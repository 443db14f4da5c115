//! Before a change, the plans that it would invalidate. After one, the link or token that it issued.

use contract::view::{AdminChange, AffectedPlan, Impact, Issued};
use leptos::prelude::*;

use super::{Shell, Task, Typed};
use crate::{
    components::{
        forms::hidden,
        text::{Precision, pill, time},
    },
    pages::document::{Head, sheet},
    words,
};

/// The question, and what follows besides for plans.
fn in_words(change: &AdminChange) -> (String, &'static str) {
    let again = "The agent can propose them again.";
    match change {
        AdminChange::SetRole { email, role } => (
            format!("Give {email} the role {}?", words::role(*role)),
            "It applies at once. A manager can give their reviews to somebody else.",
        ),
        AdminChange::Deactivate { email } => (
            format!("Deactivate {email}?"),
            "They lose access at once, and agents that act for them stop working. Their past decisions keep their name, and you can invite them again.",
        ),
        AdminChange::ResetPassword { email } => (
            format!("Reset the password of {email}?"),
            "Their password stops working and they are signed out. You get a link to pass on, with which they choose a new one.",
        ),
        AdminChange::SetGrant { agent, .. } => {
            (format!("Change what {agent} may do?"), "It applies to every plan from now on.")
        }
        AdminChange::Delegate { agent, email, .. } => {
            (format!("Have {agent} act for {email}?"), "It applies to every plan from now on.")
        }
        AdminChange::RevokeGrant { agent } | AdminChange::RevokeDelegation { agent } => (
            format!("Revoke the authority of {agent}?"),
            "It can read and propose nothing until you save this form again.",
        ),
        AdminChange::SetPolicy { .. } => {
            ("Publish these rules?".to_owned(), "They are valid, and apply to every plan from now on.")
        }
        AdminChange::ResetPolicy {} => {
            ("Go back to the installed rules?".to_owned(), "The text that was written here is set aside.")
        }
        AdminChange::RemoveTemplate { id, .. } => {
            (format!("Remove the template {id}?"), "Agents can no longer propose it.")
        }
        AdminChange::Invite { .. }
        | AdminChange::AddAgent { .. }
        | AdminChange::RotateToken { .. }
        | AdminChange::SetTemplate { .. } => ("Make this change?".to_owned(), again),
    }
}

pub fn confirm(shell: &Shell, task: Task, typed: Typed, change: &AdminChange, impact: &Impact) -> String {
    let ((title, effect), count) = (in_words(change), impact.count as usize);
    let kept = typed.fields.iter().filter(|(name, _)| !["seen", "back"].contains(&name.as_str()));
    let kept =
        kept.map(|(name, value)| view! { <input type="hidden" name=name.clone() value=value.clone() /> });
    let (tone, headline) = match count {
        0 => ("notice good", "No waiting plan is affected.".to_owned()),
        _ => (
            "notice caution",
            format!("{} will no longer be able to run.", words::count(count, "waiting plan")),
        ),
    };
    let unlisted = count - impact.plans.len();
    shell.render(Head { section: Some(task.section()), ..Head::titled(&title) }, || {
        let form = view! {
            <form class="card stack" method="post" action=task.address(shell.links(), &[])>
                <p>{effect}</p>
                <div class=tone role="status">
                    <p><strong>{headline}</strong></p>
                    {(count > 0).then(|| view! { <p>"Nothing more of them is done, unless they are proposed and approved again."</p> })}
                </div>
                {(count > 0).then(|| view! { <ul class="affected">{impact.plans.iter().map(affected).collect_view()}</ul> })}
                {(unlisted > 0).then(|| view! { <p class="muted">{format!("And {} more.", words::grouped(unlisted))}</p> })}
                {kept.collect_view()}
                {hidden("seen", count)}
                <div class="buttons">
                    <button class={if count > 0 { "button danger solid" } else { "button primary" }}>"Confirm"</button>
                    <button class="button" name="back" value="yes">"Go back"</button>
                </div>
            </form>
        };
        sheet(title, None, form.into_any())
    })
}

pub(crate) fn affected(plan: &AffectedPlan) -> AnyView {
    view! {
        <li>
            <span>
                <strong>{format!("For {}", plan.owners.join(" and "))}</strong>
                <span class="muted small">{format!("{}, ", plan.agent)}{time(plan.created_at, Precision::Minute)}" · "<code>{plan.id.to_string()}</code></span>
            </span>
            {pill(words::state(plan.state))}
        </li>
    }
    .into_any()
}

/// `None` if the change issued nothing.
pub fn issued(shell: &Shell, task: Task, typed: Typed, issued: &Issued) -> Option<String> {
    let (title, label, secret, advice) = match (&issued.link, &issued.token) {
        (Some(link), _) => (
            format!("Send this link to {}", typed.text("email")),
            "Link",
            link,
            "It works once, for three days. Whoever opens it can sign in as them, so send it by a way that you trust.",
        ),
        (None, token) => (
            format!("The token of {}", typed.text("agent")),
            "Token",
            token.as_ref()?,
            "Give it to the agent as its bearer token. Keep it as you would a password.",
        ),
    };
    Some(shell.render(Head { section: Some(task.section()), ..Head::titled(&title) }, || {
        let card = view! {
            <div class="card stack">
                <p class="notice caution"><strong>"Copy it now. It is not shown again."</strong></p>
                <output class="secret" aria-label=label>{secret.clone()}</output>
                <p class="muted">{advice}</p>
                <div class="buttons"><a class="button primary" href=task.home(shell.links())>"Done"</a></div>
            </div>
        };
        sheet(title, None, card.into_any())
    }))
}
