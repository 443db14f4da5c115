//! Calls on plans.

use std::time::Duration;

use axum::{
    Json,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use contract::{
    problem::Code,
    trace::TraceId,
    view::{Page, PlanRow, PlanStatus, Revealed, Review, StepAnswer},
    vocabulary::SequelKind,
};
use engine::{
    AttemptRequest, DecisionRequest, Edit, PlanQuery, Reassignment, RequestContext, RevealRequest,
    SettleRequest,
};
use serde::Deserialize;
use serde_json::json;

use super::{
    Answer,
    extract::{Body, Call, OfPlan, Params, RawBody, Reason},
};

const MAX_KEY_BYTES: usize = 255;

fn context(headers: &HeaderMap) -> Answer<RequestContext> {
    // The draft standard quotes the key, and most clients do not.
    let key = headers.get("idempotency-key").map(|key| {
        let key = key
            .to_str()
            .ok()
            .map(|key| key.trim_matches('"'))
            .filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len()));
        key.map(str::to_owned).ok_or_else(|| {
            Code::InvalidValue.because(
                "The Idempotency-Key is not valid.",
                format!("Use 1 to {MAX_KEY_BYTES} ASCII characters."),
            )
        })
    });
    let trace =
        headers.get("traceparent").and_then(|header| TraceId::from_traceparent(header.to_str().ok()?));
    Ok(RequestContext { idempotency_key: key.transpose()?, trace })
}

fn created(plan: PlanStatus, is_new: bool) -> Response {
    let location = format!("/api/v1/workspaces/{}/plans/{}", plan.workspace, plan.id);
    (if is_new { StatusCode::CREATED } else { StatusCode::OK }, [(header::LOCATION, location)], Json(plan))
        .into_response()
}

pub async fn propose(call: Call, headers: HeaderMap, RawBody(body): RawBody) -> Answer<Response> {
    let proposed = call.engine.propose(&call.caller, &body, context(&headers)?).await?;
    Ok(created(proposed.plan, proposed.is_new))
}

pub async fn list(call: Call, Params(query): Params<PlanQuery>) -> Answer<Json<Page<PlanRow>>> {
    Ok(Json(call.engine.plans(&call.caller, &query).await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiting {
    #[serde(default)]
    wait: f64,
}

pub async fn status(
    call: Call,
    OfPlan(plan): OfPlan,
    Params(Waiting { wait }): Params<Waiting>,
) -> Answer<Json<PlanStatus>> {
    let wait = Duration::try_from_secs_f64(wait)
        .map_err(|_| Code::InvalidValue.because("`wait` is not a number of seconds.", "Use 0 to 60."))?;
    Ok(Json(call.engine.wait_for(&call.caller, &plan, wait).await?))
}

pub async fn manifest(call: Call, OfPlan(plan): OfPlan) -> Answer<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "application/json")], call.engine.manifest(&call.caller, &plan).await?))
}

pub async fn provenance(call: Call, OfPlan(plan): OfPlan) -> Answer<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "application/ld+json")],
        Json(call.engine.provenance(&call.caller, &plan).await?),
    ))
}

pub async fn review(call: Call, OfPlan(plan): OfPlan) -> Answer<Json<Review>> {
    Ok(Json(call.engine.review(&call.caller, &plan).await?))
}

pub async fn add_step(call: Call, OfPlan(plan): OfPlan, RawBody(body): RawBody) -> Answer<Json<StepAnswer>> {
    Ok(Json(call.engine.add_step(&call.caller, &plan, &body).await?))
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

pub async fn edit(call: Call, OfPlan(plan): OfPlan, Body(edit): Body<Edit>) -> Answer<Response> {
    Ok(created(call.engine.edit(&call.caller, &plan, edit).await?, true))
}

pub async fn attempt(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(request): Body<AttemptRequest>,
) -> Answer<Json<StepAnswer>> {
    Ok(Json(call.engine.attempt(&call.caller, &plan, request).await?))
}

pub async fn stop(
    call: Call,
    OfPlan(plan): OfPlan,
    Body(Reason { reason }): Body<Reason>,
) -> Answer<Response> {
    Ok(match call.engine.stop_plan(&call.caller, &plan, &reason).await? {
        Some(status) => Json(status).into_response(),
        None => Json(json!({"id": plan, "state": "stopped"})).into_response(),
    })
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptionalReason {
    reason: Option<String>,
}

pub async fn undo(call: Call, OfPlan(plan): OfPlan, Body(given): Body<OptionalReason>) -> Answer<Response> {
    Ok(created(
        call.engine.follow_with(&call.caller, &plan, SequelKind::Undo, given.reason.as_deref()).await?,
        true,
    ))
}

pub async fn propose_rest(call: Call, OfPlan(plan): OfPlan) -> Answer<Response> {
    Ok(created(call.engine.follow_with(&call.caller, &plan, SequelKind::Rest, None).await?, true))
}
