//! The console's pages and forms. Each handler asks the engine and hands the view to `app`.

mod admin;
mod candidates;
mod decisions;
mod demo;
mod disclosures;
mod emergency;
mod fields;
mod findings;
mod lists;
mod personal_data;
mod receipts;
mod reveal;
mod review;
mod revisions;
mod sign_in;
mod sign_ins;
mod visit;

use app::links;
use axum::{
    Router,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use contract::problem::Problem;

use self::visit::Failure;
use crate::{auth::single_sign_on, state::AppState};

pub fn router() -> Router<AppState> {
    let plan = Router::new()
        .route("/", get(review::show))
        .route("/decide", post(decisions::decide).get(review::return_to))
        .route("/stop", post(decisions::stop).get(review::return_to))
        .route("/reassign", post(decisions::reassign).get(review::return_to))
        .route("/acknowledge", post(decisions::acknowledge).get(review::return_to))
        .route("/settle", post(decisions::settle).get(review::return_to))
        .route("/undo", post(revisions::undo).get(review::return_to))
        .route("/rest", post(revisions::propose_rest).get(review::return_to))
        .route("/refresh", post(revisions::refresh).get(review::return_to))
        .route("/edit", get(revisions::edit_form).post(revisions::edit))
        .route("/drop", post(revisions::drop_steps).get(review::return_to))
        .route("/drop/{step}", get(revisions::drop_form))
        .route("/audit", get(receipts::audit))
        .route("/reveal", get(reveal::ask).post(reveal::show))
        .route("/demo/stale", post(demo::make_stale).get(review::return_to));
    let workspace = Router::new()
        .route("/", get(lists::home))
        .route("/plans", get(lists::plans))
        .route("/history", get(lists::history))
        .route("/disclosures", get(disclosures::show))
        .route("/findings", get(findings::list))
        .route("/findings/{finding}", get(findings::show).post(findings::act))
        .route("/candidates", get(candidates::list).post(candidates::take_up))
        .route("/candidates/{candidate}", get(candidates::show).post(candidates::act))
        .route("/suggest-rule", get(candidates::ask).post(candidates::suggest))
        .route("/receipts", get(receipts::browse))
        .route("/receipts/{receipt}", get(receipts::show))
        .route("/proof", get(receipts::proof))
        .route("/personal-data", get(personal_data::start).post(personal_data::act))
        .route("/retention", get(personal_data::start).post(personal_data::set_retention))
        .route("/directory", get(lists::directory))
        .route("/directory/check", post(admin::check_systems).get(lists::directory))
        .route("/rules", get(admin::rules))
        .route("/admin/{task}", get(admin::ask).post(admin::submit))
        .route("/password", get(admin::password::ask).post(admin::password::change))
        .route("/sign-ins", get(sign_ins::show).post(sign_ins::end))
        .route("/stop", get(emergency::ask::<false>).post(emergency::apply::<false>))
        .route("/lift", get(emergency::ask::<true>).post(emergency::apply::<true>))
        .route("/demo/propose", post(demo::propose).get(lists::home))
        .nest("/plans/{plan}", plan);
    Router::new()
        .route("/", get(sign_in::start))
        .route(links::SIGN_IN, get(sign_in::form).post(sign_in::submit))
        .route(links::SINGLE_SIGN_ON, get(sign_in::to_provider))
        .route(single_sign_on::CALLBACK, get(sign_in::from_provider))
        .route(links::SIGN_OUT, post(sign_in::sign_out))
        .route("/join/{token}", get(admin::password::invitation).post(admin::password::join))
        .nest("/w/{workspace}", workspace)
}

pub async fn not_found() -> Response {
    Failure::from(Problem::no_such("page")).into_response()
}
