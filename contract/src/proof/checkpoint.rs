//! Checkpoints and their keys, as C2SP's `tlog-checkpoint` and `signed-note` define them, with Ed25519.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use super::{Flaw, merkle::Head};
use crate::{digest::Digest, ids::WorkspaceId};

const ED25519: u8 = 1;

/// Checks one workspace's checkpoints. Written `NAME+ID+KEY`; the name is also each checkpoint's origin.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerifierKey {
    name: String,
    key: VerifyingKey,
}

/// Signs one workspace's checkpoints. It has no `Debug`, so that it cannot reach a log.
pub struct SignerKey {
    key: SigningKey,
    pub verifier: VerifierKey,
}

impl SignerKey {
    /// A key's name holds part of the key, so a new secret starts a new log and cannot contradict the old.
    pub fn derive(secret: &[u8; 32], workspace: &WorkspaceId) -> Self {
        let key =
            SigningKey::from_bytes(Digest::of_parts(&[secret, workspace.as_str().as_bytes()]).as_bytes());
        let name = format!("countersign/{workspace}/{:.16}", hex::encode(key.verifying_key().as_bytes()));
        Self { verifier: VerifierKey { name, key: key.verifying_key() }, key }
    }

    pub fn sign(&self, Head { size, root }: Head) -> String {
        let name = &self.verifier.name;
        let text = format!("{name}\n{size}\n{root}\n");
        let signature = [&self.verifier.id()[..], &self.key.sign(text.as_bytes()).to_bytes()].concat();
        format!("{text}\n— {name} {}\n", BASE64_STANDARD.encode(signature))
    }
}

impl VerifierKey {
    pub fn name(&self) -> &str {
        &self.name
    }

    fn id(&self) -> [u8; 4] {
        let hash = Digest::of_parts(&[self.name.as_bytes(), &[b'\n', ED25519], self.key.as_bytes()]);
        hash.as_bytes().first_chunk().copied().unwrap_or_default()
    }

    /// The tree that a note vouches for, if this key signed it. Other keys' signatures are ignored.
    pub fn open(&self, note: &str) -> Result<Head, Flaw> {
        let malformed = || Flaw::new("it is not a signed checkpoint");
        let (text, signatures) = note.split_at(note.rfind("\n\n").ok_or_else(malformed)? + 1);
        let mut lines = text.lines();
        let origin = lines.next().ok_or_else(malformed)?;
        let size = lines.next().and_then(|size| size.parse().ok()).ok_or_else(malformed)?;
        let root = lines.next().and_then(|root| root.parse().ok()).ok_or_else(malformed)?;
        let ours: Vec<Vec<u8>> = (signatures.lines())
            .filter_map(|line| line.strip_prefix("— ")?.strip_prefix(&self.name)?.strip_prefix(' '))
            .filter_map(|signed| {
                Some(BASE64_STANDARD.decode(signed).ok()?.strip_prefix(&self.id())?.to_vec())
            })
            .collect();
        if origin != self.name {
            return Err(Flaw(format!("it is of the log {origin:?}, and the key is for {:?}", self.name)));
        }
        let is_good = |signature: &Vec<u8>| {
            Signature::from_slice(signature)
                .is_ok_and(|signature| self.key.verify_strict(text.as_bytes(), &signature).is_ok())
        };
        if ours.is_empty() || !ours.iter().all(is_good) {
            return Err(Flaw::new("it has no valid signature by this key"));
        }
        Ok(Head { size, root })
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = BASE64_STANDARD.encode([&[ED25519], &self.key.as_bytes()[..]].concat());
        write!(f, "{}+{}+{key}", self.name, hex::encode(self.id()))
    }
}

impl FromStr for VerifierKey {
    type Err = Flaw;
    fn from_str(text: &str) -> Result<Self, Flaw> {
        let read = || {
            let (name, rest) = text.split_once('+')?;
            let (id, key) = rest.split_once('+')?;
            let key = BASE64_STANDARD.decode(key).ok()?;
            let key = VerifyingKey::try_from(key.strip_prefix(&[ED25519])?).ok()?;
            let is_name = !name.contains(|letter: char| letter.is_whitespace() || letter.is_control());
            Some(Self { name: name.to_owned(), key }).filter(|key| is_name && hex::encode(key.id()) == id)
        };
        read().ok_or_else(|| Flaw::new("it is not a verifier key, which is one line of the form NAME+ID+KEY"))
    }
}
