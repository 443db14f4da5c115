//! What every handler can reach.

use std::sync::Arc;

use engine::Engine;
use url::Url;

use crate::{auth::Provider, config::Network, demo::Demo, telemetry::Metrics};

#[derive(Clone)]
pub struct AppState {
    pub engine: Engine,
    /// The address that people's browsers use.
    pub public_url: Arc<Url>,
    pub trusted_proxies: Arc<[Network]>,
    pub single_sign_on: Option<Arc<Provider>>,
    pub metrics: Arc<Metrics>,
    pub demo: Option<Arc<Demo>>,
}
