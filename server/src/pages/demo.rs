//! The demo's two controls. A real installation answers 404 here.

use app::pages::review::Attempt;
use axum::extract::State;
use contract::problem::Problem;

use super::{
    fields::Form,
    review::refuse,
    visit::{Answer, Failure, PlanVisit, Visit, see_other},
};
use crate::{demo::Demo, state::AppState};

pub async fn propose(State(state): State<AppState>, visit: Visit) -> Answer {
    visit.or_refuse(demo(&state, &visit)?.propose_another().await)?;
    Ok(see_other(&visit.links().home()))
}

pub async fn make_stale(State(state): State<AppState>, visit: PlanVisit, Form(form): Form) -> Answer {
    match demo(&state, &visit)?.make_stale(&visit.caller, &visit.plan).await {
        Ok(()) => Ok(see_other(&format!("{}?demo=stale", visit.plan_links().review()))),
        Err(error) => refuse(&visit, Attempt::Other, &form, error.problem()).await,
    }
}

fn demo<'a>(state: &'a AppState, visit: &Visit) -> Result<&'a Demo, Failure> {
    state
        .demo
        .as_deref()
        .filter(|_| visit.shell.is_demo)
        .ok_or_else(|| visit.refuse(Problem::no_such("page")))
}
