//! Each holder's values are encrypted under a key of its own, which is replaced whenever any of them is deleted.
//! So a copy that lingers in the database's free space is unreadable once the old key is gone, and an erasure has
//! only this small table to rewrite. The keys stand beside the values, and do not guard against theft.

use contract::vault::Slot;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use super::{
    Db,
    sql::{Row, args, sql},
    vault::Holder,
};
use crate::{Error, Result, clock::random};

const UNREADABLE: Error = Error::Internal("a value in the vault does not fit its key");

#[derive(Clone, Copy)]
pub struct Key([u8; 32]);

impl Key {
    pub fn read(row: &mut Row) -> Result<Self> {
        row.bytes()?.try_into().map(Self).map_err(|_| UNREADABLE)
    }

    fn cipher(&self) -> Result<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, &self.0).map(LessSafeKey::new).map_err(|_| UNREADABLE)
    }

    /// The ciphertext, its tag, and a random nonce.
    pub fn encrypt(&self, slot: &Slot, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        let (nonce, place) = (random()?, Aad::from(slot.as_str()));
        self.cipher()?
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), place, &mut bytes)
            .map_err(|_| Error::Internal("a value is too long to encrypt"))?;
        bytes.extend(nonce);
        Ok(bytes)
    }

    pub fn decrypt(&self, slot: &Slot, stored: &[u8]) -> Result<Vec<u8>> {
        let (bytes, nonce) = stored.split_last_chunk::<NONCE_LEN>().ok_or(UNREADABLE)?;
        let (mut bytes, nonce) = (bytes.to_vec(), Nonce::assume_unique_for_key(*nonce));
        let plain = self.cipher()?.open_in_place(nonce, Aad::from(slot.as_str()), &mut bytes);
        let length = plain.map_err(|_| UNREADABLE)?.len();
        bytes.truncate(length);
        Ok(bytes)
    }
}

/// Under the workspace's lock.
pub async fn get_or_make(db: &mut Db, holder: Holder<'_>) -> Result<Key> {
    let stored = match holder.plan().and_then(|plan| db.recall(plan, |known| known.key)) {
        Some(known) => known,
        None => {
            sql("SELECT secret FROM vault_keys WHERE holder = $1", args![holder]).first(db, Key::read).await?
        }
    };
    let key = stored.map_or_else(|| random().map(Key), Ok)?;
    if let Some(known) = holder.plan().and_then(|plan| db.note(plan)) {
        known.key = Some(Some(key));
    }
    if stored.is_none() {
        let insert = "INSERT INTO vault_keys (holder, secret) VALUES ($1, $2)";
        sql(insert, args![holder, key.0.to_vec()]).noted().queue(db).await?;
    }
    Ok(key)
}

pub async fn forget(db: &mut Db, holder: Holder<'_>) -> Result<()> {
    sql("DELETE FROM vault_keys WHERE holder = $1", args![holder]).queue(db).await
}
