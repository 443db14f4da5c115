//! This server's place among those that share its database: staying present, leading, and passing signals on.

use std::{
    future::poll_fn,
    pin::pin,
    sync::Mutex,
    task::Poll,
    time::{Duration, Instant},
};

use tokio::{
    task::JoinHandle,
    time::{MissedTickBehavior, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Engine, Error, Result, lock,
    signals::Topic,
    store::{
        presence::{LEASE, Line, SoleUse},
        sqlite_file,
    },
};

const BEAT_EVERY: Duration = Duration::from_secs(1);
const REJOIN_AFTER: Duration = Duration::from_millis(250);
/// So many fit into one notification.
const TOPICS_AT_ONCE: usize = 64;

#[derive(Default)]
pub struct Cluster {
    standing: Mutex<Standing>,
    sole_use: Mutex<Option<SoleUse>>,
    /// After the last call in flight has been recorded.
    leaving: CancellationToken,
    attendance: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default, Clone, Copy)]
enum Standing {
    /// On SQLite, and in a command that serves nothing.
    #[default]
    Alone,
    Present {
        since: Instant,
        /// The database ends the lease no sooner.
        until: Instant,
        /// After an outage the others get time to come back, before their plans are taken over.
        takes_over_from: Instant,
        is_leader: bool,
    },
    Absent,
}

impl Cluster {
    /// Whether every other server must have seen this one present, from `time` until now.
    pub fn has_been_present_since(&self, time: Instant) -> bool {
        match *lock(&self.standing) {
            Standing::Alone => true,
            Standing::Present { since, until, .. } => since <= time && Instant::now() < until,
            Standing::Absent => false,
        }
    }

    pub fn is_present(&self) -> bool {
        self.has_been_present_since(Instant::now())
    }

    pub fn may_take_over(&self) -> bool {
        let is_early = matches!(*lock(&self.standing),
            Standing::Present { takes_over_from, .. } if Instant::now() < takes_over_from);
        !is_early && self.is_present()
    }

    /// One server sends webhooks and notifications, and tidies up.
    pub fn is_leader(&self) -> bool {
        let is_follower = matches!(*lock(&self.standing), Standing::Present { is_leader: false, .. });
        !is_follower && self.is_present()
    }

    pub async fn leave(&self) {
        self.leaving.cancel();
        let attendance = lock(&self.attendance).take();
        if let Some(attendance) = attendance {
            // If the database is away, the lease ends by itself.
            _ = timeout(BEAT_EVERY, attendance).await;
        }
        lock(&self.sole_use).take();
    }
}

/// Gives a call up once this process has stood still for long enough to lose its lease. It looks before each
/// move of the call, since a timer alone would let the call go first.
pub async fn unless_paused<T>(call: impl Future<Output = T>) -> Option<T> {
    let (mut call, mut last_moved) = (pin!(call), Instant::now());
    let mut ticks = tokio::time::interval_at((last_moved + BEAT_EVERY).into(), BEAT_EVERY);
    poll_fn(|context| {
        if std::mem::replace(&mut last_moved, Instant::now()).elapsed() + BEAT_EVERY >= LEASE {
            return Poll::Ready(None);
        }
        while ticks.poll_tick(context).is_ready() {}
        call.as_mut().poll(context).map(Some)
    })
    .await
}

impl Engine {
    pub(crate) async fn join_cluster(&self) -> Result<()> {
        if let Some(file) = sqlite_file(&self.store.url)? {
            *lock(&self.cluster.sole_use) = Some(SoleUse::of(&file)?);
            return self.face_restores().await;
        }
        let (engine, line) = (self.clone(), self.join(Duration::ZERO).await?);
        *lock(&self.cluster.attendance) = Some(tokio::spawn(async move { engine.stay(line).await }));
        Ok(())
    }

    /// The database may have been put back meanwhile, so no effect passes the gate until that is ruled out.
    async fn join(&self, patience: Duration) -> Result<Line> {
        let signer = self.signer.get().map(crate::Signer::fingerprint);
        let mut line = Line::join(&self.store.url, self.store.server, signer).await?;
        self.face_restores().await?;
        // So that a server which thought itself alone starts to tell.
        line.tell("[]").await?;
        let since = Instant::now();
        let company = line.beat(false).await?;
        self.signals.relay(!company.is_alone);
        *lock(&self.cluster.standing) = Standing::Present {
            since,
            until: since + LEASE,
            takes_over_from: since + patience,
            is_leader: company.is_leader,
        };
        Ok(line)
    }

    async fn stay(&self, line: Line) {
        let (mut joined, mut last_told) = (Ok(line), String::new());
        loop {
            match joined {
                Ok(line) => {
                    last_told.clear();
                    let Err(error) = self.attend(line).await else { return };
                    *lock(&self.cluster.standing) = Standing::Absent;
                    tracing::warn!(%error, "out of touch with the database; no effect starts until it is back");
                }
                Err(error @ Error::OtherSigner) => {
                    tracing::error!(%error, "this server cannot join the others");
                    tokio::time::sleep(LEASE).await;
                }
                Err(error) => {
                    if std::mem::replace(&mut last_told, error.to_string()) != last_told {
                        tracing::warn!(%error, "could not rejoin yet");
                    }
                    tokio::time::sleep(REJOIN_AFTER).await;
                }
            }
            match self.cluster.leaving.run_until_cancelled(self.join(LEASE)).await {
                Some(again) => joined = again,
                None => return,
            }
        }
    }

    /// Until this server leaves.
    async fn attend(&self, mut line: Line) -> Result<()> {
        let silent = |_| Error::Internal("the database did not answer");
        let mut beats = tokio::time::interval(BEAT_EVERY);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                () = self.cluster.leaving.cancelled() => return line.leave().await,
                _ = beats.tick() => timeout(LEASE, self.beat(&mut line)).await.map_err(silent)??,
                news = line.hear() => {
                    self.signals.relay(true);
                    // A later version may have topics that this one lacks. Listeners poll as well.
                    self.signals.raise(&serde_json::from_str::<Vec<Topic>>(&news?).unwrap_or_default());
                }
                topics = self.signals.untold() => for some in topics.chunks(TOPICS_AT_ONCE) {
                    timeout(LEASE, line.tell(&serde_json::to_string(some)?)).await.map_err(silent)??;
                },
            }
        }
    }

    async fn beat(&self, line: &mut Line) -> Result<()> {
        let sent_at = Instant::now();
        let company = line.beat(self.cluster.is_leader()).await?;
        self.signals.relay(!company.is_alone);
        if let Standing::Present { until, is_leader, .. } = &mut *lock(&self.cluster.standing) {
            (*until, *is_leader) = (sent_at + LEASE, company.is_leader);
        }
        Ok(())
    }
}
