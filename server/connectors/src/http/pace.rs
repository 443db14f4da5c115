//! Keeps reads under a system's rate limit. Writes count, but never wait: nothing may be queued behind an intent.

use std::{collections::VecDeque, time::Duration};

use tokio::{sync::Mutex, time::Instant};

use crate::config::Rate;

pub(super) struct Pace {
    pub rate: Rate,
    /// Readers take their turns in order.
    turn: Mutex<()>,
    window: std::sync::Mutex<Window>,
}

#[derive(Default)]
struct Window {
    latest: VecDeque<Instant>,
    closed_until: Option<Instant>,
}

impl Pace {
    pub fn new(rate: Rate) -> Self {
        Self { rate, turn: Mutex::default(), window: Default::default() }
    }

    fn window(&self) -> std::sync::MutexGuard<'_, Window> {
        self.window.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn count(&self) {
        let latest = &mut self.window().latest;
        latest.push_back(Instant::now());
        if latest.len() > self.rate.calls.get() {
            latest.pop_front();
        }
    }

    /// After the system has turned a call away.
    pub fn close_for(&self, pause: Duration) {
        let closed_until = &mut self.window().closed_until;
        *closed_until = (*closed_until).max(Instant::now().checked_add(pause));
    }

    fn opens_at(&self) -> Option<Instant> {
        let window = self.window();
        let oldest = window.latest.front().filter(|_| window.latest.len() >= self.rate.calls.get());
        oldest.map(|oldest| *oldest + self.rate.per.to_std()).max(window.closed_until)
    }

    /// Waits until a call may be made, and counts it. False if that would be after `deadline`.
    pub async fn admit(&self, deadline: Instant) -> bool {
        let Ok(_turn) = tokio::time::timeout_at(deadline, self.turn.lock()).await else { return false };
        while let Some(opens_at) = self.opens_at().filter(|at| *at > Instant::now()) {
            if opens_at > deadline {
                return false;
            }
            tokio::time::sleep_until(opens_at).await;
        }
        self.count();
        true
    }
}
