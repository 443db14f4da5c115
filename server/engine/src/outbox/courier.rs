//! Sends what is due. Each outlet has its own turn, so a slow one holds up no other, and no plan.

use std::sync::Arc;

use contract::{ids::WorkspaceId, time::Span};
use futures_util::future::join_all;
use tokio::sync::Mutex;

use super::{Delivery, Outlet};
use crate::{Engine, Result, clock::random, lock, store::deliveries};

const AT_ONCE: u32 = 16;
/// The pause after each failed try. They add up to about three days.
const PAUSES: [Span; 10] = [
    Span::seconds(5),
    Span::minutes(1),
    Span::minutes(5),
    Span::minutes(30),
    Span::hours(2),
    Span::hours(5),
    Span::hours(10),
    Span::hours(14),
    Span::hours(20),
    LONGEST_PAUSE,
];
const LONGEST_PAUSE: Span = Span::hours(24);

pub(super) struct Route {
    pub outlet: Outlet,
    /// Held while letters are being sent. False once the receiver has asked for no more.
    is_open: Arc<Mutex<bool>>,
}

impl Route {
    pub fn to(outlet: Outlet) -> Self {
        Self { outlet, is_open: Arc::new(Mutex::new(true)) }
    }
}

/// Up to a quarter longer, so that letters which failed together do not all come back together.
fn pause_after(tries: u32, asked: Option<Span>) -> Result<Option<Span>> {
    let [chance] = random()?;
    Ok(PAUSES.get(tries as usize).map(|usual| {
        let pause = asked.map_or(*usual, |asked| asked.clamp(*usual, LONGEST_PAUSE));
        pause + Span::milliseconds(pause.millis() * i64::from(chance) / 1024)
    }))
}

impl Engine {
    /// Without outlets, this touches no database.
    pub(crate) fn send_due_letters(&self) {
        for (workspace, known) in lock(&self.setups).iter() {
            for (name, route) in &known.setup.outlets.routes {
                let Some(mut is_open) = route.is_open.clone().try_lock_owned().ok().filter(|open| **open)
                else {
                    continue;
                };
                let (engine, workspace, name, route) =
                    (self.clone(), workspace.clone(), name.clone(), route.clone());
                self.runner.tasks.spawn(async move {
                    match engine.empty_outbox(&workspace, &name, &route.outlet).await {
                        Ok(stays_open) => *is_open = stays_open,
                        Err(error) => tracing::error!(%error, "could not read or update the outbox"),
                    }
                });
            }
        }
    }

    /// Returns whether the outlet stays open.
    async fn empty_outbox(&self, workspace: &WorkspaceId, name: &str, outlet: &Outlet) -> Result<bool> {
        loop {
            let due = deliveries::due(&mut self.store.read(), workspace, name, self.now(), AT_ONCE).await?;
            let sending = join_all(due.iter().map(|(letter, _)| outlet.send(letter, self)));
            // A try that a shutdown cuts short is made again after the next start.
            let sent = self.runner.closing.run_until_cancelled(sending).await;
            let Some(outcomes) = sent.filter(|outcomes| !outcomes.is_empty()) else { return Ok(true) };
            let (mut tx, mut is_open) = (self.store.write().await?, true);
            for ((letter, tries), outcome) in due.iter().zip(outcomes) {
                let id = &letter.id;
                match outcome {
                    Delivery::Done => deliveries::remove(&mut tx, workspace, letter).await?,
                    Delivery::Gone => is_open = false,
                    Delivery::Failed { why, retry_after } => match pause_after(*tries, retry_after)? {
                        Some(pause) => {
                            tracing::warn!(%workspace, name, id, "not delivered, as {why}; next try in {}", pause.in_words());
                            deliveries::put_off(&mut tx, workspace, letter, self.now() + pause).await?;
                        }
                        None => {
                            tracing::error!(%workspace, name, id, "not delivered, as {why}; that was the last try");
                            deliveries::remove(&mut tx, workspace, letter).await?;
                        }
                    },
                }
            }
            tx.commit().await?;
            if !is_open {
                tracing::error!(%workspace, name, "the receiver answered 410; nothing goes to it until a restart");
                return Ok(false);
            }
        }
    }
}
