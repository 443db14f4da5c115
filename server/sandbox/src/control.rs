//! The calls with which the demo and the tests watch the CRM and interfere with it. They need no token.

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, Query, State},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::{Sqlite, SqliteConnection, Transaction};

use crate::{
    Sandbox,
    actions::{self, AUTOMATION, Action, COLLEAGUE},
    input,
    records::{self, Fields, Kind, Record},
    reply::{Refusal, Reply},
};

pub fn routes() -> Router<Sandbox> {
    Router::new()
        .route("/log", get(log))
        .route(
            "/records/{id}",
            get(show_record).put(create_record).patch(change_record).delete(delete_record),
        )
        .route("/activity", post(add_activity))
        .route("/faults", post(add_fault).delete(clear_faults))
        .route("/held", get(held))
        .route("/release", post(release))
}

async fn log(State(sandbox): State<Sandbox>) -> Result<Json<Vec<Value>>, Refusal> {
    let mut db = sandbox.database.read().await?;
    Ok(Json(actions::by_countersign(&mut db).await?))
}

async fn show_record(State(sandbox): State<Sandbox>, Path(id): Path<String>) -> Result<Reply, Refusal> {
    let mut db = sandbox.database.read().await?;
    let record = existing(&mut db, &id).await?;
    Ok(records::show(&mut db, &record).await?)
}

#[derive(Deserialize)]
struct NewRecord {
    kind: Kind,
    #[serde(flatten)]
    fields: Fields,
}

async fn create_record(
    State(sandbox): State<Sandbox>,
    Path(id): Path<String>,
    body: Bytes,
) -> Result<Reply, Refusal> {
    let NewRecord { kind, fields } = input::from_body(&body)?;
    let mut db = sandbox.database.write().await?;
    let version = match records::find(&mut db, &id).await? {
        Some(old) if old.kind != kind => return Err(Refusal::Invalid(format!("The id {id} is taken."))),
        old => old.map_or(0, |old| old.version),
    };
    let mut record = Record { id, kind, version, fields: Fields::new() };
    assign(&mut record, &fields)?;
    records::save(&mut db, &mut record).await?;
    commit_as_colleague(db, "create", &record, &fields).await
}

async fn change_record(
    State(sandbox): State<Sandbox>,
    Path(id): Path<String>,
    body: Bytes,
) -> Result<Reply, Refusal> {
    let changes = input::from_body(&body)?;
    let mut db = sandbox.database.write().await?;
    let mut record = existing(&mut db, &id).await?;
    assign(&mut record, &changes)?;
    records::save(&mut db, &mut record).await?;
    commit_as_colleague(db, "update", &record, &changes).await
}

async fn delete_record(State(sandbox): State<Sandbox>, Path(id): Path<String>) -> Result<Reply, Refusal> {
    let mut db = sandbox.database.write().await?;
    let record = existing(&mut db, &id).await?;
    records::remove(&mut db, &record).await?;
    commit_as_colleague(db, "delete", &record, &Fields::new()).await
}

async fn existing(db: &mut SqliteConnection, id: &str) -> Result<Record, Refusal> {
    records::find(db, id).await?.ok_or_else(|| Refusal::NotFound(format!("record {id}")))
}

fn assign(record: &mut Record, changes: &Fields) -> Result<(), Refusal> {
    if changes.get("id").is_some_and(|id| *id != record.id) {
        return Err(Refusal::Invalid("A record's id cannot change.".to_owned()));
    }
    if record.kind == Kind::Account && changes.contains_key("contacts") {
        return Err(Refusal::Invalid("An account's contacts follow its contact records.".to_owned()));
    }
    record.fields.extend(changes.clone().into_iter().filter(|(name, _)| name != "id"));
    Ok(())
}

async fn commit_as_colleague(
    mut db: Transaction<'static, Sqlite>,
    verb: &str,
    record: &Record,
    input: &Fields,
) -> Result<Reply, Refusal> {
    let operation = &format!("{verb}_{}", record.kind.name());
    let action = Action { actor: COLLEAGUE, operation, input, records: &[&record.id], key: None };
    actions::append(&mut db, action).await?;
    let reply = records::show(&mut db, record).await?;
    db.commit().await?;
    Ok(reply)
}

#[derive(Deserialize)]
struct Activity {
    operation: String,
    records: Vec<String>,
    times: Option<u8>,
    #[serde(flatten)]
    details: Fields,
}

/// Logs what the CRM did by itself, such as routing a lead.
async fn add_activity(State(sandbox): State<Sandbox>, body: Bytes) -> Result<Json<Value>, Refusal> {
    let activities: Vec<Activity> = input::from_body(&body)?;
    let mut db = sandbox.database.write().await?;
    for Activity { operation, records, times, details } in &activities {
        let records: &[&str] = &records.iter().map(String::as_str).collect::<Vec<_>>();
        for _ in 0..times.unwrap_or(1) {
            actions::append(
                &mut db,
                Action { actor: AUTOMATION, operation, input: details, records, key: None },
            )
            .await?;
        }
    }
    db.commit().await?;
    Ok(Json(json!({})))
}

async fn add_fault(State(sandbox): State<Sandbox>, body: Bytes) -> Result<Json<Value>, Refusal> {
    sandbox.faults.add(input::from_body(&body)?).await?;
    Ok(Json(json!({})))
}

async fn clear_faults(State(sandbox): State<Sandbox>) -> Json<Value> {
    sandbox.faults.clear().await;
    Json(json!({}))
}

#[derive(Deserialize)]
struct HeldQuery {
    #[serde(default)]
    at_least: usize,
}

async fn held(State(sandbox): State<Sandbox>, Query(query): Query<HeldQuery>) -> Json<Vec<&'static str>> {
    Json(sandbox.holds.list(query.at_least).await)
}

async fn release(State(sandbox): State<Sandbox>) -> Json<Value> {
    sandbox.holds.release_all();
    Json(json!({}))
}
