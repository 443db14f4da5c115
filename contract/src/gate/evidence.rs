//! Whether what an effect rests on still holds: pinned fields, freshness limits and join rules.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::{Check, Discrepancy, Facts};
use crate::{
    ids::StepId,
    json::{self, Object},
    manifest::{Detail, Effect, Node, Sealed, Sources},
    proposal::Join,
    stop::{Cause, Stop},
    vocabulary::EffectClass,
};

/// What a plan's own finished effects did to one record, which does not make its evidence stale.
#[derive(Debug, Clone, Default)]
pub struct OwnWrites {
    /// The value written, or `None` where the catalog says only that the field changes.
    pub fields: BTreeMap<String, Option<Value>>,
    /// The catalog does not say what changes, so nothing can be compared.
    pub everything: bool,
}

/// The pinned fields whose value is no longer what the plan expects.
pub fn changed_fields(
    pinned: &Object,
    now: &Object,
    own: &OwnWrites,
    volatile: &BTreeSet<String>,
) -> Vec<String> {
    let has_changed = |(field, pinned): &(&String, &Value)| {
        let expected = own.fields.get(*field).map_or(Some(*pinned), Option::as_ref);
        !own.everything
            && !volatile.contains(*field)
            && expected
                .is_some_and(|expected| !json::agrees(expected, now.get(*field).unwrap_or(&Value::Null)))
    };
    pinned.iter().filter(has_changed).map(|(field, _)| field.clone()).collect()
}

pub(super) fn check(plan: &Sealed, node: &Node, effect: &Effect, facts: &Facts) -> Result<(), Stop> {
    let observed = facts.observed;
    let stop = |found: Discrepancy| Stop::at(&node.id, found.cause).with_fields(found.fields);
    if observed.records.len() != effect.records.len()
        || !effect.evidence.iter().all(|evidence| observed.evidence.contains_key(&evidence.step))
        || (effect.conditional && observed.version.is_none() && observed.records.iter().all(Check::is_ok))
    {
        return Err(stop(Cause::TargetUnavailable.into()));
    }
    observed.records.iter().cloned().collect::<Check>().map_err(stop)?;

    // One pass in the graph's order: a node fails by itself, or because too few of its sources hold.
    let mut failed: HashMap<&StepId, Discrepancy> = HashMap::new();
    for earlier in &plan.nodes {
        let verdict = match &earlier.detail {
            Detail::Inference(inference) if facts.standing.time >= inference.fresh_until => {
                Err(Cause::InferenceExpired.into())
            }
            Detail::Inference(inference) => joined(&inference.sources, &failed),
            _ => observed.evidence.get(&earlier.id).cloned().unwrap_or(Ok(())),
        };
        failed.extend(verdict.err().map(|found| (&earlier.id, found)));
    }
    joined(&effect.sources, &failed).map_err(stop)?;
    if failed.is_empty() { Ok(()) } else { undeclared(plan, node, &failed).map_err(stop) }
}

fn joined(sources: &Sources, failed: &HashMap<&StepId, Discrepancy>) -> Check {
    let mut lost = sources.declared.iter().filter_map(|source| failed.get(source));
    let spare = sources
        .declared
        .len()
        .saturating_sub(sources.join.unwrap_or(Join::All).needed_of(sources.declared.len()));
    sources
        .copied
        .iter()
        .find_map(|source| failed.get(source))
        .or(lost.nth(spare))
        .cloned()
        .map_or(Ok(()), Err)
}

/// Leaving an edge out gains nothing. Every read counts, as does an inference that nothing uses, and before
/// a commitment every inference. Only a join rule on the way to this effect excuses one.
fn undeclared(plan: &Sealed, effect: &Node, failed: &HashMap<&StepId, Discrepancy>) -> Check {
    let (mut on_the_way, mut used, mut excused) =
        (HashSet::from([&effect.id]), HashSet::new(), HashSet::new());
    for node in plan.nodes.iter().rev() {
        let leads_here = on_the_way.contains(&node.id);
        if leads_here {
            on_the_way.extend(plan.prerequisites(&node.id));
        }
        let Some(sources) = node.sources() else { continue };
        used.extend(sources.all());
        if excused.contains(&node.id) || (leads_here && spares_some(sources, failed)) {
            excused.extend(&sources.declared);
        }
    }
    let commits = effect.effects.contains(&EffectClass::Commitment);
    let counts = |node: &&Node| {
        let is_anothers = matches!(node.detail, Detail::Inference(_)) && used.contains(&node.id) && !commits;
        !is_anothers && !excused.contains(&node.id)
    };
    plan.nodes.iter().filter(counts).find_map(|node| failed.get(&node.id)).cloned().map_or(Ok(()), Err)
}

/// A join rule excuses the sources that it can spare only while it is met.
fn spares_some(sources: &Sources, failed: &HashMap<&StepId, Discrepancy>) -> bool {
    sources.join.is_some_and(|join| join != Join::All) && joined(sources, failed).is_ok()
}
