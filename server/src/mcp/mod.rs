//! The MCP server at `/mcp`. It keeps no sessions: each request brings a token, and the token finds the workspace.

mod about;
mod finding_tools;
mod operations;
mod own_tool;
mod paging;
mod plan_tools;
mod replies;
mod schema;
mod server;

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Body,
    extract::Request,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::any,
};
use contract::{
    json::{self, FaultKind, LargeNumbers},
    problem::{Code, Problem},
    trace::TraceId,
};
use engine::{Caller, Engine};
use rmcp::{
    model::ErrorCode,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::{Value, json};

use crate::{
    api::{
        ApiError,
        extract::{Traced, agent_of, token_in},
    },
    body::{self, MAX_BODY_BYTES},
    state::AppState,
};

pub const PATH: &str = "/mcp";

type Service = StreamableHttpService<server::Tools, NeverSessionManager>;

/// What the HTTP request says, for the handler that rmcp calls.
#[derive(Clone)]
struct Visit {
    caller: Caller,
    token: String,
    trace: Option<TraceId>,
    /// What a strict reading found. rmcp's own would keep the last of two equal keys, and round a long number.
    fault: Option<Problem>,
}

pub fn router(state: &AppState) -> Router<AppState> {
    // A proxy passes the public name on, or writes the loopback address that it forwards to.
    let hosts = ["localhost", "127.0.0.1", "::1"].into_iter().chain(state.public_url.host_str());
    // `guard` has checked `Origin` by then, as it does for every other route.
    let config = StreamableHttpServerConfig::default()
        .with_allowed_hosts(hosts)
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    let engine = state.engine.clone();
    let tools = server::Tools(engine.clone());
    let service = Service::new(move || Ok(tools.clone()), Arc::default(), config);
    Router::new().route(PATH, any(move |request| answer(engine, service, request)))
}

async fn answer(engine: Engine, service: Service, request: Request) -> Result<Response, ApiError> {
    let (mut parts, body) = request.into_parts();
    let caller = agent_of(&engine, &parts.headers).await?;
    let token = token_in(&parts.headers)?.to_owned();
    parts.headers.remove(header::AUTHORIZATION);
    let bytes = body::json(Request::from_parts(parts.clone(), body)).await?;
    let fault = json::parse(&bytes, LargeNumbers::Refuse)
        .err()
        .filter(|_| !parts.method.is_safe() && !bytes.is_empty());
    if let Some(fault) = fault.as_ref().filter(|fault| matches!(fault.kind, FaultKind::Syntax(_))) {
        let error = error_reply(&Value::Null, ErrorCode::PARSE_ERROR, Problem::from(fault));
        return Ok((StatusCode::BAD_REQUEST, Json(error)).into_response());
    }
    let visit = Visit {
        caller,
        token,
        trace: Traced::of(&parts.headers).0,
        fault: fault.as_ref().map(Problem::from),
    };
    parts.extensions.insert(visit);
    let response = service.handle(Request::from_parts(parts, Body::from(bytes))).await;
    if response.status() == StatusCode::FORBIDDEN {
        let fix = "Use the address that the server has as --public-url, and have its proxy pass `Host` on.";
        return Err(Code::CrossOrigin.because("The request names another host.", fix).into());
    }
    Ok(response.map(Body::new))
}

/// A JSON-RPC error, for what never gets as far as a handler.
pub fn error_reply(id: &Value, code: ErrorCode, message: impl ToString) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message.to_string()}})
}
