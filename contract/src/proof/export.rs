//! An export: one receipt to a line, each with the hashes that tie it to the first line's checkpoint.
//!
//! A line's path stops at the nearest subtree that the lines before it have vouched for. So a whole log
//! needs about one hash a line, and each receipt is proved, or named as bad, the moment it is read.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    Flaw,
    checkpoint::VerifierKey,
    merkle::{Frontier, Hash, Head, climb, inclusion_path},
};
use crate::json::{self, LargeNumbers};

const PROOF: &str = ",\"proof\":";

/// The member `proof` of a line. The rest of the line is the receipt.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    /// On the first line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
    /// On the first line, where filters left receipts out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub selection: bool,
    pub path: Vec<Hash>,
}

/// `receipt` is RFC 8785 text.
pub fn line(receipt: &str, proof: &Proof) -> serde_json::Result<String> {
    let members = receipt.strip_suffix('}').unwrap_or(receipt);
    Ok(format!("{members}{PROOF}{}}}\n", serde_json::to_string(proof)?))
}

/// The subtrees to the right of the last line, nearest last, each with what is known of it.
struct Ahead<T>(Vec<(Range<u64>, T)>);

impl<T> Ahead<T> {
    fn take(&mut self, leaf: u64) -> Option<(Range<u64>, T)> {
        std::iter::from_fn(|| self.0.pop()).find(|(subtree, _)| subtree.contains(&leaf))
    }

    fn add(&mut self, leaf: u64, path: impl DoubleEndedIterator<Item = (Range<u64>, T)>) {
        self.0.extend(path.rev().filter(|(subtree, _)| subtree.start > leaf));
    }
}

/// Says which hashes each line needs.
pub struct Paths(Ahead<()>);

impl Paths {
    pub fn new(size: u64) -> Self {
        Self(Ahead(vec![(0..size, ())]))
    }

    /// Numbers must rise, and stay within the tree.
    pub fn next(&mut self, number: u64) -> Option<Vec<Range<u64>>> {
        let leaf = number.checked_sub(1)?;
        let path = inclusion_path(leaf, self.0.take(leaf)?.0);
        self.0.add(leaf, path.iter().map(|subtree| (subtree.clone(), ())));
        Some(path)
    }
}

pub(super) struct Line {
    pub number: u64,
    pub hash: Hash,
    pub proof: Proof,
}

impl Line {
    /// Takes the receipt's bytes as they stand, which is quick, and right unless a tool has rewritten them.
    fn as_written(text: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Numbered {
            number: u64,
        }
        let (members, proof) = text.strip_suffix('}')?.rsplit_once(PROOF)?;
        Some(Self {
            number: serde_json::from_str::<Numbered>(text).ok()?.number,
            hash: Hash::of_parts(&[&[0], members.as_bytes(), b"}"]),
            proof: serde_json::from_str(proof).ok()?,
        })
    }

    pub fn of_value(mut value: serde_json::Value) -> Option<Self> {
        let proof = serde_json::from_value(value.as_object_mut()?.shift_remove("proof")?).ok()?;
        let hash = Hash::of_leaf(json::canonical_value(&value).as_bytes());
        Some(Self { number: value.get("number")?.as_u64()?, hash, proof })
    }

    fn reformatted(text: &str) -> Option<Self> {
        Self::of_value(json::parse(text.as_bytes(), LargeNumbers::RefuseIntegers).ok()?)
    }
}

/// What a sound export has shown.
#[derive(Debug, PartialEq, Eq)]
pub struct Verified {
    pub receipts: u64,
    /// The size of the tree that its own checkpoint signs. A selection has fewer receipts.
    pub of: u64,
}

/// Checks an export line by line, in memory that does not grow with it.
pub struct Verifier {
    head: Head,
    is_selection: bool,
    ahead: Ahead<Hash>,
    last: u64,
    count: u64,
    /// A checkpoint that was kept elsewhere, and the tree so far.
    kept: Option<(Head, Frontier)>,
}

