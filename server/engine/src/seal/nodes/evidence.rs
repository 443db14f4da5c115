//! Which reads an effect pins.

use std::collections::{BTreeMap, VecDeque};

use contract::{ids::StepId, manifest::*, proposal::Step};

use super::Builder;
use crate::seal::Resolved;

/// Besides its direct sources, an effect lists this many reads. See `Run::observe` for the others.
const EVIDENCE_PER_EFFECT: usize = 20;

impl Builder<'_> {
    /// All of its direct sources, then the nearest reads behind them, then the plan's other reads.
    pub(super) fn evidence(&self, step: &Step) -> Vec<Evidence> {
        let pinned = |(step, resolved): &(&Step, Resolved)| match resolved {
            Resolved::Read(_, Some(served), _) => Some((step.id.clone(), served.version.clone())),
            _ => None,
        };
        let mut evidence: BTreeMap<_, _> =
            step.sources().filter_map(|id| pinned(self.by_id.get(id)?)).collect();
        let mut queue: VecDeque<&StepId> = step.sources().take(EVIDENCE_PER_EFFECT).collect();
        for _ in 0..4 * EVIDENCE_PER_EFFECT {
            let Some(source) = queue
                .pop_front()
                .and_then(|id| self.by_id.get(id))
                .filter(|_| evidence.len() < EVIDENCE_PER_EFFECT)
            else {
                break;
            };
            evidence.extend(pinned(source));
            queue.extend(source.0.sources().take(EVIDENCE_PER_EFFECT));
        }
        // Evidence comes first in the graph's order.
        let is_evidence = |(_, resolved): &&(&Step, Resolved)| {
            matches!(resolved, Resolved::Read(..) | Resolved::Inference { .. })
        };
        for (id, version) in self.found.steps.iter().take_while(is_evidence).filter_map(pinned) {
            if evidence.len() >= EVIDENCE_PER_EFFECT {
                break;
            }
            evidence.insert(id, version);
        }
        evidence.into_iter().map(|(step, version)| Evidence { step, version }).collect()
    }
}
