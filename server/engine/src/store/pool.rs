//! The connections, and how each kind of database is set up.

use std::time::Duration;

use sqlx::{
    Any, AnyPool, Connection, Executor,
    any::{AnyPoolOptions, AnyRow},
    pool::PoolConnection,
};
use tokio::sync::Mutex;

use super::{Dialect, sql::Sql};

/// A connection that has been idle for longer is checked before it is used.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

const SQLITE_SETTINGS: &str =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 2000; PRAGMA cache_size = -1000";
/// A server that hangs or is cut off loses its locks. An intent is on disk before its call.
/// Every query is written to follow an index, which the planner must then do even where its statistics are stale.
const POSTGRES_SETTINGS: &str =
    "SET idle_in_transaction_session_timeout = '10s'; SET tcp_user_timeout = '10s';
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET enable_material = off; SET random_page_cost = 1.1; SET jit = off; SET plan_cache_mode = force_custom_plan;
    SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'enable_memoize';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub struct Pool {
    pub dialect: Dialect,
    pub all: AnyPool,
    /// SQLite's first choice for reading. Going back to the pool costs a trip, which is more than most reads do.
    at_hand: Mutex<Option<PoolConnection<Any>>>,
}

impl Pool {
    pub async fn connect(url: &str) -> sqlx::Result<Self> {
        sqlx::any::install_default_drivers();
        let (dialect, options) = (Dialect::of(url), AnyPoolOptions::new().test_before_acquire(false));
        let (settings, options) = match dialect {
            Dialect::Sqlite => (SQLITE_SETTINGS, options.max_connections(5)),
            Dialect::Postgres => (
                POSTGRES_SETTINGS,
                options.max_connections(16).before_acquire(|db, connection| {
                    Box::pin(async move { Ok(connection.idle_for < TRUSTED_FOR || db.ping().await.is_ok()) })
                }),
            ),
        };
        let options =
            options.after_connect(move |db, _| Box::pin(async move { db.execute(settings).await.map(drop) }));
        Ok(Self { dialect, all: options.connect(url).await?, at_hand: Mutex::default() })
    }

    pub async fn fetch(&self, select: Sql) -> sqlx::Result<Vec<AnyRow>> {
        let at_hand = self.at_hand.try_lock().ok().filter(|_| self.dialect == Dialect::Sqlite);
        let Some(mut at_hand) = at_hand else { return select.query().fetch_all(&self.all).await };
        // Taken out meanwhile, so that one whose reader has left finishes its statement in the pool.
        let mut connection = match at_hand.take() {
            Some(connection) => connection,
            None => self.all.acquire().await?,
        };
        let rows = select.query().fetch_all(&mut *connection).await?;
        *at_hand = Some(connection).filter(|_| !self.all.is_closed());
        Ok(rows)
    }

    pub async fn close(&self) {
        let closed = self.all.close();
        self.at_hand.lock().await.take();
        closed.await;
    }
}
