//! The emergency stop, for a plan, an agent or the workspace, and taking note of a plan that did not finish.

use contract::{
    ids::{AgentId, PlanId, WorkspaceId},
    problem::{Code, use_one_of},
    receipt::{About, Actor, Event},
    stop::Cause,
    view::PlanStatus,
    vocabulary::{PlanState, Role},
};

use super::{not_open, required_reason};
use crate::{
    Caller, Engine, Result,
    store::{
        Ledger, agents, plans, workspaces,
        workspaces::{Halt, HaltedBy},
    },
};

pub(crate) const MAY_HALT: [Role; 2] = [Role::Manager, Role::Admin];
const USE_THE_STOP: &str = "use the emergency stop";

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
        let (person, _) = caller.person_who_may(&MAY_HALT, USE_THE_STOP)?;
        self.halt(&caller.workspace, agent, (HaltedBy::Person(person.clone()), caller.actor()), reason).await
    }

    /// The same, for whoever can reach the database. Only a signed-in person can lift it.
    pub async fn operators_stop(
        &self,
        workspace: &WorkspaceId,
        agent: Option<&AgentId>,
        reason: &str,
    ) -> Result<Vec<PlanId>> {
        // No page lists the agents for an operator, so the refusal does.
        if let Some(agent) = agent
            && let known = agents::ids(&mut self.store.read(), workspace).await?
            && !known.contains(agent)
        {
            let fix = use_one_of(known.iter().map(AgentId::as_str));
            return Err(Code::NoSuchResource.because(format!("There is no agent `{agent}`."), fix).into());
        }
        self.halt(workspace, agent, (HaltedBy::Operator, Actor::Server), reason).await
    }

    async fn halt(
        &self,
        workspace: &WorkspaceId,
        agent: Option<&AgentId>,
        (by, actor): (HaltedBy, Actor),
        reason: &str,
    ) -> Result<Vec<PlanId>> {
        let reason = required_reason(reason)?;
        let mut ledger = Ledger::open(self, workspace).await?;
        // The stop after a restore also holds back erasure by age, so pressing again must not replace it.
        let standing = ledger.halt.clone().filter(|halt| agent.is_none() && halt.follows_restore());
        let halt = standing.unwrap_or(Halt { at: ledger.now, by, receipt: ledger.next_receipt() });
        switch(&mut ledger, agent, Some(halt), actor.clone(), &reason).await?;
        let cause = if agent.is_some() { Cause::AgentStopped } else { Cause::WorkspaceStopped };
        let live = plans::live(ledger.db(), workspace, agent).await?;
        for id in &live {
            let mut plan = ledger.plan(id).await?;
            plan.stop(&mut ledger, actor.clone(), cause.into(), None);
            ledger.save(&plan).await?;
        }
        ledger.commit().await.map(|()| live)
    }

    /// Admits new plans again. It revives none.
    pub async fn lift_stop(&self, caller: &Caller, agent: Option<&AgentId>, reason: &str) -> Result<()> {
        caller.person_who_may(&MAY_HALT, USE_THE_STOP)?;
        let reason = required_reason(reason)?;
        // Without recent checkpoints, the next loss would go unnoticed.
        if agent.is_none() && self.lost_checkpoint(&caller.workspace).await?.is_some() {
            let problem = Code::LogDiverged.because(
                "The stop stays on while the receipts do not match the last checkpoint that was signed.",
                "Ask the operator to start a new signing key.",
            );
            return Err(problem.into());
        }
        let mut ledger = Ledger::open(self, &caller.workspace).await?;
        switch(&mut ledger, agent, None, caller.actor(), &reason).await?;
        ledger.commit().await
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

/// Puts the stop on, or without a `halt` takes it off.
async fn switch(
    ledger: &mut Ledger,
    agent: Option<&AgentId>,
    halt: Option<Halt>,
    actor: Actor,
    reason: &str,
) -> Result<()> {
    let workspace = ledger.workspace.clone();
    let event = if halt.is_some() { Event::EmergencyStop } else { Event::StopLifted };
    match agent {
        Some(id) => {
            let agent = agents::get(ledger.db(), &workspace, id).await?;
            agents::update(ledger.db(), &workspace, &agents::Agent { halt, ..agent }).await?;
        }
        None => workspaces::set_halt(ledger.db(), &workspace, halt.as_ref()).await?,
    }
    let reason = Some(ledger.keep_reason(None, reason).await?);
    ledger.record(event, actor, About { agent: agent.cloned(), reason, ..About::default() });
    Ok(())
}
