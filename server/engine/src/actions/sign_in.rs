//! Passwords, throttled sign-in, and the rows behind sign-in cookies.

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use contract::{
    digest::Digest,
    ids::PersonId,
    problem::Code,
    time::{Span, Timestamp},
};
use serde_json::json;
use tokio::sync::Semaphore;

use crate::{
    Engine, Error, Result,
    store::{people, sessions},
};

const WINDOW: Span = Span::minutes(15);
/// Failures in one window: for an account from one address, for an account from anywhere, and from one address.
/// The first is the tight one, so that a stranger cannot easily lock somebody out.
const MOST_FAILURES: [u32; 3] = [5, 50, 100];
pub(super) const MAX_PASSWORD_BYTES: usize = 1024;

/// Argon2id takes 19 MiB and tens of milliseconds, so it runs off the async threads, two at a time.
pub struct Passwords(std::sync::Arc<Semaphore>);

impl Default for Passwords {
    fn default() -> Self {
        Self(Semaphore::new(2).into())
    }
}

impl Passwords {
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(Argon2) -> Option<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.0.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(Argon2::default()), drop(turn)).0).await;
        done.ok().flatten().ok_or(Error::Internal("a password could not be hashed"))
    }

    pub async fn hash(&self, password: String) -> Result<String> {
        self.run(move |argon2| argon2.hash_password(password.as_bytes()).ok().map(|hash| hash.to_string()))
            .await
    }

    /// Takes as long for an unknown person as for a known one.
    async fn matches(&self, password: String, hash: Option<String>) -> Result<bool> {
        match hash {
            Some(hash) => {
                self.run(move |argon2| {
                    Some(argon2.verify_password(password.as_bytes(), &PasswordHash::new(&hash).ok()?).is_ok())
                })
                .await
            }
            None => self.hash(password).await.map(|_| false),
        }
    }
}

pub(super) fn normal_email(email: &str) -> Option<String> {
    let email = email.trim().to_lowercase();
    let is_address = email.len() <= 254
        && email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    (is_address && !email.contains(|c: char| c.is_control() || c.is_whitespace())).then_some(email)
}

impl Engine {
    /// `address` is the client's network address, for throttling.
    pub async fn check_password(&self, email: &str, password: &str, address: &str) -> Result<PersonId> {
        let email = normal_email(email).unwrap_or_default();
        let counters = [json!([email, address]), json!([email, null]), json!([null, address])]
            .map(|counter| Digest::of_json(&counter));
        // Counted before the password is looked at, so that parallel guesses cannot outrun the count.
        let (mut tx, now) = (self.store.write().await?, self.now());
        for (counter, most) in counters.into_iter().zip(MOST_FAILURES) {
            if let Some((_, resets_at)) = sessions::count_attempt(&mut tx, counter, now, now + WINDOW)
                .await?
                .filter(|(count, _)| *count > most)
            {
                let wait = resets_at.since(now) + Span::seconds(59);
                let mut problem = Code::Throttled.because(
                    "There have been too many attempts to sign in.",
                    format!("Try again in {}.", wait.max(Span::minutes(1)).in_words()),
                );
                problem.retry_after_seconds =
                    Some(resets_at.since(now).millis().unsigned_abs().div_ceil(1000));
                return Err(problem.into());
            }
        }
        let (person, hash) = people::by_email(&mut tx, &email).await?.unzip();
        tx.commit().await?;

        let is_right =
            password.len() <= MAX_PASSWORD_BYTES && self.passwords.matches(password.to_owned(), hash).await?;
        let wrong = || {
            Code::Unauthenticated
                .because("The email address or the password is wrong.", "Check both, and try again.")
        };
        let person = person.filter(|_| is_right).ok_or_else(wrong)?;
        let mut tx = self.store.write().await?;
        for counter in counters {
            sessions::uncount_attempt(&mut tx, counter).await?;
        }
        tx.commit().await.map(|()| person)
    }

    /// Only the id's hash is stored, so a copy of the database signs nobody in.
    pub async fn create_session(&self, id: &str, data: &str, expires_at: Timestamp) -> Result<()> {
        let mut tx = self.store.write().await?;
        sessions::create(&mut tx, Digest::of(id), data, expires_at).await?;
        tx.commit().await
    }

    pub async fn update_session(&self, id: &str, data: &str) -> Result<()> {
        let mut tx = self.store.write().await?;
        sessions::update(&mut tx, Digest::of(id), data).await?;
        tx.commit().await
    }

    pub async fn load_session(&self, id: &str) -> Result<Option<(String, Timestamp)>> {
        sessions::load(&mut *self.store.read().await?, Digest::of(id), self.now()).await
    }

    pub async fn delete_session(&self, id: &str) -> Result<()> {
        let mut tx = self.store.write().await?;
        sessions::delete(&mut tx, Digest::of(id)).await?;
        tx.commit().await
    }
}
