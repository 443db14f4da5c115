//! Puts the routes together and serves them.

use std::{collections::BTreeSet, net::SocketAddr, sync::Arc};

use anyhow::Context;
use axum::{Router, extract::DefaultBodyLimit, middleware, serve::ListenerExt};
use engine::Engine;
use tokio::{net::TcpListener, task::JoinHandle};
use tokio_util::sync::CancellationToken;
use tower_http::compression::CompressionLayer;
use url::Url;

use crate::{api, assets, auth, demo::Demo, guard, mcp, pages, state::AppState};

/// A plan of 1,000 steps with 4 KB in each.
pub const MAX_BODY_BYTES: usize = 4 << 20;
/// How long requests that are under way get to finish.
const DRAIN_FOR: std::time::Duration = std::time::Duration::from_secs(30);

pub struct Server {
    engine: Engine,
    router: Router,
    closing: CancellationToken,
    http: JoinHandle<std::io::Result<()>>,
}

pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; choose another address with --listen"))
}

fn router(state: AppState) -> Router {
    Router::new()
        .merge(api::router())
        .merge(mcp::router(&state))
        .merge(pages::router())
        .merge(assets::router())
        .fallback(pages::not_found)
        .layer(auth::sessions(&state))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(state.clone(), guard::same_origin_only))
        .layer(middleware::from_fn_with_state(state.clone(), guard::security_headers))
        .layer(CompressionLayer::new())
        .with_state(state)
}

impl Server {
    /// Starts the runner, and answers on `listener`.
    pub async fn start(
        listener: TcpListener,
        engine: Engine,
        public_url: Url,
        demo: Option<Arc<Demo>>,
    ) -> anyhow::Result<Self> {
        engine.start().await?;
        let app = router(AppState { engine: engine.clone(), public_url: Arc::new(public_url), demo });
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let closing = CancellationToken::new();
        let http = axum::serve(listener, app.clone().into_make_service_with_connect_info::<SocketAddr>())
            .with_graceful_shutdown(closing.clone().cancelled_owned());
        Ok(Self { engine, router: app, closing, http: tokio::spawn(http.into_future()) })
    }

    /// Every route's path, for the tests' matrix of roles. axum lists them only in its `Debug` text.
    pub fn paths(&self) -> BTreeSet<String> {
        let text = format!("{:?}", self.router);
        let quoted = text.split('"').skip(1).step_by(2);
        quoted
            .filter(|path| path.starts_with('/') && !path.contains("__private"))
            .map(str::to_owned)
            .collect()
    }

    /// Takes no new request and starts no new effect. Calls in flight finish, and are recorded.
    pub async fn stop(self) {
        self.engine.begin_shutdown();
        self.closing.cancel();
        if tokio::time::timeout(DRAIN_FOR, self.http).await.is_err() {
            tracing::warn!("some requests had not finished when the server stopped");
        }
        self.engine.shut_down().await;
    }
}
