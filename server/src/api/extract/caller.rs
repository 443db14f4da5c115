//! Who is calling: an agent by its token, or a person by their session.

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
};
use contract::{
    ids::{PersonId, WorkspaceId},
    problem::{Code, Problem},
};
use engine::{Caller, Engine};
use serde_json::json;
use tower_sessions::Session;

use super::path::path_id;
use crate::{
    api::{
        Answer, ApiError,
        table::{Describe, Operation},
    },
    auth,
    state::AppState,
};

pub fn unauthenticated() -> Problem {
    Code::Unauthenticated.because(
        "Nobody is signed in.",
        "Send `Authorization: Bearer TOKEN`, or sign in with POST /api/v1/session.",
    )
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// For calls whose path names no workspace. A cookie counts for nothing here.
pub async fn agent_of(engine: &Engine, headers: &HeaderMap) -> engine::Result<Caller> {
    let caller = engine.holder_of(token_in(headers)?).await?;
    engine.count_request(&caller)?;
    Ok(caller)
}

pub fn token_in(headers: &HeaderMap) -> Result<&str, Problem> {
    let no_token = || {
        Code::Unauthenticated
            .because("No token was sent.", "Send the agent's as `Authorization: Bearer TOKEN`.")
    };
    bearer_token(headers).ok_or_else(no_token)
}

/// How a request said who it is, kept so that a stream can ask again.
enum Credential {
    Token(String),
    Session { id: String, person: PersonId },
}

impl Credential {
    async fn of(parts: &Parts) -> Answer<Self> {
        if parts.headers.contains_key(header::AUTHORIZATION) {
            return Ok(Self::Token(bearer_token(&parts.headers).ok_or_else(unauthenticated)?.to_owned()));
        }
        let session = parts.extensions.get::<Session>().ok_or_else(unauthenticated)?;
        let (person, id) = auth::current(session).await?.ok_or_else(unauthenticated)?;
        Ok(Self::Session { id, person })
    }

    async fn caller(&self, engine: &Engine, workspace: &WorkspaceId) -> engine::Result<Caller> {
        match self {
            Self::Token(token) => engine.agent(token, workspace).await,
            Self::Session { person, .. } => engine.person(person, workspace).await,
        }
    }
}

/// An authenticated call to the workspace that the path names.
pub struct Call {
    pub engine: Engine,
    pub caller: Caller,
    credential: Credential,
}

impl Call {
    /// The caller as they stand now, unless they have signed out or lost their place.
    pub async fn renewed(&self) -> engine::Result<Caller> {
        if let Credential::Session { id, .. } = &self.credential {
            self.engine.load_session(id).await?.ok_or_else(unauthenticated)?;
        }
        self.credential.caller(&self.engine, self.caller.workspace()).await
    }
}

impl FromRequestParts<AppState> for Call {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Answer<Self> {
        let credential = Credential::of(parts).await?;
        let workspace = path_id(parts, "workspace").await?.ok_or_else(|| Problem::no_such("workspace"))?;
        let caller = credential.caller(&state.engine, &workspace).await?;
        state.engine.count_request(&caller)?;
        Ok(Self { engine: state.engine.clone(), caller, credential })
    }
}

impl Describe for Call {
    fn describe(operation: &mut Operation) {
        operation.security = vec![json!({"agent": []}), json!({"person": []})];
    }
}
