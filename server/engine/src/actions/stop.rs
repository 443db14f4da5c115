//! The emergency stop, for a plan, an agent or the workspace, and taking note of a plan that did not finish.

use contract::{
    ids::{AgentId, PlanId},
    problem::Code,
    receipt::{About, Event},
    stop::Cause,
    view::PlanStatus,
    vocabulary::{PlanState, Role},
};

use super::{not_open, required_reason};
use crate::{
    Caller, Engine, Result,
    store::{Ledger, agents, plans, workspaces, workspaces::Halt},
};

pub(crate) const MAY_HALT: [Role; 2] = [Role::Manager, Role::Admin];

impl Engine {
    /// A person stops a plan, or its agent cancels it. An admin may stop a plan that they cannot see.
    pub async fn stop_plan(&self, caller: &Caller, id: &PlanId, reason: &str) -> Result<Option<PlanStatus>> {
        let cause = match caller.role() {
            Some(_) => caller
                .person_who_may(&[Role::Owner, Role::Manager, Role::Admin], "stop a plan")
                .map(|_| Cause::PlanStopped)?,
            None => Cause::Cancelled,
        };
        let reason = required_reason(reason)?;
        let is_admin = caller.role() == Some(Role::Admin);
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let plan = ledger.plan(id).await?;
        let mut plan = if is_admin { plan } else { caller.seeing(plan)? };
        plan.catch_up(&mut ledger);
        if !plan.state.has_ended() {
            // An agent's words may repeat what it has read, so they are kept as private.
            let reason = Some(ledger.keep_reason_as(Some(id), &reason, caller.role().is_none()).await?);
            plan.stop(&mut ledger, caller.actor(), cause.into(), reason);
        }
        ledger.commit_plan(&plan).await?;
        match plan.state {
            PlanState::Stopped if is_admin => Ok(None),
            PlanState::Stopped => self.status_of(caller, &plan).await.map(Some),
            _ => Err(not_open(&plan).into()),
        }
    }

    /// Ends every live plan of the workspace, or of one agent, and admits no new one. Returns the plans that it ended.
    pub async fn emergency_stop(
        &self,
        caller: &Caller,
        agent: Option<&AgentId>,
        reason: &str,
    ) -> Result<Vec<PlanId>> {
        let mut ledger = self.switch(caller, agent, reason, true).await?;
        let cause = if agent.is_some() { Cause::AgentStopped } else { Cause::WorkspaceStopped };
        let live = plans::live(ledger.db(), &caller.workspace, agent).await?;
        for id in &live {
            let mut plan = ledger.plan(id).await?;
            plan.stop(&mut ledger, caller.actor(), cause.into(), None);
            ledger.save(&plan).await?;
        }
        ledger.commit().await.map(|()| live)
    }

    /// Admits new plans again. It revives none.
    pub async fn lift_stop(&self, caller: &Caller, agent: Option<&AgentId>, reason: &str) -> Result<()> {
        self.switch(caller, agent, reason, false).await?.commit().await
    }

    async fn switch(
        &self,
        caller: &Caller,
        agent: Option<&AgentId>,
        reason: &str,
        is_on: bool,
    ) -> Result<Ledger> {
        let (person, _) = caller.person_who_may(&MAY_HALT, "use the emergency stop")?;
        let reason = required_reason(reason)?;
        // Without recent checkpoints, the next loss would go unnoticed.
        if !is_on && agent.is_none() && self.lost_checkpoint(&caller.workspace).await?.is_some() {
            let problem = Code::LogDiverged.because(
                "The stop stays on while the receipts do not match the last checkpoint that was signed.",
                "Ask the operator to start a new signing key.",
            );
            return Err(problem.into());
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        let halt =
            is_on.then(|| Halt { at: ledger.now, by: Some(person.clone()), receipt: ledger.next_receipt() });
        match agent {
            Some(id) => {
                let agent = agents::get(ledger.db(), &caller.workspace, id).await?;
                agents::update(ledger.db(), &caller.workspace, &agents::Agent { halt, ..agent }).await?;
            }
            None => workspaces::set_halt(ledger.db(), &caller.workspace, halt.as_ref()).await?,
        }
        let about = About {
            agent: agent.cloned(),
            reason: Some(ledger.keep_reason(None, &reason).await?),
            ..About::default()
        };
        ledger.record(if is_on { Event::EmergencyStop } else { Event::StopLifted }, caller.actor(), about);
        Ok(ledger)
    }

    /// Takes a plan that was approved and did not finish off the list of those.
    pub async fn acknowledge(&self, caller: &Caller, id: &PlanId) -> Result<PlanStatus> {
        caller.person_who_may(&[Role::Owner, Role::Manager], "take note of a plan")?;
        let (mut ledger, mut plan) = self.open_plan(caller, id).await?;
        if plan.progress.flight.is_some() {
            let problem = Code::WrongState.because(
                "One of this plan's steps is still unconfirmed.",
                "It stays on the list until that is settled.",
            );
            return Err(problem.in_state(plan.state).into());
        }
        if std::mem::take(&mut plan.progress.needs_attention) {
            plan.record(&mut ledger, Event::Acknowledged, caller.actor(), About::default());
        }
        ledger.commit_plan(&plan).await?;
        self.status_of(caller, &plan).await
    }
}
