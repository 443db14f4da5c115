//! Versioned records. Ids are unique across kinds.

use serde::Deserialize;
use serde_json::{Map, Value};
use sqlx::SqliteConnection;

use crate::{
    Error,
    reply::{Refusal, Reply},
};

pub type Fields = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Account,
    Contact,
    Opportunity,
    Note,
    Workflow,
    RoutingRule,
    Team,
    PermissionSet,
    Task,
    Email,
    Export,
    Share,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Account => "account",
            Kind::Contact => "contact",
            Kind::Opportunity => "opportunity",
            Kind::Note => "note",
            Kind::Workflow => "workflow",
            Kind::RoutingRule => "routing_rule",
            Kind::Team => "team",
            Kind::PermissionSet => "permission_set",
            Kind::Task => "task",
            Kind::Email => "email",
            Kind::Export => "export",
            Kind::Share => "share",
        }
    }
}

pub struct Record {
    pub id: String,
    pub kind: Kind,
    /// Zero until the record is first saved.
    pub version: i64,
    pub fields: Fields,
}

type Row = (String, String, i64, String);

impl Record {
    pub fn new(kind: Kind, id: String, fields: Fields) -> Record {
        Record { id, kind, version: 0, fields }
    }

    /// A text field, or the empty text where there is none.
    pub fn text(&self, field: &str) -> &str {
        text(&self.fields, field)
    }

    pub fn to_json(&self) -> Fields {
        let mut json = Fields::from_iter([("id".to_owned(), Value::from(self.id.as_str()))]);
        json.extend(self.fields.clone());
        json
    }

    fn from_row((id, kind, version, fields): Row) -> Result<Record, Error> {
        let kind = serde_json::from_value(kind.into())?;
        Ok(Record { id, kind, version, fields: serde_json::from_str(&fields)? })
    }
}

/// A text field, or the empty text where there is none.
pub fn text<'a>(fields: &'a Fields, name: &str) -> &'a str {
    fields.get(name).and_then(Value::as_str).unwrap_or_default()
}

pub async fn find(db: &mut SqliteConnection, id: &str) -> Result<Option<Record>, Error> {
    let query = sqlx::query_as("SELECT id, kind, version, fields FROM records WHERE id = ?").bind(id);
    query.fetch_optional(db).await?.map(Record::from_row).transpose()
}

pub async fn require(db: &mut SqliteConnection, kind: Kind, id: &str) -> Result<Record, Refusal> {
    let record = find(db, id).await?.filter(|record| record.kind == kind);
    record.ok_or_else(|| Refusal::NotFound(format!("{} {id}", kind.name())))
}

/// Every record of a kind, oldest first.
pub async fn all(db: &mut SqliteConnection, kind: Kind) -> Result<Vec<Record>, Error> {
    let query = sqlx::query_as("SELECT id, kind, version, fields FROM records WHERE kind = ? ORDER BY rowid");
    query.bind(kind.name()).fetch_all(db).await?.into_iter().map(Record::from_row).collect()
}

/// An account's records of one kind, oldest first.
pub async fn of_account(db: &mut SqliteConnection, kind: Kind, account: &str) -> Result<Vec<Record>, Error> {
    let query = sqlx::query_as(
        "SELECT id, kind, version, fields FROM records
         WHERE kind = ? AND fields ->> 'account_id' = ? ORDER BY rowid",
    );
    query.bind(kind.name()).bind(account).fetch_all(db).await?.into_iter().map(Record::from_row).collect()
}

/// Stores the record as its next version.
pub async fn save(db: &mut SqliteConnection, record: &mut Record) -> Result<(), Error> {
    record.version += 1;
    sqlx::query(
        "INSERT INTO records (id, kind, version, fields) VALUES (?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET version = excluded.version, fields = excluded.fields",
    )
    .bind(&record.id)
    .bind(record.kind.name())
    .bind(record.version)
    .bind(serde_json::to_string(&record.fields)?)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn remove(db: &mut SqliteConnection, record: &Record) -> Result<(), Error> {
    sqlx::query("DELETE FROM records WHERE id = ?").bind(&record.id).execute(db).await?;
    Ok(())
}

/// The reply about one record. An account's `contacts` is worked out here, so it is never out of date.
pub async fn show(db: &mut SqliteConnection, record: &Record) -> Result<Reply, Error> {
    let mut json = record.to_json();
    if record.kind == Kind::Account {
        let contacts = of_account(db, Kind::Contact, &record.id).await?;
        let addresses = contacts.iter().filter_map(|contact| contact.fields.get("email").cloned());
        json.insert("contacts".to_owned(), addresses.collect());
    }
    Ok(Reply { body: json.into(), version: Some(record.version) })
}
