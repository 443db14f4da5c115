//! Plans that an owner has the server write from one that has ended: its undo, and what is left of it.
//!
//! Each is an ordinary new plan, with its own verdict and approval.

use std::collections::{BTreeSet, HashMap};

use contract::{
    ids::{PersonId, PlanId, StepId},
    json::Object,
    manifest::{Node, Sequel},
    problem::{Code, Problem},
    proposal::{Placeholder, Proposal},
    vault::{Slot, Vault},
    view::PlanStatus,
    vocabulary::{NodeKind, PlanState, Recovery, Role, SequelKind},
};
use serde_json::{Value, json};

use super::{
    required_reason,
    rewrite::{Rewrite, earlier_edits, expected_by, proposal_in, with_dependants},
};
use crate::{
    Caller, Catalog, Engine, Result,
    plan::{Fate, Observation, Plan},
    seal::Edited,
    store::{Db, vault},
};

fn kept(values: &Vault, slot: Slot) -> Object {
    values.value(&slot).and_then(Value::as_object).cloned().unwrap_or_default()
}

impl Plan {
    fn effects_with<'a>(&'a self, fate: Fate, values: &'a Vault) -> impl Iterator<Item = &'a Node> {
        self.steps()
            .filter(move |(node, status)| node.kind().is_effect() && Fate::of(node, *status, values) == fate)
            .map(|(node, _)| node)
    }

    /// Whether there is anything for such a plan to do.
    pub(crate) fn calls_for(&self, kind: SequelKind, values: &Vault, catalog: &Catalog) -> bool {
        self.state.has_ended()
            && self.progress.flight.is_none()
            && !self.progress.has_erased_values
            && match kind {
                SequelKind::Undo => self
                    .effects_with(Fate::Happened, values)
                    .any(|node| reversal(self, node, values, catalog).is_some()),
                // One that never took effect is refreshed instead.
                SequelKind::Rest => {
                    self.has_taken_effect()
                        && self.state != PlanState::Rejected
                        && self.effects_with(Fate::DidNot, values).next().is_some()
                }
            }
    }

    pub(crate) fn is_owned_by(&self, person: &PersonId, role: Role) -> bool {
        role.can_own() && self.progress.owners.contains(person)
    }
}

impl Engine {
    /// The latest version of a plan's undo or remainder, unless that came to nothing and another may be made.
    pub(crate) async fn standing_sequel(
        &self,
        db: &mut Db,
        plan: &Plan,
        kind: SequelKind,
    ) -> Result<Option<Plan>> {
        let mut next = plan.progress.sequels.get(&kind).cloned();
        while let Some(id) = next {
            let sequel = self.load_plan(db, &plan.workspace, &id).await?;
            next = sequel.progress.superseded_by.clone();
            if next.is_none() && (!sequel.state.has_ended() || sequel.has_taken_effect()) {
                return Ok(Some(sequel));
            }
        }
        Ok(None)
    }

    /// Pressing again gives the plan that the first press made.
    pub async fn follow_with(
        &self,
        caller: &Caller,
        id: &PlanId,
        kind: SequelKind,
        reason: Option<&str>,
    ) -> Result<PlanStatus> {
        let (person, role) =
            caller.person_who_may(&[Role::Owner, Role::Manager], "undo or continue a plan")?;
        let reason = reason.filter(|reason| !reason.trim().is_empty()).map(required_reason).transpose()?;
        let plan = self.read_plan(caller, id).await?;
        let sealed = plan.sealed()?;
        if !plan.is_owned_by(person, role) {
            return Err(Code::Forbidden.because("Only a plan's owner can do this.", "Ask its owner.").into());
        }
        let mut db = self.store.read();
        let (values, earlier) =
            (vault::load(&mut db, id).await?, self.standing_sequel(&mut db, &plan, kind).await?);
        if let Some(earlier) = earlier {
            return self.status_of(caller, &caller.seeing(earlier)?).await;
        }
        let setup = self.setup(&plan.workspace);
        if !plan.calls_for(kind, &values, &setup.catalog) {
            return Err(nothing_to_do(&plan, kind).into());
        }
        let (mut rewrite, left_out) = match kind {
            SequelKind::Undo => undo(&plan, &values, &setup.catalog, reason),
            SequelKind::Rest => rest(&plan, &values, earlier_edits(&sealed))?,
        };
        rewrite.sequel = Some(Sequel { of: id.clone(), kind, by: person.clone(), left_out });
        self.propose_for(caller, &plan, rewrite).await
    }
}

fn nothing_to_do(plan: &Plan, kind: SequelKind) -> Problem {
    let (detail, fix) = match kind {
        _ if !plan.state.has_ended() => ("This plan has not ended.", "Stop it first, or let it finish."),
        _ if plan.progress.has_erased_values => {
            ("Values of this plan were erased.", "Have the agent propose afresh.")
        }
        _ if plan.progress.flight.is_some() => {
            ("One of this plan's steps is still unconfirmed.", "A manager settles that first.")
        }
        SequelKind::Undo => (
            "Nothing that this plan did can be undone from here.",
            "What was sent cannot be recalled. Put the rest right by hand.",
        ),
        SequelKind::Rest => {
            ("This plan has no remainder to propose.", "If none of it has run, refresh it instead.")
        }
    };
    Code::WrongState.because(detail, fix).in_state(plan.state)
}

