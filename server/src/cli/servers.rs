//! `countersign demo` and `countersign serve`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use engine::Clock;
use serde_json::json;
use url::Url;

use super::{location::Location, print};
use crate::{
    config::{Address, Config, WebAddress, safety},
    demo::{self, RunningDemo},
    installation::Installation,
    serve::{Server, bind},
    telemetry::logs,
};

#[derive(Args)]
pub struct DemoOptions {
    /// A loopback address. Port 0 takes any free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3000")]
    listen: Address,
    /// Where the demo keeps its data. Started again there, it carries on
    #[arg(long, value_name = "DIR", default_value = "countersign-demo")]
    data: PathBuf,
    /// A postgres:// URL. Left out, SQLite in the folder
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// Leave out the fictional past weeks, and start sooner
    #[arg(long)]
    no_history: bool,
    /// Print one line of JSON when ready
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct ServeOptions {
    #[command(flatten)]
    location: Location,
    /// In place of the setting `listen`, which is 127.0.0.1:3000 by default
    #[arg(long, value_name = "ADDR")]
    listen: Option<Address>,
    /// In place of `public_url`: the https:// address that people's browsers use, where a proxy stands in front
    #[arg(long, value_name = "URL")]
    public_url: Option<WebAddress>,
    /// Print one line of JSON when ready
    #[arg(long)]
    json: bool,
}

/// Listens from now on, so that a signal which comes before the first poll is not missed.
fn termination() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut first, mut second) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut first, mut second) = (tokio::signal::windows::ctrl_close()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    })
}

pub async fn demo(DemoOptions { listen, data, database, no_history, json }: DemoOptions) -> Result<()> {
    let config = Config::load(&data, None)?;
    logs::start(config.log.as_deref().unwrap_or(logs::QUIET), config.log_format)?;
    let options = demo::Options {
        listen: listen.0,
        data,
        database,
        clock: Clock::system(),
        with_plans: true,
        with_history: !no_history,
    };
    let demo = RunningDemo::start(options).await?;
    let (terminated, access) = (termination()?, &demo.access);
    if json {
        print(json!(access))?;
    } else {
        let people: String = access
            .people
            .iter()
            .map(|(role, person)| format!("  {role:<13}{:<29}{}\n", person.email, person.password))
            .collect();
        print(format!(
            "Countersign's demo is running at {}\n\nSign in as the owner to review a plan. Everybody here is fictional.\n\n{people}\n\
             An agent's token:  {}\nThe sandbox CRM:   {}/log\n\nPress Ctrl-C to stop.",
            access.url, access.agent_token, access.crm_url
        ))?;
    }
    terminated.await;
    demo.stop().await;
    Ok(())
}

fn check(config: &Config, location: &Location, installation: &Installation) -> Result<()> {
    safety::check_network(config)?;
    let file = location.config_file();
    let holds_password = config.database.as_ref().is_some_and(|url| {
        Url::parse(url).is_ok_and(|url| {
            url.password().is_some() || url.query_pairs().any(|(name, _)| name == "password")
        }) && std::fs::read_to_string(&file).is_ok_and(|text| text.contains(url))
    });
    safety::check_files(installation, holds_password.then_some(&file))?;
    let is_public = config.public_url.as_ref().is_some_and(|url| url.0.scheme() == "https");
    ensure!(
        !(is_public && installation.path(demo::SEED_FILE).exists()),
        "this is a demo's folder, whose accounts must not be published; run `countersign init` with another --data"
    );
    if is_public && config.trusted_proxies.is_empty() {
        tracing::warn!("all clients share one count of failed sign-ins; list the proxy in `trusted_proxies`");
    }
    Ok(())
}

pub async fn serve(ServeOptions { location, listen, public_url, json }: ServeOptions) -> Result<()> {
    let (installation, filed) = (location.existing()?, location.config()?);
    let config = Config {
        listen: listen.unwrap_or(filed.listen),
        public_url: public_url.or(filed.public_url),
        ..filed
    };
    logs::start(config.log.as_deref().unwrap_or(logs::USUAL), config.log_format)?;
    check(&config, &location, &installation)?;
    let listener = bind(config.listen.0).await?;
    let address = listener.local_addr()?;
    let url = config.url(address)?;
    let origin = url.origin().ascii_serialization();
    let engine = installation.open_existing(&origin).await?;
    engine.sign_with(installation.signer()?);
    for workspace in engine.workspaces().await? {
        engine.configure(&workspace, installation.setup(&workspace)?).await?;
    }
    let (server, terminated) = (Server::start(listener, engine, url, &config, None).await?, termination()?);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %address, url = origin, "started");
    if json {
        let metrics_url = server.metrics_address.map(|address| format!("http://{address}/metrics"));
        print(json!({"url": origin, "listen": address, "metrics_url": metrics_url}))?
    } else {
        print(format!("Countersign is running at {origin}"))?
    }
    terminated.await;
    server.stop().await;
    tracing::info!("stopped");
    Ok(())
}
