//! Links for choosing a password, by the hash of their token. A person has at most one.

use contract::{
    digest::Digest,
    ids::{PersonId, WorkspaceId},
    time::Timestamp,
};

use super::{
    Db,
    sql::{args, sql},
};
use crate::Result;

pub async fn replace(
    db: &mut Db,
    person: &PersonId,
    workspace: &WorkspaceId,
    token: Digest,
    until: Timestamp,
) -> Result<()> {
    let upsert = "INSERT INTO invitations (person, token_hash, workspace, expires_at) VALUES ($1, $2, $3, $4)
        ON CONFLICT (person) DO UPDATE SET token_hash = $2, workspace = $3, expires_at = $4";
    sql(upsert, args![person, token, workspace, until]).run(db).await.map(drop)
}

pub async fn find(db: &mut Db, token: Digest, now: Timestamp) -> Result<Option<(PersonId, WorkspaceId)>> {
    sql(
        "SELECT person, workspace FROM invitations WHERE token_hash = $1 AND expires_at > $2",
        args![token, now],
    )
    .first(db, |row| Ok((row.text()?, row.text()?)))
    .await
}

/// Unless it was issued in `spared`.
pub async fn void(db: &mut Db, person: &PersonId, spared: Option<&WorkspaceId>) -> Result<()> {
    let delete = sql("DELETE FROM invitations WHERE person = $1", args![person]);
    delete.then_if("AND workspace <> ?", spared).run(db).await.map(drop)
}

pub async fn open_in(db: &mut Db, workspace: &WorkspaceId) -> Result<Vec<(PersonId, Timestamp)>> {
    sql("SELECT person, expires_at FROM invitations WHERE workspace = $1", args![workspace])
        .all(db, |row| Ok((row.text()?, row.time()?)))
        .await
}
