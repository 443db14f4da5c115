//! Answers that a browser saves as a file.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use serde::Serialize;

/// `name` is made of ids and fixed words, which need no escaping.
pub fn file(name: &str, content_type: &str, body: impl IntoResponse) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, content_type), (header::CONTENT_DISPOSITION, &disposition)], body)
        .into_response()
}

/// Indented, since people read it too.
pub fn json(name: &str, document: &impl Serialize) -> engine::Result<Response> {
    Ok(file(name, "application/json", serde_json::to_string_pretty(document)? + "\n"))
}
