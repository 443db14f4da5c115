//! A remainder: the same proposal without the steps that are over.

use std::collections::{BTreeSet, HashSet};

use contract::{
    ids::StepId,
    json::Object,
    manifest::Node,
    problem::{Code, Problem},
    proposal::{Placeholder, Proposal, Step},
    vault::{Slot, Vault},
    vocabulary::NodeKind,
};
use serde_json::Value;

use crate::{
    Result,
    actions::rewrite::{Rewrite, Waits, expected_by, proposal_in, with_dependants},
    plan::{Fate, Plan},
    seal::Edited,
};

/// Also returns the effects that are over, and those that are lost with the doubtful ones.
pub(super) fn rest(plan: &Plan, values: &Vault, mut edited: Edited) -> Result<(Rewrite, Vec<StepId>)> {
    let mut document = proposal_in(values)?;
    let (proposal, past) = (Proposal::from_document(&document)?, Past::of(plan, values));
    let lost = past.lost_steps(&proposal)?;
    if plan.effects_with(Fate::DidNot, values).all(|node| lost.contains(&node.id)) {
        let detail = "All that is left depends on a step whose result is not confirmed.";
        let problem = Code::WrongState.because(detail, "Have the agent propose afresh.");
        return Err(problem.in_state(plan.state).into());
    }
    let is_left_out = |id: &StepId| past.over.contains(id) || lost.contains(id);
    let written = document.get("steps").and_then(Value::as_array).into_iter().flatten();
    let mut steps = Vec::new();
    for (step, written) in proposal.steps.iter().zip(written).filter(|(step, _)| !is_left_out(&step.id)) {
        let mut written = written.as_object().cloned().unwrap_or_default();
        past.unlink(step, &mut written, &lost);
        for field in past.fill_in_outputs(&mut written)? {
            edited.entry(step.id.clone()).or_default().insert(field);
        }
        steps.push(Value::Object(written));
    }
    if let Some(fields) = document.as_object_mut() {
        // The agent has had its turn, so the server runs the rest unless a value is the agent's to choose.
        let needs_agent = plan.effects_with(Fate::DidNot, values).any(Node::has_open_choice);
        fields.retain(|key, _| {
            ["purpose", "story", "budget", "findings"].contains(&key.as_str())
                || (key == "driver" && needs_agent)
        });
        fields.insert("steps".to_owned(), steps.into());
    }
    let left_out = plan.steps().filter(|(node, _)| node.kind().is_effect() && is_left_out(&node.id));
    Ok((
        Rewrite { document, edited, expected: expected_by(values)?, ..Rewrite::default() },
        left_out.map(|(node, _)| node.id.clone()).collect(),
    ))
}

struct Past<'a> {
    plan: &'a Plan,
    values: &'a Vault,
    /// The steps that have had their turn, or may have.
    over: BTreeSet<StepId>,
}

impl<'a> Past<'a> {
    fn of(plan: &'a Plan, values: &'a Vault) -> Self {
        let over = plan.steps().filter(|(node, status)| match node.kind() {
            NodeKind::Mutation | NodeKind::Disclosure => Fate::of(node, *status, values) != Fate::DidNot,
            kind => (kind == NodeKind::Wait || node.is_deferred_read()) && status.has_succeeded(),
        });
        Self { plan, values, over: over.map(|(node, _)| node.id.clone()).collect() }
    }

    fn output_of(&self, step: &StepId) -> Option<&Value> {
        self.values.value(&Slot::output(step))
    }

    /// A step cannot run without a value that was never confirmed, nor after a step that may not have happened.
    fn lost_steps(&self, proposal: &Proposal) -> Result<HashSet<StepId>, Problem> {
        let is_unconfirmed = |from: &StepId| self.over.contains(from) && self.output_of(from).is_none();
        let orphans = (proposal.steps.iter())
            .filter(|step| !self.over.contains(&step.id) && step.copied_from.iter().any(is_unconfirmed));
        let doubtful = self.plan.effects_with(Fate::Unsure, self.values).map(|node| node.id.clone());
        let lost: Vec<StepId> = orphans.map(|step| step.id.clone()).chain(doubtful).collect();
        with_dependants(proposal, &lost, Waits::PassOn)
    }

    /// Takes the steps that are over out of a step's dependencies, and out of a wait's those that are `lost`.
    fn unlink(&self, step: &Step, written: &mut Object, lost: &HashSet<StepId>) {
        for list in ["after", "derived_from"] {
            if let Some(ids) = written.get_mut(list).and_then(Value::as_array_mut) {
                ids.retain(|id| !id.as_str().is_some_and(|id| self.over.contains(id) || lost.contains(id)));
            }
        }
        let sources = written.get("derived_from").and_then(Value::as_array).map_or(0, Vec::len);
        if sources < step.derived_from.len() && step.join.is_some() {
            written.insert("join".to_owned(), if sources == 0 { Value::Null } else { "all".into() });
        }
        let undone = step.compensates.as_ref();
        if let Some(undone) =
            undone.filter(|undone| undone.plan.is_none() && self.over.contains(&undone.step))
        {
            written.insert("compensates".to_owned(), format!("{}/{}", self.plan.id, undone.step).into());
        }
    }

    /// Replaces each `$from` of a step that is over with what it gave. Returns those fields.
    fn fill_in_outputs(&self, written: &mut Object) -> Result<Vec<String>, Problem> {
        let mut filled = Vec::new();
        for (field, value) in written.get_mut("input").and_then(Value::as_object_mut).into_iter().flatten() {
            if let Some(Placeholder::From(from)) = Placeholder::read(value, "")?
                && self.over.contains(&from.step)
            {
                let output = self.output_of(&from.step);
                *value = output.and_then(|output| output.pointer(&from.pointer)).cloned().unwrap_or_default();
                filled.push(field.clone());
            }
        }
        Ok(filled)
    }
}
