//! Checks an ID token, as section 3.1.3.7 of OpenID Connect Core lays down.

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use contract::time::Timestamp;
use ring::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

const CLOCK_SKEW_SECONDS: f64 = 60.0;
const MAX_SUBJECT_BYTES: usize = 255;

pub struct Expected<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub nonce: &'a str,
    pub now: Timestamp,
}

/// A JSON Web Key Set. Keys of kinds that are not known here are passed over.
#[derive(Deserialize)]
pub struct Keys {
    keys: Vec<Value>,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
    crit: Option<Value>,
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    aud: Value,
    azp: Option<String>,
    exp: f64,
    nbf: Option<f64>,
    nonce: Option<String>,
    #[serde(flatten)]
    person: Person,
}

#[derive(Deserialize)]
pub struct Person {
    pub sub: String,
    pub email: Option<String>,
    /// Some providers write it as text.
    pub email_verified: Option<Value>,
}

impl Person {
    pub fn verified_email(&self, if_unsaid: bool) -> Option<String> {
        let is_verified =
            self.email_verified.as_ref().map_or(if_unsaid, |said| said == true || said == "true");
        self.email.clone().filter(|_| is_verified)
    }
}

fn bytes(encoded: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(encoded.trim_end_matches('=')).ok()
}

fn part<T: DeserializeOwned>(encoded: &str) -> Result<T> {
    bytes(encoded).and_then(|json| serde_json::from_slice(&json).ok()).context("the ID token is malformed")
}

/// `Some` if `key` made the signature. Only public-key algorithms are listed, so `none` and HMAC never pass.
fn signed_by(key: &Value, header: &Header, message: &[u8], signed: &[u8]) -> Option<()> {
    let text = |name: &str| key.get(name).and_then(Value::as_str);
    let number = |name: &str| bytes(text(name)?);
    let fits =
        |name: &str, wanted: Option<&str>| text(name).zip(wanted).is_none_or(|(is, wanted)| is == wanted);
    (fits("kid", header.kid.as_deref()) && fits("use", Some("sig")) && fits("alg", Some(&header.alg)))
        .then_some(())?;
    let rsa = |padding: &signature::RsaParameters| {
        // Some providers write the modulus with a leading zero, which ring refuses.
        let n = number("n")?.into_iter().skip_while(|byte| *byte == 0).collect();
        RsaPublicKeyComponents::<Vec<u8>> { n, e: number("e")? }.verify(padding, message, signed).ok()
    };
    match (header.alg.as_str(), text("kty")?, text("crv")) {
        ("RS256", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
        ("PS256", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA256),
        ("ES256", "EC", Some("P-256")) => {
            let point = [vec![4], number("x")?, number("y")?].concat();
            UnparsedPublicKey::new(&signature::ECDSA_P256_SHA256_FIXED, point).verify(message, signed).ok()
        }
        ("EdDSA" | "Ed25519", "OKP", Some("Ed25519")) => {
            UnparsedPublicKey::new(&signature::ED25519, number("x")?).verify(message, signed).ok()
        }
        _ => None,
    }
}

pub fn verify(token: &str, keys: &Keys, expected: &Expected) -> Result<Person> {
    let [header, claims, signed] = token.split('.').collect::<Vec<_>>()[..] else {
        bail!("the ID token is malformed, or encrypted");
    };
    let (message, signed) = (format!("{header}.{claims}"), bytes(signed).unwrap_or_default());
    let header: Header = part(header)?;
    ensure!(header.crit.is_none(), "the ID token needs an extension that is not known here");
    ensure!(
        keys.keys.iter().any(|key| signed_by(key, &header, message.as_bytes(), &signed).is_some()),
        "none of the provider's keys signed the ID token with RS256, PS256, ES256 or EdDSA"
    );
    let claims: Claims = part(claims)?;
    ensure!(claims.iss == expected.issuer, "the ID token is from another issuer");
    let audiences = contract::json::items(&claims.aud);
    let is_ours = audiences.iter().any(|audience| audience == expected.client_id)
        && claims.azp.map_or(audiences.len() == 1, |party| party == expected.client_id);
    ensure!(is_ours, "the ID token is for another client");
    let now = expected.now.millis() as f64 / 1000.0;
    ensure!(
        now < claims.exp + CLOCK_SKEW_SECONDS
            && claims.nbf.is_none_or(|from| from < now + CLOCK_SKEW_SECONDS),
        "the ID token is not valid at this time; check both clocks"
    );
    ensure!(claims.nonce.as_deref() == Some(expected.nonce), "the ID token is for another sign-in");
    let subject = &claims.person.sub;
    ensure!(
        (1..=MAX_SUBJECT_BYTES).contains(&subject.len()) && !subject.contains(char::is_control),
        "the ID token has no usable subject"
    );
    Ok(claims.person)
}
