//! An agent and an owner who take the five-step plan through the HTTP API.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use reqwest::{Method, RequestBuilder, header};
use serde::Deserialize;
use serde_json::json;

use crate::target::{DISCOUNT, Target, email};

#[derive(Deserialize)]
pub struct Access {
    /// Plans take turns at these servers.
    urls: Vec<String>,
    workspace: String,
    token: String,
    cookie: String,
}

pub struct Clients<'a> {
    access: Access,
    target: &'a Target,
    http: reqwest::Client,
}

#[derive(Deserialize)]
pub struct Plan {
    #[serde(skip)]
    number: usize,
    pub id: String,
    digest: String,
    round: u32,
    state: String,
    verification: Option<String>,
}

async fn plan_in(request: RequestBuilder) -> Result<Plan> {
    let body = request.send().await?.bytes().await?;
    serde_json::from_slice(&body).with_context(|| String::from_utf8_lossy(&body).into_owned())
}

impl<'a> Clients<'a> {
    pub fn new(access: Access, target: &'a Target) -> Result<Self> {
        let http = connectors::client(&access.urls.first().context("no server")?.parse()?).build()?;
        Ok(Self { access, target, http })
    }

    fn request(&self, turn: usize, method: Method, path: &str) -> RequestBuilder {
        let Access { urls, workspace, .. } = &self.access;
        let url = urls.get(turn % urls.len()).map_or("", String::as_str);
        self.http
            .request(method, format!("{url}/api/v1/workspaces/{workspace}/{path}"))
            .header(header::ORIGIN, url)
    }

    pub fn as_owner(&self, turn: usize, method: Method, path: &str) -> RequestBuilder {
        self.request(turn, method, path).header(header::COOKIE, &self.access.cookie)
    }

    pub async fn propose(&self) -> Result<Plan> {
        let number = self.target.open_account();
        let id = number.to_string();
        let proposal = json!({"purpose": "Offer a renewal discount", "subject": id, "steps": [
            {"id": "read", "call": "crm.get_deal", "input": {"id": id}},
            {"id": "classify", "infer": "at risk", "derived_from": ["read"]},
            {"id": "calculate", "infer": DISCOUNT, "derived_from": ["read", "classify"], "join": "all"},
            {"id": "update", "call": "crm.update_deal", "input": {"id": id, "discount_percent": {"$from": "calculate"}}},
            {"id": "send", "call": "crm.send_email", "input": email(number), "after": ["update"]},
        ]});
        let request = self.request(number, Method::POST, "plans").bearer_auth(&self.access.token);
        Ok(Plan { number, ..plan_in(request.json(&proposal)).await? })
    }

    /// Returns once it has been carried out and verified.
    async fn approve(&self, plan: &Plan) -> Result<()> {
        let Plan { number, id, digest, round, .. } = plan;
        self.target.expect_writes(*number);
        let decision = json!({"digest": digest, "round": round, "decision": "approve"});
        plan_in(self.as_owner(*number, Method::POST, &format!("plans/{id}/decisions")).json(&decision))
            .await?;
        let wait = self.request(*number, Method::GET, &format!("plans/{id}?wait=60"));
        let ended = plan_in(wait.bearer_auth(&self.access.token)).await?;
        ensure!(ended.verification.as_deref() == Some("passed"), "{id} is {}, and not verified", ended.state);
        Ok(())
    }

    /// Plans a second, in a closed loop.
    pub async fn throughput(&self, clients: u32, seconds: f64, plans: u64) -> Result<f64> {
        let (start, begun) = (Instant::now(), Cell::new(0));
        let client = async |_| {
            while start.elapsed().as_secs_f64() < seconds && begun.get() < plans {
                begun.set(begun.get() + 1);
                self.approve(&self.propose().await?).await?;
            }
            anyhow::Ok(())
        };
        try_join_all((0..clients).map(client)).await?;
        Ok(begun.get() as f64 / start.elapsed().as_secs_f64())
    }

    /// Milliseconds from sending an approval until the first write arrives, for plans that have been left to wait.
    pub async fn latencies(&self, samples: u32) -> Result<Vec<f64>> {
        let mut latencies = Vec::new();
        for sample in 0..samples {
            let plan = self.propose().await?;
            // As long as the peers' plans wait, and out of step with any polling.
            tokio::time::sleep(Duration::from_millis((40 + sample * 7 % 20).into())).await;
            let start = Instant::now();
            self.approve(&plan).await?;
            let written_at = self.target.first_written_at(plan.number).context("nothing was written")?;
            latencies.push((written_at - start).as_secs_f64() * 1000.0);
        }
        Ok(latencies)
    }
}
