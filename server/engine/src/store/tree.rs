//! The receipts' Merkle tree. Each receipt's row holds the subtrees that it completes, so the tree costs no
//! statement of its own, and any proof needs only a few rows.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use contract::{
    ids::WorkspaceId,
    proof::merkle::{Frontier, Hash, perfect_parts},
};

use super::{
    Db,
    sql::{ToArg, args, sql},
};
use crate::{Error, Result};

const BROKEN: Error = Error::Internal("the receipts' stored hashes are missing or malformed");

pub fn encode(hashes: &[Hash]) -> String {
    hashes.iter().map(|hash| hex::encode(hash.0)).collect()
}

fn decode(text: &str) -> Result<Vec<Hash>> {
    Ok(hex::decode(text).map_err(|_| BROKEN)?.as_chunks().0.iter().copied().map(Hash).collect())
}

pub fn frontier(size: u64, edge: &str) -> Result<Frontier> {
    Frontier::resume(size, decode(edge)?).ok_or(BROKEN)
}

/// The hashes of each path's subtrees.
pub async fn proofs(
    db: &mut Db,
    workspace: &WorkspaceId,
    paths: &[Vec<Range<u64>>],
) -> Result<Vec<Vec<Hash>>> {
    const AT_ONCE: usize = 64;
    let parts = paths.iter().flatten().cloned().flat_map(perfect_parts);
    let numbers: Vec<u64> = parts.map(|part| part.end).collect::<BTreeSet<_>>().into_iter().collect();
    let mut rows = HashMap::with_capacity(numbers.len());
    for numbers in numbers.chunks(AT_ONCE) {
        // Filled up with repeats, so that there is one statement to prepare.
        let select =
            sql("SELECT number, hashes FROM receipts WHERE workspace = $1 AND number IN", args![workspace])
                .then_list(numbers.iter().cycle().take(AT_ONCE).map(ToArg::to_arg));
        rows.extend(select.all(db, |row| Ok((row.number::<u64>()?, decode(&row.text::<String>()?)?))).await?);
    }
    let of_part =
        |part: Range<u64>| rows.get(&part.end)?.get((part.end - part.start).ilog2() as usize).copied();
    let of_subtree = |subtree: &Range<u64>| {
        let parts: Option<Vec<Hash>> = perfect_parts(subtree.clone()).map(of_part).collect();
        parts.map(|parts| Hash::of_perfect_parts(&parts)).ok_or(BROKEN)
    };
    paths.iter().map(|path| path.iter().map(of_subtree).collect()).collect()
}
