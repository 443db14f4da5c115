//! Signing people in and out.

mod client;
mod oidc;
pub mod single_sign_on;
mod store;

pub use client::Client;
use contract::{ids::PersonId, view::SignInMethod};
use engine::{Error, Proven, Result};
pub use oidc::Provider;
use tower_sessions::{
    Expiry, Session, SessionManagerLayer,
    cookie::{SameSite, time::Duration},
};

use crate::state::AppState;

/// From signing in, however active the person is.
const SIGN_IN_LASTS: Duration = Duration::hours(24);
const PERSON: &str = "person";
const PROVEN: &str = "proven";
const ARRIVAL: &str = "arrival";
const UNAVAILABLE: Error = Error::Internal("the sign-in could not be read or stored");

fn is_secure(state: &AppState) -> bool {
    state.public_url.scheme() == "https"
}

/// The prefix keeps a sibling subdomain from planting a cookie of its own.
fn cookie_name(state: &AppState, name: &str) -> String {
    format!("{}{name}", if is_secure(state) { "__Host-" } else { "" })
}

pub fn sessions(state: &AppState) -> SessionManagerLayer<store::Sessions> {
    SessionManagerLayer::new(store::Sessions(state.engine.clone()))
        .with_name(cookie_name(state, "countersign"))
        .with_secure(is_secure(state))
        // Lax, so that a review link in an email arrives signed in.
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(SIGN_IN_LASTS))
}

pub async fn sign_in(
    state: &AppState,
    session: &Session,
    client: &Client,
    email: &str,
    password: &str,
) -> Result<PersonId> {
    let checked = state.engine.check_password(email, password, &client.network()).await;
    let proven =
        checked.inspect_err(|_| tracing::info!(address = %client.address, "a sign-in was refused"))?;
    begin(session, &proven, client, SignInMethod::Password).await.map(|()| proven.person)
}

pub async fn begin(session: &Session, proven: &Proven, client: &Client, method: SignInMethod) -> Result<()> {
    session.cycle_id().await.map_err(|_| UNAVAILABLE)?;
    session.insert(PROVEN, proven).await.map_err(|_| UNAVAILABLE)?;
    session.insert(ARRIVAL, client.arrival(method)).await.map_err(|_| UNAVAILABLE)?;
    tracing::info!(person = %proven.person, %method, address = %client.address, "signed in");
    Ok(())
}

pub async fn sign_out(session: &Session) -> Result<()> {
    session.flush().await.map_err(|_| UNAVAILABLE)
}

pub async fn signed_in(session: &Session) -> Result<Option<PersonId>> {
    session.get(PERSON).await.map_err(|_| UNAVAILABLE)
}

/// Who is signed in, and the id of their session.
pub async fn current(session: &Session) -> Result<Option<(PersonId, String)>> {
    Ok(signed_in(session).await?.zip(session.id().map(|id| id.to_string())))
}
