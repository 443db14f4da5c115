//! An undo: the effects that happened, reversed from their snapshots.

use std::collections::HashMap;

use contract::{
    ids::StepId,
    json::Object,
    manifest::Node,
    vault::{Slot, Vault},
    vocabulary::Recovery,
};
use serde_json::{Value, json};

use crate::{
    Catalog,
    actions::rewrite::Rewrite,
    plan::{Fate, Observation, Plan},
};

fn kept(values: &Vault, slot: Slot) -> Object {
    values.value(&slot).and_then(Value::as_object).cloned().unwrap_or_default()
}

/// The step that undoes an effect, and what its record must still hold.
pub(super) fn reversal(
    plan: &Plan,
    node: &Node,
    values: &Vault,
    catalog: &Catalog,
) -> Option<(Value, Object)> {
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
pub(super) fn undo(
    plan: &Plan,
    values: &Vault,
    catalog: &Catalog,
    reason: Option<String>,
) -> (Rewrite, Vec<StepId>) {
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
