//! Reading and writing the operator's files. Each failure names its file.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};

/// In order. A folder that is absent has none.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = match fs::read_dir(folder) {
        Ok(entries) => entries.map(|entry| entry.map(|entry| entry.path())).collect::<Result<_, _>>()?,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(error).with_context(|| format!("cannot read {}", folder.display())),
    };
    paths.sort();
    Ok(paths)
}

pub fn with_extension(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = entries(folder)?;
    files.retain(|file| file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension)));
    Ok(files)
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
