//! tower-sessions on our own table: ids are hashed, saving never inserts, and the expiry never moves.

use async_trait::async_trait;
use contract::time::Span;
use engine::Engine;
use tower_sessions::{
    SessionStore,
    cookie::time::{Duration, OffsetDateTime},
    session::{Id, Record},
    session_store::{Error, Result},
};

use super::SIGN_IN_LASTS;

#[derive(Clone)]
pub struct Sessions(pub Engine);

impl std::fmt::Debug for Sessions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Sessions")
    }
}

fn failed(error: impl ToString) -> Error {
    Error::Backend(error.to_string())
}

#[async_trait]
impl SessionStore for Sessions {
    async fn create(&self, record: &mut Record) -> Result<()> {
        let expires_at = self.0.now() + Span::seconds(SIGN_IN_LASTS.whole_seconds());
        let data = serde_json::to_string(&record.data).map_err(failed)?;
        self.0.create_session(&record.id.to_string(), &data, expires_at).await.map_err(failed)
    }

    async fn save(&self, record: &Record) -> Result<()> {
        self.0
            .update_session(&record.id.to_string(), &serde_json::to_string(&record.data).map_err(failed)?)
            .await
            .map_err(failed)
    }

    async fn load(&self, id: &Id) -> Result<Option<Record>> {
        let Some((data, expires_at)) = self.0.load_session(&id.to_string()).await.map_err(failed)? else {
            return Ok(None);
        };
        let expiry_date = OffsetDateTime::UNIX_EPOCH + Duration::milliseconds(expires_at.millis());
        Ok(Some(Record { id: *id, data: serde_json::from_str(&data).map_err(failed)?, expiry_date }))
    }

    async fn delete(&self, id: &Id) -> Result<()> {
        self.0.delete_session(&id.to_string()).await.map_err(failed)
    }
}
