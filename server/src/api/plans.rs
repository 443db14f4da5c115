//! Calls on plans.

use std::time::Duration;

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use contract::{
    ids::PlanId,
    problem::Code,
    proposal::{ProposalDocument, StepDocument},
    view::{Page, PlanRow, PlanStatus, Revealed, Review, StepAnswer},
    vocabulary::{PlanState, SequelKind},
};
use engine::{
    AttemptRequest, DecisionRequest, Edit, PlanQuery, Proposed, Reassignment, RequestContext, RevealRequest,
    SettleRequest,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Answer,
    extract::{Body, Call, IdempotencyKey, OfPlan, Params, RawBody, Reason, Traced},
    table::{Describe, Operation},
};
use crate::telemetry::RequestTrace;

/// 201 with a new plan, or 200 where an earlier plan answers a repeat.
pub struct Created(Proposed);

impl IntoResponse for Created {
    fn into_response(self) -> Response {
        let Proposed { plan, is_new } = self.0;
        let location = format!("/api/v1/workspaces/{}/plans/{}", plan.workspace, plan.id);
        (
            if is_new { StatusCode::CREATED } else { StatusCode::OK },
            [(header::LOCATION, location)],
            Json(plan),
        )
            .into_response()
    }
}

impl Describe for Created {
    fn describe(operation: &mut Operation) {
        operation.answers_json::<PlanStatus>(StatusCode::CREATED);
        operation.answers_json::<PlanStatus>(StatusCode::OK);
    }
}

fn created(plan: PlanStatus) -> Created {
    Created(Proposed { plan, is_new: true })
}

pub async fn propose(
    call: Call,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    RequestTrace(trace): RequestTrace,
    RawBody(body, _): RawBody<ProposalDocument>,
) -> Answer<Created> {
    Ok(Created(call.engine.propose(&call.caller, &body, RequestContext { idempotency_key, trace }).await?))
}

pub async fn list(call: Call, Params(query): Params<PlanQuery>) -> Answer<Json<Page<PlanRow>>> {
    Ok(Json(call.engine.plans(&call.caller, &query).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiting {
    /// Seconds, at most 60, to hold the answer until the plan has ended or it is the agent's turn.
    #[serde(default)]
    #[schemars(range(min = 0))]
    wait: f64,
}

pub async fn status(
    call: Call,
    OfPlan(plan): OfPlan,
    Params(Waiting { wait }): Params<Waiting>,
) -> Answer<Json<PlanStatus>> {
    let wait = Duration::try_from_secs_f64(wait)
        .map_err(|_| Code::InvalidValue.because("`wait` is not a number of seconds.", "Use 0 to 60."))?;
    Ok(Json(call.engine.wait_for(&call.caller, &plan, wait, call.renewed()).await?))
}

pub async fn manifest(call: Call, OfPlan(plan): OfPlan) -> Answer<Response> {
    Ok(([(header::CONTENT_TYPE, "application/json")], call.engine.manifest(&call.caller, &plan).await?)
        .into_response())
}

pub async fn provenance(call: Call, OfPlan(plan): OfPlan) -> Answer<Response> {
    Ok((
        [(header::CONTENT_TYPE, "application/ld+json")],
        Json(call.engine.provenance(&call.caller, &plan).await?),
    )
        .into_response())
}

pub async fn review(call: Call, OfPlan(plan): OfPlan) -> Answer<Json<Review>> {
    Ok(Json(call.engine.review(&call.caller, &plan).await?))
}

pub async fn add_step(
    call: Call,
    OfPlan(plan): OfPlan,
    Traced(trace): Traced,
    RawBody(body, _): RawBody<StepDocument>,
) -> Answer<Json<StepAnswer>> {
    Ok(Json(call.engine.add_step(&call.caller, &plan, &body, trace).await?))
}

pub async fn submit(call: Call, OfPlan(plan): OfPlan) -> Answer<Json<PlanStatus>> {
    Ok(Json(call.engine.submit(&call.caller, &plan).await?))
}

pub async fn decide(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(request): Body<DecisionRequest>,
) -> Answer<Json<PlanStatus>> {
    Ok(Json(call.engine.decide(&call.caller, &plan, request).await?))
}

pub async fn reassign(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(request): Body<Reassignment>,
) -> Answer<Json<PlanStatus>> {
    Ok(Json(call.engine.reassign(&call.caller, &plan, request).await?))
}

pub async fn edit(call: Call, OfPlan(plan): OfPlan, Body(edit): Body<Edit>) -> Answer<Created> {
    Ok(created(call.engine.edit(&call.caller, &plan, edit).await?))
}

pub async fn attempt(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(request): Body<AttemptRequest>,
) -> Answer<Json<StepAnswer>> {
    Ok(Json(call.engine.attempt(&call.caller, &plan, request).await?))
}

/// An admin may stop a plan that they cannot see.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum StoppedPlan {
    Seen(Box<PlanStatus>),
    Unseen { id: PlanId, state: PlanState },
}

pub async fn stop(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(Reason { reason }): Body<Reason>,
) -> Answer<Json<StoppedPlan>> {
    Ok(Json(match call.engine.stop_plan(&call.caller, &plan, &reason).await? {
        Some(status) => StoppedPlan::Seen(status.into()),
        None => StoppedPlan::Unseen { id: plan, state: PlanState::Stopped },
    }))
}

pub async fn reveal(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(request): Body<RevealRequest>,
) -> Answer<Json<Revealed>> {
    Ok(Json(call.engine.reveal(&call.caller, &plan, request).await?))
}

pub async fn acknowledge(call: Call, OfPlan(plan): OfPlan) -> Answer<Json<PlanStatus>> {
    Ok(Json(call.engine.acknowledge(&call.caller, &plan).await?))
}

pub async fn settle(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(request): Body<SettleRequest>,
) -> Answer<Json<PlanStatus>> {
    Ok(Json(call.engine.settle(&call.caller, &plan, request).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OptionalReason {
    reason: Option<String>,
}

pub async fn undo(call: Call, OfPlan(plan): OfPlan, Body(given): Body<OptionalReason>) -> Answer<Created> {
    Ok(created(
        call.engine.follow_with(&call.caller, &plan, SequelKind::Undo, given.reason.as_deref()).await?,
    ))
}

pub async fn propose_rest(call: Call, OfPlan(plan): OfPlan) -> Answer<Created> {
    Ok(created(call.engine.follow_with(&call.caller, &plan, SequelKind::Rest, None).await?))
}
