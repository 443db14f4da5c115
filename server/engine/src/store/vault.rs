//! The vault's rows.

use contract::{
    ids::{FindingId, PlanId, WorkspaceId},
    vault::{Entry, Slot, Vault},
};

use super::{
    Db, mentions,
    sql::{Arg, Row, Sql, ToArg, args, insert, sql},
    vault_keys::{self, Key},
};
use crate::{Error, Result};

const MOST_REMEMBERED_BYTES: usize = 32 << 10;

/// Whose values: a plan's, a finding's, or the reasons given for what concerns a whole workspace.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Plan(&'a PlanId),
    Finding(&'a FindingId),
    Workspace(&'a WorkspaceId),
}

impl ToArg for Holder<'_> {
    const NULL: Arg = Arg::Text(None);
    fn to_arg(&self) -> Arg {
        match self {
            Self::Plan(plan) => plan.to_arg(),
            Self::Finding(finding) => finding.as_str().to_arg(),
            Self::Workspace(workspace) => format!("workspace:{workspace}").to_arg(),
        }
    }
}

impl<'a> Holder<'a> {
    /// Only plans are remembered.
    pub(super) fn plan(self) -> Option<&'a PlanId> {
        if let Self::Plan(plan) = self { Some(plan) } else { None }
    }

    fn recall(self, db: &Db, pick: impl FnOnce(&Vault) -> Vault) -> Option<Vault> {
        db.recall(self.plan()?, |known| known.vault.as_ref().map(|(vault, _)| pick(vault)))
    }
}

pub async fn save(db: &mut Db, holder: Holder<'_>, vault: &Vault) -> Result<()> {
    if vault.entries().next().is_none() {
        return Ok(());
    }
    let (key, mut bytes) = (vault_keys::get_or_make(db, holder).await?, 0);
    let row = |(slot, entry): (&Slot, &Entry)| {
        let mut salted = entry.salt.to_vec();
        serde_json::to_writer(&mut salted, &entry.value)?;
        bytes += salted.len();
        Ok(args![holder, slot.as_str(), entry.sensitivity, key.encrypt(slot, salted)?])
    };
    let rows = vault.entries().map(row).collect::<Result<_>>()?;
    if let Some(known) = holder.plan().and_then(|plan| db.note(plan)) {
        known.vault.take_if(|(_, earlier)| *earlier + bytes > MOST_REMEMBERED_BYTES);
        if let Some((known, earlier)) = &mut known.vault {
            known.extend(vault.entries().map(|(slot, entry)| (slot.clone(), entry.clone())));
            *earlier += bytes;
        }
    }
    let replace =
        "ON CONFLICT (holder, slot) DO UPDATE SET sensitivity = excluded.sensitivity, value = excluded.value";
    let head = sql("INSERT INTO vault (holder, slot, sensitivity, value) VALUES", args![]);
    insert(db, head.noted(), rows, replace).await?;
    mentions::add(db, holder, vault).await
}

/// Leaves a holder with these values and no others.
pub async fn replace(db: &mut Db, holder: Holder<'_>, vault: &Vault) -> Result<()> {
    sql("DELETE FROM vault WHERE holder = $1", args![holder]).queue(db).await?;
    vault_keys::forget(db, holder).await?;
    mentions::clear(db, holder).await?;
    save(db, holder, vault).await
}

fn select(holder: Holder) -> Sql {
    let select = "SELECT slot, sensitivity, (SELECT secret FROM vault_keys WHERE holder = $1), value
        FROM vault WHERE holder = $1";
    sql(select, args![holder])
}

fn entry(row: &mut Row) -> Result<(Slot, Entry)> {
    let (slot, sensitivity) = (Slot::from_stored(row.text()?), row.text()?);
    let salted = Key::read(row)?.decrypt(&slot, row.bytes()?)?;
    let (salt, value) = salted.split_first_chunk().ok_or(Error::Internal("a stored value has no salt"))?;
    Ok((slot, Entry { sensitivity, salt: *salt, value: serde_json::from_slice(value)? }))
}

pub async fn load(db: &mut Db, plan: &PlanId) -> Result<Vault> {
    load_all(db, Holder::Plan(plan)).await
}

/// Without a trip to the database.
pub fn remembered(db: &Db, plan: &PlanId) -> Option<Vault> {
    Holder::Plan(plan).recall(db, Vault::clone)
}

pub async fn load_all(db: &mut Db, holder: Holder<'_>) -> Result<Vault> {
    if let Some(vault) = holder.recall(db, Vault::clone) {
        return Ok(vault);
    }
    Ok(select(holder).all(db, entry).await?.into_iter().collect())
}

pub async fn load_some(db: &mut Db, holder: Holder<'_>, slots: &[Slot]) -> Result<Vault> {
    let some = |all: &Vault| {
        slots.iter().filter_map(|slot| Some((slot.clone(), all.entry(slot)?.clone()))).collect()
    };
    if let Some(vault) = holder.recall(db, some) {
        return Ok(vault);
    }
    let mut vault = Vault::default();
    for slots in slots.chunks(64) {
        let some = select(holder)
            .then("AND slot IN", args![])
            .then_list(slots.iter().map(|slot| slot.as_str().to_arg()));
        vault.extend(some.all(db, entry).await?);
    }
    Ok(vault)
}

/// Sealing replaces what a draft held.
pub async fn clear(db: &mut Db, plan: &PlanId) -> Result<()> {
    replace(db, Holder::Plan(plan), &Vault::default()).await
}

pub async fn clear_drafted(db: &mut Db, plan: &PlanId) -> Result<()> {
    sql("DELETE FROM vault WHERE holder = $1 AND slot LIKE '%/draft'", args![plan]).queue(db).await?;
    // So that their key goes, and the index of addresses forgets them.
    let rest = load(db, plan).await?;
    replace(db, Holder::Plan(plan), &rest).await
}
