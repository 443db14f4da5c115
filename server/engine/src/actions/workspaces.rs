//! Creating and listing workspaces.

use contract::ids::WorkspaceId;

use crate::{Engine, Result, store::workspaces};

impl Engine {
    /// Returns whether it is new.
    pub async fn create_workspace(&self, id: &WorkspaceId, name: &str) -> Result<bool> {
        let mut tx = self.store.write().await?;
        let is_new = workspaces::create(&mut tx, id, &crate::wording::excerpt(name, 80)).await?;
        tx.commit().await.map(|()| is_new)
    }

    pub async fn workspaces(&self) -> Result<Vec<WorkspaceId>> {
        workspaces::all(&mut self.store.read()).await
    }
}
