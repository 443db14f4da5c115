//! The rows behind sign-in cookies. Only an id's hash is stored, so a copy of the database signs nobody in.

use contract::{
    digest::Digest,
    ids::PersonId,
    problem::Problem,
    time::{Span, Timestamp},
    view::{Arrival, SignInView},
};

use super::Proven;
use crate::{Engine, Result, store::sessions};

impl Engine {
    /// If the proof no longer holds, the cookie opens nothing.
    pub async fn create_session(
        &self,
        id: &str,
        proven: &Proven,
        arrival: &Arrival,
        lasts: Span,
    ) -> Result<()> {
        let (mut tx, now) = (self.store.write().await?, self.now());
        if proven.still_holds(&mut tx).await? {
            sessions::create(&mut tx, Digest::of(id), &proven.person, arrival, [now, now + lasts]).await?;
        }
        tx.commit().await
    }

    /// Who is signed in, and until when.
    pub async fn load_session(&self, id: &str) -> Result<Option<(PersonId, Timestamp)>> {
        sessions::load(&mut self.store.read(), Digest::of(id), self.now()).await
    }

    pub async fn delete_session(&self, id: &str) -> Result<()> {
        let mut tx = self.store.write().await?;
        sessions::delete(&mut tx, Digest::of(id)).await?;
        tx.commit().await
    }

    /// `current` is the id of the session that asks.
    pub async fn sign_ins(&self, person: &PersonId, current: &str) -> Result<Vec<SignInView>> {
        sessions::of(&mut self.store.read(), person, Digest::of(current), self.now()).await
    }

    pub async fn end_sign_in(&self, person: &PersonId, sign_in: Digest) -> Result<()> {
        let mut tx = self.store.write().await?;
        if !sessions::end_one_of(&mut tx, person, sign_in).await? {
            return Err(Problem::no_such("sign-in").into());
        }
        tx.commit().await
    }

    pub async fn end_other_sign_ins(&self, person: &PersonId, current: &str) -> Result<()> {
        let mut tx = self.store.write().await?;
        sessions::end_others_of(&mut tx, person, Digest::of(current)).await?;
        tx.commit().await
    }
}
