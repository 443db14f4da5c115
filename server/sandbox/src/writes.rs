//! Carries out the writes. A change, its log entry and its idempotency key commit together.

use serde_json::{Value, json};
use sqlx::SqliteConnection;

use crate::{
    Error,
    actions::{self, Action, COUNTERSIGN},
    api::Call,
    database::Database,
    faults::Fault,
    misbehave,
    operation::Write,
    records::{self, Fields, Kind, Record, text},
    reply::{Refusal, Reply},
    requests,
};

pub async fn perform(database: &Database, write: Write, call: &Call) -> Result<Reply, Refusal> {
    let mut db = database.write().await?;
    let key = call.idempotency_key.as_deref();
    let request = json!({ "operation": call.operation.name, "input": call.input });
    if let Some(key) = key
        && let Some(first) = requests::find(&mut db, key).await?
    {
        if first.request != request {
            return Err(Refusal::Invalid("The idempotency key was used for another request.".to_owned()));
        }
        return Ok(first.reply);
    }
    check_target(&mut db, write, call).await?;

    let input = match call.fault {
        Some(Fault::WrongRecord) => &misbehave::redirect(&mut db, write, &call.input).await?,
        _ => &call.input,
    };
    let mut record = apply(&mut db, write, input).await?;
    if call.fault == Some(Fault::FalseSuccess) {
        if let Write::Create(kind) = write {
            // The id just chosen is free again after the rollback. No record is ever numbered zero.
            record.id = format!("{}-0", kind.name());
        }
        let reply = records::show(&mut db, &record).await?;
        db.rollback().await?;
        return Ok(reply);
    }

    let touched = [&record.id, text(input, "account_id"), text(input, "duplicate_id")];
    let touched: Vec<&str> = touched.into_iter().filter(|id| !id.is_empty()).collect();
    let action = Action { actor: COUNTERSIGN, operation: call.operation.name, input, records: &touched, key };
    actions::append(&mut db, action).await?;
    let reply = records::show(&mut db, &record).await?;
    if let Some(key) = key {
        requests::remember(&mut db, key, &request, &reply).await?;
    }
    if call.fault == Some(Fault::ExtraWrite) {
        misbehave::write_extra(&mut db, &record, input).await?;
    }
    db.commit().await?;
    Ok(reply)
}

/// The record that the write names must exist, at the version in `If-Match` if there is one.
async fn check_target(db: &mut SqliteConnection, write: Write, call: &Call) -> Result<(), Refusal> {
    let Some((field, kind)) = write.target() else { return Ok(()) };
    let version = records::require(db, kind, text(&call.input, field)).await?.version;
    match call.if_match.as_deref() {
        Some(tag) if tag != "*" && tag.trim_matches('"') != version.to_string() => {
            Err(Refusal::Stale(version))
        }
        _ => Ok(()),
    }
}

async fn apply(db: &mut SqliteConnection, write: Write, input: &Fields) -> Result<Record, Refusal> {
    let id = text(input, "id");
    match write {
        Write::Create(kind) => {
            if kind == Kind::Share {
                grant_access(db, input).await?;
            }
            let mut record = Record::new(kind, unused_id(db, kind).await?, input.clone());
            if kind == Kind::Task {
                record.fields.insert("status".to_owned(), "open".into());
            }
            records::save(db, &mut record).await?;
            Ok(record)
        }
        Write::Update(kind) => {
            let mut record = records::require(db, kind, id).await?;
            record.fields.extend(input.clone().into_iter().filter(|(name, _)| name != "id"));
            records::save(db, &mut record).await?;
            Ok(record)
        }
        Write::MergeContacts => {
            let mut kept = records::require(db, Kind::Contact, id).await?;
            let duplicate = records::require(db, Kind::Contact, text(input, "duplicate_id")).await?;
            if duplicate.id == kept.id {
                return Err(Refusal::Invalid("A contact cannot be merged into itself.".to_owned()));
            }
            records::remove(db, &duplicate).await?;
            records::save(db, &mut kept).await?;
            Ok(kept)
        }
        Write::DeleteContact => {
            let contact = records::require(db, Kind::Contact, id).await?;
            records::remove(db, &contact).await?;
            Ok(contact)
        }
    }
}

async fn grant_access(db: &mut SqliteConnection, share: &Fields) -> Result<(), Refusal> {
    let mut account = records::require(db, Kind::Account, text(share, "account_id")).await?;
    let address = Value::from(text(share, "with"));
    if let Value::Array(shared_with) = account.fields.entry("shared_with").or_insert(json!([]))
        && !shared_with.contains(&address)
    {
        shared_with.push(address);
    }
    Ok(records::save(db, &mut account).await?)
}

/// Numbers a new record after its log entry, passing over any id that a colleague has taken.
async fn unused_id(db: &mut SqliteConnection, kind: Kind) -> Result<String, Error> {
    let mut number = actions::next_number(db).await?;
    loop {
        let id = format!("{}-{number}", kind.name());
        if records::find(db, &id).await?.is_none() {
            return Ok(id);
        }
        number += 1;
    }
}
