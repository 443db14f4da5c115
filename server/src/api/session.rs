//! Signing in from a program, and a person's own sign-ins.

use axum::{Json, extract::State, http::StatusCode};
use contract::{
    ids::PersonId,
    view::{Page, SignInView, WorkspaceView},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tower_sessions::Session;

use super::{
    Answer,
    extract::{Body, OfSignIn, unauthenticated},
};
use crate::{
    auth::{self, Client},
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
    from: Client,
    Body(given): Body<Credentials>,
) -> Answer<Json<SignedIn>> {
    describe(&state, auth::sign_in(&state, &session, &from, &given.email, &given.password).await?).await
}

pub async fn current(State(state): State<AppState>, session: Session) -> Answer<Json<SignedIn>> {
    describe(&state, auth::signed_in(&session).await?.ok_or_else(unauthenticated)?).await
}

pub async fn sign_out(session: Session) -> Answer<StatusCode> {
    auth::sign_out(&session).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn list(State(state): State<AppState>, session: Session) -> Answer<Json<Page<SignInView>>> {
    let (person, current) = auth::current(&session).await?.ok_or_else(unauthenticated)?;
    Ok(Json(Page { items: state.engine.sign_ins(&person, &current).await?, next: None }))
}

/// The one that the path names, or else all but the present one.
pub async fn end(
    State(state): State<AppState>,
    session: Session,
    OfSignIn(named): OfSignIn,
) -> Answer<StatusCode> {
    let (person, current) = auth::current(&session).await?.ok_or_else(unauthenticated)?;
    match named {
        Some(sign_in) => state.engine.end_sign_in(&person, sign_in).await?,
        None => state.engine.end_other_sign_ins(&person, &current).await?,
    }
    Ok(StatusCode::NO_CONTENT)
}
