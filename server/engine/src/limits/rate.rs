//! An agent's request rate: a bucket that holds a minute's requests, and fills evenly.

use std::{collections::HashMap, num::NonZeroU32};

use contract::{
    problem::{Code, Problem},
    time::{Span, Timestamp},
};

use crate::{Caller, Engine, lock};

/// What one request takes, in units of which `requests_per_minute` come back each millisecond.
const REQUEST: u64 = 60_000;

pub(super) type Rates = HashMap<Caller, Bucket>;

pub(super) struct Bucket {
    used: u64,
    at: Timestamp,
}

impl Bucket {
    /// Or says how long to wait.
    fn take(&mut self, per_minute: NonZeroU32, now: Timestamp) -> Result<(), Span> {
        let rate = u64::from(per_minute.get());
        let elapsed = now.since(self.at).millis().max(0).unsigned_abs();
        (self.used, self.at) = (self.used.saturating_sub(elapsed.saturating_mul(rate)), now);
        let excess = (self.used + REQUEST).saturating_sub(REQUEST * rate);
        if excess > 0 {
            return Err(Span::milliseconds(excess.div_ceil(rate).cast_signed()));
        }
        self.used += REQUEST;
        Ok(())
    }
}

impl Engine {
    /// People's requests are not counted, so that nothing stands between them and the emergency stop.
    pub fn count_request(&self, caller: &Caller) -> Result<(), Problem> {
        if caller.role().is_some() {
            return Ok(());
        }
        let per_minute = self.limits().requests_per_minute;
        let mut rates = lock(&self.limiter.rates);
        let now = self.now();
        let bucket = rates.entry(caller.clone()).or_insert(Bucket { used: 0, at: now });
        bucket.take(per_minute, now).map_err(|wait| {
            let detail = format!("This agent has sent more than {per_minute} requests a minute.");
            Code::Throttled
                .because(detail, "Wait as long as `Retry-After` says, and send fewer.")
                .retry_after(wait)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minutes_requests_may_come_at_once_and_then_evenly() {
        let mut bucket = Bucket { used: 0, at: Timestamp::from_millis(0) };
        let mut take =
            |at| bucket.take(6.try_into().unwrap(), Timestamp::from_millis(at)).map_err(Span::millis);
        assert_eq!([0; 7].map(&mut take), [Ok(()), Ok(()), Ok(()), Ok(()), Ok(()), Ok(()), Err(10_000)]);
        assert_eq!([9_999, 10_000, 10_000].map(&mut take), [Err(1), Ok(()), Err(10_000)]);
        // A clock that steps back gives nothing, and an idle day no more than a minute.
        assert_eq!(take(5_000), Err(10_000));
        assert_eq!([86_400_000; 9].map(&mut take).iter().flatten().count(), 6);
    }
}
