//! The published RFC 8785 vectors, read from the corpus that stands beside the repository.

// Clippy's exemption for tests does not reach their helper functions.
#![allow(clippy::unwrap_used)]

use std::{
    fs,
    io::{Write, stderr},
    path::{Path, PathBuf},
};

use countersign_contract::json::{self, FaultKind, LargeNumbers};
use serde_json::Value;

fn vectors() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus/vectors/rfc8785");
    if folder.is_dir() {
        return Some(folder);
    }
    // Written directly, because the harness hides what a passing test prints.
    let notice = "notice: ../shared/corpus is absent, so the RFC 8785 vectors were not checked\n";
    stderr().write_all(notice.as_bytes()).unwrap();
    None
}

fn canonical(text: &[u8]) -> Result<String, FaultKind> {
    let value = json::parse(text, LargeNumbers::RefuseIntegers).map_err(|fault| fault.kind)?;
    Ok(json::canonical(&value).unwrap())
}

#[test]
fn each_document_canonicalizes_to_the_published_bytes() {
    let Some(folder) = vectors() else { return };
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
    let Some(folder) = vectors() else { return };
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
