//! Admins' tasks. A change that could invalidate plans is made only once the admin has seen which.

mod change;
pub mod password;

use app::pages::{
    Typed,
    admin::{self, Task},
    directory,
};
use contract::{problem::Problem, view::AdminChange};

use super::{
    fields::{Form, Query},
    visit::{Answer, Visit, page, see_other},
};

pub async fn rules(visit: Visit) -> Answer {
    let rules = visit.or_refuse(visit.engine.rules(&visit.caller).await)?;
    Ok(page(None, admin::rules::render(&visit.shell, &rules)))
}

pub async fn check_systems(visit: Visit) -> Answer {
    let checks = visit.or_refuse(visit.engine.check_systems(&visit.caller).await)?;
    let listed = visit.or_refuse(visit.engine.directory(&visit.caller).await)?;
    Ok(page(None, directory::render(&visit.shell, &listed, &checks)))
}

pub async fn ask(visit: Visit, Query(query): Query) -> Answer {
    form(&visit, Typed { fields: &query.0, was_posted: false }, None).await
}

async fn form(visit: &Visit, typed: Typed<'_>, problem: Option<Problem>) -> Answer {
    let rules = visit.or_refuse(visit.engine.rules(&visit.caller).await)?;
    let directory = visit.or_refuse(visit.engine.directory(&visit.caller).await)?;
    let form = admin::Form { task: visit.segment("task")?, directory: &directory, rules: &rules, typed };
    let html = admin::render(&visit.shell, &form, problem.as_ref());
    Ok(page(problem.as_ref(), html.ok_or_else(|| visit.refuse(Problem::no_such("page")))?))
}

pub async fn submit(visit: Visit, Form(posted): Form) -> Answer {
    let (task, typed) = (visit.segment("task")?, Typed { fields: &posted.0, was_posted: true });
    if !typed.text("back").is_empty() {
        return form(&visit, typed, None).await;
    }
    match carry_out(&visit, task, typed).await {
        Ok(Some(html)) => Ok(page(None, html)),
        Ok(None) => Ok(see_other(&task.home(visit.links()))),
        Err(error) => form(&visit, typed, Some(error.problem())).await,
    }
}

/// Gives the page to show next, if there is one.
async fn carry_out(visit: &Visit, task: Task, typed: Typed<'_>) -> engine::Result<Option<String>> {
    let (change, Visit { engine, caller, shell, .. }) = (change::read(task, typed)?, visit);
    if let (AdminChange::SetTemplate { system, id, .. }, "") = (&change, typed.text("template")) {
        change::refuse_taken_id(&engine.rules(caller).await?, system, id)?;
    }
    // The forms of these say all that there is to say.
    let is_direct = matches!(
        change,
        AdminChange::Invite { .. }
            | AdminChange::AddAgent { .. }
            | AdminChange::RotateToken { .. }
            | AdminChange::SetTemplate { .. }
    );
    if !is_direct {
        let impact = engine.rehearse(caller, &change).await?;
        if !typed.text("seen").parse().is_ok_and(|seen: u32| seen >= impact.count) {
            return Ok(Some(admin::confirm(shell, task, typed, &change, &impact)));
        }
    }
    Ok(admin::issued(shell, task, typed, &engine.make_change(caller, &change).await?))
}
