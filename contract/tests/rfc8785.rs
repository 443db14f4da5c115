//! The published RFC 8785 vectors, read from the corpus that stands beside the repository.

// Clippy's exemption for tests does not reach their helper functions.
#![allow(clippy::unwrap_used)]

mod support;

use std::fs;

use countersign_contract::json::{self, FaultKind, LargeNumbers};
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::Value;

fn canonical(text: &[u8]) -> Result<String, FaultKind> {
    let value = json::parse(text, LargeNumbers::RefuseIntegers).map_err(|fault| fault.kind)?;
    Ok(json::canonical(&value).unwrap())
}

#[test]
fn each_document_canonicalizes_to_the_published_bytes() {
    let Some(folder) = support::vectors("rfc8785") else { return };
    let inputs: Vec<_> =
        fs::read_dir(folder.join("input")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!inputs.is_empty());
    for input in inputs {
        let name = input.file_name().unwrap();
        let expected = fs::read_to_string(folder.join("output").join(name)).unwrap();
        let hex_dump = fs::read_to_string(folder.join("outhex").join(name).with_extension("txt")).unwrap();
        let expected_bytes = hex::decode(hex_dump.split_whitespace().collect::<String>()).unwrap();

        let ours = canonical(&fs::read(&input).unwrap()).unwrap();
        assert_eq!(ours, expected, "{name:?}");
        assert_eq!(ours.as_bytes(), expected_bytes, "{name:?}");
        assert_eq!(canonical(ours.as_bytes()), Ok(ours), "{name:?} read again");
    }
}

#[test]
fn each_number_is_written_as_published() {
    let Some(folder) = support::vectors("rfc8785") else { return };
    let table = fs::read_to_string(folder.join("numbers.csv")).unwrap();
    assert!(!table.trim().is_empty());
    for line in table.lines() {
        let (bits, expected) = line.split_once(',').unwrap();
        let number = f64::from_bits(u64::from_str_radix(bits, 16).unwrap());

        assert_eq!(json::canonical(&Value::from(number)).unwrap(), expected, "{bits}");
        assert_eq!(canonical(format!("{number:e}").as_bytes()).as_deref(), Ok(expected), "{bits} parsed");
    }
}

#[test]
fn an_integer_that_would_be_rounded_is_refused() {
    for safe in ["9007199254740991", "-9007199254740991"] {
        assert_eq!(canonical(safe.as_bytes()).as_deref(), Ok(safe));
    }
    for too_large in ["9007199254740992", "-9007199254740992", "18446744073709551615"] {
        assert_eq!(canonical(too_large.as_bytes()), Err(FaultKind::UnsafeInteger), "{too_large}");
    }
}

#[test]
fn any_value_has_the_text_that_another_implementation_gives_it() {
    // Keys on both sides of the surrogates, where UTF-16 order differs from UTF-8's.
    let text = || "[a-c\"\\\\\x00-\x1f\x7fé\u{2028}\u{ff5e}\u{1f600}]{0,3}";
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    let values = leaf.prop_recursive(4, 48, 6, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..6).prop_map(Value::from),
            vec((text(), inner), 0..6).prop_map(Value::from_iter)
        ]
    });
    let agrees = |value: Value| {
        prop_assert_eq!(json::canonical_value(&value), serde_json_canonicalizer::to_string(&value).unwrap());
        Ok(())
    };
    TestRunner::new(Config { rng_seed: RngSeed::Fixed(8785), ..Config::with_cases(1000) })
        .run(&values, agrees)
        .unwrap();
}
