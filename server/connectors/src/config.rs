//! How a catalog says to reach a system.

use contract::time::Span;
use serde::{Deserialize, Serialize};

/// The address and the credential's name are not serialised: moving a system changes no digest.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    pub kind: Kind,
    #[serde(skip_serializing)]
    pub url: String,
    /// The environment variable that holds a bearer token.
    #[serde(skip_serializing)]
    pub token_env: Option<String>,
    #[serde(skip_serializing, default = "usual_timeout")]
    pub timeout: Span,
    /// Naming one says that the system carries out a key at most once.
    pub idempotency_header: Option<String>,
    /// The header that makes a write conditional on the `ETag` that was read.
    pub version_header: Option<String>,
    /// The statuses which promise that nothing was done, and that a later call may succeed.
    #[serde(default = "too_many_requests")]
    pub turned_away: Vec<u16>,
    /// Gives the reply stored under `{key}`, or 404.
    pub find_by_key: Option<Route>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Http,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    pub method: Method,
    /// A segment such as `{id}` stands for that input field.
    pub path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

fn usual_timeout() -> Span {
    Span::seconds(20)
}

fn too_many_requests() -> Vec<u16> {
    vec![429]
}

impl Route {
    pub(crate) fn segments(&self) -> impl Iterator<Item = (&str, bool)> {
        self.path.strip_prefix('/').unwrap_or(&self.path).split('/').map(|segment| {
            let field = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            (field.unwrap_or(segment), field.is_some())
        })
    }

    /// The input fields that the path names.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.segments().filter_map(|(name, is_field)| is_field.then_some(name))
    }

    /// Whether every brace belongs to a field that is a whole segment.
    pub fn is_well_formed(&self) -> bool {
        self.path.starts_with('/') && self.segments().all(|(text, _)| !text.contains(['{', '}', '?', '#']))
    }
}
