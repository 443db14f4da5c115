//! An agent proposes a plan: it is sealed, then filed in one transaction.

use contract::{
    authority::Authority,
    ids::{AgentId, PlanId, WorkspaceId},
    manifest::Revision,
    problem::Code,
    proposal::{Proposal, parse_document},
    stop::Cause,
    time::Timestamp,
    trace::TraceId,
    view::PlanStatus,
};

use super::{file::Origin, repeats::RequestKey};
use crate::{
    Caller, Engine, Result,
    clock::random,
    plan::Plan,
    seal::Request,
    store::{Db, agents, people, workspaces},
};

/// What came with a request besides its body.
#[derive(Default)]
pub struct RequestContext {
    pub idempotency_key: Option<String>,
    pub trace: Option<TraceId>,
}

pub struct Proposed {
    pub plan: PlanStatus,
    /// False where an earlier plan answers a repeat.
    pub is_new: bool,
}

/// An agent's authority, if it may read and propose now.
pub(crate) async fn admitted(
    db: &mut Db,
    workspace: &WorkspaceId,
    agent: &AgentId,
    now: Timestamp,
) -> Result<Authority> {
    let halted = workspaces::is_halted(db, workspace).await?;
    let agent = agents::get(db, workspace, agent).await?;
    let halt = halted.then_some(Cause::WorkspaceStopped).or(agent.halt.map(|_| Cause::AgentStopped));
    if let Some(cause) = halt {
        return Err(Code::Stopped
            .because(cause.meaning(), "Nothing can be proposed until it is lifted.")
            .stopped_by(cause.reason())
            .into());
    }
    let has_left = people::role(db, workspace, &agent.authority.delegation.terms.person).await?.is_none();
    if let Some(cause) = agent.authority.in_force(now).err().or(has_left.then_some(Cause::DelegationChanged))
    {
        return Err(Code::Forbidden
            .because(cause.meaning(), "Ask an admin to renew the agent's authority.")
            .stopped_by(cause.reason())
            .into());
    }
    Ok(agent.authority)
}

pub(crate) fn trace_or_new(trace: Option<TraceId>) -> Result<TraceId> {
    trace.map_or_else(|| random().map(TraceId::from_random), Ok)
}

pub(super) fn revision_of(plan: &Plan) -> Revision {
    let number = plan
        .manifest
        .as_ref()
        .and_then(|sealed| sealed.revision.as_ref())
        .map_or(1, |revision| revision.number);
    Revision { of: plan.id.clone(), number: number.saturating_add(1), editor: None }
}

impl Engine {
    /// Seals a proposal, or begins a draft. A forbidden plan is a plan too.
    pub async fn propose(&self, caller: &Caller, body: &[u8], context: RequestContext) -> Result<Proposed> {
        let (workspace, agent) = (&caller.workspace, caller.agent()?);
        let document = parse_document(body)?;
        let proposal = Proposal::from_document(&document)?;
        let key =
            context.idempotency_key.map(|key| RequestKey::new(caller, &key.into(), &document)).transpose()?;
        if let Some(repeat) = self.repeat(caller, key).await? {
            return Ok(repeat);
        }
        let authority = admitted(&mut self.store.read(), workspace, agent, self.now()).await?;
        let trace = trace_or_new(context.trace)?;
        let origin = Origin { actor: caller.actor(), trace, key, draft: None };
        let (plan, is_new) = if proposal.draft {
            self.begin_draft(caller, document, &proposal, origin).await?
        } else {
            let request = self.request_of(caller, &authority, &origin.trace, &document, &proposal).await?;
            let sealing = self.seal(request).await?;
            self.file(sealing, origin).await?
        };
        Ok(Proposed { plan: self.status_of(caller, &plan).await?, is_new })
    }

    /// The plan that an earlier request with this key made.
    pub(super) async fn repeat(&self, caller: &Caller, key: Option<RequestKey>) -> Result<Option<Proposed>> {
        let Some(key) = key else { return Ok(None) };
        let Some(earlier) = key.earlier_plan(&mut self.store.read(), self.now()).await? else {
            return Ok(None);
        };
        Ok(Some(Proposed { plan: self.status(caller, &earlier).await?, is_new: false }))
    }

    /// The sealing request for an agent's own proposal. The other plans that it names must be the agent's.
    pub(super) async fn request_of<'a>(
        &self,
        caller: &'a Caller,
        authority: &'a Authority,
        trace: &'a TraceId,
        document: &'a serde_json::Value,
        proposal: &'a Proposal,
    ) -> Result<Request<'a>> {
        let other_plan = async |id: &PlanId| match self.read_plan(caller, id).await {
            Err(crate::Error::Refused(_)) => Ok(None),
            other => other.map(Some),
        };
        let mut revision = None;
        if let Some(id) = &proposal.revises {
            let unknown = Code::InvalidReference
                .because("This agent has no such plan.", "Name one of its own plans.")
                .at("/revises");
            let earlier = other_plan(id).await?.ok_or(unknown)?;
            if earlier.manifest.as_ref().is_some_and(|sealed| sealed.sequel.is_some()) {
                return Err(Code::Forbidden
                    .because(
                        "That plan is its owner's, and not the agent's to revise.",
                        "Propose a new plan.",
                    )
                    .at("/revises")
                    .into());
            }
            revision = Some(revision_of(&earlier));
        }
        for step in &proposal.steps {
            let Some((id, undone)) =
                step.compensates.as_ref().and_then(|undone| Some((undone.plan.as_ref()?, &undone.step)))
            else {
                continue;
            };
            let has_run = |plan: Plan| {
                plan.steps().any(|(node, status)| {
                    node.id == *undone && node.kind().is_effect() && status.has_succeeded()
                })
            };
            if !other_plan(id).await?.is_some_and(has_run) {
                let problem = Code::InvalidReference.because(
                    "This agent has no such finished effect.",
                    "Name an effect that one of its plans carried out.",
                );
                return Err(step.blame(problem, "/compensates").into());
            }
        }
        let request =
            Request::new(&caller.workspace, caller.agent()?, authority, trace, document, proposal, random()?);
        Ok(Request { revision, ..request })
    }
}
