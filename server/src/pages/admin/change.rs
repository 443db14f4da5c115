//! Reads the change that an admin's form asks for.

use app::pages::{
    Typed,
    admin::{Task, grant_fields},
};
use contract::{
    problem::{Code, Problem},
    view::{AdminChange, Rules, TemplateText},
};

pub fn read(task: Task, typed: Typed) -> Result<AdminChange, Problem> {
    let text = |name| typed.text(name).to_owned();
    let agent = || {
        let fix = "Use 1 to 64 letters, digits, - or _, such as renewals-agent.";
        typed
            .text("agent")
            .trim()
            .parse()
            .map_err(|_| Code::InvalidValue.because("The agent’s name is not valid.", fix))
    };
    let role = || {
        typed
            .text("role")
            .parse()
            .map_err(|_| Code::MissingField.because("No role is chosen.", "Choose one."))
    };
    let (email, system) = (text("email"), text("system"));
    let id = format!("{}{}", typed.text("template"), typed.text("id").trim());
    Ok(match (task, typed.text("do")) {
        (Task::Invite, _) => AdminChange::Invite { email, name: Some(text("name")), role: role()? },
        (Task::Person, "remove") => AdminChange::Deactivate { email },
        (Task::Person, "reset") => AdminChange::ResetPassword { email },
        (Task::Person, _) => AdminChange::SetRole { email, role: role()? },
        (Task::AddAgent, _) => {
            AdminChange::AddAgent { agent: agent()?, acts_for: email, grant: grant_fields::read(typed)? }
        }
        (Task::Token, _) => AdminChange::RotateToken { agent: agent()? },
        (Task::Grant, "remove") => AdminChange::RevokeGrant { agent: agent()? },
        (Task::Grant, _) => AdminChange::SetGrant {
            agent: agent()?,
            grant: grant_fields::read(typed)?,
            was: typed.text("was").parse().ok(),
        },
        (Task::Delegation, "remove") => AdminChange::RevokeDelegation { agent: agent()? },
        (Task::Delegation, _) => AdminChange::Delegate {
            agent: agent()?,
            email,
            expires_at: grant_fields::read_expiry(typed)?,
            was: typed.text("was").parse().ok(),
        },
        (Task::Policy, "remove") => AdminChange::ResetPolicy {},
        (Task::Policy, _) => {
            AdminChange::SetPolicy { text: text("text"), was: typed.text("was").parse().ok() }
        }
        (Task::Template, "remove") => AdminChange::RemoveTemplate { system, id },
        (Task::Template, _) => {
            let [name, subject, body, definition] = ["name", "subject", "body", "definition"].map(text);
            AdminChange::SetTemplate {
                system,
                id,
                template: TemplateText { name, subject, body, definition },
            }
        }
    })
}

/// Adding a template must not overwrite another.
pub fn refuse_taken_id(rules: &Rules, system: &str, id: &str) -> Result<(), Problem> {
    if rules.templates.iter().any(|of| of.system == system && of.templates.contains_key(id)) {
        return Err(Code::InvalidValue
            .because("Another template has this id.", "Choose another id, or edit that template."));
    }
    Ok(())
}
