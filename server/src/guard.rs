//! What every request passes through: the check against cross-site requests, and the security headers.

use axum::{
    extract::{Request, State},
    http::{HeaderName, HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use contract::problem::Code;
use engine::is_loopback;
use url::Url;

use crate::{api::ApiError, state::AppState};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Whether nobody on the network can read what is sent there.
pub fn is_private_channel(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// A request that changes something must come from our own pages, unless it carries no cookie to misuse.
pub async fn same_origin_only(State(state): State<AppState>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let is_allowed = match headers.get(header::ORIGIN) {
        _ if request.method().is_safe() => true,
        Some(origin) => {
            origin.to_str().ok().and_then(|origin| Url::parse(origin).ok()).is_some_and(|origin| {
                // On one machine, `localhost` and `127.0.0.1` are the same server, as is a port forwarded to it.
                let is_this_host = headers.get(header::HOST).is_some_and(|host| host == origin.authority());
                origin.origin() == state.public_url.origin()
                    || (is_this_host && is_loopback(&origin) && is_loopback(&state.public_url))
            })
        }
        // Browsers always send `Origin` with such a request, so this is a program. A token makes cookies count for nothing.
        None => {
            let uses_cookie =
                headers.contains_key(header::COOKIE) && !headers.contains_key(header::AUTHORIZATION);
            let path = request.uri().path();
            (path.starts_with("/api/") || path == crate::mcp::PATH) && !uses_cookie
        }
    };
    if is_allowed {
        return next.run(request).await;
    }
    let fix = format!(
        "Send it from this site, with the header `Origin: {}`.",
        state.public_url.origin().ascii_serialization()
    );
    ApiError(Code::CrossOrigin.because("This request did not come from Countersign's own pages.", fix))
        .into_response()
}

pub async fn security_headers(State(state): State<AppState>, request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    let always = [
        ("content-security-policy", CONTENT_SECURITY_POLICY),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
        // With `no-referrer`, browsers would send `Origin: null` from our own forms.
        ("referrer-policy", "same-origin"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    let over_tls =
        (state.public_url.scheme() == "https").then_some(("strict-transport-security", "max-age=31536000"));
    for (name, value) in always.into_iter().chain(over_tls) {
        response
            .headers_mut()
            .entry(HeaderName::from_static(name))
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
