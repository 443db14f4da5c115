//! Answers the reads.

use serde_json::{Value, json};
use sqlx::SqliteConnection;

use crate::{
    actions,
    api::Call,
    database::Database,
    faults::Fault,
    input::count,
    misbehave,
    operation::Read,
    records::{self, Fields, Kind, Record, text},
    reply::{Refusal, Reply},
    requests,
};

pub async fn answer(database: &Database, read: Read, call: &Call) -> Result<Reply, Refusal> {
    let db = &mut *database.read().await?;
    let is_wrong = call.fault == Some(Fault::WrongRecord);
    match read {
        Read::Record(kind) => {
            let mut record = records::require(db, kind, text(&call.input, "id")).await?;
            if is_wrong {
                record = misbehave::another(db, kind, |other| other.id != record.id).await?;
            }
            Ok(records::show(db, &record).await?)
        }
        Read::Contacts if is_wrong => {
            let stranger =
                misbehave::another(db, Kind::Contact, |other| !is_match(other, &call.input)).await?;
            Ok(Reply::items(vec![stranger.to_json().into()]))
        }
        Read::Contacts => search_contacts(db, &call.input).await,
        Read::Actions => {
            let mut items = actions::list(db, &call.input).await?;
            let (kept, flag) = match call.fault {
                Some(Fault::CappedLog) => (1, "truncated"),
                Some(Fault::LaggingLog) => (0, "lagging"),
                _ => return Ok(Reply::items(items)),
            };
            items.truncate(kept);
            Ok(Reply { body: json!({ "items": items, flag: true }), version: None })
        }
        Read::Request => {
            let key = text(&call.input, "key");
            let reply = requests::find(db, key).await?.map(|remembered| remembered.reply);
            reply.ok_or_else(|| Refusal::NotFound(format!("request with the key {key}")))
        }
    }
}

async fn search_contacts(db: &mut SqliteConnection, input: &Fields) -> Result<Reply, Refusal> {
    let limit = count(input, "limit").map_or(usize::MAX, |limit| limit as usize);
    let contacts = records::all(db, Kind::Contact).await?;
    let found = contacts.iter().filter(|contact| is_match(contact, input)).take(limit);
    Ok(Reply::items(found.map(|contact| contact.to_json().into()).collect()))
}

fn is_match(contact: &Record, input: &Fields) -> bool {
    let wanted = |name| input.get(name).and_then(Value::as_str);
    let folded = |field| contact.text(field).to_lowercase();
    let mentions = |words: String| ["name", "email", "job_title"].iter().any(|f| folded(f).contains(&words));
    wanted("account_id").is_none_or(|account| account == contact.text("account_id"))
        && wanted("email").is_none_or(|address| address.to_lowercase() == folded("email"))
        && wanted("query").map(str::to_lowercase).is_none_or(mentions)
}
