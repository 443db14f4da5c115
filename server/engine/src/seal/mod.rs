//! Sealing: from an untrusted proposal to the manifest that is shown, hashed and sent.

mod arguments;
mod checkpoints;
mod exposure;
pub mod fetch;
mod nodes;
mod parties;
mod resolve;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use arguments::{Known, KnownSteps};
use contract::{
    authority::Authority,
    budget::Budget,
    digest::Digest,
    ids::{AgentId, PersonId, RecordId, StepId, WorkspaceId},
    json::Object,
    manifest::{self, Decision, DelegationRef, Detail, Edge, Manifest, Node, Read, Revision, Sealed, Sequel},
    problem::{Code, Problem},
    proposal::{Action, Deadline, Graph, Proposal, Step},
    time::{Span, Timestamp},
    trace::TraceId,
    vault::{Sensitivity, Slot, Vault},
    vocabulary::{Label, Requirement, SequelKind},
};
pub use exposure::Runs;
pub use resolve::{Resolved, Resolver, unreadable};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::{exposure::Exposed, fetch::Fetcher, nodes::Builder, parties::Parties};
use crate::{
    Engine, Result, Setup,
    catalog::TemplateEntry,
    findings::Cited,
    store::{exposures::Exposure, people},
};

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

/// What views need besides the manifest. It is kept in the vault, since a contact's name is personal.
#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    pub subjects: BTreeMap<RecordId, String>,
    /// By `kind/id`.
    pub records: BTreeMap<String, String>,
    /// By `kind/id`, so that a plan which touches a person's record is found by their address.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub addresses: BTreeMap<String, String>,
    /// By `system.template`.
    pub templates: BTreeMap<String, TemplateEntry>,
    /// For each private read of an account's record: its owner, who alone among owners may have it revealed.
    pub private_to: BTreeMap<StepId, Option<PersonId>>,
    /// In an undo: the steps whose records had already changed when it was sealed.
    pub moved_on: BTreeSet<StepId>,
}

/// All that the dry run found out. The rest of sealing is a pure function of it.
pub struct Findings<'a> {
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
}

impl Findings<'_> {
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
        proposal.steps.iter().try_for_each(|step| resolver.operation(step).map(drop))?;
        let takes_a_turn = |step: &Step| match resolver.operation(step) {
            Ok(Some(operation)) => operation.entry.kind.is_effect(),
            _ => matches!(step.action, Action::Wait(_)),
        };
        let Graph { order, edges } = Graph::of(&proposal.steps, takes_a_turn)?;

        let mut known = std::mem::take(&mut request.pinned);
        if order.len() > fetch::READS_AT_ONCE {
            resolver
                .read_ahead(order.iter().copied().filter(|step| !known.contains_key(&step.id)).collect())
                .await;
        }
        let mut steps = Vec::with_capacity(order.len());
        for step in order {
            let resolved = resolver.step(step, &known).await?;
            known.insert(step.id.clone(), resolved.known());
            steps.push((step, resolved));
        }
        let parties = Parties::find(&resolver, &steps, proposal.subject.as_ref()).await?;
        let cited = self.cited(workspace, &proposal.findings).await?;

        let (mut db, now) = (self.store.read(), self.now());
        let delegator = &authority.delegation.terms.person;
        let owners = parties.owners(&mut db, workspace, delegator).await?;
        let is_undo = request.sequel.as_ref().is_some_and(|sequel| sequel.kind == SequelKind::Undo);
        let mut exposed = match is_undo {
            true => Exposed::to_nothing(workspace, agent),
            false => Exposed::find(&mut db, &request, &steps, &parties, now).await?,
        };
        exposed.earlier = exposed.earlier.or(request.inherited_exposure);
        let found = Findings {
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
        };
        let sealing = assemble(&request, found, edges)?;

        if sealing.sealed.decision().is_some() && sealing.sealed.verdict.requirement != Requirement::Forbidden
        {
            let nobody =
                |detail: &str| Code::NoReviewer.because(detail, "Ask an admin to give somebody that role.");
            if sealing.owners.contains(delegator)
                && !people::role(&mut db, workspace, delegator).await?.is_some_and(|role| role.can_own())
            {
                return Err(
                    nobody("The person whom this agent acts for must approve, and is not an owner.").into()
                );
            }
            if sealing.sealed.verdict.requirement == Requirement::OwnerAndManager
                && !people::has_manager_besides(&mut db, workspace, &sealing.owners).await?
            {
                return Err(nobody(
                    "This plan needs a manager besides its owner, and the workspace has none.",
                )
                .into());
            }
        }
        Ok(sealing)
    }
}

