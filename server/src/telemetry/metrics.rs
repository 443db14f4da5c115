//! Prometheus metrics, on a listener of their own so that the proxy never publishes them.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
    routing::get,
};
use contract::receipt::{Event, Receipt};
use engine::Engine;
use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::Registry,
};

use crate::api::{ApiError, within_patience};

type Labels<const N: usize> = [(&'static str, String); N];

const SECONDS: [f64; 10] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0];

pub struct Metrics {
    requests: Family<Labels<3>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
    receipts: Family<Labels<1>, Counter>,
    effects: Family<Labels<1>, Counter>,
    stops: Family<Labels<1>, Counter>,
    pub connections: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
            receipts: Family::default(),
            effects: Family::default(),
            stops: Family::default(),
            connections: Gauge::default(),
        }
    }
}

impl Metrics {
    pub fn count_request(&self, method: &str, route: &str, status: u16, took: Duration) {
        let labels = [("method", method.into()), ("route", route.into()), ("status", status.to_string())];
        self.requests.get_or_create(&labels).inc();
        self.durations.get_or_create(&[("route", route.into())]).observe(took.as_secs_f64());
    }

    pub fn count_receipt(&self, Receipt { event, about, .. }: &Receipt) {
        self.receipts.get_or_create(&[("event", event.to_string())]).inc();
        if let (Event::Outcome, Some(outcome)) = (event, about.outcome) {
            self.effects.get_or_create(&[("outcome", outcome.to_string())]).inc();
        }
        if let (Event::Stopped, Some(reason)) = (event, about.stop_reason) {
            self.stops.get_or_create(&[("reason", reason.to_string())]).inc();
        }
    }

    /// The counters, and how things stand now. A database that is down leaves out only what it would say.
    async fn registry(&self, engine: &Engine) -> Registry {
        let (streams, is_up): (Gauge, Gauge) = Default::default();
        let (plans, stopped): (Family<Labels<2>, Gauge>, Family<Labels<1>, Gauge>) = Default::default();
        streams.set(engine.open_streams().into());
        let census = within_patience(engine.census()).await;
        is_up.set(census.is_some().into());
        for census in census.unwrap_or_default() {
            let workspace = ("workspace", census.workspace.to_string());
            for (state, count) in census.live_plans {
                plans.get_or_create(&[workspace.clone(), ("state", state.to_string())]).set(count);
            }
            stopped.get_or_create(&[workspace]).set(census.is_stopped.into());
        }
        let mut all = Registry::with_prefix("countersign");
        all.register("http_requests", "Requests answered", self.requests.clone());
        all.register("http_request_duration_seconds", "Time until an answer began", self.durations.clone());
        all.register("receipts", "Receipts that this server committed", self.receipts.clone());
        all.register("effects", "Outcomes of effects", self.effects.clone());
        all.register("stops", "Plans that stopped", self.stops.clone());
        all.register("open_connections", "Connections open", self.connections.clone());
        all.register("open_streams", "Event streams and long waits open", streams);
        all.register("database_up", "Whether the database answers", is_up);
        all.register("live_plans", "Plans that have not ended, on all servers", plans);
        all.register("emergency_stop", "Whether the workspace's emergency stop is on", stopped);
        all
    }
}

async fn scrape(State((metrics, engine)): State<(Arc<Metrics>, Engine)>) -> Result<Response, ApiError> {
    let mut text = String::new();
    encode(&mut text, &metrics.registry(&engine).await)
        .map_err(|_| engine::Error::Internal("the metrics could not be written"))?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
        .into_response())
}

pub fn router(metrics: Arc<Metrics>, engine: Engine) -> Router {
    Router::new().route("/metrics", get(scrape)).with_state((metrics, engine))
}
