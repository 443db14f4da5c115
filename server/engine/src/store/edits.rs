//! The policy and templates that admins have written.

use std::collections::BTreeMap;

use contract::{digest::Digest, ids::WorkspaceId};
use serde::{Deserialize, Serialize};

use super::{
    Db,
    sql::{args, json, sql},
};
use crate::{Result, catalog::TemplateEntry};

#[derive(Default, Serialize, Deserialize)]
pub struct Edits {
    pub policy: Option<String>,
    /// By system, then by id. `None` removes the catalog's own.
    pub templates: BTreeMap<String, BTreeMap<String, Option<TemplateEntry>>>,
}

impl Edits {
    /// Differs whenever the edits do. `None` while there are none.
    pub fn edition(&self) -> Result<Option<Digest>> {
        let text = json(self)?;
        Ok((text != json(&Self::default())?).then(|| Digest::of(&text)))
    }
}

pub async fn get(db: &mut Db, workspace: &WorkspaceId) -> Result<Edits> {
    let select = sql("SELECT body FROM edits WHERE workspace = $1", args![workspace]);
    Ok(select.first(db, |row| row.json()).await?.unwrap_or_default())
}

pub async fn set(db: &mut Db, workspace: &WorkspaceId, edits: &Edits) -> Result<()> {
    let upsert =
        "INSERT INTO edits (workspace, body) VALUES ($1, $2) ON CONFLICT (workspace) DO UPDATE SET body = $2";
    sql(upsert, args![workspace, json(edits)?]).run(db).await?;
    sql("UPDATE workspaces SET edition = $2 WHERE id = $1", args![workspace, edits.edition()?])
        .run(db)
        .await
        .map(drop)
}
