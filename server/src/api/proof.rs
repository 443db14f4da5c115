//! Receipts to take away: exports, checkpoints and audit bundles.

use axum::{Json, body::Body, response::Response};
use contract::view::{Consistency, ReceiptView};
use engine::{ReceiptQuery, Sizes};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::{
    Answer,
    extract::{Call, OfPlan, OfReceipt, Params},
};
use crate::{download, spreadsheet};

const TEXT: &str = "text/plain; charset=utf-8";

/// Each column's name, and where a receipt has its value.
const COLUMNS: [(&str, &str); 26] = [
    ("number", "/number"),
    ("at", "/at"),
    ("event", "/event"),
    ("sentence", "/sentence"),
    ("actor_kind", "/actor/kind"),
    ("actor", "/actor/id"),
    ("actor_role", "/actor/role"),
    ("plan", "/plan"),
    ("digest", "/digest"),
    ("state", "/state"),
    ("step", "/step"),
    ("status", "/status"),
    ("agent", "/agent"),
    ("acts_for", "/delegation/person"),
    ("round", "/round"),
    ("approvers", "/approvers"),
    ("policy", "/policy"),
    ("rules", "/rules"),
    ("operation", "/operation/name"),
    ("target", "/target"),
    ("records", "/records"),
    ("outcome", "/outcome"),
    ("resulting_version", "/resulting_version"),
    ("verification", "/verification"),
    ("stop_reason", "/stop_reason"),
    ("trace_id", "/trace_id"),
];

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn row(view: &ReceiptView) -> [String; COLUMNS.len()] {
    let receipt = json!(view);
    COLUMNS.map(|(_, pointer)| receipt.pointer(pointer).map(cell).unwrap_or_default())
}

fn name(call: &Call, what: &str, extension: &str) -> String {
    format!("{}-{what}-{}.{extension}", call.caller.workspace(), call.engine.now().format("%Y%m%d-%H%M%S"))
}

pub async fn receipt(call: Call, OfReceipt(number): OfReceipt) -> Answer<Json<ReceiptView>> {
    Ok(Json(call.engine.receipt(&call.caller, number).await?))
}

// A failure midway breaks the connection, so that no client takes part of an export for the whole.

pub async fn export_lines(call: Call, Params(query): Params<ReceiptQuery>) -> Answer<Response> {
    let export = call.engine.export_lines(&call.caller, query).await?;
    let lines = stream::try_unfold(export, async |mut export| {
        engine::Result::Ok(export.next().await?.map(|lines| (lines, export)))
    });
    let body = Body::from_stream(lines.map_err(engine::Error::problem));
    Ok(download::file(&name(&call, "receipts", "jsonl"), "application/jsonl", body))
}

pub async fn export_csv(call: Call, Params(query): Params<ReceiptQuery>) -> Answer<Response> {
    let export = call.engine.export_rows(&call.caller, query).await?;
    let rows = stream::try_unfold(export, async |mut export| {
        engine::Result::Ok(
            export.next().await?.map(|views| (spreadsheet::rows(views.iter().map(row)), export)),
        )
    });
    let header = stream::iter([Ok(spreadsheet::header(&COLUMNS.map(|(name, _)| name)))]);
    let body = Body::from_stream(header.chain(rows).map_err(engine::Error::problem));
    Ok(download::file(&name(&call, "receipts", "csv"), spreadsheet::CONTENT_TYPE, body))
}

pub async fn checkpoint(call: Call) -> Answer<Response> {
    let note = call.engine.checkpoint(&call.caller).await?.note;
    Ok(download::file(&name(&call, "checkpoint", "txt"), TEXT, note))
}

pub async fn key(call: Call) -> Answer<Response> {
    let key = call.engine.checkpoint_key(&call.caller)?;
    Ok(download::file(&format!("{}-key.txt", call.caller.workspace()), TEXT, format!("{key}\n")))
}

pub async fn consistency(call: Call, Params(sizes): Params<Sizes>) -> Answer<Json<Consistency>> {
    Ok(Json(call.engine.consistency(&call.caller, sizes).await?))
}

pub async fn bundle(call: Call, OfPlan(plan): OfPlan) -> Answer<Response> {
    Ok(download::json(&name(&call, plan.as_str(), "json"), &call.engine.bundle(&call.caller, &plan).await?)?)
}
