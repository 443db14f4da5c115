//! How servers that share a database know of each other.
//!
//! On PostgreSQL each holds an advisory lock on a connection of its own, which the database closes once the
//! server has been silent for [`LEASE`]. So the database's clock alone says who is gone. SQLite has one server.

use std::{fs::File, path::Path, time::Duration};

use sqlx::{
    AnyConnection, AssertSqlSafe,
    postgres::{PgListener, PgPoolOptions},
};

use super::{
    Dialect, Store,
    sql::{Arg, Sql, ToArg, args},
};
use crate::{Error, Result, clock::random};

pub const LEASE: Duration = Duration::from_secs(5);

/// The first halves of our advisory locks' keys. The second is a server, or a signing key.
const SERVERS: i32 = 0x6373_0001;
const SIGNERS: i32 = 0x6373_0002;
const LEADER: i32 = 0x6373_0003;
const USERS: i32 = 0x6373_0004;
const HOLDERS: &str = "SELECT CAST(objid AS BIGINT) FROM pg_locks WHERE locktype = 'advisory' AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND CAST(classid AS BIGINT) =";
const CHANNEL: &str = "countersign";

/// New at each start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ServerId(i32);

impl ServerId {
    pub fn new() -> Result<Self> {
        Ok(Self(positive(random()?)))
    }
}

/// `pg_locks` shows keys without a sign.
fn positive(bytes: [u8; 4]) -> i32 {
    i32::from_be_bytes(bytes) & i32::MAX
}

impl ToArg for ServerId {
    const NULL: Arg = Arg::Number(None);
    fn to_arg(&self) -> Arg {
        Arg::Number(Some((*self).into()))
    }
}

impl From<ServerId> for i64 {
    fn from(server: ServerId) -> Self {
        server.0.into()
    }
}

impl TryFrom<i64> for ServerId {
    type Error = std::num::TryFromIntError;
    fn try_from(number: i64) -> Result<Self, Self::Error> {
        number.try_into().map(Self)
    }
}

impl Store {
    /// Appends the list of the servers that are present, in brackets.
    pub(super) fn present(&self, select: Sql) -> Sql {
        match self.pool.dialect {
            Dialect::Sqlite => select.then("(?)", args![self.server]),
            Dialect::Postgres => select
                .then_all(["(", HOLDERS])
                .then("? UNION SELECT ?)", args![i64::from(SERVERS), self.server]),
        }
    }
}

/// Keeps servers off a PostgreSQL database until the connection closes. One that starts meanwhile waits.
pub(super) async fn keep_servers_out(db: &mut AnyConnection) -> Result<()> {
    let lock = sqlx::query_scalar("SELECT pg_try_advisory_lock($1, 0)").bind(USERS);
    if lock.fetch_one(db).await? { Ok(()) } else { Err(Error::InUse) }
}

/// Keeps other servers, and a restore, off a SQLite database.
pub struct SoleUse(File);

impl SoleUse {
    pub fn of(database: &Path) -> Result<Self> {
        // Beside it, since closing any handle to the database itself would release SQLite's own locks.
        let file = File::create(database.with_added_extension("lock")).map_err(Error::File)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(std::fs::TryLockError::WouldBlock) => Err(Error::InUse),
            Err(std::fs::TryLockError::Error(error)) => Err(Error::File(error)),
        }
    }
}

impl Drop for SoleUse {
    /// Closing is not enough while a child that is being started still shares the file.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

/// A server's own connection to PostgreSQL. After any error it must be made anew.
pub struct Line {
    listener: PgListener,
    process: u32,
}

pub struct Company {
    pub is_leader: bool,
    pub is_alone: bool,
}

impl Line {
    /// Refuses a server whose checkpoints would be signed with another key than those of the rest.
    pub async fn join(url: &str, server: ServerId, signer: Option<[u8; 4]>) -> Result<Self> {
        let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(LEASE);
        let pool = pool.after_release(|_, _| Box::pin(async { Ok(false) })).connect_lazy(url)?;
        let mut listener = PgListener::connect_with(&pool).await?;
        listener.eager_reconnect(false);
        let lease = LEASE.as_millis();
        let settings = format!("SET idle_session_timeout = {lease}; SET tcp_user_timeout = {lease}");
        sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut listener).await?;
        let process: i32 = sqlx::query_scalar("SELECT pg_backend_pid()").fetch_one(&mut listener).await?;
        let mut line = Self { listener, process: process.cast_unsigned() };
        line.hold(USERS, 0).await?;
        if let Some(key) = signer.map(positive) {
            line.hold(SIGNERS, key).await?;
            if line.holders(SIGNERS).await?.iter().any(|other| *other != i64::from(key)) {
                return Err(Error::OtherSigner);
            }
        }
        line.hold(SERVERS, server.0).await?;
        line.listener.listen(CHANNEL).await?;
        Ok(line)
    }

    async fn hold(&mut self, class: i32, key: i32) -> Result<()> {
        let lock = sqlx::query("SELECT pg_advisory_lock_shared($1, $2)").bind(class).bind(key);
        Ok(lock.execute(&mut self.listener).await.map(drop)?)
    }

    async fn holders(&mut self, class: i32) -> Result<Vec<i64>> {
        let select = sqlx::query_scalar(AssertSqlSafe(format!("{HOLDERS} $1"))).bind(i64::from(class));
        Ok(select.fetch_all(&mut self.listener).await?)
    }

    /// Renews the lease.
    pub async fn beat(&mut self, is_leader: bool) -> Result<Company> {
        let lead = sqlx::query_scalar("SELECT pg_try_advisory_lock($1, 0)").bind(LEADER);
        Ok(Company {
            is_leader: is_leader || lead.fetch_one(&mut self.listener).await?,
            is_alone: self.holders(SERVERS).await?.len() == 1,
        })
    }

    /// Closing would do, but gives no word of when the locks are free.
    pub async fn leave(mut self) -> Result<()> {
        Ok(sqlx::query("SELECT pg_advisory_unlock_all()").execute(&mut self.listener).await.map(drop)?)
    }

    /// At most 8,000 bytes.
    pub async fn tell(&mut self, news: &str) -> Result<()> {
        let notify = sqlx::query("SELECT pg_notify($1, $2)").bind(CHANNEL).bind(news);
        Ok(notify.execute(&mut self.listener).await.map(drop)?)
    }

    /// What another server tells next. It may be given up at any time without loss.
    pub async fn hear(&mut self) -> Result<String> {
        loop {
            let news = self.listener.try_recv().await?.ok_or(Error::Internal("the connection was lost"))?;
            if news.process_id() != self.process {
                return Ok(news.payload().to_owned());
            }
        }
    }
}
