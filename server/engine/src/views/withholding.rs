//! What is withheld from one reader now, besides what was at sealing.

use contract::{
    ids::StepId,
    manifest::{Effect, Node},
    vault::{Sensitivity, Slot, Vault},
    vocabulary::Role,
};

use crate::{
    Caller, Result,
    caller::Who,
    catalog::template,
    plan::Plan,
    seal::Names,
    store::{Db, vault},
};

/// A plan's vault, with each value as restricted as it is for this caller at this moment.
pub async fn values_for(db: &mut Db, caller: &Caller, plan: &Plan) -> Result<Vault> {
    let mut values = vault::load(db, &plan.id).await?;
    // Private-derived text was shown because it was up for approval. If it never ran, it no longer is.
    for (node, _) in plan
        .steps()
        .filter(|(node, status)| plan.state.has_ended() && node.is_private() && !status.may_have_happened())
    {
        let Some(effect) = node.effect() else { continue };
        for field in node.input.keys().filter(|field| is_free_text(node, effect, field)) {
            values.restrict(&Slot::input(&node.id, field), Sensitivity::Private);
        }
    }
    if let Who::Person(reader, Role::Owner) = &caller.who {
        let names = Names::kept_in(&values);
        let stands_in_for =
            |owner| plan.progress.former_owners.contains(owner) && plan.progress.owners.contains(reader);
        let others = names
            .private_to
            .iter()
            .filter(|(_, owner)| owner.as_ref().is_none_or(|owner| owner != reader && !stands_in_for(owner)));
        others.for_each(|(step, _): (&StepId, _)| {
            values.restrict(&Slot::private_output(step), Sensitivity::Working)
        });
    }
    Ok(values)
}

/// Known contacts and a template's words hold nothing of the agent's.
fn is_free_text(node: &Node, effect: &Effect, field: &str) -> bool {
    let is_from_template = node.input.contains_key(template::SLOTS) && template::RENDERED.contains(&field);
    !is_from_template
        && !effect.recipients.iter().any(|list| list.field == field && !list.known.contains(&false))
}
