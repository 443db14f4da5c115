//! An OpenID Connect client: the authorization code flow, with PKCE.
//!
//! The provider's settings and keys are fetched for each sign-in. So the server starts without it, and a new key needs
//! no restart.

mod id_token;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use contract::{digest::Digest, time::Timestamp};
use engine::Identity;
use reqwest::{Client, RequestBuilder, header::ACCEPT};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use self::id_token::{Expected, Person};
use super::single_sign_on::{CALLBACK, Return};
use crate::{config::SingleSignOn, files::secret, guard::is_private_channel};

const SECRET: &str = "COUNTERSIGN_SSO_CLIENT_SECRET";
const ANSWERS_WITHIN: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// One sign-in's secret. What the provider is shown derives from it, and does not give it away.
pub struct Handshake<'a>(pub &'a str);

impl Handshake<'_> {
    fn derive(&self, purpose: &str) -> String {
        encoded(Digest::of_parts(&[purpose.as_bytes(), b":", self.0.as_bytes()]))
    }

    pub fn state(&self) -> String {
        self.derive("state")
    }
}

fn encoded(digest: Digest) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest.as_bytes())
}

pub struct Provider {
    pub name: String,
    issuer: String,
    discovery: Url,
    client_id: String,
    client_secret: String,
    callback: Url,
    assumes_verified_email: bool,
    /// Made at the first sign-in, because loading the trust store would slow the start.
    http: OnceCell<Client>,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

/// The browser came back with something that signs nobody in. Nothing is wrong with the provider or the settings.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadReturn(&'static str);

fn endpoint(address: &str) -> Result<Url> {
    Url::parse(address)
        .ok()
        .filter(is_private_channel)
        .context("the provider names an address without https://")
}

/// No error repeats what the provider sent, which may be a token or a person's address.
async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let mut response = request.header(ACCEPT, "application/json").send().await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= MAX_REPLY_BYTES, "the answer is too large");
    }
    if !response.status().is_success() {
        let said = serde_json::from_slice::<Value>(&body).unwrap_or_default();
        let fix = match said.get("error").and_then(Value::as_str) {
            // RFC 6749, 5.2.
            Some("invalid_grant") => bail!(BadReturn("the code is wrong, used or too old")),
            Some("invalid_client") => format!("; check `client_id` and {SECRET}"),
            _ => String::new(),
        };
        bail!("the provider answered {}{fix}", response.status());
    }
    serde_json::from_slice(&body).map_err(|_| anyhow!("the answer is not what OpenID Connect lays down"))
}

impl Provider {
    /// `None` where single sign-on is not set up.
    pub fn of(settings: &SingleSignOn, public_url: &Url) -> Result<Option<Self>> {
        if *settings == SingleSignOn::default() {
            return Ok(None);
        }
        let (issuer, client_id) = (settings.issuer.clone().zip(settings.client_id.clone()))
            .context("single sign-on needs both `issuer` and `client_id` under [sso]")?;
        let discovery = endpoint(&format!(
            "{}/.well-known/openid-configuration",
            issuer.trim_end_matches('/')
        ))
        .map_err(|_| {
            anyhow!("sign-ins could be forged on the way; give the provider's https:// address as `issuer`")
        })?;
        let client_secret = secret(SECRET).filter(|secret| !secret.is_empty()).with_context(|| {
            format!("single sign-on needs the client's secret; set {SECRET}, or {SECRET}_FILE to a file that holds it")
        })?;
        Ok(Some(Self {
            name: settings.name.clone().unwrap_or_else(|| "single sign-on".into()),
            issuer,
            discovery,
            client_id,
            client_secret,
            callback: public_url.join(CALLBACK)?,
            assumes_verified_email: settings.assume_verified_email,
            http: OnceCell::new(),
        }))
    }

    async fn http(&self) -> Result<&Client> {
        let build = async || engine::http_client(&self.discovery).timeout(ANSWERS_WITHIN).build();
        Ok(self.http.get_or_try_init(build).await?)
    }

    async fn discover(&self) -> Result<Discovery> {
        let request = self.http().await?.get(self.discovery.clone());
        let found: Discovery = fetch(request).await.context("cannot read the provider's settings")?;
        ensure!(
            found.issuer == self.issuer,
            "the provider calls itself {:?}; write that as `issuer`",
            found.issuer
        );
        Ok(found)
    }

    /// Where the browser signs in.
    pub(super) async fn address_for(&self, handshake: &Handshake<'_>) -> Result<Url> {
        let mut address = endpoint(&self.discover().await?.authorization_endpoint)?;
        address.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("scope", "openid email"),
            ("client_id", &self.client_id),
            ("redirect_uri", self.callback.as_str()),
            ("state", &handshake.state()),
            ("nonce", &handshake.derive("nonce")),
            ("code_challenge", &encoded(Digest::of(handshake.derive("verifier")))),
            ("code_challenge_method", "S256"),
        ]);
        Ok(address)
    }

    async fn redeem(&self, found: &Discovery, code: &str, verifier: &str) -> Result<Tokens> {
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", self.callback.as_str()),
            ("code_verifier", verifier),
        ];
        let mut request = self.http().await?.post(endpoint(&found.token_endpoint)?);
        let methods = found.token_endpoint_auth_methods_supported.as_ref();
        if methods.is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic")) {
            // RFC 6749, 2.3.1: both are form-encoded first.
            let escaped =
                |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            request = request.basic_auth(escaped(&self.client_id), Some(escaped(&self.client_secret)));
        } else {
            form.extend([("client_id", &*self.client_id), ("client_secret", &*self.client_secret)]);
        }
        fetch(request.form(&form)).await
    }

    pub(super) async fn identify(
        &self,
        handshake: &Handshake<'_>,
        back: &Return<'_>,
        now: Timestamp,
    ) -> Result<Identity> {
        ensure!(
            back.issuer.is_empty() || back.issuer == self.issuer,
            BadReturn("another provider sent the browser back")
        );
        let (found, http) = (self.discover().await?, self.http().await?);
        let verifier = handshake.derive("verifier");
        let tokens = self.redeem(&found, back.code, &verifier).await.context("cannot redeem the code")?;
        let keys =
            fetch(http.get(endpoint(&found.jwks_uri)?)).await.context("cannot read the provider's keys")?;
        let nonce = handshake.derive("nonce");
        let expected = Expected { issuer: &self.issuer, client_id: &self.client_id, nonce: &nonce, now };
        let mut person = id_token::verify(&tokens.id_token, &keys, &expected)?;
        // In this flow, a provider may keep the address out of the ID token.
        let is_incomplete =
            person.email.is_none() || person.email_verified.is_none() && !self.assumes_verified_email;
        if let Some(address) = found.userinfo_endpoint.filter(|_| is_incomplete) {
            let request = http.get(endpoint(&address)?).bearer_auth(&tokens.access_token);
            let fuller: Person = fetch(request).await.context("cannot read the person's details")?;
            ensure!(fuller.sub == person.sub, "the provider gave another person's details");
            person = fuller;
        }
        let email = person.verified_email(self.assumes_verified_email);
        Ok(Identity { issuer: self.issuer.clone(), subject: person.sub, email })
    }
}
