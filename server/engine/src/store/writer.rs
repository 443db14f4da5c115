//! Group commit: jobs take turns on one connection, each in a savepoint, and share one sync.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use contract::ids::WorkspaceId;
use tokio::{
    sync::{Mutex, MutexGuard, OwnedMutexGuard, mpsc, oneshot},
    time::{Instant, timeout_at},
};

use super::{Db, Dialect, batch::Batch, workspaces};
use crate::{Error, Result};

/// PostgreSQL slows down for everybody once a transaction has more savepoints.
const MAX_BATCH: usize = 64;
/// Long enough for a look at a target that is near.
const LONGEST_WAIT_FOR_COMPANY: Duration = Duration::from_millis(3);
const FAILED: Error = Error::Internal("the database could not commit");

struct Request {
    /// To be locked first.
    workspace: Option<WorkspaceId>,
    turn: oneshot::Sender<Tx>,
}

/// Told when the job is durable, or why it alone failed. Dropped if the batch fails.
type Durable = oneshot::Sender<Result<()>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Haste {
    Now,
    /// Another job is about to follow, so the commit waits a moment to be shared with it.
    Soon,
}

#[derive(Clone)]
pub struct Writer {
    requests: mpsc::UnboundedSender<Request>,
    /// Held for the length of each batch.
    busy: Arc<Mutex<()>>,
}

/// One job's transaction. Do no network I/O while holding one. If it is dropped, its changes are rolled back.
pub struct Tx {
    db: OwnedMutexGuard<Db>,
    keep: oneshot::Sender<(Durable, Haste)>,
}

impl Writer {
    pub fn start(db: Db) -> Self {
        let (requests, mut queue) = mpsc::unbounded_channel();
        let writer = Self { requests, busy: Arc::default() };
        let (busy, db) = (writer.busy.clone(), Arc::new(Mutex::new(db)));
        tokio::spawn(async move {
            while let Some(first) = next_request(&db, &mut queue).await {
                let _busy = busy.lock().await;
                if let Err(error) = run_batch(&db, first, &mut queue).await {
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

    pub async fn begin(&self, workspace: Option<&WorkspaceId>) -> Result<Tx> {
        let (turn, granted) = oneshot::channel();
        self.requests.send(Request { workspace: workspace.cloned(), turn }).map_err(|_| FAILED)?;
        granted.await.map_err(|_| FAILED)
    }
}

impl Tx {
    /// Returns once the changes are on disk.
    pub async fn commit(self) -> Result<()> {
        self.hand_in(Haste::Now).await
    }

    /// Ends the job at once, so that later jobs see its changes. What it returns is ready once they are on disk.
    pub fn hand_in(self, haste: Haste) -> impl Future<Output = Result<()>> + use<> {
        let (durable, told) = oneshot::channel();
        drop(self.db);
        drop(self.keep.send((durable, haste)));
        async { told.await.map_err(|_| FAILED)? }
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

async fn next_request(db: &Mutex<Db>, queue: &mut mpsc::UnboundedReceiver<Request>) -> Option<Request> {
    let mut db = db.lock().await;
    // SQLite's one writer keeps its connection, whose cache is warm. PostgreSQL's are shared among workspaces.
    if db.pool.dialect == Dialect::Sqlite
        && let Ok(Some(request)) = db.pool.all.close_event().do_until(queue.recv()).await
    {
        return Some(request);
    }
    db.batch = None;
    queue.recv().await
}

/// Leaves `db` with its connection where the batch went well, and the next may go on with it.
async fn run_batch(
    shared: &Arc<Mutex<Db>>,
    first: Request,
    queue: &mut mpsc::UnboundedReceiver<Request>,
) -> Result<()> {
    let mut db = shared.lock().await;
    let connection = match db.batch.take() {
        Some(earlier) => earlier.connection,
        // If the database is away, those who have waited meanwhile are refused too.
        None => db.pool.all.acquire().await.inspect_err(|_| while queue.try_recv().is_ok() {})?,
    };
    db.batch = Some(Box::new(Batch::new(connection, db.pool.dialect)));
    drop(db);
    let outcome = take_turns(shared, first, queue).await;
    let mut db = shared.lock().await;
    match outcome {
        Ok(waiting) => {
            db.remember_committed();
            waiting.into_iter().for_each(|durable| _ = durable.send(Ok(())));
            Ok(())
        }
        Err(error) => {
            // Closing the connection rolls back whatever is left.
            db.batch.take().into_iter().for_each(|mut batch| batch.connection.close_on_drop());
            Err(error)
        }
    }
}

/// Only this task sends the statements that open and close a savepoint, so a job that is cancelled halfway
/// through a trip cannot leave it in doubt. Each job's last writes and the next job's savepoint share a trip.
async fn take_turns(
    shared: &Arc<Mutex<Db>>,
    first: Request,
    queue: &mut mpsc::UnboundedReceiver<Request>,
) -> Result<Vec<Durable>> {
    let mut db = shared.clone().lock_owned().await;
    let begin = match db.pool.dialect {
        Dialect::Sqlite => "BEGIN IMMEDIATE; SAVEPOINT job",
        // Transactions find their rows by key, so one plan fits all values.
        Dialect::Postgres => "BEGIN; SET LOCAL plan_cache_mode = auto; SAVEPOINT job",
    };
    db.transaction()?.control(begin).await?;
    let (mut waiting, mut first) = (Vec::new(), Some(first));
    // Until any job is in haste.
    let mut open_until = Some(Instant::now() + LONGEST_WAIT_FOR_COMPANY);
    for _ in 0..MAX_BATCH {
        let next = match (first.take(), open_until) {
            (None, Some(until)) => timeout_at(until, queue.recv()).await.unwrap_or(None),
            (first, _) => first.or_else(|| queue.try_recv().ok()),
        };
        let Some(Request { workspace, turn }) = next else { break };
        let batch = db.transaction()?;
        (batch.locked_in, batch.has_written) = (None, false);
        if let Some(workspace) = &workspace {
            workspaces::lock(&mut db, workspace).await?;
        }
        db.transaction()?.flush().await?;
        let (keep, kept) = oneshot::channel();
        drop(turn.send(Tx { db, keep }));
        let kept = kept.await;
        db = shared.clone().lock_owned().await;
        if let Ok((durable, haste)) = kept {
            open_until.take_if(|_| haste == Haste::Now);
            // A job that is alone has nobody to spare if it fails, so its writes go with the commit.
            if waiting.is_empty() && queue.is_empty() && open_until.is_none() {
                return send(&mut db, "RELEASE job; COMMIT").await.map(|()| vec![durable]);
            }
            match send(&mut db, "RELEASE job; SAVEPOINT job").await {
                Ok(()) => {
                    waiting.push(durable);
                    continue;
                }
                Err(error) => _ = durable.send(Err(error)),
            }
        }
        if db.transaction()?.has_written {
            db.suspend_memory();
        }
        db.transaction()?.discard_queued();
        // On PostgreSQL, going back to the first savepoint would give up the workspace's lock.
        if waiting.is_empty() {
            return send(&mut db, "ROLLBACK").await.map(|()| waiting);
        }
        // This fails if an error such as a full disk ended the whole transaction, which fails the batch.
        send(&mut db, "ROLLBACK TO job").await?;
    }
    send(&mut db, "COMMIT").await.map(|()| waiting)
}

async fn send(db: &mut Db, statements: &'static str) -> Result<()> {
    let batch = db.transaction()?;
    batch.control(statements).await?;
    Ok(batch.flush().await?)
}
