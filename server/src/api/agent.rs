//! What an agent can learn about itself.

use axum::{Json, extract::State, http::HeaderMap};
use contract::{ids::WorkspaceId, view::Offer};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{
    Answer,
    extract::agent_of,
    table::{Describe, Operation},
};
use crate::state::AppState;

#[derive(Serialize, JsonSchema)]
pub struct Introduction {
    workspace: WorkspaceId,
    operations: Vec<Offer>,
}

pub struct AgentsOnly;

impl Describe for AgentsOnly {
    fn describe(operation: &mut Operation) {
        operation.security = vec![json!({"agent": []})];
    }
}

pub async fn introduce(State(state): State<AppState>, headers: HeaderMap) -> Answer<Json<Introduction>> {
    let caller = agent_of(&state.engine, &headers).await?;
    Ok(Json(Introduction {
        workspace: caller.workspace().clone(),
        operations: state.engine.offers(&caller).await?,
    }))
}
