//! The kinds of value that settings have. Each refusal says what to write.

use std::{
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

use ipnet::IpNet;
use serde::Deserialize;
use url::Url;

macro_rules! from_text {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = &'static str;
            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.trim().parse()
            }
        }
    )*};
}
from_text!(Address, Network, WebAddress);

/// Where to listen.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(pub SocketAddr);

impl Default for Address {
    fn default() -> Self {
        Self(([127, 0, 0, 1], 3000).into())
    }
}

impl FromStr for Address {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address = text.replacen("localhost:", "127.0.0.1:", 1).parse();
        address.map(Self).map_err(|_| "write an address and a port, such as 127.0.0.1:3000")
    }
}

/// A range of addresses, or one.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Network(pub IpNet);

impl FromStr for Network {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse().or_else(|_| text.parse::<IpAddr>().map(|one| IpNet::from(one.to_canonical()))) {
            Ok(range) if range.prefix_len() > 0 => Ok(Self(range)),
            Ok(_) => Err("every client could then choose its own address; list only your proxies"),
            Err(_) => Err("write an address or a range, such as 127.0.0.1 or 10.0.0.0/24"),
        }
    }
}

/// A scheme, a host and perhaps a port.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct WebAddress(pub Url);

impl FromStr for WebAddress {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("write a whole address, such as https://countersign.example.com")?;
        if url.as_str() != format!("{}/", url.origin().ascii_serialization()) {
            return Err("it cannot have a path, a query or a user; give Countersign a host name of its own");
        }
        Ok(Self(url))
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Plain,
    Json,
}
