//! One test's own server, database, sandbox CRM and clock.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use contract::time::Span;
use countersign::demo::{CRM_CATALOG, Options, RunningDemo};
use engine::{Clock, DEFAULT_POLICY, Policy, Settings, Setup};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use super::{Client, Json};

/// How long a test waits for a condition before it fails.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let mut looks = tokio::time::interval(Duration::from_millis(10));
    let looking = async {
        while !holds().await {
            looks.tick().await;
        }
    };
    tokio::time::timeout(PATIENCE, looking).await.unwrap();
}

pub struct World {
    pub demo: RunningDemo,
    pub folder: Arc<TempDir>,
    pub database: Option<String>,
    moved_on: Arc<AtomicI64>,
    pub anybody: Client,
    pub agent: Client,
    pub owner: Client,
    pub crm: Client,
}

/// A new PostgreSQL database's URL, or `None` for SQLite.
pub async fn new_database() -> Option<String> {
    let server = std::env::var("COUNTERSIGN_TEST_POSTGRES").ok()?;
    let name = engine::new_secret("test_").unwrap();
    let mut db = PgConnection::connect(&server).await.unwrap();
    sqlx::query(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut db).await.unwrap();
    Some(format!("{}/{name}", server.rsplit_once('/').unwrap().0))
}

pub async fn sign_in(url: &str, email: &str, password: &str) -> Client {
    let client = Client::new(url).with_header("origin", url);
    let reply = client.post("/api/v1/session", json!({"email": email, "password": password})).await;
    assert_eq!(reply.status, 200, "{}", reply.text);
    client.with_header("cookie", reply.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap())
}

impl World {
    pub async fn new() -> Self {
        Self::open(Arc::new(TempDir::new().unwrap()), new_database().await, Arc::default()).await
    }

