//! What `countersign verify` reads: keys, checkpoints, exported lines and bundles.
#![no_main]

use std::sync::LazyLock;

use contract::proof::{
    bundle::Bundle,
    checkpoint::{SignerKey, VerifierKey},
    export::{Proof, Verifier, line},
    merkle::{Hash, Head},
};

const FIRST: &str = r#"{"number":1}"#;

/// A key, and a first line that it has signed, since no fuzzer finds a signature.
static SIGNED: LazyLock<(VerifierKey, String)> = LazyLock::new(|| {
    let key = SignerKey::derive(&[0; 32], &"acme".parse().unwrap());
    let checkpoint = Some(key.sign(Head { size: 11, root: Hash::of_leaf(FIRST.as_bytes()) }));
    (key.verifier, line(FIRST, &Proof { checkpoint, selection: true, path: Vec::new() }).unwrap())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (key, first) = &*SIGNED;
    _ = (text.parse::<VerifierKey>(), key.open(text), Verifier::begin(text, key, None));
    if let Ok(bundle) = serde_json::from_str::<Bundle>(text) {
        assert!(bundle.verify(key).is_err());
    }
    let mut verifier = Verifier::begin(first, key, None).unwrap();
    assert!(text.lines().all(|line| verifier.check(line).is_err()));
});
