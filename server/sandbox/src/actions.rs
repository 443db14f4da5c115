//! The action log: one entry for each write, committed with it.

use serde_json::{Value, json};
use sqlx::{QueryBuilder, Sqlite, SqliteConnection};

use crate::{Error, input::count, records::Fields};

/// Whoever holds the token.
pub const COUNTERSIGN: &str = "countersign";
/// Whoever uses the control calls.
pub const COLLEAGUE: &str = "colleague";

/// The CRM itself. The input of its entries holds their details, which the log shows.
pub const AUTOMATION: &str = "automation";

pub struct Action<'a> {
    pub actor: &'static str,
    pub operation: &'a str,
    pub input: &'a Fields,
    pub records: &'a [&'a str],
    pub key: Option<&'a str>,
}

pub async fn append(db: &mut SqliteConnection, action: Action<'_>) -> Result<(), Error> {
    let records = serde_json::to_string(action.records)?;
    let inserted = sqlx::query(
        "INSERT INTO actions (at, actor, operation, input, records, key) VALUES (?, ?, ?, ?, ?, ?)",
    )
    .bind(format!("{:.3}", jiff::Timestamp::now()))
    .bind(action.actor)
    .bind(action.operation)
    .bind(serde_json::to_string(action.input)?)
    .bind(&records)
    .bind(action.key)
    .execute(&mut *db)
    .await?;
    sqlx::query("INSERT INTO actions_by_record (record, number) SELECT DISTINCT value, ? FROM json_each(?)")
        .bind(inserted.last_insert_rowid())
        .bind(&records)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn next_number(db: &mut SqliteConnection) -> Result<i64, Error> {
    Ok(sqlx::query_scalar("SELECT coalesce(max(number), 0) + 1 FROM actions").fetch_one(db).await?)
}

/// The entries that the input of `list_actions` selects, oldest first.
pub async fn list(db: &mut SqliteConnection, input: &Fields) -> Result<Vec<Value>, Error> {
    let mut query =
        QueryBuilder::<Sqlite>::new("SELECT number, at, actor, operation, records, key, input FROM actions");
    query.push(" WHERE number > ").push_bind(count(input, "after").unwrap_or(0));
    if let Some(record) = input.get("record").and_then(Value::as_str) {
        query.push(" AND number IN (SELECT number FROM actions_by_record WHERE record = ");
        query.push_bind(record).push(")");
    }
    if let Some(prefix) = input.get("key_prefix").and_then(Value::as_str) {
        // A range, unlike LIKE, uses the index and gives no character a special meaning.
        query.push(" AND key >= ").push_bind(prefix);
        query.push(" AND key < ").push_bind(format!("{prefix}{}", char::MAX));
    }
    query.push(" ORDER BY number LIMIT ").push_bind(count(input, "limit").unwrap_or(u32::MAX));

    type Row = (i64, String, String, String, String, Option<String>, String);
    let rows: Vec<Row> = query.build_query_as().fetch_all(db).await?;
    rows.into_iter()
        .map(|(number, at, actor, operation, records, key, input)| {
            let records: Value = serde_json::from_str(&records)?;
            let mut entry: Fields = if actor == AUTOMATION { serde_json::from_str(&input)? } else { Fields::new() };
            entry.extend(serde_json::from_value::<Fields>(json!({
                "number": number, "at": at, "actor": actor, "operation": operation, "records": records, "key": key,
            }))?);
            Ok(entry.into())
        })
        .collect()
}

/// Every write made with the token, with its whole input, oldest first.
pub async fn by_countersign(db: &mut SqliteConnection) -> Result<Vec<Value>, Error> {
    let query = sqlx::query_as("SELECT operation, input FROM actions WHERE actor = ? ORDER BY number");
    let rows: Vec<(String, String)> = query.bind(COUNTERSIGN).fetch_all(db).await?;
    rows.into_iter()
        .map(|(operation, input)| {
            Ok(json!({ "operation": operation, "input": serde_json::from_str::<Value>(&input)? }))
        })
        .collect()
}
