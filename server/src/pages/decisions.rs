//! Approving, rejecting, withdrawing, stopping, reassigning, settling and taking note.

use app::pages::review::Attempt;
use contract::vocabulary::Choice;
use engine::{DecisionRequest, Reassignment, SettleRequest};

use super::{
    fields::{Form, Query},
    review::{conclude, inbox_address, next},
    visit::{Answer, PlanVisit, see_other},
};

pub async fn decide(visit: PlanVisit, Query(query): Query, Form(form): Form) -> Answer {
    let request = DecisionRequest {
        digest: form.required("digest")?,
        round: form.required("round")?,
        decision: form.required("decision")?,
        reason: form.optional("reason")?,
        looked_at: form.optional("looked_at")?,
    };
    let attempt = match request.decision {
        Choice::Approve => Attempt::Approve,
        Choice::Reject => Attempt::Reject,
        Choice::Withdraw => Attempt::Withdraw,
    };
    // Asked first, while this plan still has its place in the inbox.
    let onward = match (attempt, form.text("then")) {
        (Attempt::Approve, "next") => {
            let inbox = inbox_address(&visit, &query);
            Some(match next(&visit, &query).await? {
                Some(next) => inbox.at(visit.links().plan(&next.id).review()).with("approved", &visit.plan),
                None => inbox,
            })
        }
        _ => None,
    };
    let result = visit.engine.decide(&visit.caller, &visit.plan, request).await;
    if let (Some(onward), Ok(_)) = (onward, &result) {
        return Ok(see_other(&onward.to_string()));
    }
    conclude(&visit, attempt, &form, result).await
}

pub async fn stop(visit: PlanVisit, Form(form): Form) -> Answer {
    let result = visit.engine.stop_plan(&visit.caller, &visit.plan, form.text("reason")).await;
    conclude(&visit, Attempt::Stop, &form, result).await
}

pub async fn reassign(visit: PlanVisit, Form(form): Form) -> Answer {
    let request = Reassignment {
        from: form.optional("from")?,
        to: form.required("to")?,
        reason: form.text("reason").into(),
    };
    let result = visit.engine.reassign(&visit.caller, &visit.plan, request).await;
    conclude(&visit, Attempt::Reassign, &form, result).await
}

pub async fn acknowledge(visit: PlanVisit, Form(form): Form) -> Answer {
    let result = visit.engine.acknowledge(&visit.caller, &visit.plan).await;
    conclude(&visit, Attempt::Other, &form, result).await
}

pub async fn settle(visit: PlanVisit, Form(form): Form) -> Answer {
    let request = SettleRequest {
        step: form.optional("step")?,
        outcome: form.required("outcome")?,
        reason: form.text("reason").into(),
    };
    let result = visit.engine.settle(&visit.caller, &visit.plan, request).await;
    conclude(&visit, Attempt::Settle, &form, result).await
}
