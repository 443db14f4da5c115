//! What is refused past each limit, and that one slow party holds up no other.

use std::net::SocketAddr;

use reqwest::Method;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
};

use crate::support::*;

const PLANS: &str = "/api/v1/workspaces/acme/plans";

fn address(url: &str) -> SocketAddr {
    url.trim_start_matches("http://").parse().unwrap()
}

fn head(client: &Client, call: &str, more: &str) -> String {
    let headers =
        client.headers.iter().map(|(name, value)| format!("{name}: {}\r\n", value.to_str().unwrap()));
    format!("{call} HTTP/1.1\r\nhost: localhost\r\n{}{more}\r\n", headers.collect::<String>())
}

async fn status(socket: &mut TcpStream) -> u16 {
    let mut start = [0; 12];
    tokio::time::timeout(PATIENCE, socket.read_exact(&mut start)).await.unwrap().unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}

/// Sends all of it before it reads, as simple clients do.
async fn send(url: &str, request: String) -> u16 {
    let mut socket = TcpStream::connect(address(url)).await.unwrap();
    socket.write_all(request.as_bytes()).await.unwrap();
    status(&mut socket).await
}

#[tokio::test]
async fn a_request_that_is_too_large_is_refused_however_it_is_sent() {
    let world = World::new().await;
    let (agent, post, large) = (&world.agent, format!("POST {PLANS}"), " ".repeat(16 << 20));
    for (request, expected) in [
        (head(agent, &post, "content-length: 4194305\r\n"), 413),
        (head(agent, &post, &format!("content-length: {}\r\n", large.len())) + &large, 413),
        (
            head(agent, &post, "transfer-encoding: chunked\r\n") + &format!("{:x}\r\n{large}", large.len()),
            413,
        ),
        (head(&world.anybody, "POST /api/v1/session", "content-length: 16385\r\n"), 413),
        (head(&world.owner, "POST /sign-in", "content-length: 16385\r\n"), 413),
        (head(agent, "GET /healthz", &format!("x-long: {}\r\n", "a".repeat(200 << 10))), 431),
    ] {
        assert_eq!(send(&agent.url, request).await, expected);
    }
    let zeros = format!("[{}0]", "0,".repeat(100_000));
    for path in [PLANS, "/mcp"] {
        let problem = agent.raw(Method::POST, path, zeros.clone()).await.refused(422, "limit_exceeded");
        assert!(problem.text("/fix").contains("100000"));
    }
    assert_eq!(world.owner.raw(Method::POST, "/w/acme/sign-ins", "a&".repeat(100_001)).await.status, 422);
}

#[tokio::test]
async fn an_agent_that_asks_too_often_waits_and_nobody_else_does() {
    let world = World::new().await;
    world.limit("requests_per_minute = 2");
    world.agent.get("plans").await.ok();
    world.agent.get("/api/v1/agent").await.ok();
    for reply in [world.agent.post("plans", renewal()).await, world.agent.post("/mcp", json!({})).await] {
        assert!((1..=30).contains(&reply.headers["retry-after"].to_str().unwrap().parse().unwrap()));
        reply.refused(429, "throttled");
    }
    let (engine, acme) = (&world.demo.engine, &world.demo.access.workspace);
    let other = engine::NewAgent {
        id: &"other".parse().unwrap(),
        acts_for: "owner@acme.example",
        grant: Default::default(),
        token: "csa_other",
    };
    engine.add_agent(engine::Administrator::Operator(acme), other).await.unwrap();
    world.anybody.with_header("authorization", "Bearer csa_other").get("plans").await.ok();
    for _ in 0..3 {
        assert!(world.owner.get("plans").await.ok().list("/items").is_empty());
    }
    world.pass("30s");
    world.agent.get("plans").await.ok();
}

#[tokio::test]
async fn an_agent_leaves_only_so_many_plans_waiting() {
    let world = World::new().await;
    world.limit("waiting_plans = 3");
    let (agent, follow_up) = (&world.agent, |account: &str| plan([task("task", account)]));
    let new_draft = || json!({"purpose": "Follow up", "draft": true});
    let draft = agent.propose(new_draft()).await;
    // One that another server files counts too.
    let (_other, url) = world.elsewhere().await;
    agent.at(&url).propose(new_draft()).await;
    let first = agent.propose(follow_up("harbor")).await;
    for proposal in [follow_up("juniper"), new_draft()] {
        assert!(
            agent
                .post("plans", proposal)
                .await
                .refused(429, "throttled")
                .text("/detail")
                .contains("may have 3")
        );
    }

    // What adds nothing to the three goes on: a repeat, a revision, a submitted draft, a plan that only reads.
    assert_eq!(agent.propose(follow_up("harbor")).await["id"], first["id"]);
    let revised = agent.propose(follow_up("quarry").with("/revises", first["id"].clone())).await;
    agent.act(&draft, "steps", task("task", "lumen")).await.ok();
    assert_eq!(agent.act(&draft, "submit", json!({})).await.ok()["state"], "awaiting_approval");
    agent.propose(plan([call("deal", "get_opportunity", json!({"id": "renewal"}))])).await;

    world.owner.decide(&revised, "reject").await.ok();
    agent.propose(follow_up("juniper")).await;
    agent.post("plans", follow_up("orchard")).await.refused(429, "throttled");
}

