//! Backups. Whichever database it comes from, a backup is one SQLite file, and restores to either.

use std::{
    collections::BTreeMap,
    fs,
    path::{Component, Path, PathBuf},
};

use futures_util::TryStreamExt;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row};

use super::{
    Dialect, Store,
    presence::{self, SoleUse},
    sqlite_file, sqlite_url,
};
use crate::{Error, Result, new_secret};

const ROWS_AT_ONCE: usize = 64;

/// The operator's files that go with the database, by their path in the installation.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Backup {
    pub workspaces: u64,
    pub receipts: u64,
    pub files: Files,
}

/// A private file that is removed unless it is kept under its final name.
struct Partial(tempfile::NamedTempFile);

impl Partial {
    fn beside(file: &Path) -> Result<Self> {
        let file = std::path::absolute(file).map_err(Error::File)?;
        let made = tempfile::Builder::new().prefix("partial-").tempfile_in(file.with_file_name("."));
        made.map(Self).map_err(Error::File)
    }

    async fn connect(&self) -> Result<AnyConnection> {
        sqlx::any::install_default_drivers();
        Ok(AnyConnection::connect(&sqlite_url(self.0.path())?).await?)
    }

    fn keep_as(self, file: &Path) -> Result<()> {
        let folder = self.0.path().with_file_name(".");
        let keep = || {
            self.0.as_file().sync_all()?;
            self.0.persist_noclobber(file)?;
            if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
        };
        keep().map_err(Error::File)
    }
}

impl Backup {
    /// Copies the database as it stands at one moment. Servers carry on meanwhile.
    pub async fn take(database: &str, files: Files, to: &Path) -> Result<Self> {
        if let Some(missing) = sqlite_file(database)?.filter(|file| !file.exists()) {
            return Err(Error::File(std::io::Error::other(format!(
                "there is no database at {}",
                missing.display()
            ))));
        }
        let (mut source, partial) = (connect_alone(database).await?, Partial::beside(to)?);
        let mut copy = match Dialect::of(database) {
            Dialect::Sqlite => {
                let path =
                    partial.0.path().to_str().ok_or(Error::Internal("the file's path is not UTF-8"))?;
                sqlx::query("VACUUM INTO $1").bind(path).execute(&mut source).await?;
                partial.connect().await?
            }
            Dialect::Postgres => {
                source.execute("SET idle_in_transaction_session_timeout = 0").await?;
                source.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
                // An erasure must wait, since rows that this snapshot can see would stay on disk.
                source.execute("LOCK vault_keys IN ACCESS SHARE MODE").await?;
                let version =
                    number(&mut source, "SELECT MAX(version) FROM _sqlx_migrations").await?.cast_signed();
                let (migrations, mut copy) = (Dialect::Sqlite.migrations(), partial.connect().await?);
                if !migrations.version_exists(version) {
                    return Err(Error::LaterFormat);
                }
                migrations.run_to(version, &mut copy).await?;
                copy.execute("BEGIN").await?;
                for table in Table::all(&mut copy).await? {
                    table.copy(&mut source, &mut copy).await?;
                }
                copy.execute("COMMIT").await?;
                copy
            }
        };
        source.close().await?;
        copy.execute("CREATE TABLE backup_files (path TEXT PRIMARY KEY, content BLOB NOT NULL)").await?;
        for (path, content) in &files {
            sqlx::query("INSERT INTO backup_files VALUES ($1, $2)")
                .bind(path)
                .bind(content)
                .execute(&mut copy)
                .await?;
        }
        let backup = Self::describe(&mut copy, files).await?;
        copy.close().await?;
        if backup.workspaces == 0 {
            return Err(Error::NoWorkspace);
        }
        partial.keep_as(to).map(|()| backup)
    }

    /// Replaces the database. Returns also whether there was an earlier one, which is then kept as `aside`.
    pub async fn restore(from: &Path, database: &str, aside: &Path) -> Result<(Self, bool)> {
        let file = sqlite_file(database)?;
        let _sole_use = file.as_deref().map(SoleUse::of).transpose()?;
        let mut staged = Partial::beside(file.as_deref().unwrap_or(aside))?;
        fs::File::open(from)
            .and_then(|mut from| std::io::copy(&mut from, &mut staged.0))
            .map_err(Error::File)?;
        let (backup, mut db) = Self::prepare(&staged).await?;
        let Some(file) = file else {
            return Ok((backup, replace_postgres(&mut db, database, aside).await?));
        };
        db.close().await?;
        let has_earlier = file.metadata().is_ok_and(|earlier| earlier.len() > 0);
        // Not through SQLite, since it may be damaged.
        for ending in ["", "-wal", "-shm"] {
            let named = |path: &Path| PathBuf::from([path.as_os_str(), ending.as_ref()].join("".as_ref()));
            if named(&file).exists() {
                let gone = if has_earlier {
                    fs::rename(named(&file), named(aside))
                } else {
                    fs::remove_file(named(&file))
                };
                gone.map_err(Error::File)?;
            }
        }
        staged.keep_as(&file).map(|()| (backup, has_earlier))
    }