impl Verifier {
    /// Reads the checkpoint on the first line. Then [`Self::check`] that line like any other.
    pub fn begin(first: &str, key: &VerifierKey, kept: Option<Head>) -> Result<Self, Flaw> {
        let Line { number, proof, .. } = Line::reformatted(first)
            .ok_or_else(|| Flaw::new("the file does not begin with a receipt and its proof"))?;
        let note = proof.checkpoint.ok_or_else(|| {
            Flaw(format!("the export's first line is missing: receipt {number} carries no checkpoint"))
        })?;
        let head = key.open(&note).map_err(|flaw| Flaw(format!("the export's checkpoint is bad: {flaw}")))?;
        if proof.selection && kept.is_some() {
            return Err(Flaw::new(
                "this export is a selection, and only a whole one can be held against a kept checkpoint",
            ));
        }
        Ok(Self {
            head,
            is_selection: proof.selection,
            ahead: Ahead(vec![(0..head.size, head.root)]),
            last: 0,
            count: 0,
            kept: kept.map(|kept| (kept, Frontier::default())),
        })
    }

    /// The last number that was checked, and the last that there is.
    pub fn checked(&self) -> (u64, u64) {
        (self.last, self.head.size)
    }

    pub fn check(&mut self, text: &str) -> Result<(), Flaw> {
        if Line::as_written(text).is_some_and(|line| self.accept(&line).is_ok()) {
            return Ok(());
        }
        let unreadable = || {
            let which = match self.is_selection {
                true => format!("the receipt after number {}", self.last),
                false => format!("receipt {}", self.last + 1),
            };
            Flaw(format!("{which} is cut short, or is not a receipt with its proof"))
        };
        let line = Line::reformatted(text).ok_or_else(unreadable)?;
        self.accept(&line)
    }

    /// Changes nothing unless the line is good.
    fn accept(&mut self, &Line { number, hash, ref proof }: &Line) -> Result<(), Flaw> {
        let next = self.last + 1;
        if number != next && !self.is_selection {
            return Err(Flaw(format!("receipt {next} is missing: number {number} stands in its place")));
        }
        let leaf = number.wrapping_sub(1);
        let Some((subtree, expected)) = self.ahead.0.iter().rfind(|(subtree, _)| subtree.contains(&leaf))
        else {
            return Err(Flaw(format!("receipt {number} is out of order, or beyond the export's checkpoint")));
        };
        let path = inclusion_path(leaf, subtree.clone());
        let is_in_place = self.count == 0 || (proof.checkpoint.is_none() && !proof.selection);
        if !is_in_place || climb(leaf, hash, &path, &proof.path) != Some(*expected) {
            let or = if number > next { ", or one before it was taken out" } else { "" };
            return Err(Flaw(format!("receipt {number} is not as it was signed{or}")));
        }
        self.ahead.take(leaf);
        self.ahead.add(leaf, path.into_iter().zip(proof.path.iter().copied()));
        (self.last, self.count) = (number, self.count + 1);
        if let Some((_, tree)) = self.kept.as_mut().filter(|(kept, _)| number <= kept.size) {
            tree.push(hash);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Verified, Flaw> {
        let (next, size) = (self.last + 1, self.head.size);
        match self.kept {
            _ if !self.is_selection && self.last < size => {
                Err(Flaw(format!("receipt {next} is missing: the export should go on to number {size}")))
            }
            Some((kept, _)) if kept.size > size => Err(Flaw(format!(
                "receipt {next} is missing: the kept checkpoint covers {} receipts. If it is newer than the export, export again",
                kept.size
            ))),
            Some((kept, tree)) if tree.root() != kept.root => Err(Flaw(format!(
                "history was rewritten: receipts 1 to {} are not those that the kept checkpoint signed",
                kept.size
            ))),
            _ => Ok(Verified { receipts: self.count, of: size }),
        }
    }
}
