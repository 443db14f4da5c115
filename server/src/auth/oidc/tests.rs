//! Tokens that no honest provider sends. The browser tests meet a real one, with each algorithm.

use ring::{
    hmac,
    signature::{Ed25519KeyPair, KeyPair},
};
use serde_json::json;

use super::*;

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn message(header: Value, changes: Value) -> String {
    let mut claims = json!({"iss": "https://id.example", "aud": "us", "exp": 1300, "nonce": "n", "sub": "7"});
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("{}.{}", base64(header.to_string()), base64(claims.to_string()))
}

fn signed(message: String, seed: u8) -> String {
    format!("{message}.{}", base64(key(seed).sign(message.as_bytes())))
}

fn token(changes: Value) -> String {
    signed(message(json!({"alg": "EdDSA", "kid": "a"}), changes), 1)
}

fn check(token: &str) -> Result<Person> {
    let ours = json!({"kty": "OKP", "crv": "Ed25519", "kid": "a", "x": base64(key(1).public_key())});
    let keys = serde_json::from_value(json!({"keys": [{"kty": "new"}, ours]})).unwrap();
    let now = Timestamp::from_millis(1_000_000);
    id_token::verify(
        token,
        &keys,
        &Expected { issuer: "https://id.example", client_id: "us", nonce: "n", now },
    )
}

#[test]
fn only_a_token_that_the_provider_signed_for_this_sign_in_passes() {
    for changes in [json!({}), json!({"aud": ["us"], "exp": 941}), json!({"aud": ["us", "api"], "azp": "us"})]
    {
        assert_eq!(check(&token(changes)).unwrap().sub, "7");
    }
    let plain = |header| message(header, json!({}));
    let keyed = plain(json!({"alg": "HS256"}));
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key(1).public_key().as_ref()), keyed.as_bytes());
    for (token, expected) in [
        (token(json!({"iss": "https://id.example/"})), "another issuer"),
        (token(json!({"aud": "them"})), "another client"),
        (token(json!({"aud": "them", "azp": "us"})), "another client"),
        (token(json!({"aud": ["us", "them"]})), "another client"),
        (token(json!({"azp": "them"})), "another client"),
        (token(json!({"exp": 940})), "at this time"),
        (token(json!({"nbf": 1060})), "at this time"),
        (token(json!({"exp": null})), "malformed"),
        (token(json!({"nonce": "m"})), "another sign-in"),
        (token(json!({"nonce": null})), "another sign-in"),
        (token(json!({"sub": ""})), "subject"),
        (signed(plain(json!({"alg": "EdDSA", "kid": "a"})), 2), "none of the provider's keys"),
        (signed(plain(json!({"alg": "EdDSA", "kid": "b"})), 1), "none of the provider's keys"),
        (signed(plain(json!({"alg": "EdDSA", "crit": ["b64"]})), 1), "extension"),
        (format!("{}.", plain(json!({"alg": "none"}))), "none of the provider's keys"),
        (format!("{keyed}.{}", base64(tag)), "none of the provider's keys"),
        ("a.b".into(), "malformed"),
    ] {
        let fault = check(&token).err().unwrap().to_string();
        assert!(fault.contains(expected), "{expected}: {fault}");
    }
}

#[test]
fn an_address_counts_only_if_it_is_verified() {
    for (said, if_unsaid, counts) in [
        (json!(true), false, true),
        (json!("true"), false, true),
        (json!(false), true, false),
        (json!("false"), true, false),
        (json!(null), false, false),
        (json!(null), true, true),
    ] {
        let person = check(&token(json!({"email": "a@b.example", "email_verified": said}))).unwrap();
        assert_eq!(person.verified_email(if_unsaid).is_some(), counts, "{said}");
    }
}
