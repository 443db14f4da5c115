//! A fictional CRM for the demo and the tests: an HTTP service with its own database, record versions,
//! conditional writes, idempotency keys, an action log and faults on request. See `fixtures/README.md`.

mod actions;
mod api;
mod control;
mod database;
mod faults;
mod holds;
mod input;
mod misbehave;
mod operation;
mod reads;
mod records;
mod reply;
mod requests;
mod writes;

use std::{path::Path, sync::Arc};

use axum::Router;

use crate::{database::Database, faults::Faults, holds::Holds};

/// Why the sandbox could not start or could not answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the sandbox's database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the sandbox's data is not valid: {0}")]
    Data(#[from] serde_json::Error),
}

/// A handle on one sandbox CRM. Clones share everything.
#[derive(Clone)]
pub struct Sandbox {
    database: Database,
    token: Arc<str>,
    faults: Faults,
    holds: Holds,
}

impl Sandbox {
    /// Opens the database file, which is created and seeded only when new. Callers of the CRM's API
    /// must present `token`.
    pub async fn open(database: &Path, token: &str) -> Result<Sandbox, Error> {
        Ok(Sandbox {
            database: Database::open(database).await?,
            token: token.into(),
            faults: Faults::default(),
            holds: Holds::default(),
        })
    }

    /// The CRM's API and the control calls. The latter need no token, so serve this on loopback only.
    pub fn router(&self) -> Router {
        api::routes().merge(control::routes()).with_state(self.clone())
    }
}
