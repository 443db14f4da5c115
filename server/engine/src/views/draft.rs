//! A draft's steps so far. Their values are left out: until sealing, nothing has judged what they may give away.

use contract::{
    proposal::{Action, Step, parse_step},
    vault::Vault,
    view::{EdgeView, StepView},
    vocabulary::{EdgeKind, NodeKind, Role, StepStatus},
};

use super::steps::note;
use crate::{Catalog, Result, actions::drafted_steps, seal::Known, wording::label};

pub fn steps(
    catalog: &Catalog,
    values: &Vault,
    role: Role,
    has_ended: bool,
) -> Result<(Vec<StepView>, Vec<EdgeView>)> {
    let (mut steps, mut edges) = (Vec::<StepView>::new(), Vec::new());
    for drafted in drafted_steps(values)? {
        let step = parse_step(&drafted.document, String::new())?;
        let mut view = describe(catalog, &step, &drafted.known, role);
        if has_ended && view.status == StepStatus::Pending {
            view.status = StepStatus::Blocked;
        }
        let is_ordered = |view: &StepView| view.kind.is_effect() || view.kind == NodeKind::Wait;
        let previous =
            steps.iter().rfind(|other| is_ordered(other)).filter(|_| is_ordered(&view) && !step.independent);
        let mut order: Vec<_> = step.after.iter().chain(previous.map(|previous| &previous.id)).collect();
        order.dedup();
        let sources = step.sources().map(|from| (from, EdgeKind::DerivedFrom));
        for (from, kind) in sources.chain(order.into_iter().map(|from| (from, EdgeKind::MustPrecede))) {
            let private =
                kind == EdgeKind::DerivedFrom && steps.iter().any(|other| other.private && other.id == *from);
            view.private |= private;
            edges.push(EdgeView { from: from.clone(), to: step.id.clone(), kind, assumed: false, private });
        }
        steps.push(view);
    }
    Ok((steps, edges))
}

fn describe(catalog: &Catalog, step: &Step, known: &Known, role: Role) -> StepView {
    let operation = match &step.action {
        Action::Call { operation, .. } => catalog.operation(operation),
        Action::Infer { .. } | Action::Wait(_) => None,
    };
    let sentence = operation.and_then(|operation| operation.entry.sentence.as_ref());
    let mut title =
        sentence.map_or_else(|| label(step.id.as_str(), None), |text| text.replace("{subject}", "somebody"));
    let kind = match &step.action {
        Action::Call { .. } => match operation.map(|operation| operation.entry.kind) {
            Some(kind) if !kind.is_effect() => NodeKind::Read,
            Some(kind) if kind.leaves() => NodeKind::Disclosure,
            _ => NodeKind::Mutation,
        },
        Action::Infer { .. } => NodeKind::Inference,
        Action::Wait(duration) => {
            title = format!("Wait {}", duration.in_full());
            NodeKind::Wait
        }
    };
    let (record, private) = match known {
        // A draft is open to the person whom its agent acts for, who may not own what it has read.
        Known::Read(served, records) => (
            records.first().and_then(|(_, record)| record.name.clone()).filter(|_| role != Role::Owner),
            !served.output.private.is_empty(),
        ),
        _ => (None, false),
    };
    let is_done = matches!(known, Known::Read(..) | Known::Inference(_));
    let tag = match kind {
        NodeKind::Read if private => "Read · private",
        NodeKind::Read => "Read",
        NodeKind::Inference => "Agent's conclusion",
        NodeKind::Disclosure => "Leaves the workspace",
        NodeKind::Wait => "Wait",
        NodeKind::Mutation | NodeKind::Decision | NodeKind::Verification => "Changes a record",
    };
    StepView {
        id: step.id.clone(),
        kind,
        status: if is_done { StepStatus::Done } else { StepStatus::Pending },
        tag: tag.to_owned(),
        title: record.clone().unwrap_or(title),
        caption: if is_done { "In the draft" } else { "Only written down" }.to_owned(),
        record,
        accounts: Vec::new(),
        operation: operation.map(|operation| operation.id.name.to_string()),
        private,
        effects: Vec::new(),
        recovery: None,
        recipients: Vec::new(),
        fields: Vec::new(),
        notes: vec![note("Values", "Shown once the agent submits the plan and it has been checked", false)],
        checks: Vec::new(),
        stop: None,
        change: None,
    }
}
