//! Calls about the server itself, which need no credential.

use axum::{
    Json,
    extract::{Path, State, rejection::PathRejection},
};
use contract::problem::{Code, Problem};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Answer, table::Describe};
use crate::state::AppState;

type Name = Result<Path<String>, PathRejection>;

impl Describe for Name {}

pub async fn schema(name: Name) -> Answer<Json<Value>> {
    let document = name.ok().and_then(|name| contract::schemas::document(name.trim_end_matches(".json")));
    Ok(Json(document.ok_or_else(|| Problem::no_such("schema"))?))
}

#[derive(Serialize, JsonSchema)]
pub struct Health {
    status: &'static str,
}

pub async fn health() -> Json<Health> {
    Json(Health { status: "ok" })
}

pub async fn ready(State(state): State<AppState>) -> Answer<Json<Health>> {
    state
        .engine
        .check_health()
        .await
        .map_err(|_| Code::Unavailable.because("The database does not answer.", "Check the database."))?;
    Ok(Json(Health { status: "ready" }))
}
