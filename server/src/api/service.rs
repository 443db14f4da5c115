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

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);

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

/// `None` if the database fails, or takes longer than a probe waits.
pub async fn within_patience<T>(question: impl Future<Output = engine::Result<T>>) -> Option<T> {
    tokio::time::timeout(PATIENCE, question).await.ok()?.ok()
}

pub async fn ready(State(state): State<AppState>) -> Answer<Json<Health>> {
    within_patience(state.engine.check_health())
        .await
        .ok_or_else(|| Code::Unavailable.because("The database does not answer.", "Check the database."))?;
    Ok(Json(Health { status: "ready" }))
}
