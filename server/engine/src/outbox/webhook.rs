//! Standard Webhooks: a POST, signed with HMAC-SHA256.

use std::{sync::atomic::AtomicU64, time::Duration};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use contract::time::{Span, Timestamp};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{RequestBuilder, StatusCode, header};
use serde::Deserialize;
use sha2::Sha256;
use url::Url;

use super::{Delivery, Letter};
use crate::clock::random;

const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookEntry {
    pub url: String,
    /// The variable that holds the secret. While one is being replaced, it holds both, with a space between.
    pub secret_env: String,
    /// Also send it signed checkpoints.
    #[serde(default)]
    pub checkpoints: bool,
}

/// An address that takes JSON.
pub(super) struct Receiver {
    client: reqwest::Client,
    url: Url,
}

pub(super) struct Webhook {
    receiver: Receiver,
    keys: Vec<Hmac<Sha256>>,
    /// If it takes checkpoints, the size of the last one that this process queued for it.
    pub checkpoint_size: Option<AtomicU64>,
}

fn key(secret: &str) -> Option<Hmac<Sha256>> {
    let bytes = STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?;
    Hmac::new_from_slice(&bytes).ok().filter(|_| (24..=64).contains(&bytes.len()))
}

impl Webhook {
    /// A fault starts with the key that it concerns.
    pub fn new(entry: &WebhookEntry, secret: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let receiver = Receiver::at(&entry.url)?;
        let keys: Option<Vec<_>> =
            secret(&entry.secret_env).unwrap_or_default().split_whitespace().map(key).collect();
        let keys = keys.filter(|keys| !keys.is_empty()).ok_or_else(|| {
            format!(
                "secret_env: set {} to `whsec_` and the base64 of 24 to 64 random bytes, as from \
                 `echo whsec_$(openssl rand -base64 32)`",
                entry.secret_env
            )
        })?;
        Ok(Self { receiver, keys, checkpoint_size: entry.checkpoints.then(AtomicU64::default) })
    }

    fn signature(&self, id: &str, seconds: i64, body: &str) -> String {
        let sign = |key: &Hmac<Sha256>| {
            let mac = key.clone().chain_update(format!("{id}.{seconds}.{body}")).finalize();
            format!("v1,{}", STANDARD.encode(mac.into_bytes()))
        };
        self.keys.iter().map(sign).collect::<Vec<_>>().join(" ")
    }

    pub async fn send(&self, letter: &Letter, now: Timestamp) -> Delivery {
        let seconds = now.millis() / 1000;
        let request = (self.receiver.post())
            .header("webhook-id", &letter.id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", self.signature(&letter.id, seconds, &letter.body));
        Receiver::deliver(request, letter).await
    }
}

impl Receiver {
    /// A fault starts with the key that it concerns.
    pub fn at(url: &str) -> Result<Self, String> {
        let is_usable = |url: &Url| {
            matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
        };
        let url = Url::parse(url).ok().filter(is_usable);
        let url = url.ok_or("url: give an http:// or https:// address without a user or password")?;
        let client = connectors::client(&url).timeout(TIMEOUT).build();
        Ok(Self { client: client.map_err(|error| format!("url: {error}"))?, url })
    }

    fn post(&self) -> RequestBuilder {
        self.client.post(self.url.clone()).header(header::CONTENT_TYPE, "application/json")
    }

    /// Unsigned, for a receiver whose address is its secret.
    pub async fn send(&self, letter: &Letter) -> Delivery {
        Self::deliver(self.post(), letter).await
    }

    async fn deliver(mut request: RequestBuilder, letter: &Letter) -> Delivery {
        if let Some((trace, span)) = letter.trace.as_ref().zip(random().ok()) {
            request = request.header("traceparent", trace.traceparent(span));
        }
        match request.body(letter.body.clone()).send().await {
            Ok(reply) if reply.status().is_success() => Delivery::Done,
            Ok(reply) if reply.status() == StatusCode::GONE => Delivery::Gone,
            Ok(reply) => {
                let asked = reply.headers().get(header::RETRY_AFTER);
                let seconds = asked.and_then(|seconds| seconds.to_str().ok()?.parse::<u32>().ok());
                Delivery::Failed {
                    why: format!("it answered {}", reply.status().as_u16()),
                    retry_after: seconds.map(|seconds| Span::seconds(seconds.into())),
                }
            }
            // The error's own text names the address, which may hold a secret.
            Err(error) => {
                let why =
                    if error.is_timeout() { "it did not answer in time" } else { "the connection failed" };
                Delivery::Failed { why: why.to_owned(), retry_after: None }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn webhook(url: &str, secret: &str) -> Result<Webhook, String> {
        let entry = WebhookEntry { url: url.to_owned(), secret_env: "HOOK".to_owned(), checkpoints: false };
        Webhook::new(&entry, |_| Some(secret.to_owned()))
    }

    #[test]
    fn the_signature_is_that_of_the_reference_library() {
        let secret = format!("whsec_{}\n", STANDARD.encode((0..32).collect::<Vec<u8>>()));
        assert_eq!(
            webhook("http://127.0.0.1/", &secret).unwrap().signature("msg_1", 1_798_761_600, r#"{"a":1}"#),
            "v1,8U7EtuXPsMxG1XUd73LxnWhyu8RX8PXIr5cNiCsNSyM="
        );
    }

    #[test]
    fn a_weak_secret_or_an_odd_address_is_refused_without_being_repeated() {
        let good = format!("whsec_{}", STANDARD.encode([7; 24]));
        for secret in ["", "hunter2", "whsec_", "whsec_aHVudGVyMg==", &format!("{good} hunter2")] {
            let fault = webhook("http://127.0.0.1/", secret).err().unwrap();
            assert!(fault.starts_with("secret_env: set HOOK") && !fault.contains("hunter2"), "{fault}");
        }
        for url in ["", "ftp://127.0.0.1/", "http://me:hunter2@127.0.0.1/"] {
            assert!(webhook(url, &good).err().unwrap().starts_with("url: "));
        }
    }
}
