//! Signing in from a program.

use axum::{Json, extract::State, http::StatusCode};
use contract::{ids::PersonId, view::WorkspaceView};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tower_sessions::Session;

use super::{
    Answer,
    extract::{Body, unauthenticated},
};
use crate::{
    auth::{self, ClientAddress},
    state::AppState,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    email: String,
    password: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SignedIn {
    person: PersonId,
    workspaces: Vec<WorkspaceView>,
}

async fn describe(state: &AppState, person: PersonId) -> Answer<Json<SignedIn>> {
    Ok(Json(SignedIn { workspaces: state.engine.workspaces_of(&person).await?, person }))
}

pub async fn sign_in(
    State(state): State<AppState>,
    session: Session,
    from: ClientAddress,
    Body(given): Body<Credentials>,
) -> Answer<Json<SignedIn>> {
    describe(&state, auth::sign_in(&state, &session, from, &given.email, &given.password).await?).await
}

pub async fn current(State(state): State<AppState>, session: Session) -> Answer<Json<SignedIn>> {
    describe(&state, auth::signed_in(&session).await?.ok_or_else(unauthenticated)?).await
}

pub async fn sign_out(session: Session) -> Answer<StatusCode> {
    auth::sign_out(&session).await?;
    Ok(StatusCode::NO_CONTENT)
}
