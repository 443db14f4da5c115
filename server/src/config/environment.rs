//! `COUNTERSIGN_KEY` overrides a setting, and `COUNTERSIGN_SECTION_KEY` one in a section.

use anyhow::{Context, Result, anyhow};
use toml::{Table, Value};

use super::{Config, TEMPLATE};
use crate::files::secret;

const PREFIX: &str = "COUNTERSIGN_";
const DATABASE: &str = "COUNTERSIGN_DATABASE";
const SECTIONS: [&str; 2] = ["sso", "limits"];
/// The variables that are no setting's, without the prefix.
const OTHERS: [&str; 9] = [
    "CONFIG",
    "DATA",
    "DATABASE_FILE",
    "SSO_CLIENT_SECRET",
    "SSO_CLIENT_SECRET_FILE",
    "TOKEN",
    "TOKEN_FILE",
    "URL",
    "WORKSPACE",
];

/// Each setting's section, if any, and its key, as the template lists them.
fn settings() -> impl Iterator<Item = (Option<&'static str>, &'static str)> {
    let mut section = None;
    TEMPLATE.lines().filter(|line| !line.starts_with("# ")).filter_map(move |line| {
        let line = line.strip_prefix('#')?;
        section = line.strip_prefix('[').and_then(|heading| heading.strip_suffix(']')).or(section);
        Some((section, line.split_once(" = ")?.0))
    })
}

/// A warning for each variable that nothing reads, and that resembles one that is read.
///
/// Others with the prefix pass: a catalog may name any for its secret, and Kubernetes sets some for a service.
pub fn misspelt_variables() -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let warning = |name: String| {
        let meant = meant_by(name.strip_prefix(PREFIX)?)?;
        Some(format!("{name} is not a setting. Did you mean {PREFIX}{meant}?"))
    };
    names.filter_map(warning).collect()
}

/// The known name that is a slip of the keys away, or else one to which `name` adds a word, as in `LOG_LEVEL`.
pub(super) fn meant_by(name: &str) -> Option<String> {
    let of_setting = |(section, key): (Option<&str>, &str)| {
        section.map_or_else(|| key.to_owned(), |section| format!("{section}_{key}")).to_ascii_uppercase()
    };
    let known: Vec<String> = settings().map(of_setting).chain(OTHERS.map(str::to_owned)).collect();
    if known.iter().any(|known| known == name) {
        return None;
    }
    let slips = |known: &&String| strsim::damerau_levenshtein(known, name);
    let mistyped =
        known.iter().filter(|known| slips(known) <= known.len().div_ceil(5).min(2)).min_by_key(slips);
    // A catalog's secret may well be called `TOKEN_HUBSPOT`.
    let extended = known.iter().filter(|known| *known != "TOKEN" && name.starts_with(&format!("{known}_")));
    mistyped.or(extended.max_by_key(|known| known.len())).cloned()
}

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
    if settings().any(|setting| setting == (None, name.as_str())) {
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