fn assemble(request: &Request, found: Findings, mut edges: BTreeSet<Edge>) -> Result<Sealing> {
    let Request { proposal, authority, .. } = *request;
    let fingerprint = fingerprint(request, &found, &edges);
    let analysis = verdict::analyse(&found)?;
    let requirement = analysis.verdict.requirement;
    let owners = owners(&found, requirement)?;
    let mut builder = Builder::new(&found, &analysis, deadline(&found, proposal.deadline)?, &request.seed);

    let purpose = builder.put(Slot::purpose(), builder.aside(), proposal.purpose.as_str().into());
    if let Some(story) = &proposal.story {
        builder.put(Slot::story(), builder.aside(), story.as_str().into());
    }
    builder.put(Slot::proposal(), Sensitivity::Working, request.document.clone());
    if !request.expected.is_empty() {
        builder.put(Slot::expected(), Sensitivity::Working, serde_json::to_value(&request.expected)?);
    }
    builder.put(Slot::questions(), Sensitivity::Working, serde_json::to_value(&analysis.questions)?);
    builder.put(Slot::names(), Sensitivity::Identity, serde_json::to_value(names(&found))?);

    let earlier = Detail::Read(Read { label: Label::Private, read_at: found.exposed.earlier, version: None });
    let mut nodes: Vec<Node> = found
        .shows_earlier_reads()
        .then(|| builder.built_in(StepId::earlier_reads(), earlier))
        .into_iter()
        .collect();
    nodes.extend(found.steps.iter().map(|(step, resolved)| builder.node(step, resolved, purpose)));
    edges.extend(analysis.assumed.iter().cloned());
    checkpoints::add_verification(&builder, &mut nodes, &mut edges);
    if matches!(requirement, Requirement::Owner | Requirement::OwnerAndManager) {
        let decision =
            Decision { owners: owners.clone(), manager: requirement == Requirement::OwnerAndManager };
        nodes = checkpoints::add_decisions(&builder, nodes, &mut edges, &decision);
    }
    let manifest = Manifest {
        format: manifest::FORMAT,
        workspace: request.workspace.clone(),
        agent: request.agent.clone(),
        delegation: DelegationRef {
            person: authority.delegation.terms.person.clone(),
            version: authority.delegation.version,
        },
        grant_version: authority.grant.version,
        policy: found.setup.policy.version,
        purpose,
        driver: proposal.driver,
        budget: budget(&nodes, &authority.grant.terms.per_plan, &proposal.budget)?,
        deadline: builder.deadline,
        revision: request.revision.clone(),
        sequel: request.sequel.clone(),
        findings: found.cited.citations.clone(),
        verdict: analysis.verdict.clone(),
        nodes,
        edges: edges.into_iter().collect(),
    };
    let vault = builder.vault;
    Ok(Sealing {
        sealed: Sealed::new(manifest)?,
        vault,
        owners,
        written_at: request.written_at.unwrap_or(found.now),
        exposures: found.exposed.own,
        fingerprint,
    })
}

fn owners(found: &Findings, requirement: Requirement) -> Result<Vec<PersonId>, Problem> {
    let has_effects = !found.parties.of_effect.is_empty();
    let ownerless = found.parties.subjects.iter().find(|(id, _)| !found.owners.contains_key(*id));
    if let Some((id, _)) = ownerless.filter(|_| has_effects && requirement != Requirement::Forbidden) {
        let fix = "Ask an admin to add that person as an owner, or give the account another owner.";
        return Err(
            Code::NoReviewer.because(format!("The owner of `{id}` is not an owner in this workspace."), fix)
        );
    }
    let mut owners: BTreeSet<&PersonId> = found.owners.values().collect();
    if found.parties.subjects.is_empty() {
        owners.insert(&found.authority.delegation.terms.person);
    }
    Ok(owners.into_iter().cloned().collect())
}

fn deadline(found: &Findings, stated: Option<Deadline>) -> Result<Timestamp, Problem> {
    let waits = found.steps.iter().fold(Span::ZERO, |sum, (_, resolved)| match resolved {
        Resolved::Wait(duration) => sum + *duration,
        _ => sum,
    });
    let deadline = match stated {
        Some(Deadline::At(deadline)) => deadline,
        Some(Deadline::In(span)) => found.now + span,
        None => found.now + waits + found.setup.settings.plan_lasts,
    };
    if deadline <= found.now {
        return Err(Code::InvalidValue
            .because("The deadline has passed.", "Give a later one, or leave it out.")
            .at("/deadline"));
    }
    Ok(deadline)
}

