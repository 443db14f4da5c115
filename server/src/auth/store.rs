//! tower-sessions on our own table: ids are hashed, and a sign-in never changes once it is made.

use async_trait::async_trait;
use contract::time::Span;
use engine::Engine;
use serde::de::DeserializeOwned;
use tower_sessions::{
    SessionStore,
    cookie::time::{Duration, OffsetDateTime},
    session::{Id, Record},
    session_store::{Error, Result},
};

use super::{ARRIVAL, PERSON, PROVEN, SIGN_IN_LASTS};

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

fn field<T: DeserializeOwned>(record: &Record, name: &str) -> Result<T> {
    T::deserialize(record.data.get(name).ok_or_else(|| failed("a sign-in is incomplete"))?).map_err(failed)
}

#[async_trait]
impl SessionStore for Sessions {
    async fn create(&self, record: &mut Record) -> Result<()> {
        let (proven, arrival) = (field(record, PROVEN)?, field(record, ARRIVAL)?);
        let lasts = Span::seconds(SIGN_IN_LASTS.whole_seconds());
        self.0.create_session(&record.id.to_string(), &proven, &arrival, lasts).await.map_err(failed)
    }

    /// Signing in always takes a new id, which leads to `create`.
    async fn save(&self, _: &Record) -> Result<()> {
        Err(failed("a sign-in cannot be changed"))
    }

    async fn load(&self, id: &Id) -> Result<Option<Record>> {
        let found = self.0.load_session(&id.to_string()).await.map_err(failed)?;
        Ok(found.map(|(person, expires_at)| Record {
            id: *id,
            data: [(PERSON.to_owned(), person.as_str().into())].into(),
            expiry_date: OffsetDateTime::UNIX_EPOCH + Duration::milliseconds(expires_at.millis()),
        }))
    }

    async fn delete(&self, id: &Id) -> Result<()> {
        self.0.delete_session(&id.to_string()).await.map_err(failed)
    }
}
