//! What single sign-on keeps in the database, so that one server can finish what another began.

use contract::{
    digest::Digest,
    ids::PersonId,
    problem::{Code, Problem},
    time::Span,
};
use serde_json::json;

use super::{
    new_secret,
    sign_in::{count_attempt, normal_email},
};
use crate::{
    Engine, Result,
    store::{Db, invitations, people, sessions, workspaces},
};

pub const HANDSHAKE_LASTS: Span = Span::minutes(10);

/// Whom a provider vouches for.
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    /// Only if the provider has verified it.
    pub email: Option<String>,
}

fn counter(address: &str) -> Digest {
    Digest::of_json(&json!({"single_sign_on": address}))
}

fn not_invited() -> Problem {
    Code::Forbidden.because(
        "Your company account has no access to Countersign.",
        "Ask an admin to invite you, with the email address of that account.",
    )
}

/// An address finds a person only the first time. It may later be given to somebody else, which a subject never is.
async fn link(db: &mut Db, Identity { issuer, subject, email }: &Identity) -> Result<PersonId> {
    let email = email.as_deref().ok_or_else(|| {
        Code::Forbidden.because(
            "Your company account has no verified email address.",
            "Verify it there, or sign in with a password.",
        )
    })?;
    // Lower case would turn some other letters, such as the Kelvin sign, into those of another address.
    let email =
        normal_email(email).filter(|normal| normal.eq_ignore_ascii_case(email)).ok_or_else(not_invited)?;
    let (person, _) = people::by_email(db, &email).await?.ok_or_else(not_invited)?;
    people::link_identity(db, &person, issuer, subject).await?;
    if people::by_identity(db, issuer, subject).await?.as_ref() != Some(&person) {
        let detail = "Another company account already signs in with this email address.";
        return Err(Code::Forbidden
            .because(detail, "Ask an admin to reset your password, then try again.")
            .into());
    }
    invitations::void(db, &person, None).await?;
    Ok(person)
}

impl Engine {
    /// Gives the secret that the browser keeps while it is away. It counts as a failure from `address` until it succeeds.
    pub async fn begin_handshake(&self, next: &str, address: &str) -> Result<String> {
        let (secret, mut tx, now) = (new_secret("")?, self.store.write().await?, self.now());
        count_attempt(&mut tx, counter(address), self.limits().sign_in_failures_per_address, now).await?;
        sessions::begin_handshake(&mut tx, Digest::of(&secret), next, now + HANDSHAKE_LASTS).await?;
        tx.commit().await.map(|()| secret)
    }

    /// Gives the page to go on to. It works once.
    pub async fn take_handshake(&self, secret: &str) -> Result<Option<String>> {
        let mut tx = self.store.write().await?;
        let next = sessions::take_handshake(&mut tx, Digest::of(secret), self.now()).await?;
        tx.commit().await.map(|()| next)
    }

    /// Nobody is created, and no role is given: that is for admins.
    pub async fn recognise(&self, identity: &Identity, address: &str) -> Result<super::Proven> {
        let mut tx = self.store.write().await?;
        let person = match people::by_identity(&mut tx, &identity.issuer, &identity.subject).await? {
            Some(person) => person,
            None => link(&mut tx, identity).await?,
        };
        let password = people::lock_password(&mut tx, &person).await?;
        if workspaces::of_person(&mut tx, &person).await?.is_empty() {
            return Err(not_invited().into());
        }
        sessions::uncount_attempt(&mut tx, counter(address)).await?;
        tx.commit().await.map(|()| super::Proven::new(person, &password))
    }
}
