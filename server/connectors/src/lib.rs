//! Calls to connected systems.
//!
//! A system is reached through two handles. A [`Reader`] knows only the calls that change nothing.
//! A [`Writer`] sends only what a gate's [`Permit`] says, and consumes the permit.

mod config;
mod handles;
mod http;
mod mcp;
mod outcome;
mod route;
mod secrets;
mod shape;
mod smtp;

use std::hash::{BuildHasher, RandomState};

pub use config::{Connection, Kind};
#[cfg(doc)]
use contract::gate::Permit;
use contract::trace::TraceId;
pub use handles::{Lookup, Question, Reader, Writer, connect};
pub use mcp::Definition;
pub use outcome::{CatalogFault, ReadError, Reply, Sent};
pub use route::{Call, Route, Tool, VERSION};
pub use secrets::Source;
pub use smtp::{MAIL_RECIPIENTS, MAIL_TEXTS, Mail, Mailer};

const MAX_REPLY_BYTES: usize = 8 << 20;

/// A client for `url` that follows no redirect and repeats no request.
pub fn client(url: &url::Url) -> reqwest::ClientBuilder {
    choose_cryptography();
    let builder = reqwest::Client::builder()
        .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never());
    // Plain HTTP needs no trust store, and should not show a credential to a proxy.
    if url.scheme() == "http" { builder.tls_certs_only([]).no_proxy() } else { builder }
}

pub fn is_loopback(url: &url::Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// The tools that an MCP server offers now.
pub async fn definitions(
    connection: &Connection,
    source: impl Fn(&str) -> Option<String>,
) -> Result<Vec<Definition>, CatalogFault> {
    connection.refuse_foreign_keys()?;
    let server = mcp::Mcp::new(connection, &source)?;
    server.definitions().await
}

fn choose_cryptography() {
    // An error here means only that a provider is installed already.
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and builds in seconds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// For one outgoing call, which is a span of its own.
fn traceparent(trace: &TraceId) -> String {
    trace.traceparent(RandomState::new().hash_one(()).max(1).to_be_bytes())
}

/// The cause that says most, such as "Connection refused".
fn innermost(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
