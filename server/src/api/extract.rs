//! Reads requests. Every refusal is a problem document, never one of axum's plain-text ones.

use std::str::FromStr;

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Query, RawPathParams, Request},
    http::{StatusCode, header, request::Parts},
};
use contract::{
    ids::{AgentId, PersonId, PlanId, WorkspaceId},
    json::{self, LargeNumbers},
    problem::{Code, Problem, read_fields},
};
use engine::{Caller, Engine};
use serde::de::DeserializeOwned;
use tower_sessions::Session;

use super::{Answer, ApiError};
use crate::{auth, serve::MAX_BODY_BYTES, state::AppState};

async fn path_id<T: FromStr>(parts: &mut Parts, name: &str) -> Result<Option<T>, Problem> {
    let params = RawPathParams::from_request_parts(parts, &()).await.map_err(|_| Problem::no_such(name))?;
    let found = params.iter().find(|(key, _)| *key == name);
    found.map(|(_, id)| id.parse().map_err(|_| Problem::no_such(name))).transpose()
}

pub fn unauthenticated() -> Problem {
    Code::Unauthenticated.because(
        "Nobody is signed in.",
        "Send `Authorization: Bearer TOKEN`, or sign in with POST /api/v1/session.",
    )
}

/// How a request said who it is, kept so that a stream can ask again.
pub enum Credential {
    Token(String),
    Session { id: String, person: PersonId },
}

impl Credential {
    async fn of(parts: &Parts) -> Answer<Self> {
        if let Some(authorization) = parts.headers.get(header::AUTHORIZATION) {
            let bearer = authorization
                .to_str()
                .ok()
                .and_then(|text| text.split_once(' '))
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
            return Ok(Self::Token(bearer.ok_or_else(unauthenticated)?.1.trim().to_owned()));
        }
        let session = parts.extensions.get::<Session>().ok_or_else(unauthenticated)?;
        let (person, id) = auth::signed_in(session).await?.zip(session.id()).ok_or_else(unauthenticated)?;
        Ok(Self::Session { id: id.to_string(), person })
    }

    async fn caller(&self, engine: &Engine, workspace: &WorkspaceId) -> engine::Result<Caller> {
        match self {
            Self::Token(token) => engine.agent(token, workspace).await,
            Self::Session { person, .. } => engine.person(person, workspace).await,
        }
    }

    /// The caller as they stand now, unless they have signed out or lost their place.
    pub async fn renew(&self, engine: &Engine, workspace: &WorkspaceId) -> engine::Result<Caller> {
        if let Self::Session { id, .. } = self {
            engine.load_session(id).await?.ok_or_else(unauthenticated)?;
        }
        self.caller(engine, workspace).await
    }
}

/// An authenticated call to the workspace that the path names.
pub struct Call {
    pub engine: Engine,
    pub caller: Caller,
    pub credential: Credential,
}

impl FromRequestParts<AppState> for Call {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Answer<Self> {
        let credential = Credential::of(parts).await?;
        let workspace = path_id(parts, "workspace").await?.ok_or_else(|| Problem::no_such("workspace"))?;
        Ok(Self {
            caller: credential.caller(&state.engine, &workspace).await?,
            engine: state.engine.clone(),
            credential,
        })
    }
}

pub struct OfPlan(pub PlanId);

impl<S: Sync> FromRequestParts<S> for OfPlan {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self(path_id(parts, "plan").await?.ok_or_else(|| Problem::no_such("plan"))?))
    }
}

/// The agent that the path names, if it names one.
pub struct OfAgent(pub Option<AgentId>);

impl OfAgent {
    pub fn required(self) -> Result<AgentId, Problem> {
        self.0.ok_or_else(|| Problem::no_such("agent"))
    }
}

impl<S: Sync> FromRequestParts<S> for OfAgent {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self(path_id(parts, "agent").await?))
    }
}

pub struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let query = Query::try_from_uri(&parts.uri).map_err(|error| {
            Code::InvalidValue.because(format!("{}.", error.body_text()), "Correct the query.")
        })?;
        Ok(Self(query.0))
    }
}

pub struct RawBody(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for RawBody {
    type Rejection = ApiError;
    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        let body = Bytes::from_request(request, state).await.map_err(|error| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Code::TooLarge
                .because("The request is too large.", format!("Keep it to {} MiB.", MAX_BODY_BYTES >> 20)),
            _ => Code::InvalidJson.because("The request was cut off.", "Send it again."),
        })?;
        Ok(Self(body))
    }
}

/// A strictly parsed JSON body. No body at all reads as `{}`.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = ApiError;
    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        let RawBody(bytes) = RawBody::from_request(request, state).await?;
        let bytes = if bytes.is_empty() { b"{}" } else { &*bytes };
        let value = json::parse(bytes, LargeNumbers::Refuse).map_err(|fault| Problem::from(&fault))?;
        Ok(Self(read_fields(&value, "")?))
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    pub reason: String,
}
