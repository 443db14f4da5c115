//! What the sandbox answers, and how that looks in HTTP.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::Error;

pub struct Reply {
    pub body: Value,
    /// Present when the reply is about one record.
    pub version: Option<i64>,
}

impl Reply {
    pub fn items(items: Vec<Value>) -> Reply {
        Reply { body: json!({ "items": items }), version: None }
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let etag = self.version.map(|version| [(header::ETAG, format!("\"{version}\""))]);
        (etag, Json(self.body)).into_response()
    }
}

/// A call that did nothing.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("The bearer token is missing or wrong.")]
    Unauthorized,
    #[error("There is no {0}.")]
    NotFound(String),
    #[error("The record is now at version {0}.")]
    Stale(i64),
    #[error("{0}")]
    Invalid(String),
    #[error("Too many requests.")]
    RateLimited,
    #[error("The CRM is unavailable.")]
    Unavailable,
    #[error(transparent)]
    Broken(#[from] Error),
}

impl From<sqlx::Error> for Refusal {
    fn from(error: sqlx::Error) -> Refusal {
        Refusal::Broken(error.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match &self {
            Refusal::Unauthorized => StatusCode::UNAUTHORIZED,
            Refusal::NotFound(_) => StatusCode::NOT_FOUND,
            Refusal::Stale(_) => StatusCode::PRECONDITION_FAILED,
            Refusal::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Refusal::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Refusal::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Refusal::Broken(error) => {
                tracing::error!(%error, "the sandbox CRM could not answer");
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        let retry_after = matches!(self, Refusal::RateLimited).then_some([(header::RETRY_AFTER, "1")]);
        (status, retry_after, Json(json!({ "error": self.to_string() }))).into_response()
    }
}
