//! Which plans hold which addresses, so that finding a person reads only their plans.

use std::collections::BTreeSet;

use contract::{
    address::Address,
    digest::Digest,
    ids::{PlanId, WorkspaceId},
    vault::Vault,
};

use super::{
    Db,
    sql::{args, insert, sql},
    vault::Holder,
};
use crate::Result;

pub(super) fn key(address: &Address) -> i64 {
    let bytes = Digest::of(address.as_str()).as_bytes().first_chunk().copied().unwrap_or_default();
    i64::from_be_bytes(bytes) & i64::MAX
}

pub(super) async fn add(db: &mut Db, holder: Holder<'_>, vault: &Vault) -> Result<()> {
    let addresses: BTreeSet<_> =
        vault.entries().flat_map(|(_, entry)| Address::in_value(&entry.value)).collect();
    let rows = addresses.iter().map(|address| args![holder, key(address)]).collect();
    insert(db, "INSERT INTO mentions (holder, address) VALUES", rows, "ON CONFLICT DO NOTHING").await
}

pub(super) async fn clear(db: &mut Db, holder: Holder<'_>) -> Result<()> {
    sql("DELETE FROM mentions WHERE holder = $1", args![holder]).run(db).await.map(drop)
}

const OF_ADDRESS: &str =
    "FROM mentions m JOIN plans p ON p.id = m.holder WHERE m.address = ? AND p.workspace || '' = ?";

/// Newest first, each with its number.
pub async fn plans(
    db: &mut Db,
    workspace: &WorkspaceId,
    address: &Address,
    before: Option<u64>,
    limit: u32,
) -> Result<Vec<(u64, PlanId)>> {
    sql("SELECT p.number, p.id", args![])
        .then(OF_ADDRESS, args![key(address), workspace])
        .then_if("AND p.number < ?", before)
        .then("ORDER BY p.number DESC LIMIT ?", args![limit])
        .all(db, |row| Ok((row.number()?, row.text()?)))
        .await
}

pub async fn count(db: &mut Db, workspace: &WorkspaceId, address: &Address) -> Result<u64> {
    let count = sql("SELECT COUNT(*)", args![]).then(OF_ADDRESS, args![key(address), workspace]);
    Ok(count.first(db, |row| row.number()).await?.unwrap_or(0))
}
