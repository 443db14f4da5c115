//! `countersign mcp`: carries MCP between standard input and output and a server's `/mcp`.
//!
//! Messages pass unchanged, so every revision that the server speaks works, and its strict reading sees the
//! client's own bytes. The server keeps no sessions, so it may restart at any time.

use std::{collections::HashMap, io::ErrorKind};

use anyhow::Result;
use reqwest::{
    Method, RequestBuilder,
    header::{ACCEPT, HeaderValue},
};
use rmcp::model::ErrorCode;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Stdout},
    sync::mpsc,
    task::{AbortHandle, JoinSet},
};

use super::remote::{Address, Refusal, Remote};
use crate::{
    body::MAX_BODY_BYTES,
    mcp::{PATH, error_reply},
};

/// Further messages wait in the pipe.
const CALLS_AT_ONCE: usize = 64;

fn part<'a>(message: &'a Value, pointer: &str) -> &'a Value {
    message.pointer(pointer).unwrap_or(&Value::Null)
}

pub async fn bridge(address: Address) -> Result<()> {
    let remote = Remote::at(&address)?;
    let (sender, mut lines) = mpsc::channel(1);
    let reading = tokio::spawn(read_lines(sender));
    let (mut calls, mut under_way) = (JoinSet::new(), HashMap::<String, AbortHandle>::new());
    let (mut output, mut version) = (tokio::io::stdout(), Value::Null);
    loop {
        tokio::select! {
            Some(line) = lines.recv(), if calls.len() < CALLS_AT_ONCE => {
                let message: Value = serde_json::from_slice(&line).unwrap_or_default();
                if part(&message, "/method") == "notifications/cancelled" {
                    under_way.remove(&part(&message, "/params/requestId").to_string()).inspect(|call| call.abort());
                    continue;
                }
                let (id, request) = (part(&message, "/id").to_string(), request(&remote, &message, &version));
                under_way.retain(|_, call| !call.is_finished());
                under_way.insert(id, calls.spawn(relay(remote.clone(), request, message, line)));
            }
            Some(done) = calls.join_next() => {
                let Ok(Some(reply)) = done else { continue };
                version = reply.pointer("/result/protocolVersion").cloned().unwrap_or(version);
                match write_line(&mut output, &reply).await {
                    // The client has gone.
                    Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
                    written => written?,
                }
            }
            else => return Ok(reading.await??),
        }
    }
}

async fn write_line(output: &mut Stdout, message: &Value) -> std::io::Result<()> {
    output.write_all(format!("{message}\n").as_bytes()).await?;
    output.flush().await
}

/// Of a line that is too long, only enough is kept to tell that it is.
async fn read_lines(lines: mpsc::Sender<Vec<u8>>) -> std::io::Result<()> {
    let (mut input, mut is_rest_of_long_line) = (BufReader::new(tokio::io::stdin()), false);
    loop {
        let mut line = Vec::new();
        if (&mut input).take(MAX_BODY_BYTES as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let is_skipped = std::mem::replace(&mut is_rest_of_long_line, !line.ends_with(b"\n"));
        if !is_skipped && !line.trim_ascii().is_empty() && lines.send(line).await.is_err() {
            return Ok(());
        }
    }
}

/// With the headers in which HTTP repeats parts of a message. `agreed` is the revision of an earlier handshake.
fn request(remote: &Remote, message: &Value, agreed: &Value) -> RequestBuilder {
    let own = message.pointer("/params/_meta/io.modelcontextprotocol~1protocolVersion");
    let agreed = Some(agreed).filter(|_| part(message, "/method") != "initialize");
    let headers = [
        ("mcp-protocol-version", own.or(agreed)),
        ("mcp-method", message.get("method")),
        ("mcp-name", message.pointer("/params/name").or(message.pointer("/params/uri"))),
    ];
    let request = remote.request(Method::POST, PATH).header(ACCEPT, "application/json, text/event-stream");
    headers.into_iter().fold(request, |request, (name, value)| {
        match value.and_then(|value| HeaderValue::from_str(value.as_str()?).ok()) {
            Some(value) => request.header(name, value),
            None => request,
        }
    })
}

/// The reply, unless the message is one that gets none.
async fn relay(remote: Remote, request: RequestBuilder, message: Value, line: Vec<u8>) -> Option<Value> {
    let id = part(&message, "/id");
    if line.len() > MAX_BODY_BYTES {
        let fault = format!("The message is too large. Keep it to {} MiB.", MAX_BODY_BYTES >> 20);
        return Some(error_reply(id, ErrorCode::INVALID_REQUEST, fault));
    }
    let answer = async { anyhow::Ok(remote.send(request.body(line)).await?.json::<Value>().await?) }.await;
    if message.is_object() && (id.is_null() || message.get("method").is_none()) {
        return None;
    }
    Some(answer.unwrap_or_else(|error| match error.downcast_ref::<Refusal>() {
        Some(refusal) if refusal.document.get("jsonrpc").is_some() => refusal.document.clone(),
        _ => error_reply(id, ErrorCode::INTERNAL_ERROR, format!("Countersign: {error}")),
    }))
}
