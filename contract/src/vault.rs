//! Prose and personal values, kept apart from the manifests and receipts that commit to them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    digest::Digest,
    ids::StepId,
    json,
    vocabulary::{Role, words},
};

/// SHA-256 of a 16-byte salt followed by a value's RFC 8785 bytes. Without the salt it reveals nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Commitment(Digest);

pub type Salt = [u8; 16];

impl Commitment {
    pub fn to(value: &Value, salt: &Salt) -> Self {
        Self(Digest::of_parts(&[salt, json::canonical_value(value).as_bytes()]))
    }
}

words!(
/// From least to most restricted.
Sensitivity {
    /// A record's name or a recipient's address.
    Identity = "identity",
    /// Text that leaves the workspace once approved.
    Outgoing = "outgoing",
    /// Any other text or value that is not private.
    Internal = "internal",
    /// Private evidence, or text derived from it that is not up for approval.
    Private = "private",
    /// Kept for the server's own use, and shown to nobody.
    Working = "working",
});

impl Sensitivity {
    /// Whether a person who can see the plan is shown such a value without asking.
    pub fn is_shown_to(self, role: Role) -> bool {
        match (self, role) {
            (Self::Private | Self::Working, _) | (_, Role::Admin) => false,
            (Self::Identity, _) => true,
            (Self::Outgoing | Self::Internal, role) => role != Role::Compliance,
        }
    }

    /// Whether they may have it revealed, with a reason and a receipt.
    pub fn can_be_revealed_to(self, role: Role) -> bool {
        matches!(
            (self, role),
            (Self::Private, Role::Owner | Role::Manager) | (Self::Outgoing, Role::Compliance)
        )
    }
}

/// A value's place in its plan's vault.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(String);

impl Slot {
    pub fn purpose() -> Self {
        Self("/purpose".into())
    }

    pub fn story() -> Self {
        Self("/story".into())
    }

    /// The proposal as it was sent, from which an edit starts.
    pub fn proposal() -> Self {
        Self("/proposal".into())
    }

    /// The names of the plan's records, and the wording of its templates.
    pub fn names() -> Self {
        Self("/names".into())
    }

    /// What the policy was asked, so that another policy can be tried on the plan.
    pub fn questions() -> Self {
        Self("/questions".into())
    }

    /// A part of what a finding's author or one of its critics added to it.
    pub fn of_finding(entry: u32, part: &str) -> Self {
        Self(format!("/{entry}/{part}"))
    }

    /// In an undo, what its records must still hold.
    pub fn expected() -> Self {
        Self("/expected".into())
    }

    /// A step of a draft, with what it was answered.
    pub fn drafted(step: &StepId) -> Self {
        Self(format!("{step}/draft"))
    }

    /// The reason given for the action with this receipt.
    pub fn reason(receipt: u64) -> Self {
        Self(format!("/reason/{receipt}"))
    }

    pub fn input(step: &StepId, field: &str) -> Self {
        Self(format!("{step}/in/{field}"))
    }

    /// An inference's value, or the fields of a step's output that are not private.
    pub fn output(step: &StepId) -> Self {
        Self(format!("{step}/out"))
    }

    pub fn private_output(step: &StepId) -> Self {
        Self(format!("{step}/private"))
    }

    /// After an erasure has taken a list of recipients: those on it who did not ask for that.
    pub fn other_recipients(step: &StepId) -> Self {
        Self(format!("{step}/others"))
    }

    /// Digests of the pinned fields that redaction changed, as the target gave them.
    pub fn unredacted(step: &StepId) -> Self {
        Self(format!("{step}/unredacted"))
    }

    /// What an effect's fields held when the plan was sealed.
    pub fn before(step: &StepId) -> Self {
        Self(format!("{step}/before"))
    }

    /// An effect's record just before the write.
    pub fn snapshot(step: &StepId) -> Self {
        Self(format!("{step}/snapshot"))
    }

    /// The run-time values of an effect, as its first attempt froze them.
    pub fn frozen(step: &StepId) -> Self {
        Self(format!("{step}/frozen"))
    }

    /// The target's reply to an effect, before anything confirmed it.
    pub fn reply(step: &StepId) -> Self {
        Self(format!("{step}/reply"))
    }

    /// What the verifier saw of an effect.
    pub fn observed(step: &StepId) -> Self {
        Self(format!("{step}/observed"))
    }

    /// The step that it belongs to, unless it is the whole plan's.
    pub fn step(&self) -> Option<StepId> {
        self.0.split_once('/')?.0.parse().ok()
    }

    /// For a reason, the number of its receipt.
    pub fn receipt(&self) -> Option<u64> {
        self.0.strip_prefix("/reason/")?.parse().ok()
    }

    pub fn is_drafted(&self) -> bool {
        self.0.split_once('/').is_some_and(|(_, part)| part == "draft")
    }

    pub fn from_stored(text: String) -> Self {
        Self(text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub sensitivity: Sensitivity,
    pub salt: Salt,
    pub value: Value,
}

/// One plan's values. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Default)]
pub struct Vault(BTreeMap<Slot, Entry>);

impl Vault {
    /// Stores a value under a salt drawn from `seed`. The seed is not kept, so erasing an entry erases its salt.
    pub fn put(&mut self, seed: &[u8; 32], slot: Slot, sensitivity: Sensitivity, value: Value) -> Commitment {
        let drawn = Digest::of_parts(&[seed, slot.0.as_bytes()]);
        let salt = drawn.as_bytes().first_chunk().copied().unwrap_or_default();
        let commitment = Commitment::to(&value, &salt);
        self.0.insert(slot, Entry { sensitivity, salt, value });
        commitment
    }

    /// Raises a slot's sensitivity, in this copy.
    pub fn restrict(&mut self, slot: &Slot, to: Sensitivity) {
        if let Some(entry) = self.0.get_mut(slot) {
            entry.sensitivity = entry.sensitivity.max(to);
        }
    }

    pub fn entry(&self, slot: &Slot) -> Option<&Entry> {
        self.0.get(slot)
    }

    pub fn value(&self, slot: &Slot) -> Option<&Value> {
        self.entry(slot).map(|entry| &entry.value)
    }

    /// The value in a slot, if it is the one committed to.
    pub fn open(&self, slot: &Slot, commitment: &Commitment) -> Option<&Value> {
        self.entry(slot)
            .filter(|entry| Commitment::to(&entry.value, &entry.salt) == *commitment)
            .map(|entry| &entry.value)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Slot, &Entry)> {
        self.0.iter()
    }
}

impl FromIterator<(Slot, Entry)> for Vault {
    fn from_iter<I: IntoIterator<Item = (Slot, Entry)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl Extend<(Slot, Entry)> for Vault {
    fn extend<I: IntoIterator<Item = (Slot, Entry)>>(&mut self, entries: I) {
        self.0.extend(entries);
    }
}
