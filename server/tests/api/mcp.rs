//! The MCP server, message by message. The official clients are run by end2end/agents.

use futures_util::future::join_all;
use reqwest::Method;

use crate::support::{mcp::*, *};

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

fn own_steps(plan: &Value) -> Vec<Value> {
    plan.each("/steps", "id").into_iter().filter(|id| !id.text("").starts_with('_')).collect()
}

async fn staged_in_database(world: &World) -> i64 {
    let mut db = world.open_database().await;
    sqlx::query_scalar("SELECT COUNT(*) FROM vault WHERE slot LIKE '%/draft'")
        .fetch_one(&mut db)
        .await
        .unwrap()
}

#[tokio::test]
async fn ordinary_tool_calls_become_a_plan_and_every_repeat_is_harmless() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    let read = mcp.call("crm__get_opportunity", json!({"id": "renewal"})).await;
    assert_eq!(read["output"]["amount"], 120_000);
    let staged =
        join_all((0..6).map(|_| mcp.call("crm__update_opportunity", discount(8)["input"].clone()))).await;
    assert!(staged.iter().all(|answer| *answer == staged[0]));
    assert!(staged[0].text("/message").contains("NOT happened"));
    let (update, send) = (&staged[0]["step"], &mcp.step(mail(BUYER, "We can offer 8% off.")).await);
    assert_eq!(world.owner.get("inbox").await.ok()["waiting_count"], 0);

    let (effects, reads) = ([update, send], [&read["step"]]);
    let plans = join_all((0..6).map(|_| mcp.submit(&effects, &reads))).await;
    let plan = &plans[0];
    assert!(plans.iter().all(|other| other["id"] == plan["id"]));
    assert!(plan.text("/review_url").ends_with(plan.text("/id")));
    assert_eq!((plan.text("/state"), world.writes().await), ("awaiting_approval", vec![]));

    world.owner.approve(plan).await;
    let done = mcp.call("get_plan", json!({"plan": plan["id"], "wait_seconds": 25})).await;
    assert_eq!((done.text("/state"), done.text("/message")), ("completed", "Done, and verified."));
    let again = mcp.submit(&effects, &reads).await;
    assert!(again["id"] == plan["id"] && again.text("/message").contains("nothing new"));
    assert_eq!(world.writes().await, BOTH);
    assert_eq!(mcp.call("list_plans", json!({})).await.each("/items", "id"), [plan["id"].clone()]);
    assert_eq!(
        mcp.call("crm__get_opportunity", json!({"id": "renewal"})).await["output"]["discount_percent"],
        8
    );
}

#[tokio::test]
async fn conversations_on_one_token_get_only_the_steps_that_they_name() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    mcp.step(mail(BUYER, "A thought that was dropped.")).await;
    let converse = async |number: u32| {
        let step = mcp.step(task("task", "northwind").with("/input/title", format!("Call {number}"))).await;
        (mcp.submit(&[&step], &[]).await, step)
    };
    for (plan, step) in join_all((0..8).map(converse)).await {
        assert_eq!(own_steps(&plan), [step]);
    }
    let drafts = world.agent.get("plans?state=draft").await.ok();
    assert_eq!(drafts.each("/items", "title"), ["Tool calls"]);
    world.agent.act(&drafts["items"][0], "submit", json!({})).await.refused(409, "wrong_state");
    mcp.refused("submit_plan", json!({"purpose": "Everything"}), "missing_field").await;
}

#[tokio::test]
async fn an_effect_joins_a_plan_only_by_being_named_as_one() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    let (read, task) = (mcp.step(deal()).await, mcp.step(task("task", "northwind")).await);
    let about_task = json!({"$from": format!("{}/id", task.text(""))});
    let send = mcp.step(mail(BUYER, "Talk soon.").with("/input/task_id", about_task)).await;
    for (wrong, code, blamed) in [
        (selection(&[&send], &[]), "invalid_reference", &task),
        (selection(&[&send], &[&task]), "invalid_reference", &task),
        (selection(&[&task, &read], &[]), "invalid_value", &read),
        (selection(&[&task, &task], &[]), "duplicate_step", &task),
        (selection(&[&json!("made-up")], &[]), "unknown_step", &json!("made-up")),
    ] {
        assert_eq!(mcp.refused("submit_plan", wrong, code).await["step"], *blamed);
    }
    let plan = mcp.submit(&[&task, &send], &[]).await;
    world.owner.approve(&plan).await;
    let done = world.agent.reaches(&plan, "completed").await;
    let created = done.list("/steps").iter().find(|step| step["id"] == task).unwrap();
    assert_eq!(world.log().await[1]["input"]["task_id"], created["output"]["id"]);
}

