//! The engine's sources of time and chance.

use std::{sync::Arc, time::SystemTime};

use contract::time::Timestamp;

use crate::{Error, Result};

/// Injected, so that tests can move time on.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl Clock {
    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub fn system() -> Self {
        Self::new(|| {
            let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            Timestamp::from_millis(elapsed.as_millis().try_into().unwrap_or(i64::MAX))
        })
    }

    pub fn now(&self) -> Timestamp {
        (self.0)()
    }
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|_| Error::Internal("the system has no source of randomness"))?;
    Ok(bytes)
}
