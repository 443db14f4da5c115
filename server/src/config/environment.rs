//! `COUNTERSIGN_KEY` overrides a setting, and `COUNTERSIGN_SECTION_KEY` one in a section.

use anyhow::{Context, Result, anyhow};
use toml::{Table, Value};

use super::Config;
use crate::files::secret;

const PREFIX: &str = "COUNTERSIGN_";
const DATABASE: &str = "COUNTERSIGN_DATABASE";
/// Other commands have variables with the prefix too, so only these count outside a section.
const KEYS: [&str; 7] =
    ["listen", "public_url", "trusted_proxies", "database", "log", "log_format", "metrics_listen"];
const SECTIONS: [&str; 2] = ["sso", "limits"];

pub(super) fn variables() -> Result<Vec<(String, String)>> {
    let mut variables: Vec<_> = std::env::vars_os()
        .filter_map(|(name, text)| name.into_string().ok().zip(text.into_string().ok()))
        .collect();
    if variables.iter().any(|(name, text)| name == "COUNTERSIGN_DATABASE_FILE" && !text.is_empty()) {
        let url = secret(DATABASE).filter(|url| !url.is_empty());
        variables.push((
            DATABASE.into(),
            url.context("COUNTERSIGN_DATABASE_FILE names no readable file with a URL")?,
        ));
    }
    Ok(variables)
}

/// The section, if any, and the key.
fn setting(variable: &str) -> Option<(Option<&'static str>, String)> {
    let name = variable.strip_prefix(PREFIX)?.to_ascii_lowercase();
    if KEYS.contains(&name.as_str()) {
        return Some((None, name));
    }
    SECTIONS.into_iter().find_map(|section| {
        let key = name.strip_prefix(section)?.strip_prefix('_')?;
        (!key.starts_with("client_secret")).then(|| (Some(section), key.to_owned()))
    })
}

fn value(section: Option<&str>, key: &str, text: &str) -> Value {
    let typed = match (section, key) {
        (Some("limits"), _) => text.parse().ok().map(Value::Integer),
        (_, "assume_verified_email") => text.parse().ok().map(Value::Boolean),
        (_, "trusted_proxies") => Some(text.split(',').collect::<Vec<_>>().into()),
        _ => None,
    };
    typed.unwrap_or_else(|| text.into())
}

/// A variable that is empty counts as not set.
pub(super) fn apply(mut table: Table, variables: Vec<(String, String)>) -> Result<Config> {
    let read =
        |table: &Table| table.clone().try_into::<Config>().map_err(|error| anyhow!("{}", error.message()));
    for (variable, text) in variables.iter().filter(|(_, text)| !text.trim().is_empty()) {
        let Some((section, key)) = setting(variable) else { continue };
        let value = value(section, &key, text.trim());
        let place = match section {
            Some(section) => table.entry(section).or_insert(Table::new().into()).as_table_mut(),
            None => Some(&mut table),
        };
        place
            .with_context(|| format!("{variable}: its section in the file is not a table"))?
            .insert(key, value);
        read(&table).with_context(|| variable.clone())?;
    }
    read(&table)
}
