//! Sealing: from an untrusted proposal to the manifest that is shown, hashed and sent.

mod amounts;
mod arguments;
mod assemble;
mod checkpoints;
mod exposure;
pub mod fetch;
mod fingerprint;
mod known;
mod miss;
mod names;
mod nodes;
mod parties;
mod removals;
mod resolve;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use amounts::{size, size_of};
use contract::{
    authority::Authority,
    digest::Digest,
    ids::{AgentId, PersonId, RecordId, StepId, WorkspaceId},
    json::Object,
    manifest::{Revision, Sealed, Sequel},
    problem::Code,
    proposal::{Proposal, Step},
    time::Timestamp,
    trace::TraceId,
    vault::Vault,
    vocabulary::{Role, SequelKind},
};
pub use exposure::Runs;
pub use known::{Known, KnownSteps};
pub use miss::unreadable;
pub use names::Names;
pub use resolve::{Resolved, Resolver};
use serde_json::Value;

use self::assemble::assemble;
use crate::{
    Engine, Result, Setup,
    findings::Cited,
    store::{Db, exposures::Exposure, people},
};
use {exposure::Exposed, fetch::Fetcher, parties::Parties};

/// The input fields of each step that a person wrote.
pub type Edited = HashMap<StepId, BTreeSet<String>>;

pub struct Request<'a> {
    pub workspace: &'a WorkspaceId,
    pub agent: &'a AgentId,
    pub authority: &'a Authority,
    pub trace: &'a TraceId,
    /// The proposal's JSON, and the same once checked.
    pub document: &'a Value,
    pub proposal: &'a Proposal,
    /// A draft's reads, which stay as they were served.
    pub pinned: KnownSteps,
    pub revision: Option<Revision>,
    pub sequel: Option<Sequel>,
    /// In an undo: what each step's record must still hold, whatever it holds now.
    pub expected: HashMap<StepId, Object>,
    pub edited: Edited,
    /// An edit keeps the exposure of the plan that it starts from, however long ago that was.
    pub inherited_exposure: Option<Timestamp>,
    /// In an edit: when the agent wrote its text, which nothing that it has read since can have shaped.
    pub written_at: Option<Timestamp>,
    /// In an edit: the inferences' limits, which reading their sources again does not move.
    pub fresh_until: HashMap<StepId, Timestamp>,
    /// From which the vault's salts are drawn.
    pub seed: [u8; 32],
}

impl<'a> Request<'a> {
    /// A proposal that follows no other plan, and of which nothing has been read yet.
    pub fn new(
        workspace: &'a WorkspaceId,
        agent: &'a AgentId,
        authority: &'a Authority,
        trace: &'a TraceId,
        document: &'a Value,
        proposal: &'a Proposal,
        seed: [u8; 32],
    ) -> Self {
        Self {
            workspace,
            agent,
            authority,
            trace,
            document,
            proposal,
            pinned: Default::default(),
            revision: None,
            sequel: None,
            expected: Default::default(),
            edited: Default::default(),
            inherited_exposure: None,
            fresh_until: Default::default(),
            written_at: None,
            seed,
        }
    }
}

pub struct Sealing {
    pub sealed: Sealed,
    pub vault: Vault,
    /// Those who approve as owners, or who would.
    pub owners: Vec<PersonId>,
    pub exposures: Vec<Exposure>,
    pub written_at: Timestamp,
    /// The same for every equivalent order of the same steps.
    pub fingerprint: Digest,
}

/// All that the dry run found out. The rest of sealing is a pure function of it.
pub struct DryRun<'a> {
    cited: Cited,
    workspace: &'a WorkspaceId,
    agent: &'a AgentId,
    authority: &'a Authority,
    setup: &'a Setup,
    edited: &'a Edited,
    fresh_until: &'a HashMap<StepId, Timestamp>,
    expected: &'a HashMap<StepId, Object>,
    /// Its values come from snapshots, and none from the agent.
    is_undo: bool,
    now: Timestamp,
    steps: Vec<(&'a Step, Resolved)>,
    parties: Parties,
    owners: BTreeMap<RecordId, PersonId>,
    exposed: Exposed,
    counted_earlier: Vec<amounts::Counted>,
}

impl DryRun<'_> {
    /// A plan with no private read of its own gets a node that stands for the earlier ones.
    fn shows_earlier_reads(&self) -> bool {
        self.exposed.own.is_empty() && self.exposed.earlier.is_some()
    }
}

impl Engine {
    pub(crate) async fn seal(&self, mut request: Request<'_>) -> Result<Sealing> {
        let Request { workspace, agent, authority, proposal, .. } = request;
        let setup = self.setup(workspace);
        let fetcher = Fetcher::new(&setup.catalog, &self.clock, request.trace);
        let resolver = Resolver {
            setup: &setup,
            agent,
            grant: &authority.grant.terms,
            driver: proposal.driver,
            fetcher: &fetcher,
        };
        let (steps, edges) = resolver.plan(&proposal.steps, std::mem::take(&mut request.pinned)).await?;
        removals::refuse_later_use(&steps)?;
        let parties = Parties::find(&resolver, &steps, proposal.subject.as_ref()).await?;
        let cited = self.cited(workspace, &proposal.findings).await?;

        let (mut db, now) = (self.store.read(), self.now());
        let delegator = &authority.delegation.terms.person;
        let owners = parties.owners(&mut db, workspace, delegator).await?;
        let is_undo = request.sequel.as_ref().is_some_and(|sequel| sequel.kind == SequelKind::Undo);
        let mut exposed = match is_undo {
            true => Exposed::to_nothing(workspace, agent),
            false => {
                Exposed::find(&mut db, &request, &steps, &parties, setup.settings.repeated_words, now).await?
            }
        };
        exposed.earlier = exposed.earlier.or(request.inherited_exposure);
        let found = DryRun {
            cited,
            workspace,
            agent,
            authority,
            setup: &setup,
            edited: &request.edited,
            fresh_until: &request.fresh_until,
            expected: &request.expected,
            is_undo,
            now,
            steps,
            parties,
            owners,
            exposed,
            counted_earlier: self.counted_earlier(&mut db, workspace, request.sequel.clone()).await?,
        };
        let sealing = assemble(&request, found, edges)?;
        require_reviewers(&mut db, &sealing).await?;
        Ok(sealing)
    }
}

/// A plan that nobody could approve is refused now, rather than left to expire.
async fn require_reviewers(db: &mut Db, Sealing { sealed, owners, .. }: &Sealing) -> Result<()> {
    let Some(decision) = sealed.decision() else { return Ok(()) };
    let (workspace, delegator) = (&sealed.workspace, &sealed.delegation.person);
    let detail = if owners.contains(delegator)
        && !people::role(db, workspace, delegator).await?.is_some_and(Role::can_own)
    {
        "The person whom this agent acts for must approve, and is not an owner."
    } else if decision.manager && !people::has_manager_besides(db, workspace, owners).await? {
        "This plan needs a manager besides its owner, and the workspace has none."
    } else {
        return Ok(());
    };
    Err(Code::NoReviewer.because(detail, "Ask an admin to give somebody that role.").into())
}
