//! The vault's rows.

use contract::{
    ids::{FindingId, PlanId, WorkspaceId},
    vault::{Entry, Slot, Vault},
};

use super::{
    Db, mentions,
    sql::{Arg, Row, Sql, ToArg, args, inserts, json, sql},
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

impl Holder<'_> {
    fn recall(self, db: &Db, pick: impl FnOnce(&Vault) -> Vault) -> Option<Vault> {
        let Self::Plan(plan) = self else { return None };
        db.recall(plan, |known| known.vault.as_ref().map(|(vault, _)| pick(vault)))
    }
}

pub async fn save(db: &mut Db, holder: Holder<'_>, vault: &Vault) -> Result<()> {
    let mut bytes = 0;
    let row = |(slot, entry): (&Slot, &Entry)| {
        let value = json(&entry.value)?;
        bytes += value.len();
        Ok(args![holder, slot.as_str(), entry.sensitivity, hex::encode(entry.salt), value])
    };
    let rows = vault.entries().map(row).collect::<Result<_>>()?;
    if let Holder::Plan(plan) = holder
        && let Some(known) = db.note(plan)
    {
        known.vault.take_if(|(_, earlier)| *earlier + bytes > MOST_REMEMBERED_BYTES);
        if let Some((known, earlier)) = &mut known.vault {
            known.extend(vault.entries().map(|(slot, entry)| (slot.clone(), entry.clone())));
            *earlier += bytes;
        }
    }
    let replace = "ON CONFLICT (plan, slot) DO UPDATE SET sensitivity = excluded.sensitivity, salt = excluded.salt, value = excluded.value";
    for insert in inserts("INSERT INTO vault (plan, slot, sensitivity, salt, value) VALUES", rows, replace) {
        insert.noted().queue(db).await?;
    }
    mentions::add(db, holder, vault).await
}

/// Leaves a holder with these values and no others.
pub async fn replace(db: &mut Db, holder: Holder<'_>, vault: &Vault) -> Result<()> {
    sql("DELETE FROM vault WHERE plan = $1", args![holder]).run(db).await?;
    mentions::clear(db, holder).await?;
    save(db, holder, vault).await
}

fn select(holder: Holder) -> Sql {
    sql("SELECT slot, sensitivity, salt, value FROM vault WHERE plan = $1", args![holder])
}

fn entry(row: &mut Row) -> Result<(Slot, Entry)> {
    let (slot, sensitivity, mut salt) = (Slot::from_stored(row.text()?), row.text()?, [0; 16]);
    hex::decode_to_slice(row.text::<String>()?, &mut salt)
        .map_err(|_| Error::Internal("a stored salt is malformed"))?;
    Ok((slot, Entry { sensitivity, salt, value: row.json()? }))
}

pub async fn load(db: &mut Db, plan: &PlanId) -> Result<Vault> {
    load_all(db, Holder::Plan(plan)).await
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
    sql("DELETE FROM vault WHERE plan = $1 AND slot LIKE '%/draft'", args![plan]).run(db).await?;
    // So that the index of addresses forgets them too.
    let rest = load(db, plan).await?;
    replace(db, Holder::Plan(plan), &rest).await
}