#[tokio::test]
async fn a_named_read_is_pinned_and_a_private_one_counts_even_unnamed() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    let read = mcp.step(deal()).await;
    world.change("renewal", json!({"amount": 1})).await;
    let plan = mcp.submit(&[&mcp.step(discount(8)).await], &[&read]).await;
    world.owner.approve(&plan).await;
    world.agent.stops(&plan, "evidence_stale").await;

    mcp.step(note()).await;
    let forbidden = mcp.submit(&[&mcp.step(mail(BUYER, "We hear you are unsure.")).await], &[]).await;
    assert_eq!(forbidden["state"], "forbidden");
    assert!(forbidden.text("/verdict/rules/0/way_forward").contains("template"));
    let revision = selection(&[&mcp.step(offer()).await], &[]).with("/plan", forbidden["id"].clone());
    let revised = mcp.call("revise_plan", revision.clone()).await;
    assert_eq!((revised.text("/state"), &revised["revises"]), ("awaiting_approval", &forbidden["id"]));
    assert_eq!(mcp.call("revise_plan", revision).await["id"], revised["id"]);
    for _ in 0..2 {
        let cancelled = mcp.call("cancel_plan", json!({"plan": revised["id"], "reason": "Not needed"})).await;
        assert_eq!(cancelled["stop"]["cause"], "cancelled");
    }
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn staged_steps_outlast_a_restart_but_not_a_day_or_an_emergency_stop() {
    let world = World::new().await;
    let early = Mcp::of(&world.agent).step(discount(8)).await;
    let world = world.restart("13h").await;
    let mcp = Mcp::of(&world.agent);
    let late = mcp.step(task("task", "northwind")).await;
    assert_eq!(own_steps(&mcp.submit(&[&early, &late], &[]).await), [early.clone(), late.clone()]);
    world.pass("12h");
    assert!(staged_in_database(&world).await > 0);
    mcp.refused("submit_plan", selection(&[&early], &[]), "unknown_step").await;

    let manager = world.person("manager").await;
    manager.post("stop", json!({"reason": "Now"})).await.ok();
    mcp.refused("crm__get_opportunity", json!({"id": "renewal"}), "stopped").await;
    manager.delete("stop", json!({"reason": "Over"})).await.ok();
    mcp.refused("submit_plan", selection(&[&late], &[]), "unknown_step").await;
    assert_eq!(staged_in_database(&world).await, 0);
    mcp.submit(&[&mcp.step(task("task", "northwind")).await], &[]).await;
}

#[tokio::test]
async fn an_erasure_reaches_what_is_staged_and_the_agent_can_carry_on() {
    let world = World::new().await;
    let (mcp, officer) = (Mcp::of(&world.agent), world.person("compliance").await);
    let send = mcp.step(mail(BUYER, "Talk soon.")).await;
    let erased = officer.post("personal-data/erase", json!({"address": BUYER, "reason": "Asked"})).await.ok();
    assert_eq!((&erased["under_way"], staged_in_database(&world).await), (&json!(0), 0));
    mcp.refused("submit_plan", selection(&[&send], &[]), "unknown_step").await;
    mcp.submit(&[&mcp.step(discount(8)).await], &[]).await;
}

#[tokio::test]
async fn another_agent_can_use_neither_the_steps_nor_the_plans() {
    let world = World::new().await;
    let (engine, access) = (&world.demo.engine, &world.demo.access);
    let other = engine::NewAgent {
        id: &"other".parse().unwrap(),
        acts_for: &access.people["owner"].email,
        grant: serde_json::from_value(json!({"operations": ["crm.*"]})).unwrap(),
        token: "csa_other",
    };
    engine.add_agent(engine::Administrator::Operator(&access.workspace), other).await.unwrap();
    let (mcp, other) =
        (Mcp::of(&world.agent), Mcp::of(&world.agent.with_header("authorization", "Bearer csa_other")));
    let step = mcp.step(discount(8)).await;
    other.refused("submit_plan", selection(&[&step], &[]), "unknown_step").await;
    other
        .refused("get_plan", json!({"plan": mcp.submit(&[&step], &[]).await["id"]}), "no_such_resource")
        .await;
}

