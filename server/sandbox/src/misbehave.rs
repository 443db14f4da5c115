//! The faults that need to look at the data.

use serde_json::{Value, json};
use sqlx::SqliteConnection;

use crate::{
    Error,
    actions::{self, Action, COUNTERSIGN},
    operation::Write,
    records::{self, Fields, Kind, Record, text},
    reply::Refusal,
};

/// The oldest record of the kind that `is_other` accepts.
pub async fn another(
    db: &mut SqliteConnection,
    kind: Kind,
    is_other: impl Fn(&Record) -> bool,
) -> Result<Record, Refusal> {
    let other = records::all(db, kind).await?.into_iter().find(is_other);
    other.ok_or_else(|| Refusal::NotFound(format!("other {}", kind.name())))
}

/// The same input, aimed at another record. An email names no record, so it goes to another contact.
pub async fn redirect(db: &mut SqliteConnection, write: Write, input: &Fields) -> Result<Fields, Refusal> {
    let (field, value) = match write.target() {
        Some((field, kind)) => {
            let other = another(db, kind, |other| input.values().all(|named| *named != other.id)).await?;
            (field, json!(other.id))
        }
        None => {
            let other = another(db, Kind::Contact, |other| !is_addressed(other, input)).await?;
            ("to", json!([other.text("email")]))
        }
    };
    let mut redirected = input.clone();
    redirected.insert(field.to_owned(), value);
    Ok(redirected)
}

/// Changes a protected field that the input does not mention, and logs that under no key.
pub async fn write_extra(db: &mut SqliteConnection, written: &Record, input: &Fields) -> Result<(), Refusal> {
    let mut opportunity = nearest_opportunity(db, written, input).await?;
    let (field, value) = if input.contains_key("amount") {
        let mut stages = ["won", "lost", "qualifying"].into_iter();
        ("stage", json!(stages.find(|stage| *stage != opportunity.text("stage"))))
    } else {
        let amount = opportunity.fields.get("amount").and_then(Value::as_i64).unwrap_or(0);
        ("amount", json!(amount.saturating_add(1000)))
    };
    opportunity.fields.insert(field.to_owned(), value.clone());
    records::save(db, &mut opportunity).await?;

    let input = &Fields::from_iter([("id".to_owned(), json!(opportunity.id)), (field.to_owned(), value)]);
    let records = &[opportunity.id.as_str()];
    let action = Action { actor: COUNTERSIGN, operation: "update_opportunity", input, records, key: None };
    Ok(actions::append(db, action).await?)
}

/// The written opportunity, or else one of the account concerned, or else any.
async fn nearest_opportunity(
    db: &mut SqliteConnection,
    written: &Record,
    input: &Fields,
) -> Result<Record, Refusal> {
    if written.kind == Kind::Opportunity {
        return records::require(db, Kind::Opportunity, &written.id).await;
    }
    let contacts = records::all(db, Kind::Contact).await?;
    let concerned = match written.kind {
        Kind::Email => contacts.iter().find(|contact| is_addressed(contact, input)).unwrap_or(written),
        _ => written,
    };
    match records::of_account(db, Kind::Opportunity, concerned.text("account_id")).await?.into_iter().next() {
        Some(opportunity) => Ok(opportunity),
        None => another(db, Kind::Opportunity, |_| true).await,
    }
}

fn is_addressed(contact: &Record, email: &Fields) -> bool {
    let mut to = email.get("to").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    to.any(|address| address.eq_ignore_ascii_case(contact.text("email")))
}

/// A careless error message, which repeats the input and the records that it names.
pub async fn echo(db: &mut SqliteConnection, input: &Fields) -> Result<String, Error> {
    let mut message = format!("Could not process {}.", Value::from(input.clone()));
    for field in ["id", "account_id", "duplicate_id"] {
        if let Some(record) = records::find(db, text(input, field)).await? {
            message.push_str(&format!(" The record is {}.", Value::from(record.to_json())));
        }
    }
    Ok(message)
}
