//! Settings that would expose passwords, keys or the vault. `serve` refuses each, and says what to do instead.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use engine::is_loopback;
use url::Url;

use super::Config;
use crate::{
    guard::is_private_channel,
    installation::{DATABASE_FILE, Installation},
};

pub fn check_network(config: &Config) -> Result<()> {
    let (listen, public) = (config.listen.0, config.public_url.as_ref().map(|url| &url.0));
    let is_local = listen.ip().to_canonical().is_loopback();
    let has_tls = public.is_some_and(|url| url.scheme() == "https");
    ensure!(
        has_tls || (is_local && public.is_none_or(is_private_channel)),
        "passwords would cross the network unencrypted; put a TLS proxy in front, and give its https:// address as \
         `public_url` or --public-url"
    );
    ensure!(
        is_local || !config.trusted_proxies.is_empty(),
        "{listen} takes unencrypted requests from other machines; list the TLS proxies that send them in \
         `trusted_proxies`, or listen on 127.0.0.1"
    );
    config.database.as_deref().map_or(Ok(()), check_database)
}

/// Left to itself, the driver goes on without TLS when the other side offers none.
fn check_database(url: &str) -> Result<()> {
    if url.starts_with("sqlite:") {
        return Ok(());
    }
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
    let url =
        url.context("`database` is not a postgres:// URL; percent-encode any punctuation in its password")?;
    // As for the driver, the last of a repeated option counts.
    let option = |names: &[&str]| {
        url.query_pairs().filter(|(name, _)| names.contains(&&**name)).last().map(|pair| pair.1)
    };
    let host = option(&["host"]).or(url.host_str().map(Into::into));
    let is_local = host.into_iter().chain(option(&["hostaddr"])).all(|host| is_on_this_machine(&host));
    let mode = option(&["sslmode", "ssl-mode"]);
    ensure!(
        is_local || mode.is_some_and(|mode| !matches!(&*mode.to_ascii_lowercase(), "allow" | "prefer")),
        "the vault could cross the network unencrypted; add sslmode=verify-full to `database`, or sslmode=disable if \
         that network is private"
    );
    Ok(())
}

fn is_on_this_machine(host: &str) -> bool {
    let is_socket = host.is_empty() || host.starts_with('/') || host.to_ascii_lowercase().starts_with("%2f");
    is_socket || Url::parse(&format!("http://{host}")).is_ok_and(|host| is_loopback(&host))
}

/// `config_file` is given if it holds a password.
pub fn check_files(installation: &Installation, config_file: Option<&Path>) -> Result<()> {
    let private = [installation.path("signing/secret"), installation.path(DATABASE_FILE)];
    for file in private.iter().map(AsRef::as_ref).chain(config_file) {
        let shown = Path::display(file);
        ensure!(
            !is_open_to_all(file),
            "every user of this machine can read {shown}; run `chmod o-rwx {shown}`"
        );
    }
    Ok(())
}

#[cfg(unix)]
fn is_open_to_all(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    let allows =
        |path: &Path, bit: u32| path.metadata().is_ok_and(|found| found.permissions().mode() & bit != 0);
    file.canonicalize().is_ok_and(|file| {
        allows(&file, 0o004) && file.ancestors().skip(1).all(|folder| allows(folder, 0o001))
    })
}

#[cfg(not(unix))]
fn is_open_to_all(_: &Path) -> bool {
    false
}
