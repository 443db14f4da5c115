//! An audit bundle: all that is needed to show, offline, what one plan was and who let it run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Flaw, checkpoint::VerifierKey, export::Line, merkle::Head};
use crate::{
    digest::Digest,
    ids::{PersonId, PlanId},
    receipt::Event,
    time::Timestamp,
    vocabulary::Role,
};

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    /// The format's version.
    pub bundle: u32,
    pub contents: Contents,
    pub checkpoint: String,
    /// Each with a `proof`, whose `path` is its RFC 9162 inclusion proof. The last records this export.
    pub receipts: Vec<Value>,
}

/// What the last receipt commits to, so that the checkpoint's signature covers it too.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contents {
    pub plan: PlanId,
    pub manifest: Value,
    /// The Cedar text of the policy that judged the plan.
    pub policy: String,
    pub decisions: Vec<Decided>,
    /// The numbers of all the plan's receipts before the last.
    pub receipts: Vec<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decided {
    pub person: PersonId,
    pub name: String,
    pub email: String,
    /// The role that they had at the time.
    pub role: Role,
    pub event: Event,
    pub round: u32,
    pub at: Timestamp,
    pub receipt: u64,
}

impl Contents {
    pub fn digest(&self) -> Digest {
        Digest::of_json(&json!(self))
    }
}

impl Bundle {
    /// Gives the tree in which its receipts were proved.
    pub fn verify(&self, key: &VerifierKey) -> Result<Head, Flaw> {
        if self.bundle != FORMAT {
            return Err(Flaw(format!(
                "the bundle has format {}, and this version reads {FORMAT}",
                self.bundle
            )));
        }
        let head = key
            .open(&self.checkpoint)
            .map_err(|flaw| Flaw(format!("the bundle's checkpoint is bad: {flaw}")))?;
        let digest = json!(Digest::of_json(&self.contents.manifest));
        let mut expected = self.contents.receipts.iter();
        for receipt in &self.receipts {
            let Line { number, hash, proof } = Line::of_value(receipt.clone()).ok_or_else(|| {
                Flaw::new("the bundle holds something that is not a receipt with its proof")
            })?;
            if let Some(missing) = expected.next().filter(|expected| **expected != number) {
                return Err(Flaw(format!(
                    "receipt {missing} is missing: number {number} stands in its place"
                )));
            }
            if !head.includes(number.wrapping_sub(1), hash, &proof.path) {
                return Err(Flaw(format!("receipt {number} is not as it was signed")));
            }
            if receipt.get("digest").is_some_and(|named| *named != digest) {
                return Err(Flaw(format!("the manifest is not the one that receipt {number} names")));
            }
        }
        let closing =
            self.receipts.last().filter(|_| self.receipts.len() == self.contents.receipts.len() + 1);
        match closing.and_then(|receipt| receipt.get("contents")) {
            None => Err(Flaw::new("the bundle's last receipt is missing")),
            Some(signed) if *signed == json!(self.contents.digest()) => Ok(head),
            Some(_) => {
                Err(Flaw::new("the policy, the decisions or the list of receipts is not as it was signed"))
            }
        }
    }
}
