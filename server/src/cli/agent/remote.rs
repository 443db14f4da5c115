//! The server, as the agent's commands call it.

use std::{fmt, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use contract::ids::{PlanId, WorkspaceId};
use reqwest::{
    Method, RequestBuilder, Response,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use serde_json::Value;
use url::Url;

use crate::{files::secret, guard::is_private_channel};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
/// Sealing a large plan makes many reads before it answers. A stream says something every 15 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);

/// The token is not an option, since other users of the machine can read a command's arguments.
#[derive(Args)]
pub struct Address {
    /// The server. The token comes from COUNTERSIGN_TOKEN, or the file named in COUNTERSIGN_TOKEN_FILE
    #[arg(long, env = "COUNTERSIGN_URL", default_value = "http://127.0.0.1:3000")]
    url: Url,
    /// Left out, the token's own
    #[arg(long, env = "COUNTERSIGN_WORKSPACE", value_name = "ID")]
    workspace: Option<WorkspaceId>,
}

#[derive(Clone)]
pub struct Remote {
    http: reqwest::Client,
    origin: String,
    /// The path that calls are under.
    base: String,
}

/// An answer that is not a success.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub document: Value,
}

impl Refusal {
    pub fn is_passing(&self) -> bool {
        self.status >= 500 || self.status == 429
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text =
            |name: &str| self.document.get(name).and_then(Value::as_str).filter(|text| !text.is_empty());
        let Some((detail, fix)) = text("detail").zip(text("fix")) else {
            return write!(f, "the server answered {}; is that Countersign's address?", self.status);
        };
        text("step").map_or(Ok(()), |step| write!(f, "step `{step}`: "))?;
        text("pointer").map_or(Ok(()), |pointer| write!(f, "at {pointer}: "))?;
        write!(f, "{detail} {fix}")
    }
}

impl std::error::Error for Refusal {}

impl Remote {
    pub fn at(Address { url, .. }: &Address) -> Result<Self> {
        ensure!(
            is_private_channel(url),
            "the token would cross the network unencrypted; give the server's https:// address in COUNTERSIGN_URL"
        );
        let token = secret("COUNTERSIGN_TOKEN").filter(|token| !token.trim().is_empty());
        let token = token.context("set COUNTERSIGN_TOKEN to the agent's token, or COUNTERSIGN_TOKEN_FILE to a readable file that holds it")?;
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .map_err(|_| anyhow!("COUNTERSIGN_TOKEN holds more than a token"))?;
        bearer.set_sensitive(true);
        let mut headers = HeaderMap::from_iter([(AUTHORIZATION, bearer)]);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(trace) = std::env::var("TRACEPARENT").ok().and_then(|trace| trace.parse().ok()) {
            headers.insert("traceparent", trace);
        }
        let http = engine::http_client(url)
            .default_headers(headers)
            .connect_timeout(CONNECT_WITHIN)
            .read_timeout(LONGEST_SILENCE);
        Ok(Self { http: http.build()?, origin: url.origin().ascii_serialization(), base: String::new() })
    }

    pub async fn in_workspace(address: &Address) -> Result<Self> {
        let server = Self::at(address)?;
        let workspace = match &address.workspace {
            Some(workspace) => workspace.clone(),
            None => {
                let agent = server.json(server.request(Method::GET, "/api/v1/agent")).await?;
                agent.get("workspace").and_then(Value::as_str).unwrap_or_default().parse()?
            }
        };
        Ok(Self { base: format!("/api/v1/workspaces/{workspace}"), ..server })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{}{path}", self.origin, self.base))
    }

    /// Fails with a [`Refusal`] where the server answered.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            anyhow!("no answer from {} ({cause}); check that it runs, and COUNTERSIGN_URL", self.origin)
        })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status().as_u16();
        Err(Refusal { status, document: response.json().await.unwrap_or_default() }.into())
    }

    async fn json(&self, request: RequestBuilder) -> Result<Value> {
        let response = self.send(request).await?;
        response.json().await.with_context(|| format!("{} does not answer as Countersign does", self.origin))
    }

    pub async fn propose(
        &self,
        proposal: Vec<u8>,
        key: Option<reqwest::header::HeaderValue>,
    ) -> Result<Value> {
        let request = self.request(Method::POST, "/plans").body(proposal);
        self.json(key.into_iter().fold(request, |request, key| request.header("idempotency-key", key))).await
    }

    pub async fn plan(&self, id: &PlanId) -> Result<Value> {
        self.json(self.request(Method::GET, &format!("/plans/{id}"))).await
    }
}
