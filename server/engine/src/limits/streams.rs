//! Event streams and long waits, which each hold a connection open.

use std::collections::HashMap;

use contract::{
    problem::{Code, Problem},
    time::Span,
};

use crate::{Caller, Engine, lock};

const TRY_AGAIN_AFTER: Span = Span::seconds(5);

#[derive(Default)]
pub(super) struct Counts {
    all: u32,
    each: HashMap<Caller, u32>,
}

/// One place among the open streams, until it is dropped.
pub struct OpenStream {
    engine: Engine,
    caller: Caller,
}

impl Engine {
    pub fn open_stream(&self, caller: &Caller) -> Result<OpenStream, Problem> {
        let (limits, mut counts) = (self.limits(), lock(&self.limiter.streams));
        let theirs = counts.each.get(caller).copied().unwrap_or(0);
        // Agents leave a tenth of the places to people, whose pages would otherwise stop following.
        let kept_back = if caller.role().is_some() { 0 } else { limits.streams.get() / 10 };
        let problem = if theirs >= limits.streams_per_caller.get() {
            Code::Throttled.because(
                format!("You have {theirs} streams and long waits open, which is the most for one caller."),
                "Close one, or follow all plans in the workspace's one stream.",
            )
        } else if counts.all >= limits.streams.get() - kept_back {
            Code::Throttled.because("The server has as many streams open as it allows.", "Try again shortly.")
        } else {
            counts.all += 1;
            counts.each.insert(caller.clone(), theirs + 1);
            return Ok(OpenStream { engine: self.clone(), caller: caller.clone() });
        };
        Err(problem.retry_after(TRY_AGAIN_AFTER))
    }

    pub fn open_streams(&self) -> u32 {
        lock(&self.limiter.streams).all
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        let mut counts = lock(&self.engine.limiter.streams);
        counts.all -= 1;
        if let Some((caller, theirs @ 2..)) = counts.each.remove_entry(&self.caller) {
            counts.each.insert(caller, theirs - 1);
        }
    }
}
