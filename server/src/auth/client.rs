//! Where a request came from, and with which browser.

use std::{
    convert::Infallible,
    net::{IpAddr, Ipv4Addr, SocketAddr},
};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::{HeaderMap, header, request::Parts},
};
use contract::view::{Arrival, SignInMethod};

use crate::{config::Network, state::AppState};

/// Each browser also names those that it descends from, so the order matters.
const BROWSERS: [(&str, &str); 7] = [
    ("Edg", "Edge"),
    ("OPR/", "Opera"),
    ("Firefox/", "Firefox"),
    ("FxiOS/", "Firefox"),
    ("Chrome/", "Chrome"),
    ("CriOS/", "Chrome"),
    ("Safari/", "Safari"),
];
const SYSTEMS: [(&str, &str); 7] = [
    ("iPhone", "iPhone"),
    ("iPad", "iPad"),
    ("Android", "Android"),
    ("Windows", "Windows"),
    ("Macintosh", "macOS"),
    ("CrOS", "ChromeOS"),
    ("Linux", "Linux"),
];

pub struct Client {
    pub address: IpAddr,
    browser: String,
}

impl Client {
    /// For throttling. An IPv6 client counts as its whole /64.
    pub fn network(&self) -> String {
        match self.address {
            IpAddr::V6(address) => format!("{:x}", address.to_bits() >> 64),
            IpAddr::V4(address) => address.to_string(),
        }
    }

    pub(super) fn arrival(&self, method: SignInMethod) -> Arrival {
        Arrival { method, address: self.address.to_string(), browser: self.browser.clone() }
    }
}

impl FromRequestParts<AppState> for Client {
    type Rejection = Infallible;
    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Infallible> {
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let peer = peer.map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
        let user_agent = parts.headers.get(header::USER_AGENT).and_then(|text| text.to_str().ok());
        Ok(Self {
            address: origin(peer, &parts.headers, &state.trusted_proxies),
            browser: browser(user_agent.unwrap_or_default()),
        })
    }
}

/// Each proxy appends the address that it heard from, so the list is believed from the right, as far as ours go.
fn origin(peer: IpAddr, headers: &HeaderMap, proxies: &[Network]) -> IpAddr {
    let lists = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lists.flat_map(|list| list.as_bytes().rsplit(|byte| *byte == b',')).map(|hop| {
        let hop = str::from_utf8(hop).ok()?.trim();
        hop.parse().ok().or_else(|| hop.parse::<SocketAddr>().ok().map(|with_port| with_port.ip()))
    });
    let mut address = peer.to_canonical();
    while proxies.iter().any(|proxy| proxy.0.contains(&address))
        && let Some(Some(earlier)) = hops.next()
    {
        address = IpAddr::to_canonical(&earlier);
    }
    address
}

/// Only fixed words are kept, so that a client cannot write on the page of sign-ins.
fn browser(user_agent: &str) -> String {
    let named = |known: [(&'static str, &'static str); 7]| {
        known.into_iter().find(|(mark, _)| user_agent.contains(mark))
    };
    match (named(BROWSERS), named(SYSTEMS)) {
        (Some((_, browser)), Some((_, system))) => format!("{browser} on {system}"),
        (Some((_, browser)), None) => browser.to_owned(),
        (None, _) => "Another program".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_trusted_proxy_appended_is_believed() {
        let proxies = ["10.0.0.0/24".parse().unwrap()];
        for (peer, lists, expected) in [
            ("192.0.2.1", &["198.51.100.7"][..], "192.0.2.1"),
            ("10.0.0.1", &[], "10.0.0.1"),
            ("10.0.0.1", &["203.0.113.9, 198.51.100.7"], "198.51.100.7"),
            ("10.0.0.1", &["ü, 198.51.100.7"], "198.51.100.7"),
            ("::ffff:10.0.0.1", &["203.0.113.9", "198.51.100.7:4711, 10.0.0.2"], "198.51.100.7"),
            ("10.0.0.1", &["203.0.113.9, unknown"], "10.0.0.1"),
            ("10.0.0.1", &["[2001:db8::1]:443"], "2001:db8::1"),
        ] {
            let mut headers = HeaderMap::new();
            for list in lists {
                headers.append("x-forwarded-for", list.as_bytes().try_into().unwrap());
            }
            assert_eq!(origin(peer.parse().unwrap(), &headers, &proxies).to_string(), expected, "{lists:?}");
        }
    }
}
