//! A transaction under one workspace's lock. Its receipts commit with the changes that they describe.

use std::sync::Arc;

use contract::{
    ids::{PlanId, WorkspaceId},
    problem::Problem,
    receipt::{self, About, Actor, Event, Receipt},
    time::Timestamp,
    vault::{Commitment, Sensitivity, Slot, Vault},
};
use tokio::task::JoinHandle;

use super::{Db, Tx, deliveries, holds, plans, receipts, vault, workspaces, workspaces::Halt, writer::Haste};
use crate::{Engine, Result, Setup, clock::random, outbound, outbox, plan::Plan};

pub struct Ledger {
    pub workspace: WorkspaceId,
    pub setup: Arc<Setup>,
    /// Read once the lock was held.
    pub now: Timestamp,
    pub halt: Option<Halt>,
    engine: Engine,
    tx: Tx,
    last_receipt: u64,
    /// The log as it stood when the lock was taken.
    tip: receipts::Tip,
    receipts: Vec<Receipt>,
    /// Each with the place of its receipt in `receipts`.
    outbound: Vec<(usize, outbound::Change)>,
}

/// A commit that is under way. Nothing may be sent, and nobody told, on the strength of it.
pub struct Commit(JoinHandle<Result<()>>);

impl Commit {
    pub fn is_over(&self) -> bool {
        self.0.is_finished()
    }

    /// Returns once it is on disk.
    pub async fn durable(self) -> Result<()> {
        self.0.await?
    }
}

impl Ledger {
    pub async fn open(engine: &Engine, workspace: &WorkspaceId) -> Result<Self> {
        let mut tx = engine.store.writer(Some(workspace)).begin(Some(workspace)).await?;
        let row =
            workspaces::locked(&mut tx, workspace).cloned().ok_or_else(|| Problem::no_such("workspace"))?;
        Ok(Self {
            workspace: workspace.clone(),
            setup: engine.setup_of_edition(&mut tx, workspace, row.edition).await?,
            now: engine.now(),
            halt: row.halt,
            engine: engine.clone(),
            tx,
            last_receipt: row.last_receipt,
            tip: receipts::Tip { size: row.last_receipt, tree_edge: row.tree_edge, latest_at: row.latest_at },
            receipts: Vec::new(),
            outbound: Vec::new(),
        })
    }

    pub fn db(&mut self) -> &mut Db {
        &mut self.tx
    }

    pub fn next_receipt(&self) -> u64 {
        self.last_receipt + 1
    }

    pub fn record(&mut self, event: Event, actor: Actor, about: About) -> u64 {
        self.last_receipt += 1;
        let (workspace, number) = (self.workspace.clone(), self.last_receipt);
        self.receipts.push(Receipt {
            format: receipt::FORMAT,
            workspace,
            number,
            at: self.now,
            event,
            actor,
            about,
        });
        number
    }

    /// Notes what the next receipt means for the list of what left the workspace.
    pub fn note_outbound(&mut self, change: Option<outbound::Change>) {
        self.outbound.extend(change.map(|change| (self.receipts.len(), change)));
    }

    /// Puts the reason for the next receipt in the vault: a plan's, or the workspace's own.
    pub async fn keep_reason(&mut self, plan: Option<&PlanId>, reason: &str) -> Result<Commitment> {
        self.keep_reason_as(plan, reason, false).await
    }

    pub async fn keep_reason_as(
        &mut self,
        plan: Option<&PlanId>,
        reason: &str,
        is_private: bool,
    ) -> Result<Commitment> {
        let sensitivity = if is_private { Sensitivity::Private } else { Sensitivity::Internal };
        let mut kept = Vault::default();
        let commitment = kept.put(&random()?, Slot::reason(self.next_receipt()), sensitivity, reason.into());
        let holder = plan.map_or_else(|| vault::Holder::Workspace(&self.workspace), vault::Holder::Plan);
        vault::save(&mut self.tx, holder, &kept).await?;
        Ok(commitment)
    }

    /// A plan of this workspace, as it stands under the lock.
    pub async fn plan(&mut self, id: &PlanId) -> Result<Plan> {
        self.engine.load_plan(&mut self.tx, &self.workspace, id).await
    }

    pub async fn save(&mut self, plan: &Plan) -> Result<()> {
        // Plans have their own copies, so nothing needs what was read and staged on a bench that has ended.
        if plan.progress.is_bench
            && plan.state.has_ended()
            && !holds::cover(&mut self.tx, &self.workspace, &plan.id).await?
        {
            vault::clear_drafted(&mut self.tx, &plan.id).await?;
        }
        let claim = plan.claim(self.engine.store.server);
        plans::update(&mut self.tx, plan, plan.wake_at(self.now, &self.setup.settings), claim).await
    }

    /// Saves one plan and commits.
    pub async fn commit_plan(mut self, plan: &Plan) -> Result<()> {
        self.save(plan).await?;
        self.commit().await
    }

    /// For a plan whose next transaction is about to follow, and may then share its commit.
    pub async fn start_commit(mut self, plan: &Plan) -> Result<Commit> {
        self.save(plan).await?;
        self.hand_in(Haste::Soon).await
    }

    pub async fn commit(self) -> Result<()> {
        self.hand_in(Haste::Now).await?.durable().await
    }

    /// The commit has a task of its own, so that it is logged and announced even if its caller has gone.
    async fn hand_in(mut self, haste: Haste) -> Result<Commit> {
        for (place, change) in &self.outbound {
            if let Some(receipt) = self.receipts.get(*place) {
                change.apply(&self.engine, &mut self.tx, receipt).await?;
            }
        }
        if !self.receipts.is_empty() {
            self.tip = receipts::append(&mut self.tx, &self.workspace, &self.tip, &self.receipts).await?;
            let letters = outbox::letters(&self.engine, &self.setup.outlets, &self.receipts)?;
            deliveries::add(&mut self.tx, &self.workspace, &letters, self.now).await?;
            outbox::notices::keep(&mut self.tx, &self.workspace, &self.setup, &self.receipts).await?;
        }
        workspaces::advance(&mut self.tx, &self.workspace, self.tip).await?;
        let (durable, engine, receipts) = (self.tx.hand_in(haste), self.engine, self.receipts);
        Ok(Commit(engine.runner.tasks.clone().spawn(async move {
            durable.await?;
            if !receipts.is_empty() {
                engine.report(&receipts);
                engine.signals.announce(&receipts);
            }
            Ok(())
        })))
    }
}
