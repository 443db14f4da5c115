//! How a catalog says to reach a system.

use std::{collections::BTreeMap, num::NonZeroUsize, path::PathBuf};

use contract::time::Span;
use serde::{Deserialize, Serialize};

use crate::{CatalogFault, Route};

/// Addresses, limits and credentials' names are not serialised: moving a system changes no digest.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    pub kind: Kind,
    #[serde(skip_serializing, default)]
    pub url: String,
    /// The variable that holds a bearer token.
    #[serde(skip_serializing)]
    pub token_env: Option<String>,
    #[serde(skip_serializing)]
    pub user: Option<String>,
    #[serde(skip_serializing)]
    pub password_env: Option<String>,
    #[serde(skip_serializing, default = "usual_timeout")]
    pub timeout: Span,
    #[serde(default)]
    pub errors: Errors,

    /// Naming one says that the system carries out a key at most once.
    pub idempotency_header: Option<String>,
    /// The header that makes a write conditional on the `ETag` that was read.
    pub version_header: Option<String>,
    /// The statuses which promise that nothing was done, and that a later call may succeed.
    pub turned_away: Option<Vec<u16>>,
    /// Gives the reply stored under `{key}`, or 404.
    pub find_by_key: Option<Route>,
    /// Gives, as `target`, the id of the installation that the credential belongs to.
    pub identity: Option<Route>,
    #[serde(skip_serializing)]
    pub rate: Option<Rate>,

    /// A child process's program and arguments. They say what it may touch, so they are hashed.
    #[serde(default)]
    pub command: Vec<String>,
    pub directory: Option<PathBuf>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The variables with credentials that the child is given.
    #[serde(skip_serializing, default)]
    pub secret_env: Vec<String>,

    /// The sender of mail.
    pub from: Option<String>,
    /// A mail server's own certificate authority, in PEM.
    #[serde(skip_serializing)]
    pub ca_file: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Http,
    Mcp,
    Smtp,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub calls: NonZeroUsize,
    pub per: Span,
}

/// What a system's own errors prove, by how they start. Any other error proves nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Errors {
    /// A JSON Pointer to the error, for a system that answers 200 with one.
    pub at: Option<String>,
    pub not_found: Vec<String>,
    pub conflict: Vec<String>,
    pub refused: Vec<String>,
}

fn usual_timeout() -> Span {
    Span::seconds(20)
}

impl Connection {
    /// A key that is ignored could be one that an operator relies on.
    pub(crate) fn refuse_foreign_keys(&self) -> Result<(), CatalogFault> {
        let is_child = self.kind == Kind::Mcp && !self.command.is_empty();
        let (is_http, is_mail) = (self.kind == Kind::Http, self.kind == Kind::Smtp);
        let keys = [
            ("url", !self.url.is_empty(), !is_child),
            ("token_env", self.token_env.is_some(), !is_child && !is_mail),
            ("user", self.user.is_some(), is_http || is_mail),
            ("password_env", self.password_env.is_some(), is_http || is_mail),
            ("errors", self.errors.at.is_some(), is_http),
            ("idempotency_header", self.idempotency_header.is_some(), is_http),
            ("version_header", self.version_header.is_some(), is_http),
            ("turned_away", self.turned_away.is_some(), is_http),
            ("find_by_key", self.find_by_key.is_some(), is_http),
            ("identity", self.identity.is_some(), is_http),
            ("rate", self.rate.is_some(), is_http),
            ("command", !self.command.is_empty(), is_child),
            ("directory", self.directory.is_some(), is_child),
            ("env", !self.env.is_empty(), is_child),
            ("secret_env", !self.secret_env.is_empty(), is_child),
            ("from", self.from.is_some(), is_mail),
            ("ca_file", self.ca_file.is_some(), is_mail),
        ];
        match keys.into_iter().find(|(_, is_set, belongs)| *is_set && !belongs) {
            Some((key, ..)) => Err(CatalogFault::at(key, "this kind of connection cannot use it; remove it")),
            None => Ok(()),
        }
    }

    /// The address, if it has one of `schemes` and holds no credential.
    pub(crate) fn address(&self, schemes: [&str; 2]) -> Result<url::Url, CatalogFault> {
        let is_plain = |url: &url::Url| {
            schemes.contains(&url.scheme())
                && url.has_host()
                && url.username().is_empty()
                && url.password().is_none()
                && url.query().is_none()
        };
        url::Url::parse(&self.url).ok().filter(is_plain).ok_or_else(|| {
            let [plain, secure] = schemes;
            let fix =
                format!("give an {plain}:// or {secure}:// address without a user name, password or query");
            CatalogFault::at("url", fix)
        })
    }
}
