//! The options with which a command finds an installation, and a workspace in it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use contract::ids::WorkspaceId;
use engine::Engine;

use crate::{
    config::{self, Config},
    installation::Installation,
};

#[derive(Args)]
pub struct Location {
    /// The installation's folder
    #[arg(long, env = "COUNTERSIGN_DATA", value_name = "DIR", default_value = "countersign-data")]
    pub data: PathBuf,
    /// A postgres:// URL. Left out, that of the settings, or else SQLite in the folder
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// The file of settings. Left out, countersign.toml in the folder
    #[arg(long, env = "COUNTERSIGN_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Location {
    pub fn config_file(&self) -> PathBuf {
        self.config.clone().unwrap_or_else(|| self.data.join(config::FILE))
    }

    pub fn config(&self) -> Result<Config> {
        let config = Config::load(&self.data, self.config.as_deref())?;
        Ok(Config { database: self.database.clone().or(config.database), ..config })
    }

    pub fn installation(&self) -> Result<Installation> {
        Ok(Installation::at(&self.data, self.config()?.database))
    }

    pub fn existing(&self) -> Result<Installation> {
        let installation = self.installation()?;
        ensure!(
            installation.exists(),
            "{} holds no installation (a demo is none); run `countersign init` first, or name its folder with --data",
            self.data.display()
        );
        Ok(installation)
    }
}

#[derive(Args)]
pub struct InWorkspace {
    #[command(flatten)]
    pub location: Location,
    /// The workspace's id, as it stands in addresses
    #[arg(long, env = "COUNTERSIGN_WORKSPACE", value_name = "ID")]
    pub workspace: WorkspaceId,
    /// Print one line of JSON
    #[arg(long)]
    pub json: bool,
}

impl InWorkspace {
    /// It may be opened while servers are running.
    pub async fn open(&self) -> Result<(Installation, Engine)> {
        let (installation, config) = (self.location.existing()?, self.location.config()?);
        let origin = config.url(config.listen.0)?.origin().ascii_serialization();
        let engine = installation.open_existing(&origin).await?;
        ensure!(
            engine.workspaces().await?.contains(&self.workspace),
            "there is no workspace `{}`; make it with `countersign init`",
            self.workspace
        );
        Ok((installation, engine))
    }
}
