//! What a call came to, sorted by what that proves.

use contract::{json::Object, time::Span};
use serde_json::Value;

use crate::{config::Errors, shape::Picks};

/// What a system answered. A body that is not an object is under the key `value`.
#[derive(Clone, Default)]
pub struct Reply {
    pub body: Object,
    pub version: Option<String>,
}

/// Why a read gave nothing. It never holds the system's own words, which may repeat private text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadError {
    NotFound,
    Forbidden,
    /// The system answered with an error, and would do so again.
    Rejected,
    Unavailable,
    /// The credential belongs to another installation than the catalog's `target`.
    OtherTarget,
    /// The tool is gone, or is no longer defined as it was pinned.
    Redefined,
}

/// What came of a write.
#[derive(Clone)]
pub enum Sent {
    Accepted(Reply),
    /// The record's version had moved on, and nothing was written.
    Conflict,
    /// Definitely not carried out, and asking again would not help.
    Refused,
    /// The same, because of the credential.
    Forbidden,
    /// Definitely not carried out, but a later call may be.
    TurnedAway {
        retry_after: Option<Span>,
    },
    /// It may or may not have happened.
    Unknown,
}

/// What is wrong with a catalog, for the operator.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {fault}")]
pub struct CatalogFault {
    /// The catalog's key, with dots.
    pub place: String,
    /// What is wrong, and the fix.
    pub fault: String,
}

/// An answer that came and is no success.
#[derive(Clone, Copy)]
pub(crate) enum Failure {
    Unreadable,
    Empty,
    NotFound,
    Conflict,
    Refused,
    OtherError,
}

impl Reply {
    pub(crate) fn of(answer: Value, picks: Option<&Picks>) -> Self {
        let body = match (picks, answer) {
            (Some(picks), answer) => picks.from(&answer),
            (None, Value::Object(fields)) => fields,
            (None, other) => Object::from_iter([("value".to_owned(), other)]),
        };
        Self { body, version: None }
    }
}

impl CatalogFault {
    pub fn new(place: impl Into<String>, fault: impl Into<String>) -> Self {
        Self { place: place.into(), fault: fault.into() }
    }

    /// At a key of `[connection]`.
    pub(crate) fn at(key: &str, fault: impl Into<String>) -> Self {
        Self::new(format!("connection.{key}"), fault)
    }
}

impl From<reqwest::Error> for CatalogFault {
    fn from(error: reqwest::Error) -> Self {
        Self::at("url", format!("no HTTP client could be set up for it: {}", crate::innermost(&error)))
    }
}

impl Errors {
    /// Only the start counts, because the rest of an error may repeat the agent's input.
    pub(crate) fn classify(&self, error: &str) -> Failure {
        let kinds = [
            (&self.not_found, Failure::NotFound),
            (&self.conflict, Failure::Conflict),
            (&self.refused, Failure::Refused),
        ];
        let fits = |starts: &[String]| starts.iter().any(|start| error.starts_with(start));
        kinds.into_iter().find(|(starts, _)| fits(starts)).map_or(Failure::OtherError, |(_, failure)| failure)
    }
}

impl Failure {
    pub fn of_read(self) -> ReadError {
        match self {
            Self::Unreadable => ReadError::Unavailable,
            Self::Empty | Self::NotFound => ReadError::NotFound,
            Self::Conflict | Self::Refused | Self::OtherError => ReadError::Rejected,
        }
    }

    pub fn of_write(self) -> Sent {
        match self {
            Self::Unreadable | Self::Empty | Self::OtherError => Sent::Unknown,
            Self::NotFound | Self::Refused => Sent::Refused,
            Self::Conflict => Sent::Conflict,
        }
    }
}
