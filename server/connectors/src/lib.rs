//! Calls to connected systems.
//!
//! A system is reached through two handles. A [`Reader`] knows only the routes that change nothing.
//! A [`Writer`] sends only what a gate's [`Permit`] says, and consumes the permit.

mod config;
mod http;

use std::{collections::HashMap, sync::Arc};

pub use config::{Connection, Route};
use contract::{gate::Permit, ids::TargetId, json::Object, time::Span, trace::TraceId};
use http::Http;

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
    Unavailable,
}

/// What came of a write.
#[derive(Clone)]
pub enum Sent {
    Accepted(Reply),
    /// The record's version had moved on, and nothing was written.
    Conflict,
    /// Definitely not carried out, and asking again would not help.
    Refused,
    /// Definitely not carried out, but a later call may be.
    TurnedAway {
        retry_after: Option<Span>,
    },
    /// It may or may not have happened.
    Unknown,
}

/// A way to ask a system something.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// A read operation, by its name within the system.
    Read(String),
    /// The result of an effect, by the effect's name.
    ReadBack(String),
    /// The reply that the system stored under an idempotency key.
    ByKey,
    ActionLog,
}

#[derive(Clone)]
pub struct Reader {
    http: Arc<Http>,
    routes: Arc<HashMap<Lookup, Route>>,
}

pub struct Writer {
    http: Arc<Http>,
    target: TargetId,
    routes: HashMap<String, Route>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("`connection.url` must be an http or https address without a user name, password or query")]
    Url,
    #[error("`connection.{0}` is not valid in an HTTP header")]
    Header(&'static str),
    #[error("the HTTP client could not be set up: {0}")]
    Client(#[from] reqwest::Error),
}

pub fn connect(
    connection: &Connection,
    token: Option<String>,
    target: TargetId,
    mut reads: HashMap<Lookup, Route>,
    writes: HashMap<String, Route>,
) -> Result<(Reader, Writer), ConnectError> {
    let http = Arc::new(Http::new(connection, token)?);
    reads.extend(connection.find_by_key.clone().map(|route| (Lookup::ByKey, route)));
    Ok((Reader { http: http.clone(), routes: Arc::new(reads) }, Writer { http, target, routes: writes }))
}

/// A client for `url` that follows no redirect and repeats no request.
pub fn client(url: &url::Url) -> reqwest::ClientBuilder {
    // An error here means only that a provider is installed already.
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and builds in seconds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder =
        reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).retry(reqwest::retry::never());
    // Plain HTTP needs no trust store, and should not show a credential to a proxy.
    if url.scheme() == "http" { builder.tls_certs_only([]).no_proxy() } else { builder }
}

impl Reader {
    pub fn offers(&self, lookup: &Lookup) -> bool {
        self.routes.contains_key(lookup)
    }

    /// The reply that the system stored under an idempotency key.
    pub async fn by_key(&self, key: &str, trace: &TraceId) -> Result<Reply, ReadError> {
        self.read(&Lookup::ByKey, &Object::from_iter([("key".to_owned(), key.into())]), trace).await
    }

    pub async fn read(&self, lookup: &Lookup, input: &Object, trace: &TraceId) -> Result<Reply, ReadError> {
        let route = self.routes.get(lookup).ok_or(ReadError::Unavailable)?;
        // A read-back is handed all that is known of an effect, and uses what its path names.
        let sends_rest = matches!(lookup, Lookup::Read(_) | Lookup::ActionLog);
        self.http.read(route, input, sends_rest, trace).await
    }
}

impl Writer {
    /// Calls the system once.
    pub async fn write(&self, permit: Permit, trace: &TraceId) -> Sent {
        match self.routes.get(permit.operation.tool()).filter(|_| permit.target == self.target) {
            Some(route) => self.http.write(route, &permit, trace).await,
            None => Sent::Refused,
        }
    }
}
