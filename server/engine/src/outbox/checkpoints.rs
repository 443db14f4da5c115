//! Sends checkpoints to those who keep them outside the server.

use std::sync::atomic::Ordering::Relaxed;

use contract::{
    ids::WorkspaceId,
    view::{CheckpointSigned, SignedTree},
};

use super::{Letter, Outlet};
use crate::{Engine, Result, store::deliveries};

impl Engine {
    /// To each webhook that asks for them, if the log has grown since its last.
    pub(crate) async fn send_checkpoint(&self, workspace: &WorkspaceId) -> Result<()> {
        let setup = self.setup(workspace);
        let mut keepers: Vec<_> = (setup.outlets.routes.iter())
            .filter_map(|(name, route)| match &route.outlet {
                Outlet::Webhook(webhook) | Outlet::Notices(webhook) => {
                    Some((name, webhook.checkpoint_size.as_ref()?))
                }
                Outlet::Email(_) | Outlet::Slack(_) => None,
            })
            .collect();
        if keepers.is_empty() {
            return Ok(());
        }
        let checkpoint = self.sign(workspace).await?;
        let (size, now) = (checkpoint.head.size, self.now());
        keepers.retain(|(_, sent)| sent.load(Relaxed) != size);
        let data = SignedTree { workspace: workspace.clone(), size, checkpoint: checkpoint.note };
        let body =
            serde_json::to_string(&CheckpointSigned { r#type: "checkpoint.signed", timestamp: now, data })?;
        let letter = |name: &String| Letter {
            outlet: name.clone(),
            id: format!("msg_{}", hex::encode(checkpoint.head.root.0)),
            body: body.clone(),
            trace: None,
        };
        let letters: Vec<Letter> = keepers.iter().map(|(name, _)| letter(name)).collect();
        let mut tx = self.store.write().await?;
        deliveries::add(&mut tx, workspace, &letters, now).await?;
        tx.commit().await?;
        keepers.iter().for_each(|(_, sent)| sent.store(size, Relaxed));
        Ok(())
    }
}
