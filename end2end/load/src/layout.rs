//! Times the console's layout on a graph of the peers' benchmark.

use std::{collections::HashMap, path::Path, time::Instant};

use anyhow::{Context, Result};
use app::diagram::layout::{Family, Item, Link, lay_out};
use serde::Deserialize;
use serde_json::{Value, json};

const SAMPLES: usize = 21;

#[derive(Deserialize)]
struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    height: f32,
}

#[derive(Deserialize)]
struct Edge {
    source: String,
    target: String,
}

pub fn time(file: &Path) -> Result<Value> {
    let graph: Graph = serde_json::from_slice(&std::fs::read(file)?)?;
    let (mut times, mut paths) = (Vec::new(), Vec::new());
    for _ in 0..SAMPLES {
        let start = Instant::now();
        let places: HashMap<&String, usize> = graph.nodes.iter().map(|node| &node.id).zip(0..).collect();
        let link = |edge: &Edge| {
            Some(Link {
                from: *places.get(&edge.source)?,
                to: *places.get(&edge.target)?,
                look: 0,
                is_slack: false,
            })
        };
        let links: Vec<Link> =
            graph.edges.iter().map(link).collect::<Option<_>>().context("an edge has no node")?;
        let items: Vec<Item> =
            graph.nodes.iter().map(|node| Item { height: node.height, family: Family::Other }).collect();
        paths = lay_out(&items, &links).paths;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(json!({"milliseconds": times, "paths": paths}))
}
