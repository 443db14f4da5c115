//! Candidate rules.

use axum::Json;
use contract::{
    candidate::{NewCandidate, RuleText},
    digest::Digest,
    view::{CandidateView, Page, SharedRule, Trial},
};
use engine::PageQuery;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer,
    extract::{Body, Call, OfCandidate, Params},
};

type Rule = Answer<Json<CandidateView>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    /// The trial's `digest`.
    digest: Digest,
}

pub async fn record(call: Call, Body(new): Body<NewCandidate>) -> Rule {
    Ok(Json(call.engine.record_candidate(&call.caller, new).await?))
}

pub async fn list(call: Call, Params(query): Params<PageQuery>) -> Answer<Json<Page<CandidateView>>> {
    Ok(Json(call.engine.candidates(&call.caller, &query).await?))
}

pub async fn show(call: Call, OfCandidate(id): OfCandidate) -> Rule {
    Ok(Json(call.engine.candidate(&call.caller, &id).await?))
}

pub async fn edit(call: Call, OfCandidate(id): OfCandidate, Body(text): Body<RuleText>) -> Rule {
    Ok(Json(call.engine.edit_candidate(&call.caller, &id, text).await?))
}

pub async fn dismiss(call: Call, OfCandidate(id): OfCandidate) -> Rule {
    Ok(Json(call.engine.dismiss_candidate(&call.caller, &id).await?))
}

pub async fn trial(call: Call, OfCandidate(id): OfCandidate) -> Answer<Json<Trial>> {
    Ok(Json(call.engine.try_candidate(&call.caller, &id).await?))
}

pub async fn publish(call: Call, OfCandidate(id): OfCandidate, Body(Seen { digest }): Body<Seen>) -> Rule {
    Ok(Json(call.engine.publish_candidate(&call.caller, &id, digest).await?))
}

pub async fn revert(call: Call, OfCandidate(id): OfCandidate, Body(Seen { digest }): Body<Seen>) -> Rule {
    Ok(Json(call.engine.revert_candidate(&call.caller, &id, digest).await?))
}

pub async fn share<const IS_SHARED: bool>(call: Call, OfCandidate(id): OfCandidate) -> Rule {
    Ok(Json(call.engine.share_candidate(&call.caller, &id, IS_SHARED).await?))
}

pub async fn shared(call: Call) -> Answer<Json<Page<SharedRule>>> {
    Ok(Json(call.engine.shared_rules(&call.caller).await?))
}
