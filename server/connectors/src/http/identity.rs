//! Which installation a credential belongs to.

use std::sync::atomic::Ordering;

use contract::{
    ids::{RecordId, TargetId},
    json::Object,
    trace::TraceId,
};

use super::Http;
use crate::{CatalogFault, ReadError};

impl Http {
    /// Whether the credential belongs to `target`. Unless `afresh`, an earlier yes stands.
    pub async fn confirm(&self, target: &TargetId, afresh: bool, trace: &TraceId) -> Result<(), ReadError> {
        if self.connection.identity.is_none() || (!afresh && self.is_identified.load(Ordering::Relaxed)) {
            return Ok(());
        }
        let is_target = self.identity(trace).await?.is_some_and(|id| id.as_str() == target.as_str());
        self.is_identified.store(is_target, Ordering::Relaxed);
        if is_target { Ok(()) } else { Err(ReadError::OtherTarget) }
    }

    async fn identity(&self, trace: &TraceId) -> Result<Option<RecordId>, ReadError> {
        let Some(route) = &self.connection.identity else { return Ok(None) };
        match self.read(route, &Object::new(), trace).await {
            Ok(reply) => Ok(reply.body.get("target").and_then(RecordId::from_json)),
            // This says nothing about any record.
            Err(ReadError::NotFound) => Err(ReadError::Rejected),
            Err(error) => Err(error),
        }
    }

    /// What could be shown to work, for the operator.
    pub async fn check(&self, target: &TargetId, trace: &TraceId) -> Result<String, CatalogFault> {
        let credential = if self.connection.user.is_some() { "password_env" } else { "token_env" };
        if let Err(error) = self.client.get(self.base.clone()).send().await {
            let cause = crate::innermost(&error);
            return Err(CatalogFault::at(
                "url",
                format!("the system does not answer ({cause}); check the address"),
            ));
        }
        if self.connection.identity.is_none() {
            return Ok("It answers. Its target id and credential are untested: add `connection.identity`."
                .to_owned());
        }
        match self.identity(trace).await {
            Ok(Some(id)) if id.as_str() == target.as_str() => {
                Ok(format!("The credential is good for `{target}`."))
            }
            Ok(Some(id)) => Err(CatalogFault::new(
                "target",
                format!(
                    "the credential belongs to `{id}`; write that here, or use the credential of `{target}`"
                ),
            )),
            Ok(None) => Err(CatalogFault::at("identity", "its reply has no `target`; correct `reply`")),
            Err(ReadError::Forbidden) => Err(CatalogFault::at(
                credential,
                "the system refuses this credential; check it and its scopes",
            )),
            Err(_) => {
                Err(CatalogFault::at("identity", "the system answers it with an error; check it and `url`"))
            }
        }
    }
}
