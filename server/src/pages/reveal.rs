//! Revealing withheld text. It is the answer to the POST, so no address shows it a second time.

use app::pages;
use engine::RevealRequest;

use super::{
    fields::{Form, Query},
    visit::{Answer, PlanVisit, page},
};

pub async fn ask(visit: PlanVisit, Query(query): Query) -> Answer {
    let step = query.optional("step")?;
    Ok(page(None, pages::reveal::ask(&visit.shell, &visit.review().await?, step.as_ref(), "", None)))
}

pub async fn show(visit: PlanVisit, Query(query): Query, Form(form): Form) -> Answer {
    let (step, reason) = (query.optional("step")?, form.text("reason"));
    let request = RevealRequest { reason: reason.into(), step: step.clone() };
    let problem = match visit.engine.reveal(&visit.caller, &visit.plan, request).await {
        Ok(revealed) => return Ok(page(None, pages::reveal::show(&visit.shell, &revealed))),
        Err(error) => error.problem(),
    };
    let html =
        pages::reveal::ask(&visit.shell, &visit.review().await?, step.as_ref(), reason, Some(&problem));
    Ok(page(Some(&problem), html))
}
