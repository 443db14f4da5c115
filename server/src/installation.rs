//! An installation's folder: its database, and each workspace's catalogs, policy and settings.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use contract::ids::WorkspaceId;
use engine::{
    Catalog, CatalogFile, Clock, DEFAULT_POLICY, Engine, Error, Outlets, Policy, Settings, Setup, Signer,
};

use crate::files::{entries, parse_file, secret, with_extension, write_private};

pub const DATABASE_FILE: &str = "countersign.db";

pub struct Installation {
    folder: PathBuf,
    database: Option<String>,
}

impl Installation {
    /// Without a `database` URL, it is SQLite in the folder.
    pub fn at(folder: &Path, database: Option<String>) -> Self {
        Self { folder: folder.to_owned(), database }
    }

    /// Makes the folder, for its owner's eyes only: the database holds the vault.
    pub fn create_folder(&self) -> Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))
    }

    pub fn create(&self) -> Result<()> {
        self.create_folder()?;
        // The folder may have existed with wider permissions. SQLite gives its side files those of the database.
        if self.database.is_none() {
            write_private(&self.path(DATABASE_FILE), "")?;
        }
        Ok(())
    }

    pub fn exists(&self) -> bool {
        self.folder.join("workspaces").is_dir()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn database_url(&self) -> Result<String> {
        match &self.database {
            Some(url) if url.starts_with("sqlite:") && !url.contains('?') => Ok(format!("{url}?mode=rwc")),
            Some(url) => Ok(url.clone()),
            None => Ok(engine::sqlite_url(&self.path(DATABASE_FILE))?),
        }
    }

    /// Review links start with `origin`.
    pub async fn open(&self, origin: &str, clock: Clock) -> Result<Engine> {
        Engine::open(&self.database_url()?, origin, clock).await.context("cannot open the database")
    }

    /// The same, where an empty database can only be the wrong one.
    pub async fn open_existing(&self, origin: &str) -> Result<Engine> {
        ensure!(self.database.is_some() || self.path(DATABASE_FILE).exists(), Error::NoWorkspace);
        let engine = self.open(origin, Clock::system()).await?;
        ensure!(!engine.workspaces().await?.is_empty(), Error::NoWorkspace);
        Ok(engine)
    }

    /// Makes the key that signs checkpoints, unless there is one.
    pub fn signer(&self) -> Result<Signer> {
        let folder = self.path("signing");
        Signer::open(&folder).with_context(|| format!("cannot open {}", folder.display()))
    }

    pub fn workspace_folder(&self, workspace: &WorkspaceId) -> PathBuf {
        self.folder.join("workspaces").join(workspace.as_str())
    }

    pub fn catalog_folder(&self, workspace: &WorkspaceId) -> PathBuf {
        self.workspace_folder(workspace).join("catalogs")
    }

    pub fn catalog_files(&self, workspace: &WorkspaceId) -> Result<Vec<PathBuf>> {
        with_extension(&self.catalog_folder(workspace), "toml")
    }

    /// Those that have a folder.
    pub fn workspaces(&self) -> Result<Vec<WorkspaceId>> {
        let folders = entries(&self.folder.join("workspaces"))?.into_iter().filter(|folder| folder.is_dir());
        Ok(folders.filter_map(|folder| folder.file_name()?.to_str()?.parse().ok()).collect())
    }

    pub fn setup(&self, workspace: &WorkspaceId) -> Result<Setup> {
        let setup = self.read_setup(workspace, secret)?;
        let outlets = Outlets::open(&setup.settings, secret)
            .with_context(|| self.workspace_folder(workspace).join("settings.toml").display().to_string())?;
        Ok(Setup { outlets, ..setup })
    }

    /// For a command that calls no system and sends nothing, and so needs no secret.
    pub fn setup_without_secrets(&self, workspace: &WorkspaceId) -> Result<Setup> {
        self.read_setup(workspace, |_| Some("unused".to_owned()))
    }

    fn read_setup(&self, workspace: &WorkspaceId, secret: impl Fn(&str) -> Option<String>) -> Result<Setup> {
        let folder = self.workspace_folder(workspace);
        let mut catalog = Catalog::default();
        for file in self.catalog_files(workspace)? {
            parse_file(&file, None, |text| catalog.add(CatalogFile::parse(text)?, &secret))?;
        }
        let policy = parse_file(&folder.join("policy.cedar"), Some(DEFAULT_POLICY), Policy::parse)?;
        let settings = parse_file(&folder.join("settings.toml"), Some(""), Settings::parse)?;
        Ok(Setup { catalog, policy, outlets: Outlets::unopened(&settings), settings })
    }
}
