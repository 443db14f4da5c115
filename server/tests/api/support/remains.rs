//! What somebody with the database's files could still read.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};

use super::World;

/// The vault's values as they once were, each with its key. Any of them may linger, encrypted, in free space.
pub struct Remains(Vec<(Vec<u8>, Vec<u8>)>);

impl Remains {
    pub async fn of(world: &World) -> Self {
        if world.database.is_some() {
            sqlx::raw_sql("ANALYZE").execute(&mut world.open_database().await).await.unwrap();
        }
        let select = "SELECT k.secret, v.slot, v.value FROM vault v JOIN vault_keys k ON k.holder = v.holder";
        let rows = sqlx::query_as(select).fetch_all(&mut world.open_database().await).await.unwrap();
        let decrypt = |(secret, slot, mut stored): (Vec<u8>, String, Vec<u8>)| {
            let (bytes, nonce) = stored.split_last_chunk_mut().unwrap();
            let key = LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &secret).unwrap());
            let value = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(slot), bytes);
            (secret, value.unwrap().to_vec())
        };
        Self(rows.into_iter().map(decrypt).collect())
    }

    /// Which of `words` the database holds now, or holds the key to.
    pub async fn traces<'a>(&self, world: &World, words: &[&'a str]) -> Vec<&'a str> {
        let mut stored = everything(world).await;
        let (in_hex, in_text) = (hex::encode(&stored), String::from_utf8_lossy(&stored).into_owned());
        let is_there = |key: &[u8]| in_hex.contains(&hex::encode(key)) || in_text.contains(&hex::encode(key));
        for of_one_key in self.0.chunk_by(|one, next| one.0 == next.0).filter(|values| is_there(&values[0].0))
        {
            stored.extend(of_one_key.iter().flat_map(|(_, value)| value));
        }
        let stored = String::from_utf8_lossy(&stored).to_lowercase();
        words.iter().copied().filter(|word| stored.contains(&word.to_lowercase())).collect()
    }
}

/// The database's files. Of PostgreSQL's, those of the tables and indexes, and the planner's samples.
async fn everything(world: &World) -> Vec<u8> {
    if world.database.is_none() {
        // Another process reads them, since closing a file here would drop this process's SQLite locks on it.
        let mut cat = std::process::Command::new("cat");
        let files = cat.current_dir(world.folder.path()).args(["countersign.db", "countersign.db-wal"]);
        return files.output().unwrap().stdout;
    }
    let mut db = world.open_database().await;
    sqlx::raw_sql("CHECKPOINT").execute(&mut db).await.unwrap();
    let parts = "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
        WHERE relnamespace IN ('public'::regnamespace, 'pg_toast'::regnamespace) AND oid >= 16384
        UNION ALL SELECT convert_to(concat(most_common_vals, histogram_bounds), 'UTF8') FROM pg_stats
        WHERE schemaname = 'public'";
    sqlx::query_scalar::<_, Vec<u8>>(parts).fetch_all(&mut db).await.unwrap().concat()
}
