//! The catalog, policy and settings in force in each workspace, and the earlier versions that plans name.

use std::sync::Arc;

use contract::{digest::Digest, ids::WorkspaceId, manifest::Sealed, vocabulary::NodeKind};

use crate::{
    Engine, Error, Policy, Result, Setup,
    catalog::OperationEntry,
    lock,
    store::{Db, definitions, edits},
};

#[derive(Clone)]
pub struct InForce {
    pub setup: Arc<Setup>,
    /// Which of the admins' edits it includes.
    edition: Option<Digest>,
}

impl Engine {
    /// Gives a workspace its catalog, policy and settings. Plans sealed under other versions stop at the gate.
    pub async fn configure(&self, workspace: &WorkspaceId, filed: Setup) -> Result<()> {
        let (filed, mut tx) = (Arc::new(filed), self.store.write().await?);
        let entries: Vec<_> =
            filed.catalog.operations().map(|operation| (operation.id.revision, &operation.entry)).collect();
        definitions::keep(&mut tx, entries.clone()).await?;
        definitions::keep(&mut tx, vec![(filed.policy.version, &filed.policy.rulebook)]).await?;
        tx.commit().await?;
        lock(&self.operations)
            .extend(entries.into_iter().map(|(revision, entry)| (revision, Arc::new(entry.clone()))));
        lock(&self.filed_setups).insert(workspace.clone(), filed.clone());
        let setup = self.apply_edits(&mut self.store.read(), workspace).await?;
        if setup.policy.version != filed.policy.version {
            tracing::info!(%workspace, "the policy that an admin published stands in for the installed one");
        }
        Ok(())
    }

    /// As this server last saw it. What the gate goes by is read under the workspace's lock.
    pub(crate) fn setup(&self, workspace: &WorkspaceId) -> Arc<Setup> {
        lock(&self.setups).get(workspace).map_or(&self.bare_setup, |known| &known.setup).clone()
    }

    pub(crate) fn filed_setup(&self, workspace: &WorkspaceId) -> Arc<Setup> {
        lock(&self.filed_setups).get(workspace).unwrap_or(&self.bare_setup).clone()
    }

    pub(crate) async fn setup_of_edition(
        &self,
        db: &mut Db,
        workspace: &WorkspaceId,
        edition: Option<Digest>,
    ) -> Result<Arc<Setup>> {
        let known = lock(&self.setups).get(workspace).cloned();
        match known {
            None => Ok(self.bare_setup.clone()),
            Some(known) if known.edition == edition => Ok(known.setup),
            Some(_) => self.apply_edits(db, workspace).await,
        }
    }

    pub(crate) async fn apply_edits(&self, db: &mut Db, workspace: &WorkspaceId) -> Result<Arc<Setup>> {
        let edits = edits::get(db, workspace).await?;
        let setup = Arc::new(self.filed_setup(workspace).with(&edits).map_err(|fault| {
            tracing::error!(%workspace, %fault, "the rules that an admin wrote are not valid");
            Error::Internal("a workspace's stored rules are not valid")
        })?);
        self.remember_rulebook(&setup.policy);
        let in_force = InForce { setup: setup.clone(), edition: edits.edition()? };
        lock(&self.setups).insert(workspace.clone(), in_force);
        Ok(setup)
    }

    /// A version keeps the text that it first had, so that a later comment is in no earlier plan's record.
    fn remember_rulebook(&self, policy: &Policy) {
        lock(&self.rulebooks).entry(policy.version).or_insert_with(|| Arc::new(policy.rulebook.clone()));
    }

    /// An operation as it was defined when a plan was sealed.
    pub(crate) fn entry(&self, revision: &Digest) -> Option<Arc<OperationEntry>> {
        lock(&self.operations).get(revision).cloned()
    }

    /// Not if another server sealed it under versions that came after this one's start.
    pub(crate) fn knows_definitions_of(&self, sealed: &Sealed) -> bool {
        let mut calls =
            sealed.nodes.iter().filter(|node| node.kind() == NodeKind::Read || node.kind().is_effect());
        let knows_policy = lock(&self.rulebooks).contains_key(&sealed.policy);
        knows_policy && calls.all(|node| self.entry(&node.operation.revision).is_some())
    }

    pub(crate) async fn learn_definitions(&self, db: &mut Db) -> Result<()> {
        let (operations, rulebooks) = (definitions::all(db).await?, definitions::all(db).await?);
        lock(&self.operations)
            .extend(operations.into_iter().map(|(digest, entry)| (digest, Arc::new(entry))));
        lock(&self.rulebooks).extend(rulebooks.into_iter().map(|(digest, book)| (digest, Arc::new(book))));
        Ok(())
    }
}
