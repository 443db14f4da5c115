//! The two halves of a single sign-on: sending the browser to the provider, and taking it back.

use axum::http::{HeaderMap, header};
use contract::{
    problem::{Code, Problem},
    view::SignInMethod,
};
use engine::{HANDSHAKE_LASTS, Result};
use tower_sessions::{
    Session,
    cookie::{Cookie, SameSite, time::Duration},
};
use url::Url;

use super::{
    Client, Provider, begin, cookie_name, is_secure,
    oidc::{BadReturn, Handshake},
};
use crate::state::AppState;

const COOKIE: &str = "countersign-sso";
pub const CALLBACK: &str = "/sign-in/sso/callback";

/// The query with which the provider sends the browser back. What is missing is empty.
pub struct Return<'a> {
    pub state: &'a str,
    pub code: &'a str,
    pub issuer: &'a str,
}

fn provider(state: &AppState) -> Result<&Provider, Problem> {
    state.single_sign_on.as_deref().ok_or_else(|| {
        Code::NoSuchResource.because("Single sign-on is not set up here.", "Sign in with your password.")
    })
}

/// The cause goes to the log, for the operator.
fn failed(cause: anyhow::Error) -> Problem {
    if cause.is::<BadReturn>() {
        tracing::info!("a single sign-on was refused: {cause:#}");
        return Code::Unauthenticated
            .because("This sign-in is not valid, or has been used already.", "Start it again.");
    }
    tracing::warn!("single sign-on failed: {cause:#}");
    Code::Unavailable.because(
        "Signing in with your company account did not work.",
        "Try again, or use your password. If it goes on, tell your admin.",
    )
}

/// Gives the provider's address, and a cookie that ties the handshake to this browser.
pub async fn depart(state: &AppState, client: &Client, next: &str) -> Result<(Url, String)> {
    let provider = provider(state)?;
    let secret = state.engine.begin_handshake(next, &client.network()).await?;
    let address = provider.address_for(&Handshake(&secret)).await.map_err(failed)?;
    let cookie = Cookie::build((cookie_name(state, COOKIE), secret))
        .path("/")
        .http_only(true)
        .secure(is_secure(state))
        .same_site(SameSite::Lax)
        .max_age(Duration::milliseconds(HANDSHAKE_LASTS.millis()));
    Ok((address, cookie.to_string()))
}

/// A handshake that this browser began, and that can now not be used again.
pub struct Resumed {
    secret: String,
    pub next: String,
}

pub async fn resume(state: &AppState, headers: &HeaderMap, back: &Return<'_>) -> Result<Resumed> {
    provider(state)?;
    let stale = || {
        Code::Unauthenticated
            .because("This sign-in took too long, or was begun in another window.", "Start it again.")
    };
    let name = cookie_name(state, COOKIE);
    let lines = headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let secret = lines
        .flat_map(|line| Cookie::split_parse(line).flatten())
        .find(|cookie| cookie.name() == name && Handshake(cookie.value()).state() == back.state)
        .map(|cookie| cookie.value().to_owned())
        .ok_or_else(stale)?;
    let next = state.engine.take_handshake(&secret).await?.ok_or_else(stale)?;
    Ok(Resumed { secret, next })
}

impl Resumed {
    pub async fn sign_in(
        &self,
        state: &AppState,
        session: &Session,
        client: &Client,
        back: &Return<'_>,
    ) -> Result<()> {
        if back.code.is_empty() {
            let detail = "Signing in with your company account was cancelled, or refused there.";
            return Err(Code::Unauthenticated.because(detail, "Try again, or use your password.").into());
        }
        let handshake = Handshake(&self.secret);
        let identity =
            provider(state)?.identify(&handshake, back, state.engine.now()).await.map_err(failed)?;
        let proven = state.engine.recognise(&identity, &client.network()).await?;
        begin(session, &proven, client, SignInMethod::SingleSignOn).await
    }
}
