//! Group commit for SQLite: jobs take turns on one connection, each in a savepoint, and share one sync.

use std::sync::Arc;

use sqlx::{Any, AnyPool, pool::PoolConnection};
use tokio::sync::{Mutex, MutexGuard, OwnedMutexGuard, mpsc, oneshot};

use crate::{Error, Result};

const MAX_BATCH: usize = 64;
const FAILED: Error = Error::Internal("the database could not commit");

type Request = oneshot::Sender<Lease>;
/// Told when the batch is durable. Dropped if it is not.
type Durable = oneshot::Sender<()>;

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
    pub fn start(pool: AnyPool) -> Self {
        let (requests, mut queue) = mpsc::unbounded_channel();
        let writer = Self { requests, busy: Arc::default() };
        let busy = writer.busy.clone();
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                let _busy = busy.lock().await;
                if let Err(error) = run_batch(&pool, first, &mut queue).await {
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
    first: Request,
    queue: &mut mpsc::UnboundedReceiver<Request>,
) -> sqlx::Result<()> {
    let shared = Arc::new(Mutex::new(pool.acquire().await?));
    let run = async |statement: &'static str| {
        sqlx::query(statement).execute(&mut **shared.lock().await).await.map(drop)
    };
    let batch = async {
        run("BEGIN IMMEDIATE").await?;
        let mut waiting = Vec::new();
        let requests = std::iter::once(first).chain(std::iter::from_fn(|| queue.try_recv().ok()));
        for request in requests.take(MAX_BATCH) {
            // Savepoints are not released one by one: ROLLBACK TO finds the newest, and COMMIT ends them all.
            run("SAVEPOINT job").await?;
            let (keep, kept) = oneshot::channel();
            drop(request.send(Lease { db: shared.clone().lock_owned().await, keep }));
            match kept.await {
                Ok(durable) => waiting.push(durable),
                // This fails if an error such as a full disk ended the whole transaction, which fails the batch.
                Err(_) => run("ROLLBACK TO job").await?,
            }
        }
        run("COMMIT").await.map(|()| waiting)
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
