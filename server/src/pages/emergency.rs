//! Pressing and lifting the emergency stop. With `?agent=` it is that agent's, and otherwise the workspace's.

use app::pages;
use contract::problem::Code;

use super::{
    fields::{Form, Query},
    visit::{Answer, Visit, page, see_other},
};

pub async fn ask<const LIFT: bool>(visit: Visit, Query(query): Query) -> Answer {
    if !visit.shell.frame.may_stop {
        let problem =
            Code::Forbidden.because("You cannot use the emergency stop.", "Ask a manager or an admin.");
        return Err(visit.refuse(problem));
    }
    let agent = query.optional("agent")?;
    Ok(page(None, pages::emergency::render(&visit.shell, LIFT, agent.as_ref(), "", None)))
}

pub async fn apply<const LIFT: bool>(visit: Visit, Query(query): Query, Form(form): Form) -> Answer {
    let (agent, reason) = (query.optional("agent")?, form.text("reason"));
    let result = match LIFT {
        true => visit.engine.lift_stop(&visit.caller, agent.as_ref(), reason).await.map(drop),
        false => visit.engine.emergency_stop(&visit.caller, agent.as_ref(), reason).await.map(drop),
    };
    Ok(match result.map_err(engine::Error::problem) {
        Ok(()) if agent.is_some() => see_other(&visit.links().page("directory")),
        Ok(()) => see_other(&visit.links().home()),
        Err(problem) => {
            let html = pages::emergency::render(&visit.shell, LIFT, agent.as_ref(), reason, Some(&problem));
            page(Some(&problem), html)
        }
    })
}
