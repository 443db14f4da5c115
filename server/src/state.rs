//! What every handler can reach.

use std::sync::Arc;

use engine::Engine;
use url::Url;

use crate::demo::Demo;

#[derive(Clone)]
pub struct AppState {
    pub engine: Engine,
    /// The address that people's browsers use.
    pub public_url: Arc<Url>,
    pub demo: Option<Arc<Demo>>,
}
