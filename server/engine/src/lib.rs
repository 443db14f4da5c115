//! The engine: sealing, policy, approvals, the runner and the verifier.
//!
//! Pages, the JSON API and the command line are thin over the methods of [`Engine`]. Each takes a
//! [`Caller`] and returns views that are already filtered for that caller's role.

mod actions;
mod caller;
mod catalog;
mod clock;
mod error;
mod outbound;
mod outbox;
mod personal;
mod plan;
mod policy;
mod proof;
mod run;
mod seal;
mod setup;
mod signals;
mod store;
mod views;
mod wording;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

pub use actions::*;
pub use caller::Caller;
pub use catalog::{Catalog, CatalogFile, Import, SetupError};
pub use clock::{Clock, random};
pub use connectors::client as http_client;
pub use contract::receipt::ReceiptQuery;
use contract::{
    digest::Digest,
    ids::{PlanId, WorkspaceId},
    manifest::Sealed,
    problem::Problem,
    time::Timestamp,
};
pub use error::{Error, Result};
pub use outbox::Outlets;
pub use personal::{ExportRequest, Inquiry, PersonRequest, RetentionRequest};
pub use policy::{DEFAULT as DEFAULT_POLICY, Policy, SCHEMA as POLICY_SCHEMA};
pub use proof::{Checkpoint, ExportedLines, ExportedRows, Signer, Sizes};
pub use setup::{Settings, Setup};
pub use views::{Feed, HistoryQuery, PlanQuery};

use crate::{
    catalog::OperationEntry,
    plan::Plan,
    policy::Rulebook,
    store::{Db, Store, definitions, plans},
};

/// Parsed manifests are kept up to this many bytes of their text.
const MANIFEST_CACHE_BYTES: usize = 2 << 20;

#[derive(Clone)]
pub struct Engine(Arc<Parts>);

pub struct Parts {
    store: Store,
    clock: Clock,
    public_url: String,
    signals: signals::Signals,
    runner: run::Runner,
    signer: OnceLock<Signer>,
    passwords: actions::Passwords,
    /// For a workspace that has not been configured.
    bare_setup: Arc<Setup>,
    setups: Mutex<HashMap<WorkspaceId, Arc<Setup>>>,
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
        let mut db = store.read().await?;
        let operations = definitions::all(&mut db)
            .await?
            .into_iter()
            .map(|(digest, entry)| (digest, Arc::new(entry)))
            .collect();
        let rulebooks = definitions::all(&mut db)
            .await?
            .into_iter()
            .map(|(digest, book)| (digest, Arc::new(book)))
            .collect();
        drop(db);
        Ok(Self(Arc::new(Parts {
            store,
            clock,
            public_url: public_url.trim_end_matches('/').to_owned(),
            signals: Default::default(),
            runner: Default::default(),
            signer: OnceLock::new(),
            passwords: Default::default(),
            bare_setup: Arc::new(
                Setup::bare().map_err(|_| Error::Internal("the empty policy is not valid"))?,
            ),
            setups: Mutex::default(),
            filed_setups: Mutex::default(),
            operations: Mutex::new(operations),
            rulebooks: Mutex::new(rulebooks),
            manifests: Mutex::default(),
        })))
    }

    /// Gives a workspace its catalog, policy and settings. Plans sealed under other versions stop at the gate.
    pub async fn configure(&self, workspace: &WorkspaceId, filed: Setup) -> Result<()> {
        let edits = store::edits::get(&mut *self.store.read().await?, workspace).await?;
        let setup = filed.with(&edits).map_err(|fault| {
            tracing::error!(%workspace, %fault, "the rules that an admin wrote are not valid");
            Error::Internal("a workspace's stored rules are not valid")
        })?;
        if setup.policy.version != filed.policy.version {
            tracing::info!(%workspace, "the policy that an admin published stands in for the installed one");
        }
        lock(&self.filed_setups).insert(workspace.clone(), Arc::new(filed));
        let entries: Vec<_> =
            setup.catalog.operations().map(|operation| (operation.id.revision, &operation.entry)).collect();
        let mut tx = self.store.write().await?;
        definitions::keep(&mut tx, entries.clone()).await?;
        definitions::keep(&mut tx, vec![(setup.policy.version, &setup.policy.rulebook)]).await?;
        tx.commit().await?;
        lock(&self.operations)
            .extend(entries.into_iter().map(|(revision, entry)| (revision, Arc::new(entry.clone()))));
        self.remember_rulebook(&setup.policy);
        lock(&self.setups).insert(workspace.clone(), Arc::new(setup));
        Ok(())
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Fails if the database does not answer.
    pub async fn check_health(&self) -> Result<()> {
        Ok(sqlx::Connection::ping(&mut *self.store.read().await?).await?)
    }

    fn setup(&self, workspace: &WorkspaceId) -> Arc<Setup> {
        lock(&self.setups).get(workspace).unwrap_or(&self.bare_setup).clone()
    }

    /// A version keeps the text that it first had, so that a later comment is in no earlier plan's record.
    fn remember_rulebook(&self, policy: &Policy) {
        lock(&self.rulebooks).entry(policy.version).or_insert_with(|| Arc::new(policy.rulebook.clone()));
    }

    fn filed_setup(&self, workspace: &WorkspaceId) -> Arc<Setup> {
        lock(&self.filed_setups).get(workspace).unwrap_or(&self.bare_setup).clone()
    }

    /// An operation as it was defined when a plan was sealed.
    fn entry(&self, revision: &Digest) -> Option<Arc<OperationEntry>> {
        lock(&self.operations).get(revision).cloned()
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
            plan.manifest = Some(Arc::new(Sealed::from_text(text)?));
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
