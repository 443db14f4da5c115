//! The `traceparent` and `Idempotency-Key` headers.

use std::convert::Infallible;

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, request::Parts},
};
use contract::{
    problem::{Code, Problem},
    trace::TraceId,
};

use crate::{
    api::{
        Answer, ApiError,
        table::{Describe, Operation},
    },
    telemetry::RequestTrace,
};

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
            "For 24 hours by default, the same key and body give the same plan. Another body gives 422.",
        );
    }
}
