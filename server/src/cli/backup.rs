//! `countersign backup` and `countersign restore`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use contract::wording::count;
use engine::{Backup, Clock, Files};

use super::{location::Location, print};
use crate::{files::write_private, installation::Installation};

const WORKSPACES: &str = "workspaces";

#[derive(Args)]
pub struct Options {
    /// The backup
    file: PathBuf,
    #[command(flatten)]
    location: Location,
}

pub async fn backup(Options { file, location }: Options) -> Result<()> {
    let installation = location.installation()?;
    let signing = installation.path("signing");
    if !signing.exists() {
        location.existing()?;
    }
    ensure!(!file.exists(), "{} exists; name a new file", file.display());
    let mut files = Files::new();
    gather(&installation, WORKSPACES, &mut files)?;
    let backup = Backup::take(&installation.database_url()?, files, &file)
        .await
        .with_context(|| format!("cannot back up to {}", file.display()))?;
    print(format!(
        "Backed up {} to {}.\nIt holds personal data and password hashes, unencrypted. It holds no keys. Keep these as well, apart from it:\n  \
         {}\n      the key that signs checkpoints\n  \
         the configuration file, and the secrets that it and the catalogs name\n      for single sign-on, the connected systems, webhooks and notifications",
        contents(&backup),
        file.display(),
        signing.display(),
    ))
}

fn contents(backup: &Backup) -> String {
    format!("{} with {}", count(backup.workspaces, "workspace"), count(backup.receipts, "receipt"))
}

fn gather(installation: &Installation, name: &str, files: &mut Files) -> Result<()> {
    let path = installation.path(name);
    let unreadable = || format!("cannot read {}", path.display());
    if path.is_dir() {
        for entry in fs::read_dir(&path).with_context(unreadable)? {
            gather(installation, &format!("{name}/{}", entry?.file_name().display()), files)?;
        }
    } else if path.is_file() {
        files.insert(name.to_owned(), fs::read(&path).with_context(unreadable)?);
    }
    Ok(())
}

pub async fn restore(Options { file, location }: Options) -> Result<()> {
    let installation = location.installation()?;
    installation.create_folder()?;
    let (database, time) = (installation.database_url()?, Clock::system().now().millis());
    let aside = installation.path(&format!("before-restore-{time}.db"));
    let (backup, has_earlier) = Backup::restore(&file, &database, &aside)
        .await
        .with_context(|| format!("cannot restore {}", file.display()))?;
    print(format!("Restored {}.", contents(&backup)))?;
    if has_earlier {
        print(format!(
            "The database that was there is kept as {}. Delete it once you are sure.",
            aside.display()
        ))?;
    }
    check_signing_key(&installation, time).await?;
    put_back(&installation, &backup.files)?;
    print(
        "The server will start with the emergency stop on and every open plan stopped. Before you lift the stop,\n\
         repeat the holds, erasures and changes of access since the backup, and look up what was sent since in the connected systems.",
    )
}

/// A workspace's folder that is there stays as it is, since it is the more recent.
fn put_back(installation: &Installation, files: &Files) -> Result<()> {
    fs::create_dir_all(installation.path(WORKSPACES))?;
    let present: Vec<_> =
        installation.workspaces()?.iter().map(|id| installation.workspace_folder(id)).collect();
    for (name, content) in files.iter().filter(|(name, _)| Path::new(name).starts_with(WORKSPACES)) {
        let path = installation.path(name);
        if !present.iter().any(|folder| path.starts_with(folder)) {
            fs::create_dir_all(path.with_file_name(""))?;
            write_private(&path, content)?;
        } else if fs::read(&path).ok().as_ref() != Some(content) {
            print(format!("{} was changed or removed since the backup, and stays so.", path.display()))?;
        }
    }
    Ok(())
}

/// One key must not sign two histories.
async fn check_signing_key(installation: &Installation, time: i64) -> Result<()> {
    let (signing, retired) =
        (installation.path("signing"), installation.path(&format!("signing-retired-{time}")));
    if !signing.exists() {
        return print(format!(
            "If nothing was written after the backup, put your copy of {} back. Otherwise the server makes a new key.",
            signing.display()
        ));
    }
    let engine = installation.open("", Clock::system()).await?;
    engine.sign_with(installation.signer()?);
    let mut has_diverged = false;
    for workspace in engine.workspaces().await? {
        has_diverged |= engine.lost_checkpoint(&workspace).await?.is_some();
    }
    engine.close().await;
    if has_diverged {
        fs::rename(&signing, &retired)?;
        installation.signer()?;
        print(format!(
            "The signing key had signed receipts that the backup lacks, so it is retired to {}.\n\
             Give the new key to those who keep checkpoints, and copy {} to any other server.",
            retired.display(),
            signing.display()
        ))?;
    }
    Ok(())
}
