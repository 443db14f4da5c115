//! Who is asking, and in which workspace. Only authentication makes a [`Caller`].

use contract::{
    digest::Digest,
    ids::{AgentId, PersonId, PlanId, WorkspaceId},
    problem::{Code, Problem},
    receipt::Actor,
    vocabulary::Role,
};

use crate::{
    Engine, Result,
    plan::Plan,
    store::{Ledger, agents, people, plans::Scope, workspaces},
};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Caller {
    pub(crate) workspace: WorkspaceId,
    pub(crate) who: Who,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Who {
    Person(PersonId, Role),
    Agent(AgentId),
}

impl Caller {
    pub fn workspace(&self) -> &WorkspaceId {
        &self.workspace
    }

    /// `None` for an agent.
    pub fn role(&self) -> Option<Role> {
        match self.who {
            Who::Person(_, role) => Some(role),
            Who::Agent(_) => None,
        }
    }

    pub(crate) fn actor(&self) -> Actor {
        match &self.who {
            Who::Person(id, role) => Actor::Person { id: id.clone(), role: *role },
            Who::Agent(id) => Actor::Agent { id: id.clone() },
        }
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        match &self.who {
            Who::Person(id, Role::Owner) => Scope::OwnedBy(id),
            Who::Person(_, Role::Manager | Role::Compliance) => Scope::All,
            Who::Person(_, Role::Admin) => Scope::Nothing,
            Who::Agent(id) => Scope::ProposedBy(id),
        }
    }

    /// The caller, if they are a person with one of `roles`. `action` completes "… cannot".
    pub(crate) fn person_who_may(&self, roles: &[Role], action: &str) -> Result<(&PersonId, Role), Problem> {
        match &self.who {
            Who::Person(id, role) if roles.contains(role) => Ok((id, *role)),
            who => {
                let they = if matches!(who, Who::Agent(_)) { "An agent" } else { "Your role" };
                let roles: Vec<&str> = roles.iter().map(|role| role.as_str()).collect();
                let fix = format!("This takes a signed-in person with the role {}.", roles.join(" or "));
                Err(Code::Forbidden.because(format!("{they} cannot {action}."), fix))
            }
        }
    }

    pub(crate) fn agent(&self) -> Result<&AgentId, Problem> {
        match &self.who {
            Who::Agent(id) => Ok(id),
            Who::Person(..) => Err(Code::Forbidden
                .because("Only an agent can do this.", "Send an agent's token as `Authorization: Bearer`.")),
        }
    }

    /// A plan that the caller cannot see does not exist, as far as they can tell.
    pub(crate) fn seeing(&self, plan: Plan) -> Result<Plan, Problem> {
        if self.scope().includes(&plan) { Ok(plan) } else { Err(Problem::no_such("plan")) }
    }
}

impl Engine {
    /// A signed-in person, with the role that they have in `workspace` now.
    pub async fn person(&self, id: &PersonId, workspace: &WorkspaceId) -> Result<Caller> {
        let mut db = self.store.read();
        let unknown = || Problem::no_such("workspace");
        // First, since it shows whether another process has changed the roles or the rules.
        let row = workspaces::get(&mut db, workspace).await?.ok_or_else(unknown)?;
        let role = people::role(&mut db, workspace, id).await?.ok_or_else(unknown)?;
        self.setup_of_edition(&mut db, workspace, row.edition).await?;
        Ok(Caller { workspace: workspace.clone(), who: Who::Person(id.clone(), role) })
    }

    /// The agent that holds `token`, in its own workspace.
    pub async fn holder_of(&self, token: &str) -> Result<Caller> {
        let mut db = self.store.read();
        let found = agents::by_token(&mut db, Digest::of(token)).await?;
        let (workspace, id) = found.ok_or_else(|| {
            Code::Unauthenticated.because("The token is not valid.", "Ask an admin for the agent's token.")
        })?;
        self.setup_of_edition(&mut db, &workspace.id, workspace.edition).await?;
        Ok(Caller { workspace: workspace.id, who: Who::Agent(id) })
    }

    /// The agent that holds `token`, if it belongs to `workspace`.
    pub async fn agent(&self, token: &str, workspace: &WorkspaceId) -> Result<Caller> {
        let caller = self.holder_of(token).await?;
        if caller.workspace == *workspace { Ok(caller) } else { Err(Problem::no_such("workspace").into()) }
    }

    /// Locks the caller's workspace, and gives one of their plans with whatever time has done to it.
    ///
    /// What time did is committed first, so that it stands even if the caller is then refused.
    pub(crate) async fn open_plan(&self, caller: &Caller, id: &PlanId) -> Result<(Ledger, Plan)> {
        loop {
            let mut ledger = Ledger::open(self, &caller.workspace).await?;
            let mut plan = caller.seeing(ledger.plan(id).await?)?;
            if !plan.catch_up(&mut ledger) {
                return Ok((ledger, plan));
            }
            self.commit_and_run(ledger, &plan).await?;
        }
    }

    /// One of the caller's plans. It never reads as it stood before its expiry, its deadline or a lapse.
    pub(crate) async fn read_plan(&self, caller: &Caller, id: &PlanId) -> Result<Plan> {
        let plan = caller.seeing(self.load_plan(&mut self.store.read(), &caller.workspace, id).await?)?;
        if plan.is_behind(self.now(), &self.setup(&caller.workspace).settings) {
            return Ok(self.open_plan(caller, id).await?.1);
        }
        Ok(plan)
    }
}
