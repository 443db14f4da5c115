//! The runner: takes each approved plan as far as it can go. The database is its queue.

mod ahead;
mod effect;
mod flight;
mod index;
mod observe;
mod own_writes;
mod read;
mod reconcile;
mod sweep;
mod verify;

use std::sync::Arc;

use contract::{
    gate::{Member, Standing},
    ids::{PlanId, StepId, WorkspaceId},
    manifest::{Node, Sealed},
    receipt::Actor,
    stop::Stop,
    time::{Span, Timestamp},
    vault::{Commitment, Sensitivity, Slot, Vault},
    vocabulary::StepStatus,
};
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Engine, Error, Result, Setup,
    catalog::Output,
    clock::random,
    plan::{Delay, Plan},
    store::{Ledger, agents::Agent, presence::ServerId, vault, vault::Holder},
    weak_map::WeakMap,
};

/// Stands for a step's tries where another would be pointless.
const NO_TRY_LEFT: u32 = u32::MAX;

#[derive(Default)]
pub struct Runner {
    turns: WeakMap<PlanId, tokio::sync::Mutex<()>>,
    full_blocks: index::FullBlocks,
    pub tasks: TaskTracker,
    pub closing: CancellationToken,
}

impl Runner {
    /// One task at a time works on a plan. This saves wasted calls; the gate's transaction is what prevents repeats.
    fn turn(&self, plan: &PlanId) -> Arc<tokio::sync::Mutex<()>> {
        self.turns.get_or_make(plan, Default::default)
    }
}

/// One task's work on one plan.
pub struct Run {
    engine: Engine,
    pub plan: Plan,
    pub vault: Vault,
    own_writes: own_writes::Log,
    pending: Vec<ahead::Pending>,
    /// An agent is waiting to take a step, so the reads before it are not left to another server.
    is_awaited: bool,
    _turn: OwnedMutexGuard<()>,
}

/// Whether the runner can go straight on.
#[derive(PartialEq, Eq)]
pub enum Next {
    Continue,
    Pause,
}

impl Engine {
    /// Has the runner look at a plan now.
    pub(crate) fn wake(&self, workspace: &WorkspaceId, plan: &PlanId) {
        self.spawn_run(workspace.clone(), plan.clone(), None);
    }

    fn spawn_run(&self, workspace: WorkspaceId, plan: PlanId, left_by: Option<ServerId>) {
        let (engine, turn) = (self.clone(), self.runner.turn(&plan));
        self.spawn_advance(plan.clone(), async move {
            let mut run = Run::load(engine, &workspace, &plan, turn.lock_owned().await).await?;
            if let Some(server) = left_by {
                run.take_over(server).await?;
            }
            Ok(run)
        });
    }

    fn spawn_advance(&self, plan: PlanId, run: impl Future<Output = Result<Run>> + Send + 'static) {
        self.runner.tasks.spawn(async move {
            // The plan's wake-up time brings it back.
            if let Err(error) = async { run.await?.advance().await }.await {
                tracing::error!(%plan, %error, "a plan could not be advanced");
            }
        });
    }

    pub(crate) async fn take_turn(&self, workspace: &WorkspaceId, plan: &PlanId) -> Result<Run> {
        let run = Run::load(self.clone(), workspace, plan, self.runner.turn(plan).lock_owned().await).await?;
        Ok(Run { is_awaited: true, ..run })
    }
}

impl Run {
    async fn load(
        engine: Engine,
        workspace: &WorkspaceId,
        id: &PlanId,
        turn: OwnedMutexGuard<()>,
    ) -> Result<Self> {
        let mut db = engine.store.read();
        let (plan, vault) =
            (engine.load_plan(&mut db, workspace, id).await?, vault::load(&mut db, id).await?);
        Ok(Self::new(engine, plan, vault, turn))
    }

    fn new(engine: Engine, plan: Plan, vault: Vault, turn: OwnedMutexGuard<()>) -> Self {
        let own_writes = own_writes::Log::of(&plan, &vault);
        Self { engine, plan, vault, own_writes, pending: Vec::new(), is_awaited: false, _turn: turn }
    }

    fn is_anothers(&self) -> bool {
        self.plan.claimed_by.is_some_and(|server| server != self.engine.store.server)
    }

    /// Does all that the server can do by itself, and returns once that is on disk.
    pub async fn advance(&mut self) -> Result<()> {
        let moves = async {
            while self.one_move().await? == Next::Continue {
                self.heed_commits(false).await?;
            }
            Ok(())
        };
        moves.await.and(self.heed_commits(true).await)
    }