#[tokio::test]
async fn streams_and_long_waits_are_counted_until_they_close() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    world.limit("streams = 10\nstreams_per_caller = 2");
    let mut open = vec![world.agent.stream("events").await, world.agent.stream("events").await];
    for part in ["/events", "?wait=30"] {
        assert!(
            world
                .agent
                .look(&plan, part)
                .await
                .refused(429, "throttled")
                .text("/detail")
                .contains("one caller")
        );
    }
    world.agent.look(&plan, "").await.ok();

    world.limit("streams = 10");
    for _ in 2..9 {
        open.push(world.agent.stream("events").await);
    }
    world.agent.get("events").await.refused(429, "throttled");
    open.push(world.owner.stream("events").await);
    world.owner.get("events").await.refused(429, "throttled");
    drop(open);
    eventually(async || world.demo.engine.open_streams() == 0).await;
    world.agent.stream("events").await;
}

#[tokio::test]
async fn a_connection_past_the_limit_is_told_so() {
    let world = World::with("limits.connections = 3").await;
    let client = Client::new(&world.anybody.url);
    let idle = [(); 3].map(|()| std::net::TcpStream::connect(address(&client.url)).unwrap());
    client.get("/healthz").await.refused(503, "unavailable");
    drop(idle);
    eventually(async || client.get("/healthz").await.status == 200).await;
}

#[tokio::test]
async fn readers_that_read_nothing_and_senders_that_stall_hold_up_nobody() {
    let mut world = World::new().await;
    let reads = (0..150).map(|n| call(&format!("read{n}"), "get_opportunity", json!({"id": "renewal"})));
    world.agent.propose(plan(reads.chain([task("task", "northwind")]))).await;
    let compliance = world.person("compliance").await;
    assert!(compliance.get("receipts/export.csv").await.text.len() > 32 << 10);

    // With buffers this small, an answer of that size cannot be written until it is read.
    let small = || {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_send_buffer_size(2048).and(socket.set_recv_buffer_size(2048)).map(|()| socket).unwrap()
    };
    let listener = small();
    listener.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    world.demo.server.answer_on(listener.listen(128).unwrap());
    let mut stalled = Vec::new();
    // Of each kind, more than the server has connections to its database.
    for _ in 0..17 {
        for path in ["events?all=true", "receipts/export.csv"] {
            let mut socket = small().connect(address(&url)).await.unwrap();
            let request = head(&compliance, &format!("GET /api/v1/workspaces/acme/{path}"), "");
            socket.write_all(request.as_bytes()).await.unwrap();
            assert_eq!(status(&mut socket).await, 200);
            stalled.push(socket);
        }
        for start in
            ["GET /hea".into(), head(&world.agent, &format!("POST {PLANS}"), "content-length: 9\r\n")]
        {
            let mut socket = TcpStream::connect(address(&url)).await.unwrap();
            socket.write_all(start.as_bytes()).await.unwrap();
            stalled.push(socket);
        }
    }
    let plan = world.approved(renewal()).await;
    world.agent.at(&url).reaches(&plan, "completed").await;
    world.person("manager").await.at(&url).post("stop", json!({"reason": "A drill"})).await.ok();
}

#[tokio::test]
async fn a_target_that_hangs_holds_up_only_its_own_plans() {
    let world = World::new().await;
    let accounts = ["harbor", "juniper", "quarry", "lumen", "tidewater", "orchard", "meridian", "alder"];
    world.fault("create_task", "hold", 8).await;
    let mut hung = Vec::new();
    for account in accounts {
        hung.push(world.approved(plan([task("task", account)])).await);
    }
    assert_eq!(world.crm.get("/held?at_least=8").await.ok().list("").len(), 8);

    world.agent.reaches(&world.approved(renewal()).await, "completed").await;
    world.anybody.get("/readyz").await.ok();
    assert_eq!(world.crm.get("/held").await.ok().list("").len(), 8);
    world.release().await;
    for plan in hung {
        world.agent.reaches(&plan, "completed").await;
    }
}