    /// Checks a copy of the backup, brings it up to date, and marks it so that a server starts stopped.
    async fn prepare(staged: &Partial) -> Result<(Self, AnyConnection)> {
        let read = async {
            let mut db = staged.connect().await?;
            let verdict: String = sqlx::query_scalar("PRAGMA integrity_check(1)").fetch_one(&mut db).await?;
            let files = sqlx::query_as("SELECT path, content FROM backup_files").fetch_all(&mut db).await?;
            Ok::<_, Error>((verdict == "ok").then_some((db, Files::from_iter(files))))
        };
        let (mut db, files) =
            read.await.unwrap_or(None::<(AnyConnection, Files)>).ok_or(Error::NotABackup)?;
        let is_plain =
            |path: &String| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        if !files.keys().all(is_plain) {
            return Err(Error::NotABackup);
        }
        Dialect::Sqlite.migrations().run(&mut db).await?;
        // Sign-ins and links that were ended since would come back.
        db.execute("DROP TABLE backup_files; DELETE FROM sessions; DELETE FROM invitations").await?;
        let mark = "INSERT INTO restores (workspace, mark, is_handled) SELECT id, $1, 0 FROM workspaces";
        sqlx::query(mark).bind(new_secret("")?).execute(&mut db).await?;
        Ok((Self::describe(&mut db, files).await?, db))
    }

    async fn describe(db: &mut AnyConnection, files: Files) -> Result<Self> {
        Ok(Self {
            workspaces: number(db, "SELECT COUNT(*) FROM workspaces").await?,
            receipts: number(db, "SELECT COALESCE(SUM(last_receipt), 0) FROM workspaces").await?,
            files,
        })
    }
}

/// With the store's settings, and without migrating.
async fn connect_alone(database: &str) -> Result<AnyConnection> {
    let store = Store::connect(database).await?;
    let db = store.pool.all.acquire().await?.detach();
    store.close().await;
    Ok(db)
}

async fn number(db: &mut AnyConnection, select: &'static str) -> Result<u64> {
    Ok(sqlx::query_scalar::<_, i64>(select).fetch_one(db).await?.cast_unsigned())
}

/// In one transaction, so that a failure leaves the database as it was.
async fn replace_postgres(staged: &mut AnyConnection, database: &str, aside: &Path) -> Result<bool> {
    let mut db = connect_alone(database).await?;
    presence::keep_servers_out(&mut db).await?;
    Dialect::Postgres.migrations().run(&mut db).await?;
    let has_earlier = number(&mut db, "SELECT COUNT(*) FROM workspaces").await? > 0;
    if has_earlier {
        Backup::take(database, Files::new(), aside).await?;
    }
    let tables = Table::all(staged).await?;
    let names = tables.iter().map(|table| table.name.as_str()).collect::<Vec<_>>().join(", ");
    let start = format!(
        "SET idle_in_transaction_session_timeout = 0; BEGIN;
        ALTER TABLE receipts DISABLE TRIGGER USER; TRUNCATE {names}; ALTER TABLE receipts ENABLE TRIGGER USER"
    );
    sqlx::raw_sql(AssertSqlSafe(start)).execute(&mut db).await?;
    for table in &tables {
        table.copy(staged, &mut db).await?;
    }
    sqlx::raw_sql(AssertSqlSafe(format!("ANALYZE {names}; COMMIT"))).execute(&mut db).await?;
    Ok(has_earlier)
}

/// Names are quoted, since those of a restore come from a file.
struct Table {
    name: String,
    /// Each with its type in SQLite.
    columns: Vec<(String, String)>,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Table {
    async fn all(sqlite: &mut AnyConnection) -> Result<Vec<Self>> {
        let select = "SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name <> '_sqlx_migrations'";
        let mut tables = BTreeMap::<String, Vec<_>>::new();
        for (table, column, kind) in
            sqlx::query_as::<_, (String, String, String)>(select).fetch_all(sqlite).await?
        {
            tables.entry(quoted(&table)).or_default().push((quoted(&column), kind));
        }
        Ok(tables.into_iter().map(|(name, columns)| Self { name, columns }).collect())
    }

    async fn copy(&self, from: &mut AnyConnection, to: &mut AnyConnection) -> Result<()> {
        let (table, width) = (&self.name, self.columns.len());
        let columns = self.columns.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let rows = sqlx::query(AssertSqlSafe(format!("SELECT {columns} FROM {table}"))).fetch(from);
        let mut batches = rows.try_chunks(ROWS_AT_ONCE).map_err(|fault| fault.1);
        while let Some(rows) = batches.try_next().await? {
            let places = |row: usize| {
                (1..=width).map(|column| format!("${}", row * width + column)).collect::<Vec<_>>()
            };
            let values = (0..rows.len()).map(|row| places(row).join(", ")).collect::<Vec<_>>().join("), (");
            let mut insert =
                sqlx::query(AssertSqlSafe(format!("INSERT INTO {table} ({columns}) VALUES ({values})")));
            for row in &rows {
                for (place, (_, kind)) in self.columns.iter().enumerate() {
                    insert = match kind.as_str() {
                        "TEXT" => insert.bind(row.try_get::<Option<String>, _>(place)?),
                        "BLOB" => insert.bind(row.try_get::<Option<Vec<u8>>, _>(place)?),
                        _ => insert.bind(row.try_get::<Option<i64>, _>(place)?),
                    };
                }
            }
            insert.execute(&mut *to).await?;
        }
        Ok(())
    }
}
