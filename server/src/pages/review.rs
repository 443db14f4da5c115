//! The review page, which is also the answer to any of its forms that is refused.

use app::{
    address::Address,
    pages::{
        inbox,
        review::{self, Attempt, Options, Refusal},
    },
};
use axum::response::Response;
use contract::{
    problem::Problem,
    view::{PlanRow, PlanStatus},
    vocabulary::Choice,
};

use super::{
    fields::{Fields, Query},
    visit::{Answer, Failure, PlanVisit, page, see_other},
};

pub async fn show(visit: PlanVisit, Query(query): Query) -> Answer {
    let options = Options {
        step: query.text("step").parse().ok(),
        as_list: query.text("view") == "list",
        was_made_stale: query.text("demo") == "stale",
        refusal: None,
        filters: inbox_address(&visit, &query),
        next: next(&visit, &query).await?,
        approved: approved(&visit, &query).await,
    };
    Ok(page(None, review::render(&visit.shell, &visit.review().await?, &options)))
}

/// The inbox that the reader came from, with its filters.
pub fn inbox_address(visit: &PlanVisit, query: &Fields) -> Address {
    Address::new(visit.links().home(), &query.0, &inbox::FILTERS)
}

pub async fn next(visit: &PlanVisit, query: &Fields) -> Result<Option<PlanRow>, Failure> {
    if !visit.shell.frame.role.can_own() {
        return Ok(None);
    }
    visit.or_refuse(visit.engine.next_waiting(&visit.caller, &visit.plan, &query.plan_filter()?).await)
}

/// The plan that the address says was just approved, if the reader did approve it.
async fn approved(visit: &PlanVisit, query: &Fields) -> Option<PlanStatus> {
    let plan = visit.engine.status(&visit.caller, &query.text("approved").parse().ok()?).await.ok()?;
    let latest = plan.decisions.iter().rfind(|made| made.by.id == visit.shell.frame.person.id)?;
    (latest.decision == Choice::Approve).then_some(plan)
}

/// A form's address, opened after signing in again or from the history, leads to the plan and does nothing.
pub async fn return_to(visit: PlanVisit) -> Response {
    see_other(&visit.plan_links().review())
}

pub async fn refuse(visit: &PlanVisit, attempt: Attempt, form: &Fields, problem: Problem) -> Answer {
    let people = ["from", "to"].into_iter().filter_map(|name| form.text(name).parse().ok()).collect();
    let refusal = Refusal { attempt, problem: problem.clone(), reason: form.text("reason").into(), people };
    let options = Options { refusal: Some(refusal), ..Options::default() };
    Ok(page(Some(&problem), review::render(&visit.shell, &visit.review().await?, &options)))
}

/// Back to the plan, with the refusal if there was one.
pub async fn conclude<T>(
    visit: &PlanVisit,
    attempt: Attempt,
    form: &Fields,
    result: engine::Result<T>,
) -> Answer {
    match result.map(drop) {
        Ok(()) => Ok(see_other(&visit.plan_links().review())),
        Err(error) => refuse(visit, attempt, form, error.problem()).await,
    }
}
