//! What a visitor can make happen in the demo: one more plan, and a colleague's change that makes one stale.

use std::sync::atomic::AtomicUsize;

use contract::{ids::PlanId, manifest::Manifest, problem::Code};
use engine::{Caller, Engine, Error, Result};
use serde_json::{Value, json};

use super::{Access, cast::Secrets};

const CRM_FAILED: Error = Error::Internal("the sandbox CRM did not answer");

pub struct Demo {
    pub(super) engine: Engine,
    pub(super) access: Access,
    pub(super) secrets: Secrets,
    pub(super) proposed: AtomicUsize,
    crm: reqwest::Client,
}

impl Demo {
    pub(super) fn new(engine: &Engine, access: &Access, secrets: Secrets) -> anyhow::Result<Self> {
        let crm = engine::http_client(&access.crm_url.parse()?).build()?;
        Ok(Self {
            engine: engine.clone(),
            access: access.clone(),
            secrets,
            proposed: AtomicUsize::new(0),
            crm,
        })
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
        let mut url: url::Url = self.access.crm_url.parse().map_err(|_| CRM_FAILED)?;
        url.path_segments_mut().map_err(|()| CRM_FAILED)?.extend(["records", id.as_str()]);
        let change = async {
            let record: Value = self.crm.get(url.clone()).send().await?.error_for_status()?.json().await?;
            let value = match record.get(field).unwrap_or(&Value::Null) {
                Value::Number(number) => {
                    json!(number.as_f64().unwrap_or_default() + if field == "amount" { 5_000.0 } else { 1.0 })
                }
                other => json!(format!("{} (changed)", other.as_str().unwrap_or_default()).trim()),
            };
            self.crm.patch(url).json(&json!({field: value})).send().await?.error_for_status()
        };
        change.await.map(drop).map_err(|_: reqwest::Error| CRM_FAILED)
    }
}
