//! An installation's folder: its database, and each workspace's catalogs, policy and settings.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use contract::ids::WorkspaceId;
use engine::{Catalog, CatalogFile, DEFAULT_POLICY, Outlets, Policy, Settings, Setup, Signer};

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
        let mut files = entries(&self.catalog_folder(workspace))?;
        files.retain(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")));
        Ok(files)
    }

    /// Those that have a folder.
    pub fn workspaces(&self) -> Result<Vec<WorkspaceId>> {
        let folders = entries(&self.folder.join("workspaces"))?.into_iter().filter(|folder| folder.is_dir());
        Ok(folders.filter_map(|folder| folder.file_name()?.to_str()?.parse().ok()).collect())
    }

    /// `secret` gives the value of an environment variable that a catalog names.
    pub fn setup(&self, workspace: &WorkspaceId, secret: impl Fn(&str) -> Option<String>) -> Result<Setup> {
        let setup = self.setup_without_outlets(workspace, &secret)?;
        let outlets = Outlets::open(&setup.settings, secret)
            .with_context(|| self.workspace_folder(workspace).join("settings.toml").display().to_string())?;
        Ok(Setup { outlets, ..setup })
    }

    /// For a command that ends no plan, and so needs no webhook's secret.
    pub fn setup_without_outlets(
        &self,
        workspace: &WorkspaceId,
        secret: impl Fn(&str) -> Option<String>,
    ) -> Result<Setup> {
        let folder = self.workspace_folder(workspace);
        let mut catalog = Catalog::default();
        for file in self.catalog_files(workspace)? {
            parse_file(&file, None, |text| catalog.add(CatalogFile::parse(text)?, &secret))?;
        }
        Ok(Setup {
            catalog,
            policy: parse_file(&folder.join("policy.cedar"), Some(DEFAULT_POLICY), Policy::parse)?,
            settings: parse_file(&folder.join("settings.toml"), Some(""), Settings::parse)?,
            outlets: Outlets::default(),
        })
    }
}

/// In order. A folder that is absent has none.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = match fs::read_dir(folder) {
        Ok(entries) => entries.map(|entry| entry.map(|entry| entry.path())).collect::<Result<_, _>>()?,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(error).with_context(|| format!("cannot read {}", folder.display())),
    };
    paths.sort();
    Ok(paths)
}

/// The environment variable `name`, or else what the file named by `name_FILE` holds.
pub fn secret(name: &str) -> Option<String> {
    let from_file = || fs::read_to_string(std::env::var_os(format!("{name}_FILE"))?).ok();
    let secret = std::env::var(name).ok().filter(|secret| !secret.is_empty()).or_else(from_file)?;
    Some(secret.trim_start_matches('\u{feff}').trim().to_owned())
}

/// A file that is absent reads as `default`, if there is one.
pub fn parse_file<T, E: Into<anyhow::Error>>(
    file: &Path,
    default: Option<&str>,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T> {
    let text = match (fs::read_to_string(file), default) {
        (Err(error), Some(default)) if error.kind() == ErrorKind::NotFound => Ok(default.to_owned()),
        (Err(error), _) if error.kind() == ErrorKind::InvalidData => {
            Err(anyhow!("this is not UTF-8 text; save it as UTF-8"))
        }
        (text, _) => text.map_err(Into::into),
    };
    text.and_then(|text| parse(&text).map_err(Into::into)).with_context(|| file.display().to_string())
}

/// Writes a file that only its owner can read, unless it exists.
pub fn write_private(file: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(file) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        opened => opened
            .and_then(|mut opened| {
                std::io::Write::write_all(&mut opened, content.as_ref()).and_then(|()| opened.sync_all())
            })
            .with_context(|| format!("cannot write {}", file.display())),
    }
}
