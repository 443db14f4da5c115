//! Findings, and the critic's calls.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use contract::{
    finding::{Critique, Report},
    view::{Brief, CritiqueTaken, FindingRow, FindingView, Page},
};
use engine::{FindingQuery, PageQuery, Reported};

use super::{
    Answer,
    extract::{Body, Call, OfFinding, Params, Reason, Traced},
    table::{Describe, Operation},
};

/// 201 with a new finding, or 200 where an earlier one answers a repeat.
pub struct Created(Reported);

impl IntoResponse for Created {
    fn into_response(self) -> Response {
        let Reported { finding, is_new } = self.0;
        (if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(finding)).into_response()
    }
}

impl Describe for Created {
    fn describe(operation: &mut Operation) {
        operation.answers_json::<FindingView>(StatusCode::CREATED);
        operation.answers_json::<FindingView>(StatusCode::OK);
    }
}

pub async fn report(call: Call, Traced(trace): Traced, Body(report): Body<Report>) -> Answer<Created> {
    Ok(Created(call.engine.report_finding(&call.caller, &report, trace).await?))
}

pub async fn list(call: Call, Params(query): Params<FindingQuery>) -> Answer<Json<Page<FindingRow>>> {
    Ok(Json(call.engine.findings(&call.caller, &query).await?))
}

pub async fn show(call: Call, OfFinding(id): OfFinding) -> Answer<Json<FindingView>> {
    Ok(Json(call.engine.finding(&call.caller, &id).await?))
}

pub async fn revise(
    call: Call,
    OfFinding(id): OfFinding,
    Traced(trace): Traced,
    Body(report): Body<Report>,
) -> Answer<Json<FindingView>> {
    Ok(Json(call.engine.revise_finding(&call.caller, &id, &report, trace).await?))
}

pub async fn check(call: Call, OfFinding(id): OfFinding) -> Answer<Json<FindingView>> {
    Ok(Json(call.engine.check_finding(&call.caller, &id).await?))
}

pub async fn reveal(
    call: Call,
    OfFinding(id): OfFinding,
    Body(Reason { reason }): Body<Reason>,
) -> Answer<Json<FindingView>> {
    Ok(Json(call.engine.reveal_finding(&call.caller, &id, &reason).await?))
}

pub async fn briefs(call: Call, Params(query): Params<PageQuery>) -> Answer<Json<Page<Brief>>> {
    Ok(Json(call.engine.briefs(&call.caller, &query).await?))
}

pub async fn brief(call: Call, OfFinding(id): OfFinding) -> Answer<Json<Brief>> {
    Ok(Json(call.engine.brief(&call.caller, &id).await?))
}

pub async fn critique(
    call: Call,
    OfFinding(id): OfFinding,
    Traced(trace): Traced,
    Body(critique): Body<Critique>,
) -> Answer<Json<CritiqueTaken>> {
    Ok(Json(call.engine.critique(&call.caller, &id, &critique, trace).await?))
}
