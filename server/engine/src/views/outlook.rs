//! Steps that are bound to be stopped, because the waits before them outlast the deadline or a conclusion.

use std::collections::HashMap;

use contract::{
    ids::StepId,
    manifest::{Detail, Sealed, Sources},
    proposal::Join,
    time::Timestamp,
    vocabulary::{EffectClass, StepStatus},
};

use crate::plan::Plan;

/// Each such effect, with the reason.
pub fn doomed<'a>(plan: &Plan, sealed: &'a Sealed, now: Timestamp) -> HashMap<&'a StepId, &'static str> {
    let (mut ends, mut limits, mut doomed) = (HashMap::new(), HashMap::new(), HashMap::new());
    let is_lenient = |sources: &Sources| sources.join.is_some_and(|join| join != Join::All);
    let has_lenient_join = sealed.nodes.iter().filter_map(|node| node.sources()).any(is_lenient);
    let mut first_limit: Option<Timestamp> = None;
    for (node, status) in sealed.nodes.iter().zip(&plan.progress.statuses.0) {
        let start = sealed
            .prerequisites(&node.id)
            .iter()
            .filter_map(|needed| ends.get(needed))
            .copied()
            .fold(now, Timestamp::max);
        let needed = node.sources().into_iter().flat_map(|sources| {
            sources.copied.iter().chain(sources.declared.iter().filter(|_| !is_lenient(sources)))
        });
        let mut limit = needed.filter_map(|source| limits.get(source)).copied().min();
        let end = match &node.detail {
            Detail::Wait { duration } if *status == StepStatus::Pending => start + *duration,
            _ => plan.progress.waits.get(&node.id).copied().unwrap_or(start),
        };
        ends.insert(&node.id, end);
        if let Detail::Inference(inference) = &node.detail {
            limits.insert(
                &node.id,
                limit.map_or(inference.fresh_until, |limit| inference.fresh_until.min(limit)),
            );
            first_limit = first_limit.into_iter().chain([inference.fresh_until]).min();
        }
        if node.effects.contains(&EffectClass::Commitment) && !has_lenient_join {
            limit = first_limit;
        }
        if node.kind().is_effect() && *status == StepStatus::Pending {
            let reason = match limit {
                _ if start >= sealed.deadline => Some("The plan's deadline comes before this step can start"),
                Some(limit) if start >= limit => {
                    Some("A conclusion that it rests on will be too old by the time it can start")
                }
                _ => None,
            };
            doomed.extend(reason.map(|reason| (&node.id, reason)));
        }
    }
    doomed
}
