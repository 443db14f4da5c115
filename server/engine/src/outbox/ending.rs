//! The message that says a plan has ended.

use contract::{
    receipt::{Event, Receipt},
    view::{Ending, PlanEnded},
    vocabulary::PlanState,
};

use crate::Engine;

/// `None` unless this is the receipt with which a sealed plan came to an end state.
pub(super) fn of(engine: &Engine, receipt: &Receipt) -> Option<PlanEnded> {
    let about = &receipt.about;
    let state = about.state?;
    let ending_event = match state {
        PlanState::Forbidden => Event::Sealed,
        PlanState::Completed => Event::Completed,
        PlanState::Stopped => Event::Stopped,
        PlanState::Rejected => Event::Rejected,
        PlanState::Expired => Event::Expired,
        PlanState::Superseded => Event::Superseded,
        PlanState::Draft
        | PlanState::AwaitingApproval
        | PlanState::Running
        | PlanState::Waiting
        | PlanState::Reconciling => return None,
    };
    let plan = about.plan.clone().filter(|_| receipt.event == ending_event)?;
    let data = Ending {
        review_url: engine.link_to(&receipt.workspace, &plan),
        workspace: receipt.workspace.clone(),
        plan,
        agent: about.agent.clone()?,
        state,
        digest: about.digest?,
        stop_reason: about.stop_reason,
        verification: about.verification,
        superseded_by: about.related_plan.clone().filter(|_| state == PlanState::Superseded),
        receipt: receipt.number,
        trace_id: about.trace_id.clone(),
    };
    Some(PlanEnded { r#type: format!("plan.{state}"), timestamp: receipt.at, data })
}
