//! Argon2id. It takes 19 MiB and tens of milliseconds, so it runs off the async threads, two at a time.

use std::sync::Arc;

use argon2::{
    Algorithm, Argon2, Block, Params, Version,
    password_hash::phc::{Output, ParamsString, PasswordHash, Salt},
};
use tokio::sync::Semaphore;

use crate::{Error, Result, clock::random};

/// glibc keeps a freed allocation of up to 32 MiB, once in each thread's arena, so sign-ins would pile memory up.
/// A larger one goes back to the system, and its untouched pages cost nothing.
const RESERVED_BLOCKS: usize = 33 << 10;

pub struct Passwords(Arc<Semaphore>);

impl Default for Passwords {
    fn default() -> Self {
        Self(Semaphore::new(2).into())
    }
}

fn derive(password: &str, salt: &[u8], params: Params) -> Option<Output> {
    let (mut memory, mut output) = (Vec::with_capacity(RESERVED_BLOCKS), [0; Params::DEFAULT_OUTPUT_LEN]);
    memory.resize(params.block_count(), Block::new());
    let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
    argon2.hash_password_into_with_memory(password.as_bytes(), salt, &mut output, memory).ok()?;
    Output::new(&output).ok()
}

impl Passwords {
    async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Option<T> + Send + 'static) -> Result<T> {
        let turn = self.0.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(), drop(turn)).0).await;
        done.ok().flatten().ok_or(Error::Internal("a password could not be hashed"))
    }

    pub async fn hash(&self, password: String) -> Result<String> {
        self.hash_with(password, Params::DEFAULT).await
    }

    /// Only for a random password that guards nothing real.
    pub(super) async fn hash_lightly(&self, password: String) -> Result<String> {
        let light = Params::new(Params::MIN_M_COST, 1, 1, None);
        self.hash_with(password, light.map_err(|_| Error::Internal("a password could not be hashed"))?).await
    }

    async fn hash_with(&self, password: String, params: Params) -> Result<String> {
        let salt = random::<16>()?;
        self.run(move || {
            let hash = PasswordHash {
                algorithm: Algorithm::Argon2id.ident(),
                version: Some(Version::V0x13.into()),
                params: ParamsString::try_from(&params).ok()?,
                salt: Some(Salt::new(&salt).ok()?),
                hash: Some(derive(&password, &salt, params)?),
            };
            Some(hash.to_string())
        })
        .await
    }

    /// Takes as long for an unknown person as for a known one.
    pub(super) async fn matches(&self, password: String, hash: Option<String>) -> Result<bool> {
        let Some(hash) = hash else { return self.hash(password).await.map(|_| false) };
        self.run(move || {
            let stored = PasswordHash::new(&hash).ok()?;
            // Outputs are compared in constant time.
            Some(derive(&password, stored.salt.as_ref()?, Params::try_from(&stored).ok()?)? == stored.hash?)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use argon2::password_hash::{PasswordHasher, PasswordVerifier};

    use super::*;

    #[tokio::test]
    async fn hashes_agree_with_the_librarys_own() {
        let (passwords, library) = (Passwords::default(), Argon2::default());
        let ours = passwords.hash("right".into()).await.unwrap();
        assert!(ours.contains("$m=19456,t=2,p=1$"), "{ours}");
        library.verify_password(b"right", &PasswordHash::new(&ours).unwrap()).unwrap();
        let theirs = library.hash_password(b"right").unwrap().to_string();
        for (password, expected) in [("right", true), ("wrong", false)] {
            assert_eq!(passwords.matches(password.into(), Some(theirs.clone())).await.unwrap(), expected);
        }
    }
}
