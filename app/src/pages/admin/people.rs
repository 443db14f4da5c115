//! Inviting a person, and changing their access.

use contract::vocabulary::Role;
use leptos::prelude::*;

use super::{Content, Form};
use crate::{
    components::{
        controls::{note, optional, required},
        forms::hidden,
    },
    words,
};

fn role_choice(form: &Form, present: Role) -> AnyView {
    let does = |role| match role {
        Role::Owner => "approves plans for their accounts",
        Role::Manager => "sees all plans, gives second approvals",
        Role::Compliance => "reads and exports receipts",
        Role::Admin => "manages people, agents and rules",
    };
    let choices =
        Role::ALL.iter().map(|role| (role.to_string(), format!("{}: {}", words::role(*role), does(*role))));
    form.typed.choice(required("role", "Role", ""), choices.collect(), present.as_str())
}

pub(super) fn invite(form: &Form) -> Content {
    let hint = "For an owner, the address that the CRM has for them.";
    let fields = (
        form.typed.line(required("email", "Email", hint), "email", ""),
        form.typed.line(optional("name", "Name", ""), "text", ""),
        role_choice(form, Role::Owner),
        note("You get a link to pass on, with which they choose a password. No plan is affected."),
    );
    Content {
        title: "Invite a person".into(),
        fields: fields.into_any(),
        buttons: vec![("save", "Invite", "button primary")],
    }
}

pub(super) fn person(form: &Form) -> Option<Content> {
    let member =
        form.directory.people.iter().find(|member| member.person.id.as_str() == form.typed.text("person"))?;
    let fields = (
        hidden("person", &member.person.id),
        hidden("email", &member.person.email),
        note(member.person.email.clone()),
        role_choice(form, member.role),
        note("Before anything changes, you see which waiting plans it affects."),
    );
    let buttons = vec![
        ("save", "Change role…", "button primary"),
        ("reset", "Reset password…", "button"),
        ("remove", "Deactivate…", "button danger"),
    ];
    Some(Content { title: member.person.name.clone(), fields: fields.into_any(), buttons })
}
