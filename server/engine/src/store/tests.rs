//! The store on a real database: SQLite, or with `COUNTERSIGN_TEST_POSTGRES` set, a new PostgreSQL one.

use contract::{
    ids::WorkspaceId,
    receipt::{About, Actor, Event},
};
use futures_util::future::join_all;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use super::{plans::Scope, sql::args, sql::sql, *};
use crate::{Clock, Engine, new_secret};

pub struct Throwaway {
    pub url: String,
    pub folder: TempDir,
}

impl Throwaway {
    pub async fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let Ok(server) = std::env::var("COUNTERSIGN_TEST_POSTGRES") else {
            return Self { url: format!("sqlite://{}/test.db?mode=rwc", folder.path().display()), folder };
        };
        let name = new_secret("test_").unwrap();
        let mut db = PgConnection::connect(&server).await.unwrap();
        sqlx::query(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut db).await.unwrap();
        Self { url: format!("{}/{name}", server.rsplit_once('/').unwrap().0), folder }
    }

    pub async fn engine(&self, clock: Clock) -> (Engine, WorkspaceId) {
        let (engine, workspace) =
            (Engine::open(&self.url, "", clock).await.unwrap(), "acme".parse().unwrap());
        engine.create_workspace(&workspace, "Acme").await.unwrap();
        (engine, workspace)
    }
}

async fn numbers(engine: &Engine, id: &WorkspaceId) -> Vec<u64> {
    let all = receipts::Selection::Workspace { id, plans: Scope::All, and_its_own: true };
    let range =
        receipts::Range { after: None, before: None, newest_first: false, limit: 10_000, events: &[] };
    receipts::list(&mut engine.store.read(), all, range)
        .await
        .unwrap()
        .iter()
        .map(|receipt| receipt.number)
        .collect()
}

#[test]
fn the_two_sets_of_migrations_agree() {
    let tables = |migrator: &Migrator| -> Vec<(i64, String)> {
        let without_triggers = |text: &str| {
            text.split("\nCREATE TRIGGER")
                .next()
                .unwrap()
                .split("\nCREATE FUNCTION")
                .next()
                .unwrap()
                .replace(" WITHOUT ROWID", "")
                .replace(" BYTEA", " BLOB")
        };
        migrator
            .iter()
            .map(|migration| (migration.version, without_triggers(migration.sql.as_str())))
            .collect()
    };
    assert!(tables(&SQLITE)[0].1.contains("CREATE TABLE receipts"));
    assert_eq!(tables(&SQLITE), tables(&POSTGRES));
}

#[tokio::test(flavor = "multi_thread")]
async fn receipts_have_no_gaps_when_two_servers_write_and_some_transactions_give_up() {
    let database = Throwaway::new().await;
    let ((first, workspace), (second, _)) =
        (database.engine(Clock::system()).await, database.engine(Clock::system()).await);
    let write = |turn: u32| {
        let (engine, workspace) =
            (if turn.is_multiple_of(2) { &first } else { &second }.clone(), workspace.clone());
        tokio::spawn(async move {
            let mut ledger = Ledger::open(&engine, &workspace).await.unwrap();
            workspaces::create(ledger.db(), &format!("made-{turn}").parse().unwrap(), "").await.unwrap();
            ledger.record(Event::StopLifted, Actor::Server, About::default());
            ledger.record(Event::StopLifted, Actor::Server, About::default());
            match turn % 3 {
                0 => drop(ledger),
                1 => assert!(
                    sql("INSERT INTO workspaces (id) VALUES (NULL)", args![]).run(ledger.db()).await.is_err()
                ),
                _ => ledger.commit().await.unwrap(),
            }
        })
    };
    join_all((0..150).map(write)).await.into_iter().for_each(Result::unwrap);
    assert_eq!(numbers(&first, &workspace).await, (1..=100).collect::<Vec<_>>());
    let made = second.workspaces().await.unwrap();
    assert_eq!(made.len(), 51);
    assert!(
        made.iter().filter_map(|id| id.as_str().strip_prefix("made-")).all(|turn| turn
            .parse::<u32>()
            .unwrap()
            % 3
            == 2)
    );
}

#[tokio::test]
async fn receipts_cannot_be_changed_or_removed() {
    let database = Throwaway::new().await;
    let (engine, workspace) = database.engine(Clock::system()).await;
    let mut ledger = Ledger::open(&engine, &workspace).await.unwrap();
    ledger.record(Event::StopLifted, Actor::Server, About::default());
    ledger.commit().await.unwrap();
    for statement in ["UPDATE receipts SET body = '{}'", "DELETE FROM receipts"] {
        let error = sql(statement, args![]).run(&mut engine.store.write().await.unwrap()).await.unwrap_err();
        assert!(error.to_string().contains("append-only"), "{error}");
    }
    assert_eq!(numbers(&engine, &workspace).await, [1]);
}

#[tokio::test]
async fn a_database_from_a_later_version_is_refused() {
    let database = Throwaway::new().await;
    let (engine, _) = database.engine(Clock::system()).await;
    let mut tx = engine.store.write().await.unwrap();
    let later = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
        SELECT 9999, description, success, checksum, execution_time FROM _sqlx_migrations WHERE version = 1";
    sql(later, args![]).run(&mut tx).await.unwrap();
    tx.commit().await.unwrap();
    assert!(matches!(Store::open(&database.url).await, Err(crate::Error::LaterFormat)));
}

#[tokio::test]
async fn sqlite_syncs_every_commit() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(&format!("sqlite://{}/test.db?mode=rwc", folder.path().display())).await.unwrap();
    let mut tx = store.write().await.unwrap();
    let settings = sql(
        "SELECT synchronous, secure_delete, journal_mode FROM pragma_synchronous, pragma_secure_delete, pragma_journal_mode",
        args![],
    );
    let found = settings
        .first(&mut tx, |row| Ok((row.number::<i64>()?, row.number::<i64>()?, row.text::<String>()?)))
        .await
        .unwrap();
    assert_eq!(found, Some((2, 1, "wal".to_owned())));
}

#[tokio::test]
async fn a_queued_write_that_fails_takes_only_its_own_job_with_it() {
    let database = Throwaway::new().await;
    let (engine, workspace) = database.engine(Clock::system()).await;
    let job = async |turn: u32| {
        let mut ledger = Ledger::open(&engine, &workspace).await?;
        ledger.record(Event::StopLifted, Actor::Server, About::default());
        if !turn.is_multiple_of(3) {
            _ = sql("INSERT INTO workspaces (id) VALUES (NULL)", args![]).queue(ledger.db()).await;
        }
        if turn % 3 == 2 {
            _ = workspaces::all(ledger.db()).await;
        }
        ledger.commit().await
    };
    let kept: Vec<bool> = join_all((0..9).map(job)).await.iter().map(Result::is_ok).collect();
    assert_eq!(kept, [true, false, false].repeat(3));
    assert_eq!(numbers(&engine, &workspace).await, [1, 2, 3]);
}

#[tokio::test]
async fn a_commit_that_waits_for_company_goes_alone_if_none_comes() {
    let database = Throwaway::new().await;
    let (engine, _) = database.engine(Clock::system()).await;
    let mut tx = engine.store.write().await.unwrap();
    workspaces::create(&mut tx, &"late".parse().unwrap(), "").await.unwrap();
    tx.hand_in(writer::Haste::Soon).await.unwrap();
    assert_eq!(engine.workspaces().await.unwrap().len(), 2);
}
