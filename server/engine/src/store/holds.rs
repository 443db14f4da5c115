//! Holds and retention periods: what must be kept, and for how long the rest is.

use contract::{
    address::Address,
    ids::{PersonId, PlanId, WorkspaceId},
    time::Timestamp,
    view::{Hold, Retention},
};

use super::{
    Db, Ledger, mentions,
    sql::{args, sql},
    vault::Holder,
};
use crate::Result;

/// For the ledger's next receipt. Returns whether it is new.
pub async fn place(ledger: &mut Ledger, address: &Address, reason: &str, by: &PersonId) -> Result<bool> {
    let insert = "INSERT INTO holds (workspace, address, address_text, reason, person, placed_at, receipt)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";
    let (key, receipt) = (mentions::key(address), ledger.next_receipt());
    let values = args![ledger.workspace, key, address.as_str(), reason, by, ledger.now, receipt];
    Ok(sql(insert, values).run(ledger.db()).await? == 1)
}

/// Returns whether there was one.
pub async fn release(db: &mut Db, workspace: &WorkspaceId, address: &Address) -> Result<bool> {
    let delete = "DELETE FROM holds WHERE workspace = $1 AND address = $2";
    Ok(sql(delete, args![workspace, mentions::key(address)]).run(db).await? == 1)
}

/// The workspace's holds, or that on one address. Newest first.
pub async fn list(db: &mut Db, workspace: &WorkspaceId, address: Option<&Address>) -> Result<Vec<Hold>> {
    let select = "SELECT h.address_text, h.reason, p.name, h.placed_at, h.receipt
        FROM holds h JOIN people p ON p.id = h.person WHERE h.workspace = $1";
    sql(select, args![workspace])
        .then_if("AND h.address = ?", address.map(mentions::key))
        .then("ORDER BY h.receipt DESC", args![])
        .all(db, |row| {
            Ok(Hold {
                address: row.text()?,
                reason: row.text()?,
                by: row.text()?,
                at: row.time()?,
                receipt: row.number()?,
            })
        })
        .await
}

/// Whether a plan holds the address of anybody who is on hold.
pub async fn cover(db: &mut Db, workspace: &WorkspaceId, plan: &PlanId) -> Result<bool> {
    cover_values(db, workspace, Holder::Plan(plan)).await
}

pub async fn cover_values(db: &mut Db, workspace: &WorkspaceId, holder: Holder<'_>) -> Result<bool> {
    let select = "SELECT h.receipt FROM mentions m JOIN holds h ON h.address = m.address
        WHERE m.holder = $1 AND h.workspace = $2 LIMIT 1";
    Ok(sql(select, args![holder, workspace]).first(db, |_| Ok(())).await?.is_some())
}

pub async fn retention(db: &mut Db, workspace: &WorkspaceId) -> Result<Retention> {
    let select = sql("SELECT days, starts_at FROM retention WHERE workspace = $1", args![workspace]);
    let found =
        select.first(db, |row| Ok(Retention { days: row.maybe_number()?, starts_at: row.maybe_time()? }));
    Ok(found.await?.unwrap_or_default())
}

pub async fn set_retention(
    db: &mut Db,
    workspace: &WorkspaceId,
    days: Option<u32>,
    starts_at: Timestamp,
) -> Result<()> {
    let statement = match days {
        Some(days) => sql(
            "INSERT INTO retention (workspace, days, starts_at) VALUES ($1, $2, $3)
             ON CONFLICT (workspace) DO UPDATE SET days = $2, starts_at = $3",
            args![workspace, days, starts_at],
        ),
        None => sql("DELETE FROM retention WHERE workspace = $1", args![workspace]),
    };
    statement.run(db).await.map(drop)
}
