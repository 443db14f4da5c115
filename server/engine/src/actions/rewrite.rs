//! Proposals that a person makes from another plan: what edits, undos and remainders share.

use std::collections::{HashMap, HashSet};

use contract::{
    ids::StepId,
    json::Object,
    manifest::{Detail, Revision, Sealed, Sequel},
    problem::{Code, Problem},
    proposal::{Action, Proposal, Step},
    time::Timestamp,
    vault::{Slot, Vault},
    view::PlanStatus,
    vocabulary::SequelKind,
};
use serde::Deserialize;
use serde_json::Value;

use super::{file::Origin, propose::admitted};
use crate::{
    Caller, Engine, Error, Result,
    clock::random,
    plan::Plan,
    seal::{Edited, Request},
};

/// A proposal that a person has made from another plan.
#[derive(Default)]
pub(super) struct Rewrite {
    pub document: Value,
    pub edited: Edited,
    pub revision: Option<Revision>,
    pub sequel: Option<Sequel>,
    pub expected: HashMap<StepId, Object>,
    pub fresh_until: HashMap<StepId, Timestamp>,
}

impl Engine {
    /// Seals and files a plan that a person has made from `plan`, under the same agent's present authority.
    pub(super) async fn propose_for(
        &self,
        caller: &Caller,
        plan: &Plan,
        rewrite: Rewrite,
    ) -> Result<PlanStatus> {
        let Rewrite { document, edited, revision, sequel, expected, fresh_until } = rewrite;
        let authority = admitted(&mut self.store.read(), &plan.workspace, &plan.agent, self.now()).await?;
        let trace = plan.progress.trace.clone();
        let private_reads = plan.steps().filter_map(|(node, _)| match &node.detail {
            Detail::Read(read) if node.is_private() => read.read_at,
            _ => None,
        });
        let has_agents_values = sequel.as_ref().is_none_or(|sequel| sequel.kind != SequelKind::Undo);
        let request = Request {
            workspace: &plan.workspace,
            agent: &plan.agent,
            authority: &authority,
            trace: &trace,
            proposal: &Proposal::from_document(&document)?,
            document: &document,
            pinned: Default::default(),
            revision,
            sequel,
            expected,
            edited,
            inherited_exposure: private_reads.max().filter(|_| has_agents_values),
            fresh_until,
            written_at: Some(plan.progress.written_at),
            seed: random()?,
        };
        let sealing = self.seal(request).await?;
        let (made, _) =
            self.file(sealing, Origin { actor: caller.actor(), trace, key: None, draft: None }).await?;
        self.status_of(caller, &made).await
    }
}

/// The JSON that a plan was proposed as, or that a draft was begun with.
pub(super) fn proposal_in(values: &Vault) -> Result<Value> {
    values.value(&Slot::proposal()).cloned().ok_or(Error::Internal("a plan has lost its proposal"))
}

/// What an undo's records must still hold. No edit or refresh of the undo lets go of that.
pub(super) fn expected_by(values: &Vault) -> Result<HashMap<StepId, Object>> {
    Ok(values.value(&Slot::expected()).map(HashMap::deserialize).transpose()?.unwrap_or_default())
}

pub(super) fn earlier_edits(sealed: &Sealed) -> Edited {
    let edits = sealed.nodes.iter().filter_map(|node| match &node.detail {
        Detail::Inference(inference) if inference.edited => Some((node.id.clone(), Default::default())),
        _ => node
            .effect()
            .filter(|effect| !effect.edited.is_empty())
            .map(|effect| (node.id.clone(), effect.edited.clone())),
    });
    edits.collect()
}

/// Whether a step that names a wait depends on the steps that the wait names.
#[derive(PartialEq)]
pub(super) enum Waits {
    Shield,
    PassOn,
}

/// Steps go with those that they name. Merely being written later is no dependency.
pub(super) fn with_dependants(
    proposal: &Proposal,
    steps: &[StepId],
    waits: Waits,
) -> Result<HashSet<StepId>, Problem> {
    if let Some(unknown) = steps.iter().find(|id| proposal.steps.iter().all(|step| step.id != **id)) {
        return Err(Code::UnknownStep
            .because(format!("The plan has no step `{unknown}` to drop."), "Choose one of its steps.")
            .at("/drop"));
    }
    let is_wait = |step: &&Step| matches!(step.action, Action::Wait(_));
    let mut dependants: HashMap<&StepId, Vec<&StepId>> = HashMap::new();
    for step in proposal.steps.iter().filter(|step| waits == Waits::PassOn || !is_wait(step)) {
        step.dependencies().for_each(|(needed, _)| dependants.entry(needed).or_default().push(&step.id));
    }
    let (mut dropped, mut queue) = (HashSet::new(), steps.iter().collect::<Vec<_>>());
    while let Some(step) = queue.pop() {
        if dropped.insert(step.clone()) {
            queue.extend(dependants.remove(step).unwrap_or_default());
        }
    }
    // A wait stays, since dropping it would bring forward whatever is behind it.
    for wait in proposal.steps.iter().filter(is_wait).filter(|wait| !steps.contains(&wait.id)) {
        dropped.remove(&wait.id);
    }
    Ok(dropped)
}
