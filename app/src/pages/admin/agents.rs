//! Adding an agent, and changing its token, its grant and whom it acts for.

use contract::{authority::Grant, view::AgentView};
use leptos::prelude::*;

use super::{Content, Form, grant_fields};
use crate::components::{
    controls::{note, required},
    forms::hidden,
};

fn named<'a>(form: &Form<'a>) -> Option<&'a AgentView> {
    form.directory.agents.iter().find(|agent| agent.id.as_str() == form.typed.text("agent"))
}

fn acts_for(form: &Form, present: &str) -> AnyView {
    let people =
        form.directory.people.iter().filter(|member| member.role.can_own() || member.person.email == present);
    let choices = people.map(|member| {
        (member.person.email.clone(), format!("{} ({})", member.person.name, member.person.email))
    });
    let hint = "They approve whatever has no account owner of its own.";
    form.typed.choice(required("email", "Acts for", hint), choices.collect(), present)
}

fn revoked(is_revoked: bool) -> Option<AnyView> {
    is_revoked.then(|| {
        view! { <p class="notice caution">"This was revoked. Saving puts it back in force."</p> }.into_any()
    })
}

pub(super) fn add(form: &Form) -> Content {
    let fields = (
        form.typed.line(
            required("agent", "Name", "Letters, digits, - and _, such as renewals-agent."),
            "text",
            "",
        ),
        acts_for(form, ""),
        grant_fields::controls(form, &Grant::default()),
    );
    Content {
        title: "Add an agent".into(),
        fields: fields.into_any(),
        buttons: vec![("save", "Add the agent", "button primary")],
    }
}

pub(super) fn token(form: &Form) -> Option<Content> {
    let agent = named(form)?;
    let effect =
        "Its present token stops working at once, and you are shown the new one. Its plans carry on.";
    Some(Content {
        title: format!("New token for {}", agent.id),
        fields: (hidden("agent", &agent.id), note(effect)).into_any(),
        buttons: vec![("save", "Replace the token", "button danger solid")],
    })
}

pub(super) fn grant(form: &Form) -> Option<Content> {
    let agent = named(form)?;
    let was = form.typed.or("was", &agent.grant_version.to_string());
    Some(Content {
        title: format!("What {} may do", agent.id),
        fields: (
            hidden("agent", &agent.id),
            hidden("was", was),
            revoked(agent.is_grant_revoked),
            grant_fields::controls(form, &agent.grant),
        )
            .into_any(),
        buttons: vec![("save", "Save…", "button primary"), ("remove", "Revoke all…", "button danger")],
    })
}

pub(super) fn delegation(form: &Form) -> Option<Content> {
    let agent = named(form)?;
    let fields = (
        hidden("agent", &agent.id),
        hidden("was", form.typed.or("was", &agent.delegation_version.to_string())),
        revoked(agent.is_delegation_revoked),
        acts_for(form, &agent.acts_for.email),
        grant_fields::expiry(form, agent.delegation_expires_at),
    );
    Some(Content {
        title: format!("Whom {} acts for", agent.id),
        fields: fields.into_any(),
        buttons: vec![("save", "Save…", "button primary"), ("remove", "Revoke…", "button danger")],
    })
}
