//! What makes two proposals the same, so that a repeat is answered with the earlier plan.

use std::collections::BTreeSet;

use contract::{
    digest::Digest,
    manifest::Edge,
    proposal::{Proposal, Step},
};
use serde_json::{Value, json};

use super::{DryRun, Request, Resolved};

pub fn fingerprint(request: &Request, found: &DryRun, edges: &BTreeSet<Edge>) -> Digest {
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
