//! Logs and metrics, as an operator's tools read them.

use reqwest::Method;

use crate::support::{process::*, *};

#[tokio::test]
async fn the_json_log_follows_a_trace_and_holds_nothing_that_a_client_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut command = countersign(folder.path(), "demo --listen 127.0.0.1:0 --json --no-history");
    command.env("COUNTERSIGN_LOG", "debug").env("COUNTERSIGN_LOG_FORMAT", "json");
    command.stderr(std::fs::File::create(&log).unwrap());
    let demo = Running::start(command);
    let (agent, owner) = (demo.agent(demo.1.text("/agent_token")), demo.person("owner").await);
    let proposed = agent.post("plans", plan([mail(BUYER, "quokka")]).with("/purpose", "quokka")).await;
    let (trace, plan) = (proposed.headers["x-trace-id"].to_str().unwrap().to_owned(), proposed.ok());
    owner.approve(&plan).await;
    agent.reaches(&plan, "completed").await;

    let given = "1234567890abcdef1234567890abcdef";
    let traced = agent.with_header("traceparent", &format!("00-{given}-00000000000000aa-01"));
    traced.post("plans", json!({"quokka": 1})).await.refused(422, "unknown_field");
    let stranger =
        Client::new(&agent.url).with_header("user-agent", "quokka").with_header("traceparent", "quokka");
    for path in ["/join/quokka", "/quokka", "/sign-in/sso/callback?code=quokka", "plans/quokka"] {
        stranger.with_header("authorization", "Bearer quokka").get(path).await;
    }
    stranger.raw(Method::from_bytes(b"quokka").unwrap(), "/healthz", "").await;
    stranger.post("/api/v1/session", json!({"email": "quokka@acme.example", "password": "quokka"})).await;
    owner.get("/w/acme/plans?search=quokka").await;
    drop(demo);

    let text = std::fs::read_to_string(log).unwrap();
    assert!(!text.contains("quokka") && !text.contains(".example"));
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of_plan = lines.iter().filter(|line| line["trace_id"] == trace && line["plan"] == plan["id"]);
    let events: Vec<_> = of_plan.map(|line| line.text("/event")).collect();
    assert!(
        ["sealed", "approved", "intent", "outcome"].iter().all(|event| events.contains(event)),
        "{events:?}"
    );
    let answer = |trace: &str| {
        lines.iter().find(|line| line["span"]["trace_id"] == trace && line["message"] == "answered").unwrap()
    };
    assert_eq!(answer(&trace)["status"], 201);
    assert_eq!(answer(given)["route"], "/api/v1/workspaces/{workspace}/plans");
    assert_eq!(answer(given)["code"], "unknown_field");
}

#[tokio::test]
async fn metrics_count_what_happened_and_have_a_listener_of_their_own() {
    let world = World::with("metrics_listen = '127.0.0.1:0'").await;
    world.agent.propose(plan([task("task", "harbor")])).await;
    let manager = world.person("manager").await;
    assert_eq!(manager.get("/metrics").await.status, 404);
    let metrics = Client::new(&format!("http://{}", world.demo.server.metrics_address.unwrap()));
    let shows = async |samples: &[&str]| {
        let text = metrics.get("/metrics").await.text;
        for sample in samples {
            assert!(text.contains(&format!("\ncountersign_{sample}\n")), "{sample} in {text}");
        }
    };
    let _stream = manager.stream("events").await;
    shows(&[
        r#"live_plans{workspace="acme",state="awaiting_approval"} 1"#,
        r#"http_requests_total{method="GET",route="unknown",status="404"} 1"#,
        r#"emergency_stop{workspace="acme"} 0"#,
        "open_streams 1",
        "database_up 1",
    ])
    .await;
    manager.post("stop", json!({"reason": "A drill"})).await.ok();
    shows(&[
        r#"http_request_duration_seconds_count{route="/api/v1/workspaces/{workspace}/stop"} 1"#,
        r#"receipts_total{event="emergency_stop"} 1"#,
        r#"stops_total{reason="emergency_stop"} 1"#,
        r#"emergency_stop{workspace="acme"} 1"#,
    ])
    .await;
    manager.delete("stop", json!({"reason": "It is over"})).await.ok();
    world.agent.reaches(&world.approved(renewal()).await, "completed").await;
    // A commit is counted just after it can be read.
    let counted = "\ncountersign_effects_total{outcome=\"succeeded\"} 2\n";
    eventually(async || metrics.get("/metrics").await.text.contains(counted)).await;
}

#[tokio::test]
async fn without_its_database_a_server_is_alive_but_not_ready() {
    let world = World::new().await;
    world.anybody.get("/readyz").await.ok();
    world.demo.engine.shut_down().await;
    world.anybody.get("/readyz").await.refused(503, "unavailable");
    world.anybody.get("/healthz").await.ok();
}
