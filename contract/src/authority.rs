//! What an agent may do, and for whom.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    budget::Budget,
    ids::{OperationName, PersonId, RecordId},
    manifest::DelegationRef,
    stop::Cause,
    time::Timestamp,
};

/// An agent's present delegation and grant. Every change to either raises its version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Authority {
    pub delegation: Versioned<Delegation>,
    pub grant: Versioned<Grant>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Versioned<T> {
    pub version: u32,
    pub revoked: bool,
    pub terms: T,
}

/// The person whom an agent acts for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delegation {
    pub person: PersonId,
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// Operation names, or `system.*` for all of a system's.
    pub operations: BTreeSet<String>,
    /// The subjects whose records the agent may touch. Left out, all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subjects: Option<BTreeSet<RecordId>>,
    /// For an effect, the input fields that the agent may set; for a read, the output fields that it is served.
    /// An operation that is left out has all its fields.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<OperationName, BTreeSet<String>>,
    #[serde(default)]
    pub per_plan: Budget,
    /// Over any 24 hours.
    #[serde(default)]
    pub per_day: Budget,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
}

impl Grant {
    pub fn allows(&self, operation: &OperationName) -> bool {
        self.operations.contains(operation.as_str())
            || self.operations.contains(&format!("{}.*", operation.system()))
    }

    pub fn allows_field(&self, operation: &OperationName, field: &str) -> bool {
        self.fields.get(operation).is_none_or(|fields| fields.contains(field))
    }

    pub fn allows_subject(&self, subject: &RecordId) -> bool {
        self.subjects.as_ref().is_none_or(|subjects| subjects.contains(subject))
    }
}

impl Authority {
    /// The delegation as manifests and receipts name it.
    pub fn delegation_ref(&self) -> DelegationRef {
        DelegationRef { person: self.delegation.terms.person.clone(), version: self.delegation.version }
    }

    /// Fails if the delegation or the grant has been revoked or has run out.
    pub fn in_force(&self, now: Timestamp) -> Result<(), Cause> {
        let has_passed = |expiry: Option<Timestamp>| expiry.is_some_and(|expiry| now >= expiry);
        if self.delegation.revoked || has_passed(self.delegation.terms.expires_at) {
            return Err(Cause::DelegationChanged);
        }
        if self.grant.revoked || has_passed(self.grant.terms.expires_at) {
            return Err(Cause::GrantChanged);
        }
        Ok(())
    }
}