    async fn one_move(&mut self) -> Result<Next> {
        if self.is_anothers() && (!self.is_awaited || self.plan.progress.flight.is_some()) {
            return Ok(Next::Pause);
        }
        let now = self.engine.now();
        if let Some(flight) = self.plan.progress.flight.clone() {
            return if flight.check_at.is_some_and(|at| now >= at) {
                self.follow(flight).await
            } else {
                Ok(Next::Pause)
            };
        }
        if self.engine.runner.closing.is_cancelled() {
            return Ok(Next::Pause);
        }
        if let Some((_, tries)) = self.plan.progress.audit.filter(|(at, _)| now >= *at) {
            return self.audit(tries).await;
        }
        if self.plan.is_behind(now, &self.setup().settings) {
            let mut ledger = self.open().await?;
            let has_changed = self.plan.catch_up(&mut ledger);
            ledger.commit_plan(&self.plan).await?;
            return Ok(if has_changed { Next::Continue } else { Next::Pause });
        }
        let is_put_off = self.plan.progress.delay.as_ref().is_some_and(|delay| now < delay.until);
        let Some(step) = self.plan.next_for_server().filter(|_| !is_put_off) else { return Ok(Next::Pause) };
        let sealed = self.plan.sealed()?;
        let node = node(&sealed, &step)?;
        if node.is_deferred_read() {
            self.read_in_turn(&sealed, node).await
        } else {
            self.send(&sealed, node, None).await
        }
    }

    fn setup(&self) -> Arc<Setup> {
        self.engine.setup(&self.plan.workspace)
    }

    /// Takes the workspace's lock, and refreshes the plan under it.
    pub async fn open(&mut self) -> Result<Ledger> {
        let mut ledger = Ledger::open(&self.engine, &self.plan.workspace).await?;
        let plan = ledger.plan(&self.plan.id).await?;
        // Another server may have taken steps meanwhile, or a commit have failed.
        if plan.progress.statuses.0 != self.plan.progress.statuses.0 {
            self.vault = vault::load(ledger.db(), &plan.id).await?;
            self.own_writes = own_writes::Log::of(&plan, &self.vault);
        }
        self.plan = plan;
        Ok(ledger)
    }

    /// Adds values to the plan's vault, and returns the commitment to the first.
    async fn keep(
        &mut self,
        ledger: &mut Ledger,
        values: Vec<(Slot, Sensitivity, Value)>,
    ) -> Result<Option<Commitment>> {
        let (mut added, seed) = (Vault::default(), random()?);
        let commitments: Vec<_> = values
            .into_iter()
            .map(|(slot, sensitivity, value)| added.put(&seed, slot, sensitivity, value))
            .collect();
        vault::save(ledger.db(), Holder::Plan(&self.plan.id), &added).await?;
        self.vault.extend(added.entries().map(|(slot, entry)| (slot.clone(), entry.clone())));
        Ok(commitments.first().copied())
    }

    async fn keep_output(&mut self, ledger: &mut Ledger, step: &StepId, output: Output) -> Result<()> {
        let private = (!output.private.is_empty())
            .then(|| (Slot::private_output(step), Sensitivity::Private, output.private.into()));
        let values =
            [(Slot::output(step), Sensitivity::Internal, output.open.into())].into_iter().chain(private);
        self.keep(ledger, values.collect()).await.map(drop)
    }

    fn tries(&self, step: &StepId) -> u32 {
        self.plan.progress.delay.as_ref().filter(|delay| delay.step == *step).map_or(0, |delay| delay.tries)
    }

    /// After a try that definitely did nothing: puts the step off, or stops the plan if it has had its tries.
    fn try_later(&mut self, ledger: &mut Ledger, step: &StepId, tries: u32, pause: Span, otherwise: Stop) {
        if tries < ledger.setup.settings.most_tries && !self.plan.state.has_ended() {
            self.plan.progress.delay =
                Some(Delay { step: step.clone(), tries, until: ledger.now + pause, is_held: false });
        } else {
            self.plan.set_status(step, StepStatus::Failed);
            self.plan.stop(ledger, Actor::Server, otherwise, None);
        }
    }
}

fn node<'a>(sealed: &'a Sealed, step: &StepId) -> Result<&'a Node> {
    sealed.node(step).ok_or(Error::Internal("a plan's progress names a step that its manifest lacks"))
}

/// 0.25 s, 1 s, 4 s and so on, up to 5 minutes.
fn back_off(tries: u32) -> Span {
    Span::milliseconds(250 << (2 * tries.saturating_sub(1).min(6))).min(Span::minutes(5))
}

/// How things stand under the workspace's lock.
struct Present {
    time: Timestamp,
    setup: Arc<Setup>,
    is_halted: bool,
    agent: Agent,
    members: Vec<Member>,
}

impl Present {
    async fn read(
        ledger: &mut Ledger,
        plan: &Plan,
        decisions: &[crate::store::decisions::Decision],
    ) -> Result<Self> {
        Ok(Self {
            time: ledger.now,
            setup: ledger.setup.clone(),
            is_halted: ledger.halt.is_some(),
            agent: crate::store::agents::get(ledger.db(), &plan.workspace, &plan.agent).await?,
            members: plan.members(ledger.db(), decisions).await?,
        })
    }

    fn standing<'a>(&'a self, plan: &'a Plan, node: &Node) -> Result<Standing<'a>> {
        let operation = self.setup.catalog.operation(node.operation.name.as_str());
        Ok(Standing {
            time: self.time,
            workspace: &plan.workspace,
            agent: &plan.agent,
            digest: plan.digest.ok_or(Error::Internal("a draft reached the gate"))?,
            workspace_stopped: self.is_halted,
            agent_stopped: self.agent.halt.is_some(),
            authority: &self.agent.authority,
            members: &self.members,
            policy: self.setup.policy.version,
            operation: operation.map(|operation| operation.id.revision),
            target: operation.map(|operation| &operation.system.target),
        })
    }
}
