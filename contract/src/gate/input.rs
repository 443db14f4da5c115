//! The exact arguments of a step, rebuilt from the manifest and the vault.

use serde_json::Value;

use super::Asked;
use crate::{
    json::{self, Object},
    manifest::{Node, Term},
    stop::Cause,
    vault::{Slot, Vault},
};

/// The approved arguments. `chosen` supplies bounded run-time values, until a first attempt has frozen them.
pub fn approved_input(node: &Node, vault: &Vault, chosen: Option<&Object>) -> Result<Object, Cause> {
    let chosen = vault.value(&Slot::frozen(&node.id)).and_then(Value::as_object).or(chosen);
    let value_of = |field: &str, term: &Term| match term {
        Term::Value(value) => Ok(value.clone()),
        Term::Commitment(commitment) => {
            vault.open(&Slot::input(&node.id, field), commitment).cloned().ok_or(Cause::DigestMismatch)
        }
        Term::From(reference) => vault
            .value(&Slot::output(&reference.step))
            .and_then(|output| output.pointer(&reference.pointer).cloned())
            .ok_or(Cause::PrerequisiteNotDone),
        Term::Within(bounds) => chosen
            .and_then(|chosen| chosen.get(field))
            .filter(|value| bounds.admits(value))
            .cloned()
            .ok_or(Cause::InputChanged),
    };
    node.input.iter().map(|(field, term)| Ok((field.clone(), value_of(field, term)?))).collect()
}

/// The approved arguments, provided that they are what the agent asked for.
pub(super) fn check(node: &Node, vault: &Vault, asked: Option<&Asked>) -> Result<Object, Cause> {
    if asked.is_some_and(|asked| asked.call != node.operation.name.as_str()) {
        return Err(Cause::UndeclaredStep);
    }
    let input = approved_input(node, vault, asked.map(|asked| &asked.input))?;
    if asked.is_some_and(|asked| !json::same(&asked.input.clone().into(), &input.clone().into())) {
        return Err(Cause::InputChanged);
    }
    Ok(input)
}
