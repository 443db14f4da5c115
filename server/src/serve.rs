//! Puts the routes together and serves them.

use std::{collections::BTreeSet, net::SocketAddr, sync::Arc};

use anyhow::Context;
use axum::{Router, middleware};
use engine::Engine;
use tokio::{
    net::{TcpListener, TcpSocket},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;
use tower_http::compression::CompressionLayer;
use url::Url;

use crate::{
    api, assets, auth, config::Config, connections::Door, demo::Demo, guard, mcp, pages, state::AppState,
    telemetry,
};

/// Connections that wait to be accepted, as when every stream comes back after a restart.
const BACKLOG: u32 = 4096;
/// Files and sockets besides clients' connections: the database, targets, and clients that are turned away.
const OTHER_FILES: u64 = 512;
const MOST_SCRAPERS: usize = 16;
/// How long requests that are under way get to finish.
const DRAIN_FOR: std::time::Duration = std::time::Duration::from_secs(30);

pub struct Server {
    engine: Engine,
    door: Door,
    doors: JoinSet<()>,
    /// Where `/metrics` is served, if anywhere.
    pub metrics_address: Option<SocketAddr>,
}

pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows it would let another program take the port over.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().with_context(|| format!("cannot listen on {address}; choose another address with --listen"))
}

/// Raises the limit on open files, which is often 1,024, and gives the number of connections that fit in it.
fn room_for(connections: u64) -> usize {
    let files = rlimit::increase_nofile_limit(2 * connections + OTHER_FILES).unwrap_or(u64::MAX);
    let room = connections.min(files - OTHER_FILES.min(files / 2));
    if room < connections {
        tracing::warn!("only {files} files can be open, which allows {room} connections; raise `ulimit -n`");
    }
    room.try_into().unwrap_or(usize::MAX)
}

fn router(state: AppState) -> Router {
    Router::new()
        .merge(api::router())
        .merge(mcp::router(&state))
        .merge(pages::router())
        .merge(assets::router())
        .fallback(pages::not_found)
        .layer(auth::sessions(&state))
        .layer(middleware::from_fn_with_state(state.clone(), guard::same_origin_only))
        .layer(middleware::from_fn_with_state(state.clone(), guard::security_headers))
        .layer(CompressionLayer::new())
        .layer(middleware::from_fn_with_state(state.clone(), telemetry::observe))
        .with_state(state)
}

impl Server {
    /// Starts the runner, and answers on `listener`.
    pub async fn start(
        listener: TcpListener,
        engine: Engine,
        public_url: Url,
        config: &Config,
        demo: Option<Arc<Demo>>,
    ) -> anyhow::Result<Self> {
        let state = AppState {
            engine: engine.clone(),
            single_sign_on: auth::Provider::of(&config.sso, &public_url)?.map(Arc::new),
            public_url: Arc::new(public_url),
            trusted_proxies: config.trusted_proxies.as_slice().into(),
            metrics: Arc::default(),
            demo,
        };
        let (closing, mut doors, mut metrics_address) = (CancellationToken::new(), JoinSet::new(), None);
        if let Some(address) = config.metrics_listen {
            let listener = TcpListener::bind(address.0).await.with_context(|| {
                format!("cannot listen on {}; choose another `metrics_listen`", address.0)
            })?;
            metrics_address = Some(listener.local_addr()?);
            let router = telemetry::metrics_router(state.metrics.clone(), engine.clone());
            let door =
                Door { router, most: MOST_SCRAPERS, open: Default::default(), closing: closing.clone() };
            doors.spawn(door.serve(listener));
        }
        let (metrics, open) = (state.metrics.clone(), state.metrics.connections.clone());
        engine.observe(Box::new(move |receipt| {
            telemetry::logs::receipt(receipt);
            metrics.count_receipt(receipt);
        }));
        engine.set_limits(config.limits);
        engine.start().await?;
        let door = Door {
            router: router(state),
            most: room_for(config.limits.connections.get().into()),
            open,
            closing,
        };
        let mut server = Self { engine, door, doors, metrics_address };
        server.answer_on(listener);
        Ok(server)
    }

    pub fn answer_on(&mut self, listener: TcpListener) {
        self.doors.spawn(self.door.clone().serve(listener));
    }

    /// Every route's path, for the tests' matrix of roles. axum lists them only in its `Debug` text.
    pub fn paths(&self) -> BTreeSet<String> {
        let text = format!("{:?}", self.door.router);
        let quoted = text.split('"').skip(1).step_by(2);
        quoted
            .filter(|path| path.starts_with('/') && !path.contains("__private"))
            .map(str::to_owned)
            .collect()
    }

    /// Takes no new request and starts no new effect. Calls in flight finish, and are recorded.
    pub async fn stop(self) {
        self.engine.begin_shutdown();
        self.door.closing.cancel();
        if tokio::time::timeout(DRAIN_FOR, self.doors.join_all()).await.is_err() {
            tracing::warn!("some requests had not finished when the server stopped");
        }
        self.engine.shut_down().await;
    }
}
