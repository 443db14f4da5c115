//! What lets others check the receipts: signed checkpoints, exports and audit bundles.

mod bundle;
mod export;
mod signer;

use contract::{
    ids::WorkspaceId,
    problem::{Code, Problem},
    proof::{
        checkpoint::VerifierKey,
        merkle::{Hash, Head, consistency_path},
    },
    view::{Consistency, ProofView},
    vocabulary::Role,
};
pub use export::{ExportedLines, ExportedRows};
use serde::Deserialize;
pub use signer::Signer;

use crate::{
    Caller, Engine, Error, Result, lock,
    store::{Db, tree, workspaces},
};

pub(crate) const MAY_EXPORT: [Role; 1] = [Role::Compliance];

pub struct Checkpoint {
    pub head: Head,
    /// The signed note.
    pub note: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sizes {
    /// The size of the earlier checkpoint.
    pub from: u64,
    /// The size of the later one.
    pub to: u64,
}

async fn head(db: &mut Db, workspace: &WorkspaceId) -> Result<Head> {
    let row = workspaces::get(db, workspace).await?.ok_or_else(|| Problem::no_such("workspace"))?;
    Ok(Head { size: row.last_receipt, root: tree::frontier(row.last_receipt, &row.tree_edge)?.root() })
}

async fn consistency_proof(db: &mut Db, workspace: &WorkspaceId, from: u64, to: u64) -> Result<Vec<Hash>> {
    Ok(tree::proofs(db, workspace, &[consistency_path(from, to)]).await?.concat())
}

async fn follows(db: &mut Db, workspace: &WorkspaceId, head: Head, last: Option<Head>) -> Result<bool> {
    Ok(match last {
        Some(last) if last.size > head.size => false,
        Some(last) if last.size > 0 => {
            head.extends(last, &consistency_proof(db, workspace, last.size, head.size).await?)
        }
        _ => true,
    })
}

impl Engine {
    /// Until it has a signer, an engine gives no checkpoint.
    pub fn sign_with(&self, signer: Signer) {
        _ = self.signer.set(signer);
    }

    fn signer(&self) -> Result<&Signer> {
        self.signer.get().ok_or(Error::Internal("the server has no key to sign checkpoints with"))
    }

    pub fn checkpoint_key(&self, caller: &Caller) -> Result<VerifierKey> {
        Ok(self.signer()?.key(&caller.workspace).verifier)
    }

    /// Anybody in the workspace may keep one, agents too: it says only how many receipts there are.
    pub async fn checkpoint(&self, caller: &Caller) -> Result<Checkpoint> {
        self.sign(&caller.workspace).await
    }

    pub async fn proof(&self, caller: &Caller) -> Result<ProofView> {
        caller.person_who_may(&MAY_EXPORT, "open the proofs")?;
        let Checkpoint { head, note } = self.checkpoint(caller).await?;
        Ok(ProofView { size: head.size, checkpoint: note, key: self.checkpoint_key(caller)?.to_string() })
    }

    /// Signs the tree as it stands, if that only adds to the one that was signed last.
    pub(crate) async fn sign(&self, workspace: &WorkspaceId) -> Result<Checkpoint> {
        let turn = self.signer()?.turn(workspace).await?;
        let mut db = self.store.read();
        let head = head(&mut db, workspace).await?;
        let follows = follows(&mut db, workspace, head, turn.last).await?;
        if !follows {
            return Err(Code::LogDiverged
                .because(
                    "The receipts no longer match the last checkpoint that was signed, so no other will be.",
                    "If the database was restored from a backup, the operator must start a new signing key. If not, somebody has changed it.",
                )
                .into());
        }
        Ok(Checkpoint { head, note: turn.sign(head).await? })
    }

    /// The last checkpoint that this server signed, if the receipts no longer lead to it.
    pub async fn lost_checkpoint(&self, workspace: &WorkspaceId) -> Result<Option<Head>> {
        let Some(signer) = self.signer.get() else { return Ok(None) };
        let (last, mut db) = (signer.last(workspace).map_err(Error::Signing)?, self.store.read());
        let head = head(&mut db, workspace).await?;
        Ok(if follows(&mut db, workspace, head, last).await? { None } else { last })
    }

    /// A checkpoint outside the database is what shows that the database was put back. So each server keeps a
    /// recent one, whichever wrote the receipts.
    pub(crate) async fn sign_what_is_new(&self) -> Result<()> {
        if self.signer.get().is_none() {
            return Ok(());
        }
        let (rows, mut result) = (workspaces::rows(&mut self.store.read()).await?, Ok(()));
        for workspaces::Workspace { id: workspace, last_receipt: size, .. } in rows {
            if lock(&self.signed_sizes).get(&workspace) == Some(&size) {
                continue;
            }
            let signed = match self.sign(&workspace).await {
                Err(Error::Refused(_)) => {
                    tracing::error!(%workspace, "the receipts do not follow from the last signed checkpoint");
                    self.face_restores().await
                }
                signed => signed.map(drop),
            };
            result = result.and(signed.map(|()| _ = lock(&self.signed_sizes).insert(workspace, size)));
        }
        result
    }

    pub async fn consistency(&self, caller: &Caller, Sizes { from, to }: Sizes) -> Result<Consistency> {
        let mut db = self.store.read();
        let size = head(&mut db, &caller.workspace).await?.size;
        if from == 0 || from > to || to > size {
            let fix = format!("Give sizes with 1 ≤ `from` ≤ `to` ≤ {size}.");
            return Err(Code::InvalidValue.because("There is no proof between these sizes.", fix).into());
        }
        Ok(Consistency { from, to, path: consistency_proof(&mut db, &caller.workspace, from, to).await? })
    }
}
