//! `countersign propose`, `watch` and `mcp`, against a running server.

use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, Command},
};

use crate::support::*;

fn command(world: &World, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    command.args(arguments.split(' ')).kill_on_drop(true).env_remove("COUNTERSIGN_WORKSPACE");
    command
        .env("COUNTERSIGN_URL", &world.demo.access.url)
        .env("COUNTERSIGN_TOKEN", &world.demo.access.agent_token);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

async fn fed(command: &mut Command, input: impl ToString) -> Child {
    let mut child = command.spawn().unwrap();
    // A command that fails early reads nothing.
    _ = child.stdin.take().unwrap().write_all(input.to_string().as_bytes()).await;
    child
}

/// The exit code, standard output and standard error.
async fn ended(child: Child) -> (i32, String, String) {
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.unwrap().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

async fn run(world: &World, arguments: &str, input: impl ToString) -> (i32, String, String) {
    ended(fed(&mut command(world, arguments), input).await).await
}

fn parsed(line: &str) -> Value {
    serde_json::from_str(line).unwrap()
}

#[tokio::test]
async fn waiting_shows_progress_and_follows_the_owners_edit_to_its_end() {
    let world = World::new().await;
    let mut child = fed(&mut command(&world, "propose - --wait --json"), renewal()).await;
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    let first = progress.next_line().await.unwrap().unwrap();
    let plan = world.owner.get("inbox").await.ok()["waiting"][0].clone();
    assert!(first.ends_with(plan.text("/review_url")), "{first}");
    let edit = json!({"digest": plan["digest"], "set": [{"step": "update", "path": "discount_percent", "value": 5}]});
    let edited = world.owner.approve(&world.owner.act(&plan, "revisions", edit).await.ok()).await;

    let (code, output, _) = ended(child).await;
    assert_eq!(
        (code, &parsed(&output)["id"], parsed(&output).text("/state")),
        (0, &edited["id"], "completed")
    );
    let mut lines = 0;
    while progress.next_line().await.unwrap().is_some() {
        lines += 1;
    }
    let receipts = world.agent.receipts(&plan).await.len() + world.agent.receipts(&edited).await.len();
    assert_eq!(lines, receipts + 1);
}

#[tokio::test]
async fn each_ending_has_its_exit_code_and_its_reason() {
    let world = World::new().await;
    let (code, output, _) = run(&world, "propose - --json", renewal()).await;
    let waiting = parsed(&output);
    assert_eq!((code, waiting.text("/state")), (0, "awaiting_approval"));
    let watch = |plan: &Value| format!("watch {}", plan.text("/review_url"));
    assert_eq!(run(&world, &format!("{} --timeout 1ms", watch(&waiting)), "").await.0, 8);

    let reason = "Too much\u{1b}[2J\n  state     completed";
    let no = json!({"digest": waiting["digest"], "round": 1, "decision": "reject", "reason": reason});
    world.owner.act(&waiting, "decisions", no).await.ok();
    let (code, output, _) = run(&world, &watch(&waiting), "").await;
    assert!(code == 5 && output.contains("Too much") && !output.contains('\u{1b}'), "{output}");
    assert_eq!(output.matches("\n  state").count(), 1);

    let stale = world.agent.propose(renewal().with("/purpose", "Again")).await;
    world.change("renewal", json!({"amount": 1})).await;
    world.owner.approve(&stale).await;
    assert_eq!(run(&world, &watch(&stale), "").await.0, 6);
    let ignored = world.agent.propose(renewal().with("/purpose", "Once more")).await;
    world.pass("73h");
    assert_eq!(run(&world, &watch(&ignored), "").await.0, 7);

    let (code, output, _) = run(&world, "propose -", plan([note(), mail(BUYER, "We know.")])).await;
    assert!(code == 4 && output.contains("template"), "{output}");
    let no_zone = plan([task("task", "northwind").with("/input/due", "2030-01-31T09:00")]);
    let (code, output, complaint) = run(&world, "propose - --json", no_zone).await;
    assert_eq!((code, parsed(&output).text("/code")), (3, "missing_time_zone"));
    assert!(complaint.contains("/steps/0/input/due"), "{complaint}");
}

#[tokio::test]
async fn the_token_may_come_from_a_file_and_never_travels_unencrypted() {
    let world = World::new().await;
    let file = world.folder.path().join("token");
    std::fs::write(&file, format!("{}\n", world.demo.access.agent_token)).unwrap();
    let mut propose = command(&world, "propose -");
    let (code, _, complaint) = ended(fed(propose.env_remove("COUNTERSIGN_TOKEN"), renewal()).await).await;
    assert!(code == 1 && complaint.contains("COUNTERSIGN_TOKEN"), "{complaint}");
    assert_eq!(ended(fed(propose.env("COUNTERSIGN_TOKEN_FILE", file), renewal()).await).await.0, 0);
    let elsewhere = world.demo.access.url.replace("http:", "ws:");
    let (code, _, complaint) = ended(fed(propose.env("COUNTERSIGN_URL", elsewhere), renewal()).await).await;
    assert!(code == 1 && complaint.contains("https://"), "{complaint}");
}

#[tokio::test]
async fn the_bridge_answers_every_request_and_survives_bad_lines() {
    let world = World::new().await;
    let read = |id: u32, record: &str| {
        let params = json!({"name": "crm__get_opportunity", "arguments": {"id": record}});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
    };
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string();
    let lines =
        [notice, "not json".to_owned(), read(1, &"x".repeat(9 << 20)), String::new(), read(2, "renewal")];
    let (code, output, _) = run(&world, "mcp", lines.join("\r\n")).await;
    let mut replies: Vec<Value> = output.lines().map(parsed).collect();
    replies.sort_by_key(|reply| reply["error"]["code"].as_i64());
    assert_eq!((code, replies.len()), (0, 3));
    assert_eq!(replies[0]["result"]["structuredContent"]["output"]["amount"], 120_000);
    assert_eq!(
        (&replies[1]["error"]["code"], &replies[2]["error"]["code"]),
        (&json!(-32700), &json!(-32600))
    );

    let mut bridge = command(&world, "mcp");
    let (_, output, _) = ended(fed(bridge.env("COUNTERSIGN_TOKEN", "wrong"), read(3, "renewal")).await).await;
    assert!(parsed(&output)["id"] == 3 && output.contains("The token is not valid."), "{output}");
}

#[tokio::test]
async fn a_plan_is_found_by_any_of_its_pages_and_a_bad_key_is_named() {
    let world = World::new().await;
    let done = world.completed(renewal()).await;
    for page in ["", "/", "/edit?step=send"] {
        assert_eq!(
            run(&world, &format!("watch {}{page}", done.text("/review_url")), "").await.0,
            0,
            "{page}"
        );
    }
    let (code, _, complaint) = run(&world, "propose - --key one\ntwo", renewal()).await;
    assert!(code != 0 && complaint.contains("--key"), "{complaint}");
}
