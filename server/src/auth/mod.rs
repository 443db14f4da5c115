//! Signing people in and out.

mod store;

use std::{
    convert::Infallible,
    net::{IpAddr, SocketAddr},
};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::request::Parts,
};
use contract::ids::PersonId;
use engine::{Error, Result};
use tower_sessions::{
    Expiry, Session, SessionManagerLayer,
    cookie::{SameSite, time::Duration},
};

use crate::state::AppState;

/// From signing in, however active the person is.
const SIGN_IN_LASTS: Duration = Duration::hours(24);
const PERSON: &str = "person";
const UNAVAILABLE: Error = Error::Internal("the sign-in could not be read or stored");

pub fn sessions(state: &AppState) -> SessionManagerLayer<store::Sessions> {
    let is_secure = state.public_url.scheme() == "https";
    SessionManagerLayer::new(store::Sessions(state.engine.clone()))
        // The prefix keeps a sibling subdomain from planting a cookie of its own.
        .with_name(if is_secure { "__Host-countersign" } else { "countersign" })
        .with_secure(is_secure)
        // Lax, so that a review link in an email arrives signed in.
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(SIGN_IN_LASTS))
}

/// Where a request came from, for throttling. An IPv6 client counts as its whole /64.
pub struct ClientAddress(pub String);

impl<S: Sync> FromRequestParts<S> for ClientAddress {
    type Rejection = Infallible;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip().to_canonical());
        Ok(Self(match peer {
            Some(IpAddr::V6(address)) => format!("{:x}", address.to_bits() >> 64),
            Some(IpAddr::V4(address)) => address.to_string(),
            None => String::new(),
        }))
    }
}

pub async fn sign_in(
    state: &AppState,
    session: &Session,
    from: ClientAddress,
    email: &str,
    password: &str,
) -> Result<PersonId> {
    let person = state.engine.check_password(email, password, &from.0).await?;
    begin(session, &person).await.map(|()| person)
}

/// For a person who has just shown who they are.
pub async fn begin(session: &Session, person: &PersonId) -> Result<()> {
    session.cycle_id().await.map_err(|_| UNAVAILABLE)?;
    session.insert(PERSON, person).await.map_err(|_| UNAVAILABLE)
}

pub async fn sign_out(session: &Session) -> Result<()> {
    session.flush().await.map_err(|_| UNAVAILABLE)
}

pub async fn signed_in(session: &Session) -> Result<Option<PersonId>> {
    session.get(PERSON).await.map_err(|_| UNAVAILABLE)
}
