//! Calls on a workspace: its lists, its emergency stops, and who may do what.

use axum::{Json, http::StatusCode};
use contract::{
    authority::Grant,
    ids::PlanId,
    time::Timestamp,
    view::{Directory, Inbox, Page, PastDecision, PlanFilter, ReceiptView},
    vocabulary::Role,
};
use engine::{Administrator::Admin, HistoryQuery, ReceiptQuery};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Answer,
    extract::{Body, Call, OfAgent, Params, Reason},
};

pub async fn inbox(call: Call, Params(filter): Params<PlanFilter>) -> Answer<Json<Inbox>> {
    Ok(Json(call.engine.inbox(&call.caller, &filter).await?))
}

pub async fn history(call: Call, Params(query): Params<HistoryQuery>) -> Answer<Json<Page<PastDecision>>> {
    Ok(Json(call.engine.history(&call.caller, &query).await?))
}

pub async fn receipts(call: Call, Params(query): Params<ReceiptQuery>) -> Answer<Json<Page<ReceiptView>>> {
    Ok(Json(call.engine.receipts(&call.caller, &query).await?))
}

pub async fn directory(call: Call) -> Answer<Json<Directory>> {
    Ok(Json(call.engine.directory(&call.caller).await?))
}

#[derive(Serialize, JsonSchema)]
pub struct StopSwitch {
    stopped: bool,
    /// The plans that it ended.
    plans: Vec<PlanId>,
}

pub async fn stop(
    call: Call,
    OfAgent(agent): OfAgent,
    Body(Reason { reason }): Body<Reason>,
) -> Answer<Json<StopSwitch>> {
    let ended = call.engine.emergency_stop(&call.caller, agent.as_ref(), &reason).await?;
    Ok(Json(StopSwitch { stopped: true, plans: ended }))
}

pub async fn lift_stop(
    call: Call,
    OfAgent(agent): OfAgent,
    Body(Reason { reason }): Body<Reason>,
) -> Answer<Json<StopSwitch>> {
    call.engine.lift_stop(&call.caller, agent.as_ref(), &reason).await?;
    Ok(Json(StopSwitch { stopped: false, plans: Vec::new() }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Membership {
    email: String,
    /// `null` removes the person. It must be given, so that leaving it out removes nobody.
    #[serde(deserialize_with = "Option::deserialize")]
    role: Option<Role>,
}

pub async fn set_role(call: Call, Body(Membership { email, role }): Body<Membership>) -> Answer<StatusCode> {
    call.engine.change_role(Admin(&call.caller), &email, role).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn set_grant(call: Call, agent: OfAgent, Body(grant): Body<Grant>) -> Answer<StatusCode> {
    call.engine.set_grant(Admin(&call.caller), &agent.required()?, Some(grant)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn revoke_grant(call: Call, agent: OfAgent) -> Answer<StatusCode> {
    call.engine.set_grant(Admin(&call.caller), &agent.required()?, None).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDelegation {
    email: String,
    expires_at: Option<Timestamp>,
}

pub async fn delegate(call: Call, agent: OfAgent, Body(new): Body<NewDelegation>) -> Answer<StatusCode> {
    call.engine.delegate(Admin(&call.caller), &agent.required()?, &new.email, new.expires_at).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn revoke_delegation(call: Call, agent: OfAgent) -> Answer<StatusCode> {
    call.engine.revoke_delegation(&call.caller, &agent.required()?).await?;
    Ok(StatusCode::NO_CONTENT)
}