/// The plan's budget is what its nodes add up to, so nothing more can ever be spent.
fn budget(nodes: &[Node], granted: &Budget, stated: &Budget) -> Result<Budget, Problem> {
    let mut total = Budget::default();
    for node in nodes {
        total.add(&node.budget);
        for (limit, whose) in [(granted, "the agent's budget per plan"), (stated, "the plan's own `budget`")]
        {
            if let Some(part) = limit.exceeded_by(&total) {
                let problem = Code::OverBudget.because(
                    format!("This step takes `{part}` over {whose}."),
                    "Drop steps, or lower the amounts.",
                );
                return Err(problem
                    .at("/budget")
                    .in_step(&node.id)
                    .stopped_by(contract::stop::StopReason::EffectBudgetExhausted));
            }
        }
    }
    total.amount = total.amount.map(|amount| amount.min(arguments::UNREADABLE_AMOUNT));
    Ok(total)
}

fn names(found: &Findings) -> Names {
    let (mut names, mut records) = (Names::default(), BTreeSet::new());
    names.subjects.extend(found.parties.subjects.iter().map(|(id, party)| (id.clone(), party.name.clone())));
    for (step, resolved) in &found.steps {
        if let Resolved::Read(call, ..) = resolved
            && call.arguments.operation.entry.strictest_label() == Label::Private
        {
            names.private_to.extend(
                call.subjects().next().map(|subject| (step.id.clone(), found.owners.get(subject).cloned())),
            );
        }
        // A later step finds the record as the earlier ones leave it, which cannot be seen yet.
        let written = resolved
            .call()
            .and_then(|call| call.written())
            .filter(|record| records.insert((&record.kind, &record.id)));
        let now = written.map(|record| record.fetched.output.whole());
        let has_moved_on = |(expected, now): (&Object, Object)| {
            expected
                .iter()
                .any(|(field, value)| now.get(field).is_some_and(|now| !contract::json::agrees(value, now)))
        };
        names
            .moved_on
            .extend(found.expected.get(&step.id).zip(now).is_some_and(has_moved_on).then(|| step.id.clone()));
    }
    for call in found.steps.iter().filter_map(|(_, resolved)| resolved.call()) {
        let named = call
            .records
            .iter()
            .filter_map(|(_, record)| Some((format!("{}/{}", record.kind, record.id), record.name.clone()?)));
        names.records.extend(named);
        let addressed = call.records.iter().filter_map(|(_, record)| {
            Some((format!("{}/{}", record.kind, record.id), record.address.clone()?))
        });
        names.addresses.extend(addressed);
        let id = call.arguments.values.get(crate::catalog::template::NAME).and_then(Value::as_str);
        if let Some((id, template)) = id.zip(call.arguments.template.as_ref()) {
            names.templates.insert(format!("{}.{id}", call.arguments.operation.system.id), template.clone());
        }
    }
    names
}

fn fingerprint(request: &Request, found: &Findings, edges: &BTreeSet<Edge>) -> Digest {
    let step = |(step, resolved): &(&Step, Resolved)| {
        let action = match resolved {
            Resolved::Read(call, ..) | Resolved::Effect(call) => {
                json!([call.arguments.operation.id.name, call.arguments.values, call.arguments.later])
            }
            Resolved::Inference { value, fresh_for } => {
                json!([value, fresh_for, request.fresh_until.get(&step.id)])
            }
            Resolved::Wait(duration) => json!(duration),
        };
        json!([step.id, action, step.join])
    };
    let Proposal { purpose, driver, budget, deadline, .. } = request.proposal;
    let deadline = deadline.map(|deadline| format!("{deadline:?}"));
    let steps: Vec<Value> = found.steps.iter().map(step).collect();
    // An undo or a remainder is made once by other means, and may be made again after a rejection.
    let unique = request.sequel.as_ref().map(|_| Digest::of(request.seed));
    Digest::of_json(&json!([
        unique,
        request.workspace,
        request.agent,
        purpose,
        driver,
        budget,
        deadline,
        request.revision,
        found.cited.citations,
        steps,
        edges
    ]))
}
