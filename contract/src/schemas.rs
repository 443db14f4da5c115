//! The contract as documents for other programs, generated from the types.

use schemars::schema_for;
use serde_json::{Value, json};

use crate::{
    json::Object,
    manifest::Manifest,
    problem::Code,
    proposal::ProposalDocument,
    receipt::{Event, Outcome, Receipt},
    stop::{Cause, StopReason},
    vocabulary::*,
};

pub fn document(name: &str) -> Option<Value> {
    Some(match name {
        "proposal" => schema_for!(ProposalDocument).into(),
        "manifest" => schema_for!(Manifest).into(),
        "receipt" => schema_for!(Receipt).into(),
        "vocabulary" => vocabulary(),
        _ => return None,
    })
}

fn vocabulary() -> Value {
    macro_rules! meanings {
        ($words:ty) => {
            <$words>::ALL
                .iter()
                .map(|word| (word.as_str().to_owned(), word.meaning().into()))
                .collect::<Object>()
        };
    }
    let cause = |cause: &Cause| {
        (cause.to_string(), json!({"stop_reason": cause.reason(), "sentence": cause.meaning()}))
    };
    json!({
        "node_kinds": meanings!(NodeKind),
        "edge_kinds": meanings!(EdgeKind),
        "effect_classes": meanings!(EffectClass),
        "recovery_classes": meanings!(Recovery),
        "labels": meanings!(Label),
        "requirements": meanings!(Requirement),
        "plan_states": meanings!(PlanState),
        "step_statuses": meanings!(StepStatus),
        "stop_reasons": meanings!(StopReason),
        "stop_causes": Cause::ALL.iter().map(cause).collect::<Object>(),
        "receipt_events": meanings!(Event),
        "outcomes": meanings!(Outcome),
        "settlements": meanings!(Settlement),
        "finding_labels": meanings!(crate::finding::FindingLabel),
        "roles": meanings!(Role),
        "problem_codes": meanings!(Code),
    })
}