#[tokio::test]
async fn a_driving_agent_attempts_each_step_once_and_only_after_approval() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    let step = mcp.step(discount(8)).await;
    let plan = mcp.call("submit_plan", selection(&[&step], &[]).with("/driver", "agent")).await;
    let attempt = json!({"plan": plan["id"], "step": step, "call": "crm__update_opportunity", "input": discount(8)["input"]});
    assert_eq!(
        mcp.refused("attempt_step", attempt.clone(), "wrong_state").await["state"],
        "awaiting_approval"
    );
    world.owner.approve(&plan).await;
    for answer in join_all((0..3).map(|_| mcp.call("attempt_step", attempt.clone()))).await {
        assert_eq!(answer["status"], "verified");
    }
    assert_eq!(world.writes().await, ["update_opportunity"]);
}

#[tokio::test]
async fn a_whole_proposal_sent_again_after_its_end_is_not_run_again() {
    let world = World::new().await;
    let (mcp, proposal) = (Mcp::of(&world.agent), renewal().with("/steps/0/call", "crm__get_opportunity"));
    let plan = mcp.call("propose_plan", proposal.clone()).await;
    world.owner.approve(&plan).await;
    world.agent.reaches(&plan, "completed").await;
    assert_eq!(mcp.call("propose_plan", proposal).await["id"], plan["id"]);
}

#[tokio::test]
async fn tools_are_typed_from_the_catalog_and_narrowed_by_the_grant() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    let tools = mcp.tools().await;
    let fits = |tools: &Value, name: &str, input: &Value| {
        jsonschema::validator_for(&tools[name]["inputSchema"]).unwrap().is_valid(input)
    };
    for (name, tool) in tools.as_object().unwrap() {
        assert!(!name.contains("approve") && !name.contains("decid") && !name.contains('.'));
        assert_eq!(tool["inputSchema"]["type"], "object");
        assert!(!fits(&tools, name, &json!({"colour": "red"})), "{name}");
    }
    assert!(fits(&tools, "crm__send_template", &offer()["input"]));
    assert!(!fits(&tools, "crm__send_template", &offer().with("/input/slots/discount_percent", 31)["input"]));
    assert!(!fits(&tools, "crm__send_template", &offer().with("/input/body", "Mine")["input"]));
    assert!(fits(&tools, "propose_plan", &renewal()));
    assert!(fits(
        &tools,
        "revise_plan",
        &selection(&[&json!("a")], &[]).with("/plan", "pl_1").with("/driver", "agent")
    ));
    assert!(tools["crm__get_note"].text("/description").contains("private"));

    let fields = json!({
        "crm.update_opportunity": ["id", "stage"], "crm.get_opportunity": ["id", "name"], "crm.send_email": ["to"],
    });
    let operations = ["crm.update_opportunity", "crm.get_opportunity", "crm.send_email"];
    world.grant(json!({"operations": operations, "fields": fields})).await;
    let tools = mcp.tools().await;
    let names: Vec<_> = tools.as_object().unwrap().keys().filter(|name| name.starts_with("crm")).collect();
    assert_eq!(names, ["crm__get_opportunity", "crm__update_opportunity"]);
    assert!(fits(&tools, "crm__update_opportunity", &json!({"id": "renewal", "stage": "won"})));
    assert!(!fits(&tools, "crm__update_opportunity", &discount(8)["input"]));
    assert!(tools["crm__get_opportunity"].text("/description").ends_with("Gives id, name."));
    mcp.refused("crm__update_opportunity", discount(8)["input"].clone(), "forbidden").await;
    mcp.refused("crm__get_note", note()["input"].clone(), "forbidden").await;
    assert_eq!(world.agent.get("/api/v1/agent").await.ok().list("/operations").len(), 2);
}

