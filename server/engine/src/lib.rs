//! The engine: sealing, policy, approvals, the runner and the verifier.
//!
//! Pages, the JSON API and the command line are thin over the methods of [`Engine`]. Each takes a
//! [`Caller`] and returns views that are already filtered for that caller's role.

mod actions;
mod caller;
mod candidates;
mod catalog;
mod clock;
mod cluster;
mod error;
mod findings;
mod in_force;
mod limits;
mod monitoring;
mod outbound;
mod outbox;
mod personal;
mod plan;
mod policy;
mod proof;
mod restored;
mod run;
mod seal;
mod setup;
mod signals;
mod store;
mod views;
mod weak_map;
mod wording;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

pub use actions::*;
pub use caller::Caller;
pub use catalog::{Catalog, CatalogFile, Import, SetupError};
pub use clock::{Clock, random};
pub use connectors::{client as http_client, is_loopback};
pub use contract::receipt::ReceiptQuery;
use contract::{
    digest::Digest,
    ids::{PlanId, WorkspaceId},
    manifest::Sealed,
    problem::Problem,
    time::Timestamp,
};
pub use error::{Error, Result};
pub use findings::{FindingQuery, Reported};
pub use limits::{Limits, OpenStream};
pub use outbox::Outlets;
pub use personal::{ExportRequest, Inquiry, PersonRequest, RetentionRequest};
pub use policy::{DEFAULT as DEFAULT_POLICY, Policy, SCHEMA as POLICY_SCHEMA};
pub use proof::{Checkpoint, ExportedLines, ExportedRows, Signer, Sizes};
pub use setup::{Settings, Setup};
pub use store::{
    backup::{Backup, Files},
    sqlite_url,
};
pub use views::{Bulletin, Feed, HistoryQuery, PageQuery, PlanQuery};

use crate::{
    catalog::OperationEntry,
    plan::Plan,
    policy::Rulebook,
    store::{Db, Store, plans},
};

/// Parsed manifests are kept up to this many bytes of their text.
const MANIFEST_CACHE_BYTES: usize = 512 << 10;

#[derive(Clone)]
pub struct Engine(Arc<Parts>);

pub struct Parts {
    store: Store,
    clock: Clock,
    public_url: String,
    signals: signals::Signals,
    tails: views::Tails,
    runner: run::Runner,
    cluster: cluster::Cluster,
    /// How many receipts each workspace had when it was last looked at for signing.
    signed_sizes: Mutex<HashMap<WorkspaceId, u64>>,
    signer: OnceLock<Signer>,
    passwords: actions::Passwords,
    limiter: limits::Limiter,
    observer: OnceLock<monitoring::Observer>,
    /// For a workspace that has not been configured.
    bare_setup: Arc<Setup>,
    setups: Mutex<HashMap<WorkspaceId, in_force::InForce>>,
    /// As the operator's files have them, without admins' edits.
    filed_setups: Mutex<HashMap<WorkspaceId, Arc<Setup>>>,
    operations: Mutex<HashMap<Digest, Arc<OperationEntry>>>,
    rulebooks: Mutex<HashMap<Digest, Arc<Rulebook>>>,
    manifests: Mutex<(usize, HashMap<PlanId, Arc<Sealed>>)>,
}

impl std::ops::Deref for Engine {
    type Target = Parts;
    fn deref(&self) -> &Parts {
        &self.0
    }
}

/// These locks guard plain maps, which a panic cannot leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    /// Opens the database and brings it up to date. Review links start with `public_url`.
    pub async fn open(database: &str, public_url: &str, clock: Clock) -> Result<Self> {
        let store = Store::open(database).await?;
        let engine = Self(Arc::new(Parts {
            store,
            clock,
            public_url: public_url.trim_end_matches('/').to_owned(),
            signals: Default::default(),
            tails: Default::default(),
            runner: Default::default(),
            cluster: Default::default(),
            signed_sizes: Mutex::default(),
            signer: OnceLock::new(),
            passwords: Default::default(),
            limiter: Default::default(),
            observer: OnceLock::new(),
            bare_setup: Arc::new(
                Setup::bare().map_err(|_| Error::Internal("the empty policy is not valid"))?,
            ),
            setups: Mutex::default(),
            filed_setups: Mutex::default(),
            operations: Mutex::default(),
            rulebooks: Mutex::default(),
            manifests: Mutex::default(),
        }));
        engine.learn_definitions(&mut engine.store.read()).await?;
        Ok(engine)
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// For an engine that was never started, and that is to sign nothing.
    pub async fn close(&self) {
        self.store.close().await;
    }

    /// Fails if the database does not answer.
    pub async fn check_health(&self) -> Result<()> {
        self.store.ping().await
    }

    async fn load_plan(&self, db: &mut Db, workspace: &WorkspaceId, id: &PlanId) -> Result<Plan> {
        let mut plan = plans::get(db, workspace, id).await?.ok_or_else(|| Problem::no_such("plan"))?;
        if plan.digest.is_none() {
            return Ok(plan);
        }
        plan.manifest = lock(&self.manifests).1.get(id).cloned();
        if plan.manifest.is_none() {
            let text =
                plans::manifest(db, id).await?.ok_or(Error::Internal("a sealed plan has no manifest"))?;
            let sealed = Sealed::from_text(text)?;
            if !self.knows_definitions_of(&sealed) {
                self.learn_definitions(db).await?;
            }
            plan.manifest = Some(Arc::new(sealed));
            self.remember_manifest(&plan);
        }
        Ok(plan)
    }

    fn remember_manifest(&self, plan: &Plan) {
        let Some(sealed) = &plan.manifest else { return };
        let (bytes, manifests) = &mut *lock(&self.manifests);
        if *bytes > MANIFEST_CACHE_BYTES {
            // Those that a runner or a request still holds stay.
            manifests.retain(|_, sealed| Arc::strong_count(sealed) > 1);
            *bytes = 0;
        }
        *bytes += sealed.text().len();
        manifests.insert(plan.id.clone(), sealed.clone());
    }
}
