//! One person's values, holds and the retention period.

use axum::{Json, http::StatusCode};
use contract::view::{Erasure, Hold, Page, PersonalData, Retention};
use engine::{ExportRequest, Inquiry, PersonRequest, RetentionRequest};

use super::{
    Answer,
    extract::{Body, Call},
};

pub async fn find(call: Call, Body(inquiry): Body<Inquiry>) -> Answer<Json<PersonalData>> {
    Ok(Json(call.engine.find_person(&call.caller, inquiry).await?))
}

pub async fn export(call: Call, Body(request): Body<ExportRequest>) -> Answer<Json<PersonalData>> {
    Ok(Json(call.engine.export_person(&call.caller, request).await?))
}

pub async fn erase(call: Call, Body(request): Body<PersonRequest>) -> Answer<Json<Erasure>> {
    Ok(Json(call.engine.erase_person(&call.caller, request).await?))
}

pub async fn holds(call: Call) -> Answer<Json<Page<Hold>>> {
    Ok(Json(call.engine.holds(&call.caller).await?))
}

pub async fn place_hold(call: Call, Body(request): Body<PersonRequest>) -> Answer<Json<Hold>> {
    Ok(Json(call.engine.place_hold(&call.caller, request).await?))
}

pub async fn release_hold(call: Call, Body(request): Body<PersonRequest>) -> Answer<StatusCode> {
    call.engine.release_hold(&call.caller, request).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn retention(call: Call) -> Answer<Json<Retention>> {
    Ok(Json(call.engine.retention(&call.caller).await?))
}

pub async fn set_retention(call: Call, Body(request): Body<RetentionRequest>) -> Answer<Json<Retention>> {
    Ok(Json(call.engine.set_retention(&call.caller, request).await?))
}
