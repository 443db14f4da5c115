//! The tree against the published RFC 6962 vectors, and exports against every way of spoiling one.
#![cfg(test)]

mod support;

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_contract::proof::{
    Flaw,
    checkpoint::{SignerKey, VerifierKey},
    export::{Paths, Proof, Verified, Verifier, line},
    merkle::*,
};
use proptest::prelude::*;
use serde_json::Value;

fn vectors(file: &str) -> Option<Value> {
    Some(serde_json::from_slice(&std::fs::read(support::vectors("rfc6962")?.join(file)).unwrap()).unwrap())
}

fn head(leaves: &[Hash]) -> Head {
    let mut tree = Frontier::default();
    leaves.iter().for_each(|leaf| drop(tree.push(*leaf)));
    Head { size: tree.size(), root: tree.root() }
}

fn hashes(leaves: &[Hash], path: Vec<Range<u64>>) -> Vec<Hash> {
    path.into_iter().map(|subtree| head(&leaves[subtree.start as usize..subtree.end as usize]).root).collect()
}

fn hash(value: &Value) -> Option<Hash> {
    value.as_str()?.parse().ok()
}

fn proof(case: &Value) -> Option<Vec<Hash>> {
    case["proof"].as_array().into_iter().flatten().map(hash).collect()
}

fn check_cases(file: &str, accepts: impl Fn(&Value) -> Option<bool>) {
    let Some(Value::Array(cases)) = vectors(file) else { return };
    assert_eq!(cases.len(), 98);
    for case in cases {
        assert_eq!(accepts(&case) == Some(true), case["wantErr"] == false, "{}", case["name"]);
    }
}

#[test]
fn the_published_tree_has_the_published_nodes_and_roots() {
    let Some(published) = vectors("tree.json") else { return };
    let mut tree = Frontier::default();
    assert_eq!(hex::encode(tree.root().0), published["root_hashes"][0]);
    for input in published["leaf_inputs"].as_array().unwrap() {
        let completed = tree.push(Hash::of_leaf(&hex::decode(input.as_str().unwrap()).unwrap()));
        let size = tree.size() as usize;
        for (height, node) in completed.iter().enumerate() {
            assert_eq!(hex::encode(node.0), published["node_hashes"][height][(size >> height) - 1]);
        }
        assert_eq!(hex::encode(tree.root().0), published["root_hashes"][size]);
    }
    assert_eq!(tree.size(), 8);
}

#[test]
fn the_published_inclusion_proofs_are_judged_as_published() {
    check_cases("inclusion.json", |case| {
        let head = Head { size: case["treeSize"].as_u64()?, root: hash(&case["root"])? };
        Some(head.includes(case["leafIdx"].as_u64()?, hash(&case["leafHash"])?, &proof(case)?))
    });
}

#[test]
fn the_published_consistency_proofs_are_judged_as_published() {
    check_cases("consistency.json", |case| {
        // Some cases have short words for roots. Hashing keeps the equal ones equal.
        let root = |text: &Value| {
            hash(text)
                .unwrap_or_else(|| Hash::of_leaf(&BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()))
        };
        let head =
            |size: &str, name: &str| Head { size: case[size].as_u64().unwrap(), root: root(&case[name]) };
        Some(head("size2", "root2").extends(head("size1", "root1"), &proof(case)?))
    });
}

struct Log {
    key: SignerKey,
    receipts: Vec<String>,
    leaves: Vec<Hash>,
}

