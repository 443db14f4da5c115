//! Receipts as server-sent events. An event's id is its receipt's number.

use std::convert::Infallible;

use axum::{
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use contract::{ids::PlanId, problem::Code};
use engine::Bulletin;
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Answer,
    extract::{Call, OfPlan, Params},
};

const RECONNECT_AFTER: std::time::Duration = std::time::Duration::from_secs(1);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    #[serde(default)]
    after: u64,
    /// For a workspace: every receipt, and not only the changes of state.
    #[serde(default)]
    all: bool,
}

pub async fn of_plan(
    call: Call,
    OfPlan(plan): OfPlan,
    headers: HeaderMap,
    Params(start): Params<Start>,
) -> Answer<Response> {
    events(call, Some(plan), &headers, start).await
}

pub async fn of_workspace(call: Call, headers: HeaderMap, Params(start): Params<Start>) -> Answer<Response> {
    events(call, None, &headers, start).await
}

async fn events(call: Call, plan: Option<PlanId>, headers: &HeaderMap, start: Start) -> Answer<Response> {
    let resumed = headers.get("last-event-id").filter(|id| !id.is_empty()).map(|id| {
        let number = id.to_str().ok().and_then(|id| id.trim().parse().ok());
        number.ok_or_else(|| {
            Code::InvalidValue.because(
                "Last-Event-ID is not a receipt's number.",
                "Send the `id` of the last event received.",
            )
        })
    });
    let place = call.engine.open_stream(&call.caller)?;
    let mut feed = call.engine.feed(&call.caller, plan, resumed.transpose()?.unwrap_or(start.after));
    if start.all {
        feed.widen();
    }
    // 204 tells a browser to stop reconnecting.
    let Some(first) = feed.read(call.renewed()).await? else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };
    // Any failure ends the stream. The client resumes from its last id, or is told why it cannot.
    let later = stream::unfold((call, feed, place), |(call, mut feed, place)| async move {
        feed.changed().await.then_some(())?;
        let receipts = feed.read(call.renewed()).await.ok()??;
        Some((receipts, (call, feed, place)))
    });
    let receipts = stream::iter([first]).chain(later).flat_map(stream::iter).map(event);
    let opening = stream::iter([Event::default().retry(RECONNECT_AFTER)]);
    let events = Sse::new(opening.chain(receipts).map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
    Ok(([("x-accel-buffering", "no")], events).into_response())
}

fn event(Bulletin { number, json }: Bulletin) -> Event {
    Event::default().id(number.to_string()).data(json)
}
