//! One person's values: finding, exporting and erasing them, holds, and the retention period.

mod erase;
mod find;
mod footprint;
mod holds;
mod retention;

use contract::{
    address::Address,
    ids::PersonId,
    problem::Problem,
    receipt::{About, Event},
    vocabulary::Role,
};
pub use find::{ExportRequest, Inquiry};
pub use retention::RetentionRequest;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Caller, Result, store::Ledger};

/// What is asked about a person. It is a body and never a query, so that no log of requests holds the address.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PersonRequest {
    pub address: Address,
    pub reason: String,
}

fn officer(caller: &Caller) -> Result<&PersonId, Problem> {
    Ok(caller.person_who_may(&[Role::Compliance], "handle personal data")?.0)
}

/// A receipt is for ever, so whom it is about goes into the vault with the reason, and can be erased.
async fn record(
    ledger: &mut Ledger,
    caller: &Caller,
    (event, about): (Event, About),
    (address, reason): (&Address, &str),
) -> Result<u64> {
    let reason = Some(ledger.keep_reason(None, &format!("{address}: {reason}")).await?);
    Ok(ledger.record(event, caller.actor(), About { reason, ..about }))
}
