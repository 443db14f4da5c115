//! A request's query and body.

use std::marker::PhantomData;

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Query, Request},
    http::request::Parts,
};
use contract::{
    json,
    problem::{Code, parse_fields},
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    api::{
        Answer, ApiError,
        table::{Describe, Operation},
    },
    body,
};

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
        Ok(Self(parse_fields(bytes)?))
    }
}

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    #[schemars(length(min = 1, max = engine::MAX_REASON))]
    pub reason: String,
}
