//! The `mcp` connector: any MCP server's tools, each called only while it is defined as it was pinned.

mod session;

use std::{collections::HashMap, sync::Arc, time::Duration};

use contract::{
    digest::Digest,
    json::{self, LargeNumbers, Object},
    trace::TraceId,
};
use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, CallToolResponse, CallToolResult, ErrorCode, RequestParamsMeta},
};
use serde_json::{Value, json};
use session::{Endpoint, Session};
use tokio::{
    sync::{Mutex, watch},
    time::{Instant, timeout},
};

use crate::{
    CatalogFault, Connection, ReadError, Reply, Sent, Tool,
    config::Errors,
    outcome::Failure,
    secrets::{Secrets, Source},
    traceparent,
};

/// A package runner may have to fetch the server first.
const STARTS_WITHIN: Duration = Duration::from_secs(120);
/// For reads. The gate always asks afresh.
const LISTING_HOLDS_FOR: Duration = Duration::from_secs(1);
const MAX_PAGES: usize = 100;

pub(crate) struct Mcp {
    endpoint: Endpoint,
    secrets: Secrets,
    errors: Errors,
    timeout: Duration,
    /// One caller at a time lists the tools, and the others use what it found.
    listing: Mutex<()>,
    latest: watch::Sender<Option<Arc<Listing>>>,
}

struct Listing {
    session: Arc<Session>,
    asked_at: Instant,
    tools: HashMap<String, Digest>,
}

/// A tool as its server defines it now.
pub struct Definition {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub input_schema: Object,
    /// What the server claims about it, which decides nothing.
    pub hints: Value,
    pub pin: Digest,
    /// It would copy the agent's input into an HTTP header, so it is never called.
    pub sets_headers: bool,
}

impl Mcp {
    pub fn new(connection: &Connection, source: Source) -> Result<Self, CatalogFault> {
        let mut secrets = Secrets::default();
        Ok(Self {
            endpoint: Endpoint::new(connection, source, &mut secrets)?,
            secrets,
            errors: connection.errors.clone(),
            timeout: connection.timeout.to_std(),
            listing: Mutex::default(),
            latest: watch::Sender::new(None),
        })
    }

    async fn list(&self, session: &Session) -> Result<Vec<Definition>, String> {
        let listed = timeout(self.timeout, session.list_all_tools_with_max_pages(MAX_PAGES)).await;
        let tools =
            listed.map_err(|_| "it did not list its tools in time")?.map_err(|error| error.to_string())?;
        let definition = |tool: rmcp::model::Tool| {
            let mut whole = json!([
                tool.name,
                tool.title,
                tool.description,
                tool.input_schema,
                tool.output_schema,
                tool.annotations
            ]);
            let pin = Digest::of_json(&whole);
            self.secrets.remove_from(&mut whole);
            let text = |index: usize| whole.get(index).and_then(Value::as_str).map(str::to_owned);
            Definition {
                name: tool.name.to_string(),
                title: text(1),
                description: text(2),
                input_schema: whole.get(3).and_then(Value::as_object).cloned().unwrap_or_default(),
                hints: whole.get(5).cloned().unwrap_or_default(),
                pin,
                sets_headers: matches!(self.endpoint, Endpoint::Http { .. })
                    && json!(tool.input_schema).to_string().contains("\"x-mcp-header\""),
            }
        };
        Ok(tools.items.into_iter().map(definition).collect())
    }

    async fn start(&self) -> Result<(Session, Vec<Definition>), String> {
        let session =
            timeout(STARTS_WITHIN, self.endpoint.open()).await.map_err(|_| "it did not answer in time")??;
        let tools = self.list(&session).await?;
        Ok((session, tools))
    }

    /// Starts the server for the operator, and ends it again.
    pub async fn definitions(&self) -> Result<Vec<Definition>, CatalogFault> {
        let (session, tools) = self.start().await.map_err(|cause| {
            let cause = self.secrets.without(&cause).unwrap_or(cause);
            let cause: String = cause.chars().filter(|c| *c == '\n' || !c.is_control()).take(2_000).collect();
            CatalogFault::at(self.endpoint.key(), format!("no MCP server answers here; check it ({cause})"))
        })?;
        _ = session.cancel().await;
        Ok(tools)
    }

    /// A list of the tools that was asked for no earlier than `since`. A server that has gone is started again.
    async fn listing(self: &Arc<Self>, since: Instant) -> Option<Arc<Listing>> {
        if let Some(recent) = self.latest.borrow().clone().filter(|listing| listing.is_good_for(since)) {
            return Some(recent);
        }
        // Its own task, so that a caller who gives up does not end a server that is still starting.
        tokio::spawn(self.clone().list_afresh(since)).await.ok()?
    }