#[tokio::test]
async fn refusals_name_the_argument_and_the_fix() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    let no_zone = task("task", "northwind").with("/input/due", "2030-01-31T09:00");
    let problem = mcp.refused("crm__create_task", no_zone["input"].clone(), "missing_time_zone").await;
    assert!(problem["pointer"] == "/due" && problem.text("/message").contains("2027-01-31T08:00:00Z"));
    let typo = mcp.refused("get_plan", json!({"plan": "pl_1", "wait": 1}), "unknown_field").await;
    assert!(typo.text("/message").contains("wait_seconds"));
    let unknown = mcp.send("tools/call", json!({"name": "approve_plan", "arguments": {}})).await.ok();
    assert_eq!(unknown["error"]["code"], -32602);

    let sent =
        message("tools/call", json!({"name": "crm__update_opportunity", "arguments": discount(8)["input"]}));
    for (written, code) in
        [(r#"8,"discount_percent":80}"#, "duplicate_key"), ("9007199254740993}", "unsafe_integer")]
    {
        let reply = mcp.0.raw(Method::POST, "/mcp", sent.to_string().replace("8}", written)).await.ok();
        let problem = &reply["result"]["structuredContent"];
        assert_eq!((problem.text("/code"), problem.text("/pointer")), (code, "/discount_percent"));
    }
    let broken = mcp.0.raw(Method::POST, "/mcp", "{").await;
    assert_eq!((broken.status, &broken.json()["error"]["code"]), (400, &json!(-32700)));
}

#[tokio::test]
async fn meta_carries_a_trace_and_an_idempotency_key() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    let with_meta = |name: &str, arguments: Value| {
        let meta = json!({"traceparent": format!("00-{TRACE}-00f067aa0ba902b7-01"), "countersign/idempotency-key": "one"});
        json!({"name": name, "arguments": arguments, "_meta": meta})
    };
    mcp.result(with_meta("crm__get_opportunity", deal()["input"].clone()), false).await;
    let receipts = world.agent.get("receipts?newest_first=true").await.ok();
    assert_eq!((receipts.text("/items/0/event"), receipts.text("/items/0/trace_id")), ("read", TRACE));
    let submission = selection(&[&mcp.step(discount(8)).await], &[]);
    assert_eq!(mcp.result(with_meta("submit_plan", submission.clone()), false).await["trace_id"], TRACE);
    let reused = mcp.result(with_meta("submit_plan", submission.with("/purpose", "Another")), true).await;
    assert_eq!(reused["code"], "idempotency_key_reused");
}

#[tokio::test]
async fn each_revision_is_spoken_and_only_to_a_token_from_this_site() {
    let world = World::new().await;
    let mcp = Mcp::of(&world.agent);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        assert_eq!(mcp.send("initialize", hello).await.ok()["result"]["protocolVersion"], version);
        Mcp(mcp.0.with_header("mcp-protocol-version", version)).step(deal()).await;
    }
    let newest =
        mcp.0.with_header("mcp-protocol-version", "2026-07-28").with_header("mcp-method", "tools/list");
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {},
    });
    assert_eq!(
        Mcp(newest).send("tools/list", json!({"_meta": meta})).await.ok()["result"]["cacheScope"],
        "private"
    );

    for (client, status, code) in [
        (world.anybody.clone(), 401, "unauthenticated"),
        (world.owner.clone(), 401, "unauthenticated"),
        (world.agent.with_header("authorization", "Bearer wrong"), 401, "unauthenticated"),
        (world.agent.with_header("origin", "https://elsewhere.example"), 403, "cross_origin"),
        (world.agent.with_header("host", "elsewhere.example"), 403, "cross_origin"),
    ] {
        Mcp::of(&client).send("tools/list", json!({})).await.refused(status, code);
    }
    assert_eq!(mcp.0.get("/mcp").await.status, 405);
}

#[tokio::test]
async fn behind_a_proxy_the_public_name_is_the_one_that_counts() {
    let world = World::new().await;
    let listener = countersign::serve::bind(([127, 0, 0, 1], 0).into()).await.unwrap();
    let mut direct = world.agent.clone();
    direct.url = format!("http://{}", listener.local_addr().unwrap());
    let public = "https://console.example:8443";
    let sqlite = engine::sqlite_url(&world.folder.path().join("countersign.db")).unwrap();
    world.demo.stop().await;
    let engine = engine::Engine::open(&world.database.unwrap_or(sqlite), public, engine::Clock::system())
        .await
        .unwrap();
    let _server = countersign::serve::Server::start(
        listener,
        engine,
        public.parse().unwrap(),
        &Default::default(),
        None,
    )
    .await
    .unwrap();
    let proxied = direct.with_header("host", "console.example:8443");
    for (client, status) in [
        (direct.clone(), 200),
        (proxied.clone(), 200),
        (proxied.with_header("origin", public), 200),
        (proxied.with_header("origin", "https://console.example"), 403),
        (direct.with_header("origin", &direct.url), 403),
    ] {
        assert_eq!(Mcp::of(&client).send("tools/list", json!({})).await.status, status);
    }
}

#[tokio::test]
async fn a_wait_gives_nothing_to_a_token_that_was_replaced_meanwhile() {
    let world = World::new().await;
    let (mcp, plan) = (Mcp::of(&world.agent), world.agent.propose(renewal()).await);
    let waiting = mcp.refused("get_plan", json!({"plan": plan["id"], "wait_seconds": 25}), "unauthenticated");
    let meanwhile = async {
        eventually(async || world.demo.engine.open_streams() == 1).await;
        world
            .person("admin")
            .await
            .post("changes", json!({"rotate_token": {"agent": plan["agent"]}}))
            .await
            .ok();
        world.owner.approve(&plan).await;
    };
    tokio::join!(waiting, meanwhile);
}
