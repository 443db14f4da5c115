//! What can go wrong in the engine: a refusal for the caller, or a fault of the server's own.

use contract::problem::{Code, Problem};
use sqlx::migrate::MigrateError;
use tokio::task::JoinError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Problem),
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("migration: {0}")]
    Migration(MigrateError),
    #[error(
        "the database was written by a later version of Countersign; run that version, or restore a backup"
    )]
    LaterFormat,
    #[error(
        "the database holds no workspace; give the one that `countersign init` was given as `database` or --database"
    )]
    NoWorkspace,
    #[error("a running server is using this database; stop it first")]
    InUse,
    #[error("the other servers sign with another key; copy `signing/secret` from one of them")]
    OtherSigner,
    #[error("this is not a whole backup made by `countersign backup`; use another")]
    NotABackup,
    #[error(transparent)]
    File(std::io::Error),
    #[error("the signing folder: {0}")]
    Signing(std::io::Error),
    /// Fixed text, so that no stored value reaches a log.
    #[error("{0}")]
    Internal(&'static str),
}

impl Error {
    /// What the caller is told. A fault's cause goes to the log instead.
    pub fn problem(self) -> Problem {
        match self {
            Self::Refused(problem) => problem,
            fault => {
                tracing::error!(%fault, "a request failed");
                Code::Internal.because(
                    "Something went wrong on the server.",
                    "Try again. If it goes on, tell your admin.",
                )
            }
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(_: serde_json::Error) -> Self {
        Self::Internal("a stored document does not have the expected shape")
    }
}

impl From<MigrateError> for Error {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(_) => Self::LaterFormat,
            error => Self::Migration(error),
        }
    }
}

impl From<JoinError> for Error {
    fn from(_: JoinError) -> Self {
        Self::Internal("a task was interrupted")
    }
}
