//! `countersign demo` and `countersign serve`.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use engine::{Clock, Engine};
use serde_json::json;
use url::Url;

use super::{Location, print};
use crate::{
    demo::{self, RunningDemo},
    guard::is_loopback,
    serve::{Server, bind},
};

#[derive(Args)]
pub struct DemoOptions {
    /// A loopback address. Port 0 takes any free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3000", value_parser = address)]
    listen: SocketAddr,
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
    #[arg(long, env = "COUNTERSIGN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:3000", value_parser = address)]
    listen: SocketAddr,
    /// The https:// address that people's browsers use, where a proxy stands in front
    #[arg(long, env = "COUNTERSIGN_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Url>,
    /// Print one line of JSON when ready
    #[arg(long)]
    json: bool,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replacen("localhost:", "127.0.0.1:", 1)
        .parse()
        .map_err(|_| "write an address and a port, such as 127.0.0.1:3000")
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
    let options = demo::Options {
        listen,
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

pub async fn serve(ServeOptions { location, listen, public_url, json }: ServeOptions) -> Result<()> {
    let installation = location.existing()?;
    let listener = bind(listen).await?;
    let url =
        public_url.map_or_else(|| anyhow::Ok(format!("http://{}", listener.local_addr()?).parse()?), Ok)?;
    ensure!(
        url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)),
        "passwords would cross the network unencrypted; put a TLS proxy in front, and give its https:// address as --public-url"
    );
    ensure!(url.path() == "/", "--public-url cannot have a path; give Countersign a host name of its own");
    let origin = url.origin().ascii_serialization();
    let engine = Engine::open(&installation.database_url()?, &origin, Clock::system())
        .await
        .context("cannot open the database")?;
    engine.sign_with(installation.signer()?);
    for workspace in engine.workspaces().await? {
        engine.configure(&workspace, installation.setup(&workspace, crate::installation::secret)?).await?;
    }
    let (server, terminated) = (Server::start(listener, engine, url, None).await?, termination()?);
    if json {
        print(json!({"url": origin}))?
    } else {
        print(format!("Countersign is running at {origin}"))?
    }
    terminated.await;
    server.stop().await;
    Ok(())
}
