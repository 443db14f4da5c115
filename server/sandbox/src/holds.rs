//! Calls that wait to be released, so that a test can decide a race.

use std::time::Duration;

use tokio::sync::{oneshot, watch};

const LONGEST_WAIT: Duration = Duration::from_secs(30);

struct Held {
    operation: &'static str,
    /// Dropping this lets the call go on.
    _release: oneshot::Sender<()>,
}

#[derive(Clone, Default)]
pub struct Holds(watch::Sender<Vec<Held>>);

impl Holds {
    pub async fn wait_for_release(&self, operation: &'static str) {
        let (_release, released) = oneshot::channel();
        self.0.send_modify(|held| held.push(Held { operation, _release }));
        let _ = released.await;
    }

    pub fn release_all(&self) {
        self.0.send_modify(Vec::clear);
    }

    /// The operations now held, once there are `at_least` that many or the wait has run out.
    pub async fn list(&self, at_least: usize) -> Vec<&'static str> {
        let mut changes = self.0.subscribe();
        let _ = tokio::time::timeout(LONGEST_WAIT, changes.wait_for(|held| held.len() >= at_least)).await;
        self.0.borrow().iter().map(|held| held.operation).collect()
    }
}
