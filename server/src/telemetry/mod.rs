//! Logs and metrics. Both hold ids and fixed words only: never a path, a query, a header or a body.

pub mod logs;
mod metrics;

use std::{convert::Infallible, time::Instant};

use axum::{
    extract::{FromRequestParts, MatchedPath, Request, State},
    http::{HeaderValue, Method, request::Parts},
    middleware::Next,
    response::Response,
};
use contract::{problem::Code, trace::TraceId};
pub use metrics::{Metrics, router as metrics_router};
use tracing::Instrument;

use crate::{api::extract::Traced, state::AppState};

/// The trace that a request came with, or else one made for it.
pub struct RequestTrace(pub Option<TraceId>);

impl<S: Sync> FromRequestParts<S> for RequestTrace {
    type Rejection = Infallible;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(parts.extensions.get().cloned()))
    }
}

/// A client can make up any other method, and each would be one more series.
fn method_name(method: &Method) -> &'static str {
    ["GET", "POST", "PUT", "DELETE", "HEAD"].into_iter().find(|name| method == name).unwrap_or("OTHER")
}

/// Gives the request its trace, then logs and counts its answer.
pub async fn observe(State(state): State<AppState>, mut request: Request, next: Next) -> Response {
    let trace = Traced::of(request.headers()).0.or_else(|| engine::random().ok().map(TraceId::from_random));
    let (method, matched) =
        (method_name(request.method()), request.extensions().get::<MatchedPath>().cloned());
    let route = matched.as_ref().map_or("unknown", MatchedPath::as_str);
    // At the highest level, so that errors keep their trace under any filter.
    let span = tracing::error_span!("request", trace_id = trace.as_ref().map(TraceId::as_str));
    let header = trace.as_ref().and_then(|trace| HeaderValue::from_str(trace.as_str()).ok());
    if let Some(trace) = trace {
        request.extensions_mut().insert(trace);
    }
    let started = Instant::now();
    let mut response = next.run(request).instrument(span.clone()).await;
    let (status, took) = (response.status().as_u16(), started.elapsed());
    let code = response.extensions().get::<Code>().map(|code| code.as_str());
    state.metrics.count_request(method, route, status, took);
    let ms = u64::try_from(took.as_millis()).unwrap_or(u64::MAX);
    if status < 400 && (matches!(route, "/healthz" | "/readyz") || route.starts_with("/assets/")) {
        tracing::debug!(parent: &span, method, route, status, ms, "answered");
    } else {
        tracing::info!(parent: &span, method, route, status, code, ms, "answered");
    }
    if let Some(header) = header {
        response.headers_mut().insert("x-trace-id", header);
    }
    response
}
