//! Reads requests. Every refusal is a problem document, never one of axum's plain-text ones.

use std::{convert::Infallible, marker::PhantomData, str::FromStr};

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Query, RawPathParams, Request},
    http::{HeaderMap, header, request::Parts},
};
use contract::{
    digest::Digest,
    ids::{AgentId, PersonId, PlanId, WorkspaceId},
    json::{self, LargeNumbers},
    problem::{Code, Problem, read_fields},
    trace::TraceId,
};
use engine::{Caller, Engine};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_sessions::Session;

use super::{
    Answer, ApiError,
    table::{Describe, Operation},
};
use crate::{auth, body, state::AppState, telemetry::RequestTrace};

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

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// For calls whose path names no workspace. A cookie counts for nothing here.
pub async fn agent_of(engine: &Engine, headers: &HeaderMap) -> engine::Result<Caller> {
    let no_token = || {
        Code::Unauthenticated
            .because("No token was sent.", "Send the agent's as `Authorization: Bearer TOKEN`.")
    };
    let caller = engine.holder_of(bearer_token(headers).ok_or_else(no_token)?).await?;
    engine.count_request(&caller)?;
    Ok(caller)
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

/// The trace of a `traceparent` header. One that is not valid counts as absent, as the standard asks.
pub struct Traced(pub Option<TraceId>);

impl Traced {
    pub fn of(headers: &HeaderMap) -> Self {
        Self(headers.get("traceparent").and_then(|header| TraceId::from_traceparent(header.to_str().ok()?)))
    }
}

impl<S: Sync> FromRequestParts<S> for Traced {
    type Rejection = Infallible;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(&parts.headers))
    }
}

impl Describe for Traced {
    fn describe(operation: &mut Operation) {
        operation.header(
            "traceparent",
            "W3C Trace Context. Its trace id goes into receipts, and on to the target.",
        );
    }
}

impl Describe for RequestTrace {
    fn describe(operation: &mut Operation) {
        Traced::describe(operation);
    }
}

pub struct IdempotencyKey(pub Option<String>);

impl IdempotencyKey {
    const MAX_BYTES: usize = 255;

    /// The draft standard quotes the key, and most clients do not. `None` stands for a key that is not text.
    pub fn checked(key: Option<&str>) -> Result<String, Problem> {
        let key = key.map(|key| key.trim_matches('"'));
        let key = key.filter(|key| (1..=Self::MAX_BYTES).contains(&key.len()) && key.is_ascii());
        key.map(str::to_owned).ok_or_else(|| {
            Code::InvalidValue.because(
                "The Idempotency-Key is not valid.",
                format!("Use 1 to {} ASCII characters.", Self::MAX_BYTES),
            )
        })
    }
}

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let key = parts.headers.get("idempotency-key").map(|key| Self::checked(key.to_str().ok()));
        Ok(Self(key.transpose()?))
    }
}

impl Describe for IdempotencyKey {
    fn describe(operation: &mut Operation) {
        operation.header(
            "Idempotency-Key",
            "For 24 hours, the same key and body give the same plan. Another body gives 422.",
        );
    }
}

impl Describe for OfAgent {}

macro_rules! named_in_path {
    ($extractor:ident, $id:ty, $name:literal) => {
        pub struct $extractor(pub $id);

        impl Describe for $extractor {}

        impl<S: Sync> FromRequestParts<S> for $extractor {
            type Rejection = ApiError;
            async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
                Ok(Self(path_id(parts, $name).await?.ok_or_else(|| Problem::no_such($name))?))
            }
        }
    };
}
named_in_path!(OfPlan, PlanId, "plan");
named_in_path!(OfReceipt, u64, "receipt");
named_in_path!(OfFinding, contract::ids::FindingId, "finding");
named_in_path!(OfCandidate, contract::ids::CandidateId, "candidate");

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

/// The sign-in that the path names, if it names one.
pub struct OfSignIn(pub Option<Digest>);

impl Describe for OfSignIn {}

impl<S: Sync> FromRequestParts<S> for OfSignIn {
    type Rejection = ApiError;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self(path_id(parts, "session").await?))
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

impl<T: JsonSchema> Describe for Params<T> {
    fn describe(operation: &mut Operation) {
        let schema = operation.requests.subschema_for::<T>();
        let required = schema.get("required").map(json::strings).unwrap_or_default();
        for (name, field) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let is_required = required.contains(&name.as_str());
            operation
                .parameters
                .push(json!({"name": name, "in": "query", "required": is_required, "schema": field}));
        }
    }
}

/// A body that the engine parses itself, as a `T`.
pub struct RawBody<T = Value>(pub Bytes, pub PhantomData<T>);

impl<T: JsonSchema> Describe for RawBody<T> {
    fn describe(operation: &mut Operation) {
        operation.takes::<T>();
    }
}

impl<S: Send + Sync, T> FromRequest<S> for RawBody<T> {
    type Rejection = ApiError;
    async fn from_request(request: Request, _: &S) -> Answer<Self> {
        Ok(Self(body::json(request).await?, PhantomData))
    }
}

/// A strictly parsed JSON body. No body at all reads as `{}`.
pub struct Body<T>(pub T);

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation) {
        operation.takes::<T>();
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = ApiError;
    async fn from_request(request: Request, state: &S) -> Answer<Self> {
        let RawBody(bytes, _) = <RawBody>::from_request(request, state).await?;
        let bytes = if bytes.is_empty() { b"{}" } else { &*bytes };
        let value = json::parse(bytes, LargeNumbers::Refuse).map_err(|fault| Problem::from(&fault))?;
        Ok(Self(read_fields(&value, "")?))
    }
}

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    #[schemars(length(min = 1, max = engine::MAX_REASON))]
    pub reason: String,
}
