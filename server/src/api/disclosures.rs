//! What left the workspace, as JSON and as CSV.

use axum::{Json, body::Body, response::Response};
use contract::view::{Addressee, DisclosureQuery, DisclosureView, Page};
use futures_util::{StreamExt, stream};

use super::{
    Answer,
    extract::{Call, Params},
};
use crate::{download, spreadsheet};

const COLUMNS: [&str; 19] = [
    "time_utc",
    "what",
    "kinds",
    "promises",
    "recipients",
    "first_time_recipients",
    "unknown_recipients",
    "channels",
    "accounts",
    "agent",
    "approved_by",
    "standing_rules",
    "private_evidence",
    "outcome",
    "blocked_because",
    "plan",
    "step",
    "receipt",
    "link",
];

pub async fn list(call: Call, Params(query): Params<DisclosureQuery>) -> Answer<Json<Page<DisclosureView>>> {
    Ok(Json(call.engine.disclosures(&call.caller, &query).await?))
}

/// Every match, a page at a time. A failure breaks the connection, so that a short file cannot pass for a whole one.
pub async fn export(call: Call, Params(query): Params<DisclosureQuery>) -> Answer<Response> {
    let query = DisclosureQuery { limit: Some(u32::MAX), ..query };
    let first = call.engine.disclosures(&call.caller, &query).await?;
    let name = format!("{}-left-the-workspace.csv", call.caller.workspace());
    let start = [spreadsheet::header(&COLUMNS), lines(&first.items)].concat();
    let rest = stream::try_unfold((call, query, first.next), |(call, query, after)| async move {
        if after.is_none() {
            return Ok::<_, engine::Error>(None);
        }
        let caller = call.renewed().await?;
        let page = call.engine.disclosures(&caller, &DisclosureQuery { after, ..query.clone() }).await?;
        Ok(Some((lines(&page.items), (call, query, page.next))))
    });
    Ok(download::file(
        &name,
        spreadsheet::CONTENT_TYPE,
        Body::from_stream(stream::iter([Ok(start)]).chain(rest)),
    ))
}

fn lines(disclosures: &[DisclosureView]) -> Vec<u8> {
    spreadsheet::rows(disclosures.iter().map(cells))
}

fn joined(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn cells(row: &DisclosureView) -> [String; COLUMNS.len()] {
    let recipients = |wanted: fn(&Addressee) -> bool| {
        joined(row.recipients.iter().filter(|each| wanted(each)).map(|each| {
            each.address.as_deref().unwrap_or(if each.withheld { "(withheld)" } else { "(erased)" })
        }))
    };
    [
        row.at.to_string(),
        row.title.clone(),
        joined(&row.kinds),
        joined(&row.promises),
        recipients(|_| true),
        recipients(|each| each.first_time),
        recipients(|each| !each.known),
        joined(&row.channels),
        joined(row.accounts.iter().map(|account| &account.name)),
        row.agent.to_string(),
        joined(row.approvers.iter().map(|person| &person.name)),
        joined(&row.standing_rules),
        row.private_evidence.to_string(),
        row.outcome.to_string(),
        row.block.as_ref().map(|block| block.reasons.join(" ")).unwrap_or_default(),
        row.plan.to_string(),
        row.step.to_string(),
        row.receipt.to_string(),
        row.review_url.clone(),
    ]
}
