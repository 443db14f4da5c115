//! The JSON API. `routes` lists its calls, and docs/api.md explains them.

mod administration;
mod agent;
mod candidates;
mod disclosures;
mod error;
mod events;
pub(crate) mod extract;
mod findings;
mod openapi;
mod personal_data;
mod plans;
mod proof;
mod routes;
mod service;
mod session;
mod table;
mod workspace;

use axum::{Router, routing::any};
use contract::problem::{Code, Problem};
pub use error::ApiError;
pub use service::within_patience;

use crate::state::AppState;

type Answer<T> = Result<T, ApiError>;

pub fn router() -> Router<AppState> {
    routes::all()
        .into_iter()
        .fold(Router::new(), |router, row| router.route(&row.path, row.route))
        .route("/api/{*unknown}", any(async || ApiError(Problem::no_such("call"))))
        .method_not_allowed_fallback(async || {
            ApiError(
                Code::MethodNotAllowed.because("This call takes another method.", "See the `Allow` header."),
            )
        })
}
