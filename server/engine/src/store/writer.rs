//! Group commit: jobs take turns on one connection, each in a savepoint, and share one sync.

use std::sync::Arc;

use sqlx::{Any, AnyPool, pool::PoolConnection};
use tokio::sync::{Mutex, MutexGuard, OwnedMutexGuard, mpsc, oneshot};

use super::Dialect;
use crate::{Error, Result};

/// PostgreSQL slows down for everybody once a transaction has more savepoints.
const MAX_BATCH: usize = 64;
const FAILED: Error = Error::Internal("the database could not commit");

type Request = oneshot::Sender<Lease>;
/// Told when the batch is durable. Dropped if it is not.
type Durable = oneshot::Sender<()>;

#[derive(Clone)]
pub struct Writer {
    requests: mpsc::UnboundedSender<Request>,
    /// Held for the length of each batch.
    busy: Arc<Mutex<()>>,
}

/// One job's turn. If it is dropped, the job's changes are rolled back and the batch goes on.
pub struct Lease {
    pub(super) db: OwnedMutexGuard<PoolConnection<Any>>,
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

    pub async fn lease(&self) -> Result<Lease> {
        let (request, turn) = oneshot::channel();
        self.requests.send(request).map_err(|_| FAILED)?;
        turn.await.map_err(|_| FAILED)
    }
}

impl Lease {
    pub async fn commit(self) -> Result<()> {
        let (durable, told) = oneshot::channel();
        drop(self.db);
        self.keep.send(durable).map_err(|_| FAILED)?;
        told.await.map_err(|_| FAILED)
    }
}

async fn run_batch(
    pool: &AnyPool,
    dialect: Dialect,
    first: Request,
    queue: &mut mpsc::UnboundedReceiver<Request>,
) -> sqlx::Result<()> {
    // If the database is away, those who have waited meanwhile are refused too.
    let db = pool.acquire().await.inspect_err(|_| while queue.try_recv().is_ok() {})?;
    let shared = Arc::new(Mutex::new(db));
    let run = async |statement: &'static str| {
        sqlx::raw_sql(statement).execute(&mut **shared.lock().await).await.map(drop)
    };
    let (mut begin, commit) = match dialect {
        Dialect::Sqlite => ("BEGIN IMMEDIATE; SAVEPOINT job", "COMMIT"),
        // After a failed statement COMMIT would roll back without an error. RELEASE gives one.
        Dialect::Postgres => ("BEGIN; SAVEPOINT job", "RELEASE job; COMMIT"),
    };
    let batch = async {
        let mut waiting = Vec::new();
        let requests = std::iter::once(first).chain(std::iter::from_fn(|| queue.try_recv().ok()));
        for request in requests.take(MAX_BATCH) {
            // Savepoints are not released one by one: ROLLBACK TO finds the newest, and COMMIT ends them all.
            run(std::mem::replace(&mut begin, "SAVEPOINT job")).await?;
            let (keep, kept) = oneshot::channel();
            drop(request.send(Lease { db: shared.clone().lock_owned().await, keep }));
            match kept.await {
                Ok(durable) => waiting.push(durable),
                // This fails if an error such as a full disk ended the whole transaction, which fails the batch.
                Err(_) => run("ROLLBACK TO job").await?,
            }
        }
        run(commit).await.map(|()| waiting)
    };
    match batch.await {
        Ok(waiting) => waiting.into_iter().for_each(|durable: Durable| _ = durable.send(())),
        Err(error) => {
            // Closing the connection rolls back whatever is left.
            shared.lock().await.close_on_drop();
            return Err(error);
        }
    }
    Ok(())
}
