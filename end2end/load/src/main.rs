//! The part of `end2end/bench` that must be light: it prints its target's URL, then answers one JSON order a line.

mod clients;
mod layout;
mod streams;
mod target;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::{
    clients::{Access, Clients},
    target::Target,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    /// Until either limit is reached.
    Throughput {
        access: Access,
        clients: u32,
        seconds: f64,
        plans: Option<u64>,
    },
    Latency {
        access: Access,
        samples: u32,
    },
    Streams {
        access: Access,
        streams: u32,
        samples: u32,
    },
    Audit {},
    Layout {
        graph: PathBuf,
    },
}

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let target = Arc::new(Target::default());
    println!("{}", json!(runtime.block_on(target.clone().listen())?));
    for line in std::io::stdin().lines() {
        println!("{}", runtime.block_on(carry_out(serde_json::from_str(&line?)?, &target))?);
    }
    Ok(())
}

async fn carry_out(order: Order, target: &Target) -> Result<serde_json::Value> {
    Ok(match order {
        Order::Throughput { access, clients, seconds, plans } => {
            json!(
                Clients::new(access, target)?.throughput(clients, seconds, plans.unwrap_or(u64::MAX)).await?
            )
        }
        Order::Latency { access, samples } => json!(Clients::new(access, target)?.latencies(samples).await?),
        Order::Streams { access, streams, samples } => {
            json!(streams::latencies(&Clients::new(access, target)?, streams, samples).await?)
        }
        Order::Audit {} => target.audit(),
        Order::Layout { graph } => layout::time(&graph)?,
    })
}
