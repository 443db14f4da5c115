//! What the verifier saw of an effect, and what that makes of it.

use contract::{
    manifest::Node,
    vault::{Slot, Vault},
    vocabulary::StepStatus,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub struct Observation {
    pub was_found: bool,
    pub is_absent_from_log: bool,
    /// The fields that its undo would set, as they were found.
    pub undo_fields: contract::json::Object,
    pub fields: Vec<Comparison>,
}

/// Values are kept only where they are numbers, dates, fixed choices or addresses.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub field: String,
    pub is_protected: bool,
    pub agrees: bool,
    /// What a protected field held before.
    pub was: Option<Value>,
    /// What was there instead.
    pub found: Option<Value>,
}

/// Whether an effect of a plan that has ended took place as approved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Happened,
    DidNot,
    Unsure,
}

impl Observation {
    pub fn of(node: &Node, vault: &Vault) -> Option<Self> {
        Self::deserialize(vault.value(&Slot::observed(&node.id))?).ok()
    }
}

impl Fate {
    pub fn of(node: &Node, status: StepStatus, vault: &Vault) -> Self {
        let removes = node.writes.iter().any(|write| write.id.is_some() && write.fields.is_empty());
        match Observation::of(node, vault) {
            _ if status.has_succeeded() => Self::Happened,
            _ if !status.may_have_happened() => Self::DidNot,
            Some(seen)
                if seen.was_found != removes
                    && seen.fields.iter().all(|field| field.agrees || field.is_protected) =>
            {
                Self::Happened
            }
            // The target accepted it, so only its own log can show that nothing happened.
            Some(seen) if seen.is_absent_from_log => Self::DidNot,
            _ => Self::Unsure,
        }
    }
}