/// The step that undoes an effect, and what its record must still hold.
fn reversal(plan: &Plan, node: &Node, values: &Vault, catalog: &Catalog) -> Option<(Value, Object)> {
    let operation = catalog
        .operation(node.operation.name.as_str())
        .filter(|operation| operation.system.target == node.target)?;
    let (entry, mut written) = (&operation.entry, kept(values, Slot::frozen(&node.id)));
    let (call, input) = match &entry.undo {
        _ if node.recovery == Recovery::Irreversible => return None,
        Some(undo) => {
            let output = kept(values, Slot::output(&node.id));
            let found = undo
                .from_output
                .iter()
                .map(|(field, source)| Some((field.clone(), output.get(source)?.clone())));
            (
                catalog.tool(&operation.system, &undo.call)?,
                found.chain(undo.input.clone().into_iter().map(Some)).collect::<Option<Object>>()?,
            )
        }
        None => (operation, operation.restoring(&written, &kept(values, Slot::snapshot(&node.id)))?),
    };
    written.retain(|field, _| entry.changes.as_ref() != Some(field));
    written.extend(Observation::of(node, values).into_iter().flat_map(|seen| seen.undo_fields));
    let step = json!({"id": node.id, "call": call.id.name, "input": input, "compensates": format!("{}/{}", plan.id, node.id)});
    Some((step, written))
}

/// The effects that happened, in reverse. Also returns those that happened, or may have, and cannot be undone.
fn undo(plan: &Plan, values: &Vault, catalog: &Catalog, reason: Option<String>) -> (Rewrite, Vec<StepId>) {
    let (mut steps, mut expected) = (Vec::new(), HashMap::new());
    let mut left_out: Vec<StepId> =
        plan.effects_with(Fate::Unsure, values).map(|node| node.id.clone()).collect();
    for node in plan.effects_with(Fate::Happened, values) {
        let Some((step, written)) = reversal(plan, node, values, catalog) else {
            left_out.push(node.id.clone());
            continue;
        };
        expected.insert(node.id.clone(), written);
        steps.insert(0, step);
    }
    let purpose = crate::wording::excerpt(&reason.unwrap_or_else(|| "Undo an earlier plan".to_owned()), 500);
    (
        Rewrite { document: json!({"purpose": purpose, "steps": steps}), expected, ..Rewrite::default() },
        left_out,
    )
}

/// The same proposal without the steps that are over. Also returns those, and what is lost with the doubtful ones.
fn rest(plan: &Plan, values: &Vault, mut edited: Edited) -> Result<(Rewrite, Vec<StepId>)> {
    let mut document = proposal_in(values)?;
    let proposal = Proposal::from_document(&document)?;
    let output_of = |step: &StepId| values.value(&Slot::output(step));
    let over: BTreeSet<&StepId> = (plan.steps())
        .filter(|(node, status)| match node.kind() {
            NodeKind::Mutation | NodeKind::Disclosure => Fate::of(node, *status, values) != Fate::DidNot,
            kind => (kind == NodeKind::Wait || node.is_deferred_read()) && status.has_succeeded(),
        })
        .map(|(node, _)| &node.id)
        .collect();
    // A step cannot run without a value that was never confirmed.
    let orphans = proposal.steps.iter().filter(|step| {
        !over.contains(&step.id)
            && step.copied_from.iter().any(|from| over.contains(from) && output_of(from).is_none())
    });
    // Nor can one that names a step which may not have happened.
    let doubtful = plan.effects_with(Fate::Unsure, values).map(|node| node.id.clone());
    let lost =
        with_dependants(&proposal, &orphans.map(|step| step.id.clone()).chain(doubtful).collect::<Vec<_>>())?;
    if plan.effects_with(Fate::DidNot, values).all(|node| lost.contains(&node.id)) {
        let detail = "All that is left depends on a step whose result is not confirmed.";
        return Err(Code::WrongState
            .because(detail, "Have the agent propose afresh.")
            .in_state(plan.state)
            .into());
    }
    let is_over = |id: &Value| id.as_str().is_some_and(|id| over.iter().any(|over| over.as_str() == id));
    let mut steps = Vec::new();
    for (step, written) in
        proposal.steps.iter().zip(document.get("steps").and_then(Value::as_array).into_iter().flatten())
    {
        let Some(mut written) =
            written.as_object().filter(|_| !over.contains(&step.id) && !lost.contains(&step.id)).cloned()
        else {
            continue;
        };
        for list in ["after", "derived_from"] {
            written
                .get_mut(list)
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|ids| ids.retain(|id| !is_over(id)));
        }
        let sources = written.get("derived_from").and_then(Value::as_array).map_or(0, Vec::len);
        if sources < step.derived_from.len() && step.join.is_some() {
            written.insert("join".to_owned(), if sources == 0 { Value::Null } else { "all".into() });
        }
        if let Some(undone) =
            step.compensates.as_ref().filter(|undone| undone.plan.is_none() && over.contains(&undone.step))
        {
            written.insert("compensates".to_owned(), format!("{}/{}", plan.id, undone.step).into());
        }
        for (field, value) in written.get_mut("input").and_then(Value::as_object_mut).into_iter().flatten() {
            if let Some(Placeholder::From(from)) = Placeholder::read(value, "")?
                && over.contains(&from.step)
            {
                *value = output_of(&from.step)
                    .and_then(|output| output.pointer(&from.pointer))
                    .cloned()
                    .unwrap_or_default();
                edited.entry(step.id.clone()).or_default().insert(field.clone());
            }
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
    let left_out = plan
        .steps()
        .filter(|(node, _)| node.kind().is_effect() && (over.contains(&node.id) || lost.contains(&node.id)));
    Ok((
        Rewrite { document, edited, expected: expected_by(values)?, ..Rewrite::default() },
        left_out.map(|(node, _)| node.id.clone()).collect(),
    ))
}
