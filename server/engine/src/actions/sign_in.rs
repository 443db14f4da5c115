//! Throttled sign-in with a password.

use std::num::NonZeroU32;

use contract::{
    digest::Digest,
    problem::Code,
    time::{Span, Timestamp},
};
use serde_json::json;

use super::Proven;
use crate::{
    Engine, Result,
    store::{Db, people, sessions},
};

const WINDOW: Span = Span::minutes(15);
pub(super) const MAX_PASSWORD_BYTES: usize = 1024;

pub(super) fn normal_email(email: &str) -> Option<String> {
    let email = email.trim().to_lowercase();
    let is_address = email.len() <= 254
        && email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    (is_address && !email.contains(|c: char| c.is_control() || c.is_whitespace())).then_some(email)
}

/// Refuses the attempt if `counter` has had `most` in its window.
pub(super) async fn count_attempt(
    db: &mut Db,
    counter: Digest,
    most: NonZeroU32,
    now: Timestamp,
) -> Result<()> {
    let counted = sessions::count_attempt(db, counter, now, now + WINDOW).await?;
    let Some((_, resets_at)) = counted.filter(|(count, _)| *count > most.get()) else { return Ok(()) };
    let rounded_up = (resets_at.since(now) + Span::seconds(59)).max(Span::minutes(1));
    let fix = format!("Try again in {}.", rounded_up.in_words());
    let problem = Code::Throttled.because("There have been too many attempts to sign in.", fix);
    Err(problem.retry_after(resets_at.since(now)).into())
}

impl Engine {
    /// `address` is the client's network address, for throttling.
    pub async fn check_password(&self, email: &str, password: &str, address: &str) -> Result<Proven> {
        let email = normal_email(email).unwrap_or_default();
        let counters = [json!([email, address]), json!([email, null]), json!([null, address])]
            .map(|counter| Digest::of_json(&counter));
        let limits = self.limits();
        let most_failures = [
            limits.sign_in_failures,
            limits.sign_in_failures_per_account,
            limits.sign_in_failures_per_address,
        ];
        // Counted before the password is looked at, so that parallel guesses cannot outrun the count.
        let (mut tx, now) = (self.store.write().await?, self.now());
        for (counter, most) in counters.into_iter().zip(most_failures) {
            count_attempt(&mut tx, counter, most, now).await?;
        }
        let (person, hash) = people::by_email(&mut tx, &email).await?.unzip();
        tx.commit().await?;

        let proven = person.zip(hash.as_deref()).map(|(person, hash)| Proven::new(person, hash));
        let is_right =
            password.len() <= MAX_PASSWORD_BYTES && self.passwords.matches(password.to_owned(), hash).await?;
        let wrong = || {
            Code::Unauthenticated
                .because("The email address or the password is wrong.", "Check both, and try again.")
        };
        let proven = proven.filter(|_| is_right).ok_or_else(wrong)?;
        let mut tx = self.store.write().await?;
        if !proven.still_holds(&mut tx).await? {
            return Err(wrong().into());
        }
        for counter in counters {
            sessions::uncount_attempt(&mut tx, counter).await?;
        }
        tx.commit().await.map(|()| proven)
    }
}
