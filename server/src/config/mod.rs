//! The server's settings: `countersign.toml`, overridden by the environment.

mod environment;
pub mod safety;
#[cfg(test)]
mod tests;
mod values;

use std::{net::SocketAddr, path::Path};

use anyhow::{Result, anyhow};
use engine::Limits;
pub use environment::misspelt_variables;
use serde::Deserialize;
use url::Url;
pub use values::{Address, LogFormat, Network, WebAddress};

use crate::files::parse_file;

pub const FILE: &str = "countersign.toml";
/// What `init` writes: every setting, commented out.
pub const TEMPLATE: &str = include_str!("countersign.toml");

/// Not `Debug`: the database's URL may hold a password.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub listen: Address,
    pub public_url: Option<WebAddress>,
    pub trusted_proxies: Vec<Network>,
    pub database: Option<String>,
    pub log: Option<String>,
    pub log_format: LogFormat,
    pub metrics_listen: Option<Address>,
    pub sso: SingleSignOn,
    pub limits: Limits,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SingleSignOn {
    /// Kept as it was written, because tokens must name exactly this text.
    pub issuer: Option<String>,
    pub client_id: Option<String>,
    /// For the button.
    pub name: Option<String>,
    /// For a provider that leaves `email_verified` out.
    pub assume_verified_email: bool,
}

impl Config {
    /// A file that was `named` must exist. The one in `folder` need not.
    pub fn load(folder: &Path, named: Option<&Path>) -> Result<Self> {
        let table = match named {
            Some(file) => parse_file(file, None, Self::checked_table),
            None => parse_file(&folder.join(FILE), Some(""), Self::checked_table),
        };
        environment::apply(table?, environment::variables()?)
    }

    /// The address that people's browsers use, for a server that listens at `address`.
    pub fn url(&self, address: SocketAddr) -> Result<Url> {
        Ok(match &self.public_url {
            Some(url) => url.0.clone(),
            None => format!("http://{address}").parse()?,
        })
    }

    fn checked_table(text: &str) -> Result<toml::Table> {
        // The library's own message would show the line, which may hold a password.
        let explain = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
        };
        toml::from_str::<Self>(text).map_err(explain)?;
        toml::from_str(text).map_err(explain)
    }
}