    async fn list_afresh(self: Arc<Self>, since: Instant) -> Option<Arc<Listing>> {
        let _turn = timeout(STARTS_WITHIN, self.listing.lock()).await.ok()?;
        let (latest, asked_at) = (self.latest.borrow().clone(), Instant::now());
        let mut listed = None;
        if let Some(latest) = latest {
            if latest.is_good_for(since) {
                return Some(latest);
            }
            listed = self.list(&latest.session).await.ok().map(|tools| (latest.session.clone(), tools));
        }
        if listed.is_none() {
            self.latest.send_replace(None);
            listed = self.start().await.ok().map(|(session, tools)| (Arc::new(session), tools));
        }
        let Some((session, tools)) = listed else {
            tracing::warn!("an MCP server does not answer; `countersign connect --check` says why");
            return None;
        };
        let mut pins = HashMap::new();
        for tool in tools.into_iter().filter(|tool| !tool.sets_headers) {
            // Of two definitions under one name, neither is the pinned one.
            pins.entry(tool.name).and_modify(|pin| *pin = Digest::of("")).or_insert(tool.pin);
        }
        let listing = Arc::new(Listing { session, asked_at, tools: pins });
        self.latest.send_replace(Some(listing.clone()));
        Some(listing)
    }

    async fn session_for(self: &Arc<Self>, tool: &Tool, afresh: bool) -> Result<Arc<Session>, ReadError> {
        let now = Instant::now();
        let since = now.checked_sub(LISTING_HOLDS_FOR).filter(|_| !afresh).unwrap_or(now);
        let listing = self.listing(since).await.ok_or(ReadError::Unavailable)?;
        listing.offers(tool).then(|| listing.session.clone()).ok_or(ReadError::Redefined)
    }

    pub async fn confirm(self: &Arc<Self>, tool: &Tool, afresh: bool) -> Result<(), ReadError> {
        self.session_for(tool, afresh).await.map(drop)
    }

    pub async fn read(
        self: &Arc<Self>,
        tool: &Tool,
        input: &Object,
        trace: &TraceId,
    ) -> Result<Reply, ReadError> {
        let session = self.session_for(tool, false).await?;
        self.call(&session, tool, input, trace).await.map_err(Failure::of_read)
    }

    /// Ends a child process, and those that it started.
    pub async fn close(&self) {
        let latest = self.latest.send_replace(None).and_then(Arc::into_inner);
        if let Some(session) = latest.and_then(|latest| Arc::into_inner(latest.session)) {
            _ = session.cancel().await;
        }
    }

    /// It starts no server and waits for none: the gate has just spoken to this one.
    pub async fn write(&self, tool: &Tool, input: &Object, trace: &TraceId) -> Sent {
        let latest = self.latest.borrow().clone();
        match latest.filter(|latest| latest.offers(tool) && !latest.session.is_transport_closed()) {
            Some(latest) => self
                .call(&latest.session, tool, input, trace)
                .await
                .map_or_else(Failure::of_write, Sent::Accepted),
            None => Sent::TurnedAway { retry_after: None },
        }
    }

    async fn call(
        &self,
        session: &Session,
        tool: &Tool,
        input: &Object,
        trace: &TraceId,
    ) -> Result<Reply, Failure> {
        let mut request = CallToolRequestParams::new(tool.tool.clone()).with_arguments(input.clone());
        request.set_traceparent(&traceparent(trace));
        match timeout(self.timeout, session.call_tool_once(request)).await {
            Ok(Ok(CallToolResponse::Complete(result))) => self.reply(tool, result),
            // Any other code is also given for a tool that failed part of the way through.
            Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::METHOD_NOT_FOUND => {
                Err(Failure::Refused)
            }
            Ok(Err(ServiceError::McpError(error))) => Err(self.errors.classify(&error.message)),
            // It wants more input, or has made a task of it. What it has done so far is not known.
            Ok(Ok(_)) => Err(Failure::OtherError),
            Ok(Err(_)) | Err(_) => Err(Failure::Unreadable),
        }
    }

    fn reply(&self, tool: &Tool, result: CallToolResult) -> Result<Reply, Failure> {
        let texts = result.content.iter().map(|block| {
            let block = json!(block);
            let text = block.get("text").or(block.pointer("/resource/text")).and_then(Value::as_str);
            text.unwrap_or("[content that is not text was left out]").to_owned()
        });
        let text = texts.collect::<Vec<_>>().join("\n");
        if result.is_error == Some(true) {
            return Err(self.errors.classify(&text));
        }
        // Parsed again so that, as with any system, a number too large to be exact becomes text.
        let json = match result.structured_content {
            Some(structured) => structured.to_string(),
            None if tool.reply.is_some() => text,
            None => json!({"text": text}).to_string(),
        };
        let mut answer =
            json::parse(json.as_bytes(), LargeNumbers::KeepAsText).map_err(|_| Failure::Unreadable)?;
        self.secrets.remove_from(&mut answer);
        Ok(Reply::of(answer, tool.reply.as_ref()))
    }
}

impl Listing {
    fn is_good_for(&self, since: Instant) -> bool {
        self.asked_at >= since && !self.session.is_transport_closed()
    }

    fn offers(&self, tool: &Tool) -> bool {
        self.tools.get(&tool.tool) == Some(&tool.pin)
    }
}
