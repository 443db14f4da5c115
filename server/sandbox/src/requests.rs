//! Successful writes, remembered by their idempotency keys.

use serde_json::Value;
use sqlx::SqliteConnection;

use crate::{Error, reply::Reply};

pub struct Remembered {
    pub request: Value,
    pub reply: Reply,
}

pub async fn find(db: &mut SqliteConnection, key: &str) -> Result<Option<Remembered>, Error> {
    let query = sqlx::query_as("SELECT request, reply, version FROM requests WHERE key = ?").bind(key);
    let row: Option<(String, String, i64)> = query.fetch_optional(db).await?;
    let Some((request, body, version)) = row else { return Ok(None) };
    let reply = Reply { body: serde_json::from_str(&body)?, version: Some(version) };
    Ok(Some(Remembered { request: serde_json::from_str(&request)?, reply }))
}

pub async fn remember(
    db: &mut SqliteConnection,
    key: &str,
    request: &Value,
    reply: &Reply,
) -> Result<(), Error> {
    sqlx::query("INSERT INTO requests (key, request, reply, version) VALUES (?, ?, ?, ?)")
        .bind(key)
        .bind(request.to_string())
        .bind(reply.body.to_string())
        .bind(reply.version)
        .execute(db)
        .await?;
    Ok(())
}
