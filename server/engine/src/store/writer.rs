//! Group commit: jobs take turns on one connection, each in a savepoint, and share one sync.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use sqlx::AnyPool;
use tokio::sync::{Mutex, MutexGuard, OwnedMutexGuard, mpsc, oneshot};

use super::{Db, Dialect};
use crate::{Error, Result};

/// PostgreSQL slows down for everybody once a transaction has more savepoints.
const MAX_BATCH: usize = 64;
const FAILED: Error = Error::Internal("the database could not commit");

type Request = oneshot::Sender<Tx>;
/// Told when the job is durable, or why it alone failed. Dropped if the batch fails.
type Durable = oneshot::Sender<sqlx::Result<()>>;

#[derive(Clone)]
pub struct Writer {
    requests: mpsc::UnboundedSender<Request>,
    /// Held for the length of each batch.
    busy: Arc<Mutex<()>>,
}

/// One job's transaction. Do no network I/O while holding one. If it is dropped, its changes are rolled back.
pub struct Tx {
    db: OwnedMutexGuard<Db>,
    keep: oneshot::Sender<Durable>,
}

impl Writer {
    pub fn start(pool: AnyPool, dialect: Dialect) -> Self {
        let (requests, mut queue) = mpsc::unbounded_channel();
        let writer = Self { requests, busy: Arc::default() };
        let busy = writer.busy.clone();
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                let _busy = busy.lock().await;
                if let Err(error) = run_batch(&pool, dialect, first, &mut queue).await {
                    tracing::error!(%error, "a batch of writes was rolled back");
                }
            }
        });
        writer
    }

    /// Writes wait until the guard is dropped.
    pub async fn pause(&self) -> MutexGuard<'_, ()> {
        self.busy.lock().await
    }

    pub async fn begin(&self) -> Result<Tx> {
        let (request, turn) = oneshot::channel();
        self.requests.send(request).map_err(|_| FAILED)?;
        turn.await.map_err(|_| FAILED)
    }
}

impl Tx {
    /// Returns once the changes are on disk.
    pub async fn commit(self) -> Result<()> {
        let (durable, told) = oneshot::channel();
        drop(self.db);
        self.keep.send(durable).map_err(|_| FAILED)?;
        Ok(told.await.map_err(|_| FAILED)??)
    }
}

impl Deref for Tx {
    type Target = Db;
    fn deref(&self) -> &Db {
        &self.db
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Db {
        &mut self.db
    }
}

async fn run_batch(
    pool: &AnyPool,
    dialect: Dialect,
    first: Request,
    queue: &mut mpsc::UnboundedReceiver<Request>,
) -> sqlx::Result<()> {
    // If the database is away, those who have waited meanwhile are refused too.
    let connection = pool.acquire().await.inspect_err(|_| while queue.try_recv().is_ok() {})?;
    let db = Arc::new(Mutex::new(Db::for_batch(connection, dialect)));
    let requests = std::iter::once(first).chain(std::iter::from_fn(|| queue.try_recv().ok()));
    match take_turns(&db, dialect, requests.take(MAX_BATCH)).await {
        Ok(waiting) => waiting.into_iter().for_each(|durable| _ = durable.send(Ok(()))),
        Err(error) => {
            // Closing the connection rolls back whatever is left.
            db.lock().await.connection.close_on_drop();
            return Err(error);
        }
    }
    Ok(())
}

/// Only this task sends the statements that open and close a savepoint, so a job that is cancelled halfway
/// through a trip cannot leave it in doubt. Each job's last writes and the next job's savepoint share a trip.
async fn take_turns(
    shared: &Arc<Mutex<Db>>,
    dialect: Dialect,
    requests: impl Iterator<Item = Request>,
) -> sqlx::Result<Vec<Durable>> {
    let begin = match dialect {
        Dialect::Sqlite => "BEGIN IMMEDIATE; SAVEPOINT job",
        Dialect::Postgres => "BEGIN; SAVEPOINT job",
    };
    shared.lock().await.send(begin).await?;
    let mut waiting = Vec::new();
    for request in requests {
        let (keep, kept) = oneshot::channel();
        drop(request.send(Tx { db: shared.clone().lock_owned().await, keep }));
        let (kept, mut db) = (kept.await, shared.lock().await);
        if let Ok(durable) = kept {
            // On PostgreSQL this also fails if the job ignored an error, where COMMIT would silently roll back.
            match db.send("RELEASE job; SAVEPOINT job").await {
                Ok(()) => {
                    waiting.push(durable);
                    continue;
                }
                Err(error) => _ = durable.send(Err(error)),
            }
        }
        db.discard_queued();
        // This fails if an error such as a full disk ended the whole transaction, which fails the batch.
        db.send("ROLLBACK TO job").await?;
    }
    shared.lock().await.send("COMMIT").await.map(|()| waiting)
}
