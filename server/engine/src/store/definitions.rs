//! Past and present versions of operations, policies and authorities, so that old plans stay readable.

use contract::digest::Digest;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Db,
    sql::{args, insert, json, sql},
};
use crate::Result;

pub trait Definition: Serialize + DeserializeOwned {
    const KIND: &'static str;
}

impl Definition for crate::catalog::OperationEntry {
    const KIND: &'static str = "operation";
}

impl Definition for crate::policy::Rulebook {
    const KIND: &'static str = "policy";
}

impl Definition for (contract::ids::WorkspaceId, contract::ids::AgentId, contract::authority::Authority) {
    const KIND: &'static str = "authority";
}

/// A system, a template's id, and the template unless it was removed.
impl Definition for (String, String, Option<crate::catalog::TemplateEntry>) {
    const KIND: &'static str = "template";
}

pub async fn keep<T: Definition>(db: &mut Db, definitions: Vec<(Digest, &T)>) -> Result<()> {
    let rows = definitions
        .into_iter()
        .map(|(digest, body)| Ok(args![digest, T::KIND, json(body)?]))
        .collect::<Result<_>>()?;
    insert(db, "INSERT INTO definitions (digest, kind, body) VALUES", rows, "ON CONFLICT DO NOTHING").await
}

pub async fn all<T: Definition>(db: &mut Db) -> Result<Vec<(Digest, T)>> {
    sql("SELECT digest, body FROM definitions WHERE kind = $1", args![T::KIND])
        .all(db, |row| Ok((row.text()?, row.json()?)))
        .await
}
