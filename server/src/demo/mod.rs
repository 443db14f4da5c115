//! The demo: a server, the sandbox CRM, and fictional people, agents and plans.

mod cast;
mod controls;
mod findings;
mod history;
mod plans;

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use axum::serve::ListenerExt;
pub use cast::{Access, SEED_FILE, SignIn};
use contract::ids::WorkspaceId;
pub use controls::Demo;
use engine::{Catalog, CatalogFile, Clock, Engine};
use sandbox::Sandbox;
use tokio::task::JoinHandle;

use crate::{
    config::Config,
    installation::Installation,
    serve::{Server, bind},
};

pub const CRM_CATALOG: &str = include_str!("../../../fixtures/crm.toml");

pub struct Options {
    pub listen: SocketAddr,
    pub data: PathBuf,
    pub database: Option<String>,
    pub clock: Clock,
    /// Whether a new demo starts with plans to review.
    pub with_plans: bool,
    /// Whether some weeks of earlier plans come before those.
    pub with_history: bool,
}

pub struct RunningDemo {
    pub access: Access,
    pub engine: Engine,
    pub crm_token: String,
    pub server: Server,
    crm: JoinHandle<std::io::Result<()>>,
}

fn with_crm(mut catalog: Catalog, text: &str, url: &str, token: &str) -> Result<Catalog> {
    let mut file = CatalogFile::parse(text)?;
    url.clone_into(&mut file.connection.url);
    catalog.add(file, |_| Some(token.to_owned()))?;
    Ok(catalog)
}

impl RunningDemo {
    pub async fn start(
        Options { listen, data, database, clock, with_plans, with_history }: Options,
    ) -> Result<Self> {
        ensure!(
            listen.ip().is_loopback(),
            "the demo listens on loopback only; use --listen 127.0.0.1:{}",
            listen.port()
        );
        let listener = bind(listen).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let installation = Installation::at(&data, database);
        let secrets = cast::Secrets::of(&installation)?;

        let crm_token = secrets.derive("crm");
        let crm = Sandbox::open(&installation.path("sandbox.db"), &crm_token)
            .await
            .context("cannot open the sandbox CRM")?;
        let crm_listener = bind(SocketAddr::new(listen.ip(), 0)).await?;
        let crm_url = format!("http://{}", crm_listener.local_addr()?);
        let crm = tokio::spawn(
            axum::serve(crm_listener.tap_io(|connection| _ = connection.set_nodelay(true)), crm.router())
                .into_future(),
        );

        let lag = history::Lag::default();
        let engine = installation.open(&url, lag.behind(clock)).await?;
        let is_new = engine.workspaces().await?.is_empty();
        if is_new {
            // The checkpoints of an earlier demo would make this one look restored.
            _ = std::fs::remove_dir_all(installation.path("signing"));
        }
        engine.sign_with(installation.signer()?);
        let with_history = with_plans && with_history && is_new;
        if with_history {
            lag.set_back();
        }
        let workspace: WorkspaceId = cast::WORKSPACE.parse()?;
        // A policy, settings or a catalog in the demo's folder are honoured, so that they can be tried out.
        let mut setup = installation.setup(&workspace)?;
        setup.catalog = with_crm(setup.catalog, CRM_CATALOG, &crm_url, &crm_token)?;
        engine.configure(&workspace, setup).await?;
        let access = cast::assemble(&engine, &workspace, &secrets, url, crm_url).await?;

        let demo = Arc::new(Demo::new(&engine, &access, secrets, lag)?);
        let config = Config::load(&data, None)?;
        let server =
            Server::start(listener, engine.clone(), access.url.parse()?, &config, Some(demo.clone())).await?;
        if with_plans {
            demo.play_opening(with_history).await.context("cannot make the demo's plans")?;
        }
        Ok(Self { access, engine, crm_token, server, crm })
    }

    /// A catalog for this demo's CRM, from another version of its file.
    pub fn catalog(&self, text: &str) -> Result<Catalog> {
        with_crm(Catalog::default(), text, &self.access.crm_url, &self.crm_token)
    }

    pub async fn stop(self) {
        self.server.stop().await;
        self.crm.abort();
    }
}
