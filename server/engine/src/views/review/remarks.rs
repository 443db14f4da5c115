//! What a review says beyond the manifest: how far the plan has come, and what stands in its way.

use std::collections::HashMap;

use contract::{
    ids::StepId,
    view::{Review, StepChange},
    vocabulary::{Choice, NodeKind, StepStatus},
};

use crate::{
    plan::Plan,
    views::{Reading, consequences::tile, outlook, steps::note},
    wording::count,
};

/// Adds what only the plan's progress knows.
pub fn progress(review: &mut Review, plan: &Plan) {
    let approved =
        review.seats.iter().filter(|seat| matches!(seat.decision, Some((Choice::Approve, _)))).count();
    for step in &mut review.steps {
        step.stop = review
            .plan
            .stop
            .as_ref()
            .filter(|stop| stop.step.as_ref() == Some(&step.id))
            .map(|stop| stop.sentence.clone());
        match (step.kind, step.status) {
            (NodeKind::Decision, StepStatus::Running) => {
                step.caption = format!("{approved} of {} approved", review.seats.len())
            }
            (NodeKind::Decision, StepStatus::Done) => step.caption = "Approved".to_owned(),
            (NodeKind::Decision, StepStatus::Failed) => step.caption = "Rejected".to_owned(),
            (NodeKind::Decision, StepStatus::Blocked) => step.caption = "Not decided".to_owned(),
            (NodeKind::Decision, _) => step.caption = "Asked after the wait".to_owned(),
            _ => {}
        }
        if let Some(until) = plan.progress.waits.get(&step.id) {
            step.caption = format!("Ends in {}", until.since(review.now).in_words());
        }
        if plan.progress.delay.as_ref().is_some_and(|delay| delay.is_held && delay.step == step.id) {
            let text = "Another plan did the same thing, and it is not yet known whether that happened";
            step.notes.insert(0, note("On hold", text, true));
        }
        if let Some(finding) =
            plan.progress.late_finding.as_ref().filter(|finding| finding.step.as_ref() == Some(&step.id))
        {
            step.stop = Some(finding.cause.meaning().to_owned());
        }
    }
}

/// Warns where the gate is bound to stop the plan.
pub fn obstacles(review: &mut Review, plan: &Plan, reading: &Reading) {
    let doomed = outlook::doomed(plan, reading.sealed, review.now);
    for step in &mut review.steps {
        step.notes.extend(doomed.get(&step.id).map(|why| note("Will not run", *why, true)));
    }
    let detail = if !doomed.is_empty() {
        format!("{} cannot run in time", count(doomed.len(), "action"))
    } else if !reading.names.moved_on.is_empty() && !plan.state.has_ended() {
        "A record has changed since".to_owned()
    } else {
        return;
    };
    review.consequences.stops = tile("It cannot finish", detail, true);
}

/// A person's revision reads the evidence again, but keeps the agent's conclusions.
pub fn revised(review: &mut Review, changes: &HashMap<StepId, StepChange>, is_by_a_person: bool) {
    review.steps.iter_mut().for_each(|step| step.change = changes.get(&step.id).copied());
    if is_by_a_person && review.steps.iter().any(|step| step.kind == NodeKind::Read && step.change.is_some())
    {
        let text = "This was worked out before the evidence changed. Check that it still holds";
        for step in review.steps.iter_mut().filter(|step| step.kind == NodeKind::Inference) {
            step.notes.push(note("Evidence changed", text, true));
        }
    }
}
