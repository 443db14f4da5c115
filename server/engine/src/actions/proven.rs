//! Showing who one is takes time, in which an admin may reset the password or remove the person.

use contract::{digest::Digest, ids::PersonId};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    store::{Db, people, workspaces},
};

/// A person who has just shown who they are. Whatever follows from that checks first that it still holds.
#[derive(Debug, Serialize, Deserialize)]
pub struct Proven {
    pub person: PersonId,
    /// Of their password's hash at the time, which every reset changes.
    password: Digest,
}

impl Proven {
    pub(super) fn new(person: PersonId, password_hash: &str) -> Self {
        Self { person, password: Digest::of(password_hash) }
    }

    /// If so, no reset commits before this transaction does.
    pub(super) async fn still_holds(&self, db: &mut Db) -> Result<bool> {
        let is_same = Digest::of(people::lock_password(db, &self.person).await?) == self.password;
        Ok(is_same && !workspaces::of_person(db, &self.person).await?.is_empty())
    }
}
