//! A fresh server and sandbox CRM for one story, with a clock that can be moved on.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use contract::{
    authority::Grant,
    ids::{AgentId, PlanId},
    time::Span,
    view::PlanStatus,
    vocabulary::PlanState,
};
use engine::{
    Administrator::Operator, Caller, Clock, NewAgent, PlanQuery, Policy, Settings, Setup, new_secret,
};
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    demo::{CRM_CATALOG, Options, RunningDemo, SEED_FILE},
    installation::DATABASE_FILE,
};

const PATIENCE: Duration = Duration::from_secs(20);

/// A demo without plans, from which each story's folder is copied. It saves hashing the passwords again.
pub struct Blank {
    folder: TempDir,
    people: BTreeMap<String, Caller>,
    policy: String,
}

pub struct Stage<'a> {
    blank: &'a Blank,
    folder: TempDir,
    moved_on: Arc<AtomicI64>,
    pub demo: RunningDemo,
    crm: reqwest::Client,
    pub catalog: String,
    pub policy: String,
}

async fn start(folder: &Path, moved_on: &Arc<AtomicI64>) -> Result<RunningDemo> {
    let (moved_on, real) = (moved_on.clone(), Clock::system());
    let clock = Clock::new(move || real.now() + Span::milliseconds(moved_on.load(Ordering::Relaxed)));
    RunningDemo::start(Options {
        listen: ([127, 0, 0, 1], 0).into(),
        data: folder.to_owned(),
        database: None,
        clock,
        with_plans: false,
        with_history: false,
    })
    .await
}

impl Blank {
    pub async fn new(policy: String) -> Result<Self> {
        let folder = TempDir::new()?;
        let demo = start(folder.path(), &Arc::default()).await?;
        let mut people = BTreeMap::new();
        for (part, sign_in) in &demo.access.people {
            let person = demo.engine.check_password(&sign_in.email, &sign_in.password, "").await?.person;
            people.insert(part.clone(), demo.engine.person(&person, &demo.access.workspace).await?);
        }
        demo.stop().await;
        Ok(Self { folder, people, policy })
    }

    pub async fn stage(&self) -> Result<Stage<'_>> {
        let (folder, moved_on) = (TempDir::new()?, Arc::default());
        // The sandbox CRM seeds itself afresh.
        for file in [SEED_FILE, DATABASE_FILE] {
            std::fs::copy(self.folder.path().join(file), folder.path().join(file))?;
        }
        let demo = start(folder.path(), &moved_on).await?;
        let crm = engine::http_client(&demo.access.crm_url.parse()?).build()?;
        let stage = Stage {
            blank: self,
            folder,
            moved_on,
            demo,
            crm,
            catalog: CRM_CATALOG.to_owned(),
            policy: self.policy.clone(),
        };
        stage.configure().await?;
        Ok(stage)
    }
}

impl Stage<'_> {
    pub async fn configure(&self) -> Result<()> {
        let setup = Setup {
            outlets: Default::default(),
            catalog: self.demo.catalog(&self.catalog)?,
            policy: Policy::parse(&self.policy)?,
            settings: Settings::default(),
        };
        Ok(self.demo.engine.configure(&self.demo.access.workspace, setup).await?)
    }

    pub fn person(&self, part: &str) -> Result<&Caller> {
        self.blank.people.get(part).with_context(|| {
            format!("there is no `{part}`; use owner, second_owner, manager, compliance or admin")
        })
    }

    pub fn email(&self, part: &str) -> Result<&str> {
        Ok(&self.demo.access.people.get(part).with_context(|| format!("there is no `{part}`"))?.email)
    }

    /// An agent that may call everything, and has read nothing.
    pub async fn new_agent(&self, id: &AgentId) -> Result<Caller> {
        let (token, workspace) = (new_secret("csa_")?, &self.demo.access.workspace);
        let grant = Grant { operations: ["crm.*".to_owned()].into(), ..Grant::default() };
        self.demo
            .engine
            .add_agent(
                Operator(workspace),
                NewAgent { id, acts_for: self.email("owner")?, grant, token: &token },
            )
            .await?;
        Ok(self.demo.engine.agent(&token, workspace).await?)
    }

    pub fn pass(&self, time: Span) {
        self.moved_on.fetch_add(time.millis(), Ordering::Relaxed);
    }

    pub async fn crm(
        &self,
        method: reqwest::Method,
        path: &str,
        body: &impl serde::Serialize,
    ) -> Result<reqwest::Response> {
        Ok(self
            .crm
            .request(method, format!("{}/{path}", self.demo.access.crm_url))
            .json(body)
            .send()
            .await?
            .error_for_status()?)
    }

    /// The plan, once it is in `state` or can no longer get there.
    pub async fn reaching(&self, id: &PlanId, state: PlanState) -> Result<PlanStatus> {
        let (engine, reader) = (&self.demo.engine, self.person("compliance")?);
        let (mut feed, until) =
            (engine.feed(reader, Some(id.clone()), u64::MAX), std::time::Instant::now() + PATIENCE);
        loop {
            let plan = engine.status(reader, id).await?;
            if plan.state == state || plan.state.has_ended() || std::time::Instant::now() > until {
                return Ok(plan);
            }
            feed.changed().await;
        }
    }

    /// Restarts a year later, with the original catalog and policy, lets every plan end, and gives the target's log.
    pub async fn log_after_restart(mut self) -> Result<Vec<String>> {
        self.demo.stop().await;
        self.moved_on.fetch_add(Span::days(366).millis(), Ordering::Relaxed);
        self.demo = start(self.folder.path(), &self.moved_on).await?;
        let log = async {
            for plan in self.demo.engine.plans(self.person("compliance")?, &PlanQuery::default()).await?.items
            {
                let state = self.reaching(&plan.id, PlanState::Expired).await?.state;
                ensure!(state.has_ended(), "a year later, a plan is still {state}");
            }
            let log: Vec<Value> = self.crm(reqwest::Method::GET, "log", &()).await?.json().await?;
            Ok(log.iter().filter_map(|write| write.get("operation")?.as_str()).map(str::to_owned).collect())
        };
        let log = log.await;
        self.demo.stop().await;
        log
    }
}
