//! The JSON API. docs/api.md is its reference.

mod error;
mod events;
mod extract;
mod plans;
mod session;
mod workspace;

use axum::{
    Json, Router,
    extract::{Path, State},
    routing::{any, get, post, put},
};
use contract::problem::{Code, Problem};
pub use error::ApiError;
use serde_json::{Value, json};

use crate::state::AppState;

type Answer<T> = Result<T, ApiError>;

pub fn router() -> Router<AppState> {
    let plan = Router::new()
        .route("/", get(plans::status))
        .route("/manifest", get(plans::manifest))
        .route("/provenance", get(plans::provenance))
        .route("/review", get(plans::review))
        .route("/events", get(events::of_plan))
        .route("/steps", post(plans::add_step))
        .route("/submit", post(plans::submit))
        .route("/decisions", post(plans::decide))
        .route("/reassign", post(plans::reassign))
        .route("/revisions", post(plans::edit))
        .route("/attempts", post(plans::attempt))
        .route("/stop", post(plans::stop))
        .route("/settle", post(plans::settle))
        .route("/undo", post(plans::undo))
        .route("/rest", post(plans::propose_rest))
        .route("/reveal", post(plans::reveal))
        .route("/acknowledge", post(plans::acknowledge));
    let workspace = Router::new()
        .route("/plans", get(plans::list).post(plans::propose))
        .nest("/plans/{plan}", plan)
        .route("/inbox", get(workspace::inbox))
        .route("/receipts", get(workspace::receipts))
        .route("/events", get(events::of_workspace))
        .route("/stop", post(workspace::stop).delete(workspace::lift_stop))
        .route("/directory", get(workspace::directory))
        .route("/members", put(workspace::set_role))
        .route("/agents/{agent}/stop", post(workspace::stop).delete(workspace::lift_stop))
        .route("/agents/{agent}/grant", put(workspace::set_grant).delete(workspace::revoke_grant))
        .route("/agents/{agent}/delegation", put(workspace::delegate).delete(workspace::revoke_delegation));
    Router::new()
        .nest("/api/v1/workspaces/{workspace}", workspace)
        .route("/api/v1/session", get(session::current).post(session::sign_in).delete(session::sign_out))
        .route("/api/v1/schemas/{name}", get(schema))
        .route("/healthz", get(async || Json(json!({"status": "ok"}))))
        .route("/readyz", get(ready))
        .route("/api/{*unknown}", any(async || ApiError(Problem::no_such("call"))))
        .method_not_allowed_fallback(async || {
            ApiError(
                Code::MethodNotAllowed.because("This call takes another method.", "See the `Allow` header."),
            )
        })
}

async fn schema(Path(name): Path<String>) -> Answer<Json<Value>> {
    Ok(Json(
        contract::schemas::document(name.trim_end_matches(".json"))
            .ok_or_else(|| Problem::no_such("schema"))?,
    ))
}

async fn ready(State(state): State<AppState>) -> Answer<Json<Value>> {
    state
        .engine
        .check_health()
        .await
        .map_err(|_| Code::Unavailable.because("The database does not answer.", "Check the database."))?;
    Ok(Json(json!({"status": "ready"})))
}
