//! How soon a receipt reaches each of many open streams.

use std::time::Instant;

use anyhow::{Context, Result};
use futures_util::{
    future::{try_join, try_join_all},
    stream::{self, StreamExt, TryStreamExt},
};
use reqwest::{Method, Response};
use serde_json::Value;

use crate::clients::Clients;

/// Milliseconds from sending a proposal until its last receipt has arrived, for each stream and each proposal.
pub async fn latencies(clients: &Clients<'_>, streams: u32, samples: u32) -> Result<Vec<f64>> {
    let newest: Value =
        clients.as_owner(0, Method::GET, "receipts?newest_first=true&limit=1").send().await?.json().await?;
    let path = format!("events?after={}", newest.pointer("/items/0/number").context("there is no receipt")?);
    let open = async |turn| clients.as_owner(turn, Method::GET, &path).send().await?.error_for_status();
    let mut streams: Vec<Response> = stream::iter(0..streams as usize).then(open).try_collect().await?;
    let mut latencies = Vec::new();
    for _ in 0..samples {
        let start = Instant::now();
        let arrivals = try_join_all(streams.iter_mut().map(|stream| next_sealing(stream, start)));
        latencies.extend(try_join(clients.propose(), arrivals).await?.1);
    }
    Ok(latencies)
}

async fn next_sealing(stream: &mut Response, start: Instant) -> Result<f64> {
    let mut heard = String::new();
    while !heard.contains(r#""event":"sealed""#) {
        heard += &String::from_utf8_lossy(&stream.chunk().await?.context("a stream has ended")?);
    }
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}
