//! Admins' calls.

use axum::Json;
use contract::view::{AdminChange, Impact, Issued, Rules, SystemCheck};

use super::{
    Answer,
    extract::{Body, Call},
};

pub async fn rehearse(call: Call, Body(change): Body<AdminChange>) -> Answer<Json<Impact>> {
    Ok(Json(call.engine.rehearse(&call.caller, &change).await?))
}

pub async fn change(call: Call, Body(change): Body<AdminChange>) -> Answer<Json<Issued>> {
    Ok(Json(call.engine.make_change(&call.caller, &change).await?))
}

pub async fn rules(call: Call) -> Answer<Json<Rules>> {
    Ok(Json(call.engine.rules(&call.caller).await?))
}

pub async fn check_systems(call: Call) -> Answer<Json<Vec<SystemCheck>>> {
    Ok(Json(call.engine.check_systems(&call.caller).await?))
}
