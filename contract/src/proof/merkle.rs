//! The Merkle tree of RFC 9162. A subtree is named by the range of its leaves, which count from 0.

use std::{fmt, ops::Range, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    digest::Digest,
    ids::{InvalidId, as_text},
};

/// Written in standard base64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Hash(pub [u8; 32]);

impl Hash {
    pub fn of_leaf(data: &[u8]) -> Self {
        Self::of_parts(&[&[0], data])
    }

    fn of_children(left: Self, right: Self) -> Self {
        Self::of_parts(&[&[1], &left.0, &right.0])
    }

    pub(super) fn of_parts(parts: &[&[u8]]) -> Self {
        Self(*Digest::of_parts(parts).as_bytes())
    }

    /// The hash of a range, from those of its [`perfect_parts`].
    pub fn of_perfect_parts(parts: &[Self]) -> Self {
        let root = parts.iter().copied().rev().reduce(|right, left| Self::of_children(left, right));
        root.unwrap_or_else(|| Self::of_parts(&[]))
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_STANDARD.encode(self.0))
    }
}

impl FromStr for Hash {
    type Err = InvalidId;
    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let bytes = BASE64_STANDARD.decode(text).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or(InvalidId("32 bytes in base64"))
    }
}

as_text!(Hash);

/// The right edge of a tree: all that is needed to add a leaf or to give the root.
#[derive(Debug, Clone, Default)]
pub struct Frontier {
    size: u64,
    edge: Vec<Hash>,
}

impl Frontier {
    /// `edge` holds the hashes of the tree's [`perfect_parts`].
    pub fn resume(size: u64, edge: Vec<Hash>) -> Option<Self> {
        (edge.len() == size.count_ones() as usize).then_some(Self { size, edge })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn edge(&self) -> &[Hash] {
        &self.edge
    }

    pub fn root(&self) -> Hash {
        Hash::of_perfect_parts(&self.edge)
    }

    /// Returns the hashes of the perfect subtrees that end with this leaf, by height.
    pub fn push(&mut self, leaf: Hash) -> Vec<Hash> {
        self.size += 1;
        let (mut completed, mut top) = (vec![leaf], leaf);
        let kept = self.edge.len() - self.size.trailing_zeros() as usize;
        for left in self.edge.drain(kept..).rev() {
            top = Hash::of_children(left, top);
            completed.push(top);
        }
        self.edge.push(top);
        completed
    }
}

/// A subtree as subtrees whose sizes are powers of two, from left to right.
pub fn perfect_parts(mut subtree: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let start = subtree.start;
        subtree.start += 1 << (subtree.end - start).checked_ilog2()?;
        Some(start..subtree.start)
    })
}

/// Narrows a subtree to the child that holds `leaf`, and gives the other child.
fn descend(subtree: &mut Range<u64>, leaf: u64) -> Range<u64> {
    let middle = subtree.start + (1 << (subtree.end - subtree.start - 1).ilog2());
    let (left, right) = (subtree.start..middle, middle..subtree.end);
    let (inner, other) = if leaf < middle { (left, right) } else { (right, left) };
    *subtree = inner;
    other
}

/// The subtrees whose hashes prove that `leaf` is in `subtree`, from the leaf upwards.
pub fn inclusion_path(leaf: u64, mut subtree: Range<u64>) -> Vec<Range<u64>> {
    let mut path = Vec::new();
    while subtree.end - subtree.start > 1 {
        path.push(descend(&mut subtree, leaf));
    }
    path.reverse();
    path
}

/// The subtrees whose hashes prove that the tree of `old` leaves is the start of the tree of `new`.
pub fn consistency_path(old: u64, new: u64) -> Vec<Range<u64>> {
    let (mut subtree, mut path) = (0..new, Vec::new());
    while old > 0 && subtree.end > old {
        path.push(descend(&mut subtree, old - 1));
    }
    path.extend((subtree.start > 0).then_some(subtree));
    path.reverse();
    path
}

/// The hash at the top of a leaf's [`inclusion_path`], unless the proof has another length.
pub(super) fn climb(leaf: u64, hash: Hash, path: &[Range<u64>], proof: &[Hash]) -> Option<Hash> {
    let step = |hash, (sibling, other): (&Range<u64>, &Hash)| {
        if sibling.start > leaf { Hash::of_children(hash, *other) } else { Hash::of_children(*other, hash) }
    };
    (path.len() == proof.len()).then(|| path.iter().zip(proof).fold(hash, step))
}

/// A whole tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Head {
    pub size: u64,
    pub root: Hash,
}

impl Head {
    pub fn includes(self, leaf: u64, hash: Hash, proof: &[Hash]) -> bool {
        leaf < self.size && climb(leaf, hash, &inclusion_path(leaf, 0..self.size), proof) == Some(self.root)
    }

    /// Whether this tree only added leaves to `old`. RFC 9162 defines no proof for an empty one.
    pub fn extends(self, old: Self, proof: &[Hash]) -> bool {
        let path = consistency_path(old.size, self.size);
        if old.size == 0 || old.size > self.size || path.len() != proof.len() {
            return false;
        }
        let mut steps = path.iter().zip(proof.iter().copied()).peekable();
        let shared = steps.next_if(|(subtree, _)| subtree.end == old.size).map_or(old.root, |(_, hash)| hash);
        let roots = steps.fold((shared, shared), |(before, after), (sibling, hash)| {
            if sibling.start < old.size {
                (Hash::of_children(hash, before), Hash::of_children(hash, after))
            } else {
                (before, Hash::of_children(after, hash))
            }
        });
        roots == (old.root, self.root)
    }
}
