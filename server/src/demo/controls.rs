//! What a visitor can make happen in the demo: one more plan, and a colleague's change that makes one stale.

use std::sync::atomic::AtomicUsize;

use contract::{ids::PlanId, manifest::Manifest, problem::Code};
use engine::{Caller, Engine, Error, Result};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Access, cast::Secrets, history::Lag};

const CRM_FAILED: Error = Error::Internal("the sandbox CRM did not answer");

pub struct Demo {
    pub(super) engine: Engine,
    pub(super) access: Access,
    pub(super) secrets: Secrets,
    pub(super) proposed: AtomicUsize,
    pub(super) lag: Lag,
    crm: reqwest::Client,
}

impl Demo {
    pub(super) fn new(engine: &Engine, access: &Access, secrets: Secrets, lag: Lag) -> anyhow::Result<Self> {
        let crm = engine::http_client(&access.crm_url.parse()?).build()?;
        Ok(Self {
            engine: engine.clone(),
            access: access.clone(),
            secrets,
            proposed: AtomicUsize::new(0),
            lag,
            crm,
        })
    }

    /// One of the sandbox's control calls.
    pub(super) async fn crm(&self, method: Method, path: &[&str], body: Option<Value>) -> Result<Value> {
        let mut url: url::Url = self.access.crm_url.parse().map_err(|_| CRM_FAILED)?;
        url.path_segments_mut().map_err(|()| CRM_FAILED)?.extend(path);
        let request = body.iter().fold(self.crm.request(method, url), |request, body| request.json(body));
        async { request.send().await?.error_for_status()?.json().await }.await.map_err(|_| CRM_FAILED)
    }

    /// Changes a value that the plan relies on, as a colleague would.
    pub async fn make_stale(&self, caller: &Caller, plan: &PlanId) -> Result<()> {
        let manifest: Manifest = serde_json::from_str(&self.engine.manifest(caller, plan).await?)?;
        let pinned: Vec<_> = manifest.nodes.iter().flat_map(|node| &node.reads).collect();
        let choice = ["amount", "discount_percent", "next_step", "job_title", "phone", "title", "name"]
            .into_iter()
            .find_map(|field| {
                pinned
                    .iter()
                    .find(|read| read.fields.contains(field))
                    .and_then(|read| Some((read.id.as_ref()?, field)))
            });
        let nothing = || {
            Code::WrongState.because(
                "This plan rests on no record that a colleague could change.",
                "Try one that reads or changes a record.",
            )
        };
        let (id, field) = choice.ok_or_else(nothing)?;
        let path = ["records", id.as_str()];
        let value = match self.crm(Method::GET, &path, None).await?.get(field).unwrap_or(&Value::Null) {
            Value::Number(number) => {
                json!(number.as_f64().unwrap_or_default() + if field == "amount" { 5_000.0 } else { 1.0 })
            }
            other => json!(format!("{} (changed)", other.as_str().unwrap_or_default()).trim()),
        };
        self.crm(Method::PATCH, &path, Some(json!({field: value}))).await.map(drop)
    }
}