impl Log {
    fn of(size: u64, event: impl Fn(u64) -> &'static str) -> Self {
        let receipts: Vec<String> = (1..=size)
            .map(|number| format!(r#"{{"event":"{}","number":{number}}}"#, event(number)))
            .collect();
        let leaves = receipts.iter().map(|text| Hash::of_leaf(text.as_bytes())).collect();
        Self { key: SignerKey::derive(&[7; 32], &"acme".parse().unwrap()), receipts, leaves }
    }

    fn export(&self, numbers: &[u64]) -> Vec<String> {
        let (head, selection) = (head(&self.leaves), numbers.len() < self.leaves.len());
        let mut opening = Proof { checkpoint: Some(self.key.sign(head)), selection, path: Vec::new() };
        let mut paths = Paths::new(head.size);
        let write = |number: &u64| {
            let path = hashes(&self.leaves, paths.next(*number).unwrap());
            line(&self.receipts[*number as usize - 1], &Proof { path, ..std::mem::take(&mut opening) })
                .unwrap()
        };
        numbers.iter().map(write).collect()
    }

    fn whole(&self) -> Vec<String> {
        self.export(&(1..=self.leaves.len() as u64).collect::<Vec<_>>())
    }

    fn verify(&self, lines: &[String], kept: Option<Head>) -> Result<Verified, Flaw> {
        let mut verifier = Verifier::begin(&lines[0], &self.key.verifier, kept)?;
        lines.iter().try_for_each(|line| verifier.check(line.trim_end()))?;
        verifier.finish()
    }
}

#[test]
fn the_first_bad_receipt_is_named_wherever_it_is() {
    for size in 2..=12 {
        let log = Log::of(size, |_| "read");
        assert_eq!(log.verify(&log.whole(), None), Ok(Verified { receipts: size, of: size }));
        for number in 1..=size {
            let at = number as usize - 1;
            let flaw = |spoil: &dyn Fn(&mut Vec<String>)| {
                let mut lines = log.whole();
                spoil(&mut lines);
                log.verify(&lines, None).unwrap_err().0
            };
            let changed = format!("receipt {number} is not as it was signed");
            assert_eq!(flaw(&|lines| lines[at] = lines[at].replace("read", "held")), changed);
            assert_eq!(flaw(&|lines| lines[at] = lines[at].replace("}}\n", "},\"more\":1}")), changed);
            if number > 1 {
                let missing = format!("receipt {number} is missing");
                assert!(flaw(&|lines| drop(lines.remove(at))).starts_with(&missing));
                assert!(flaw(&|lines| lines.truncate(at)).starts_with(&missing));
                assert!(flaw(&|lines| lines.insert(at, lines[at - 1].clone())).starts_with(&missing));
            }
        }
    }
}

#[test]
fn a_kept_checkpoint_catches_what_the_key_holder_shortens_or_rewrites() {
    let log = Log::of(9, |_| "read");
    let kept = Some(head(&log.leaves[..6]));
    assert!(log.verify(&log.whole(), kept).is_ok());
    let (shortened, rewritten) =
        (Log::of(5, |_| "read"), Log::of(9, |n| if n == 2 { "held" } else { "read" }));
    for (forged, flaw) in [(shortened, "receipt 6 is missing"), (rewritten, "history was rewritten")] {
        assert!(log.verify(&forged.whole(), None).is_ok());
        assert!(log.verify(&forged.whole(), kept).unwrap_err().0.starts_with(flaw));
    }
    assert!(log.verify(&log.export(&[1, 2, 4]), kept).unwrap_err().0.contains("selection"));
}

#[test]
fn only_its_own_key_opens_a_checkpoint_and_other_signatures_do_no_harm() {
    let log = Log::of(3, |_| "read");
    let (head, key) = (head(&log.leaves), log.key.verifier.to_string().parse::<VerifierKey>().unwrap());
    let (note, other) = (log.key.sign(head), SignerKey::derive(&[7; 32], &"other".parse().unwrap()));
    let cosigned = format!("{note}{}\n", other.sign(head).lines().last().unwrap());
    assert_eq!(key.open(&cosigned), Ok(head));
    assert!(other.verifier.open(&cosigned).is_err());
    for bad in [
        note.replace("\n3\n", "\n2\n"),
        note.replace("\n\n", "\nmore\n\n"),
        note.replace('—', "-"),
        "".into(),
    ] {
        assert!(key.open(&bad).is_err(), "{bad}");
    }
    assert!(key.to_string().replace("acme", "acne").parse::<VerifierKey>().is_err());
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn any_selection_verifies_and_every_proof_that_we_make_holds(chosen in prop::collection::vec(any::<bool>(), 1..70)) {
        let log = Log::of(chosen.len() as u64, |_| "read");
        let (leaves, whole) = (&log.leaves, head(&log.leaves));
        let numbers: Vec<u64> = (1..=whole.size).filter(|number| chosen[*number as usize - 1]).collect();
        prop_assume!(!numbers.is_empty());
        prop_assert_eq!(log.verify(&log.export(&numbers), None), Ok(Verified { receipts: numbers.len() as u64, of: whole.size }));
        for number in numbers {
            let (leaf, old) = (number - 1, head(&leaves[..number as usize]));
            prop_assert!(whole.includes(leaf, leaves[leaf as usize], &hashes(leaves, inclusion_path(leaf, 0..whole.size))));
            prop_assert!(whole.extends(old, &hashes(leaves, consistency_path(number, whole.size))));
        }
    }
}