    /// With the server's `settings`, in TOML.
    pub async fn with(settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join(countersign::config::FILE), settings).unwrap();
        Self::open(Arc::new(folder), new_database().await, Arc::default()).await
    }

    async fn open(folder: Arc<TempDir>, database: Option<String>, moved_on: Arc<AtomicI64>) -> Self {
        let (offset, real) = (moved_on.clone(), Clock::system());
        let clock = Clock::new(move || real.now() + Span::milliseconds(offset.load(Ordering::Relaxed)));
        let options = Options {
            listen: ([127, 0, 0, 1], 0).into(),
            data: folder.path().to_owned(),
            database: database.clone(),
            clock,
            with_plans: false,
            with_history: false,
        };
        let demo = RunningDemo::start(options).await.unwrap();
        let (access, anybody) = (&demo.access, Client::new(&demo.access.url));
        Self {
            agent: anybody.with_header("authorization", &format!("Bearer {}", access.agent_token)),
            owner: sign_in(&access.url, &access.people["owner"].email, &access.people["owner"].password)
                .await,
            crm: Client::new(&access.crm_url).with_header("content-type", "application/json"),
            anybody,
            demo,
            folder,
            database,
            moved_on,
        }
    }

    /// Stops the server, lets `downtime` pass, and starts it again on the same data.
    pub async fn restart(self, downtime: &str) -> Self {
        let Self { demo, folder, database, moved_on, .. } = self;
        demo.stop().await;
        moved_on.fetch_add(downtime.parse::<Span>().unwrap().millis(), Ordering::Relaxed);
        Self::open(folder, database, moved_on).await
    }

    /// Stops the server, and starts it again once `meanwhile` has had its folder and its database.
    pub async fn restart_after(self, meanwhile: impl FnOnce(&Path, &mut Option<String>)) -> Self {
        let Self { demo, folder, mut database, moved_on, .. } = self;
        demo.stop().await;
        meanwhile(folder.path(), &mut database);
        Self::open(folder, database, moved_on).await
    }

    /// Another server on the same PostgreSQL. Its CRM has the same records, and its own faults.
    pub async fn beside(&self) -> Self {
        Self::open(self.folder.clone(), self.database.clone(), self.moved_on.clone()).await
    }

    /// Another server's address, where the database can be shared. Otherwise this one's.
    pub async fn elsewhere(&self) -> (Option<Self>, String) {
        let other = if self.database.is_some() { Some(self.beside().await) } else { None };
        let url = other.as_ref().unwrap_or(self).demo.access.url.clone();
        (other, url)
    }

    /// `limits` are in TOML.
    pub fn limit(&self, limits: &str) {
        self.demo.engine.set_limits(toml::from_str(limits).unwrap());
    }

    pub fn pass(&self, time: &str) {
        self.moved_on.fetch_add(time.parse::<Span>().unwrap().millis(), Ordering::Relaxed);
    }

    pub fn step_back(&self, time: &str) {
        self.moved_on.fetch_sub(time.parse::<Span>().unwrap().millis(), Ordering::Relaxed);
    }

    /// Signs in as `manager`, `compliance`, `admin`, `owner` or `second_owner`.
    pub async fn person(&self, part: &str) -> Client {
        let person = &self.demo.access.people[part];
        sign_in(&self.demo.access.url, &person.email, &person.password).await
    }

    /// Replaces text in the CRM's catalog.
    pub async fn edit_catalog(&self, changes: &[(&str, &str)]) {
        self.configure(changes, "", |_| None).await;
    }

    /// The same, with `settings` in TOML and the secrets that they name.
    pub async fn configure(
        &self,
        changes: &[(&str, &str)],
        settings: &str,
        secret: impl Fn(&str) -> Option<String>,
    ) {
        let settings = Settings::parse(settings).unwrap();
        let text = changes.iter().fold(CRM_CATALOG.to_owned(), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        });
        let setup = Setup {
            catalog: self.demo.catalog(&text).unwrap(),
            policy: Policy::parse(DEFAULT_POLICY).unwrap(),
            outlets: engine::Outlets::open(&settings, secret).unwrap(),
            settings,
        };
        self.demo.engine.configure(&self.demo.access.workspace, setup).await.unwrap();
    }

    pub async fn approved(&self, proposal: Value) -> Value {
        self.owner.approve(&self.agent.propose(proposal).await).await
    }

    /// The database, behind the server's back.
    pub async fn open_database(&self) -> AnyConnection {
        let file = format!("sqlite://{}/countersign.db", self.folder.path().display());
        AnyConnection::connect(self.database.as_ref().unwrap_or(&file)).await.unwrap()
    }

    pub async fn completed(&self, proposal: Value) -> Value {
        self.agent.reaches(&self.approved(proposal).await, "completed").await
    }

    pub async fn grant(&self, terms: Value) {
        self.person("admin").await.put("agents/renewals-agent/grant", terms).await.ok();
    }

    /// What the CRM's own log says that Countersign wrote.
    pub async fn log(&self) -> Value {
        self.crm.get("/log").await.ok()
    }

    /// The CRM's action log, with each write's idempotency key.
    pub async fn actions(&self) -> Vec<Value> {
        let crm = self.crm.with_header("authorization", &format!("Bearer {}", self.demo.crm_token));
        crm.get("/actions").await.ok().list("/items").to_vec()
    }

    pub async fn writes(&self) -> Vec<Value> {
        self.log().await.each("", "operation")
    }

    pub async fn change(&self, record: &str, fields: Value) {
        self.crm.raw(Method::PATCH, &format!("/records/{record}"), fields.to_string()).await.ok();
    }

    pub async fn fault(&self, operation: &str, fault: &str, times: u32) {
        self.crm.post("/faults", json!({"operation": operation, "fault": fault, "times": times})).await.ok();
    }

    /// Returns once the CRM is holding a call.
    pub async fn held(&self) {
        assert!(!self.crm.get("/held?at_least=1").await.ok().list("").is_empty());
    }

    pub async fn release(&self) {
        self.crm.post("/release", json!({})).await.ok();
    }
}

pub const NOTHING: [&str; 0] = [];
pub const BOTH: [&str; 2] = ["update_opportunity", "send_email"];
