//! How much one caller may ask for. docs/limits.md states each limit.

mod rate;
mod streams;
mod waiting;

use std::{num::NonZeroU32, sync::Mutex};

use serde::Deserialize;
pub use streams::OpenStream;

use crate::{Engine, lock};

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Of one agent, at one server.
    pub requests_per_minute: NonZeroU32,
    /// One agent's drafts, and its plans that await approval.
    pub waiting_plans: NonZeroU32,
    /// Event streams and long waits, at one server.
    pub streams: NonZeroU32,
    pub streams_per_caller: NonZeroU32,
    pub connections: NonZeroU32,
    /// For one account from one address. This is the tight one, so that a stranger cannot easily lock somebody out.
    pub sign_in_failures: NonZeroU32,
    pub sign_in_failures_per_account: NonZeroU32,
    pub sign_in_failures_per_address: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        let most = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        Self {
            requests_per_minute: most(30_000),
            waiting_plans: most(1_000),
            streams: most(2_000),
            streams_per_caller: most(1_000),
            connections: most(10_000),
            sign_in_failures: most(5),
            sign_in_failures_per_account: most(50),
            sign_in_failures_per_address: most(100),
        }
    }
}

#[derive(Default)]
pub struct Limiter {
    limits: Mutex<Limits>,
    rates: Mutex<rate::Rates>,
    streams: Mutex<streams::Counts>,
    headroom: Mutex<waiting::Headroom>,
}

impl Engine {
    pub fn limits(&self) -> Limits {
        *lock(&self.limiter.limits)
    }

    pub fn set_limits(&self, limits: Limits) {
        *lock(&self.limiter.limits) = limits;
        lock(&self.limiter.headroom).clear();
    }
}
