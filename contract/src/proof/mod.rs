//! Proof that receipts are as they were written: their Merkle tree, its signed checkpoints, and the files
//! that carry both to somebody who does not trust the server.

pub mod bundle;
pub mod checkpoint;
pub mod export;
pub mod merkle;

/// Why a key, a checkpoint or a file is not accepted, as a sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw(pub String);

impl Flaw {
    fn new(sentence: impl Into<String>) -> Self {
        Self(sentence.into())
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Flaw {}
