//! The signed webhook, at a receiver that the test starts.

use crate::support::*;

const OLD_SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX";
const NEW_SECRET: &str = "whsec_GBkaGxwdHh8gISIjJCUmJygpKissLS4v";

async fn subscribe(world: &World, receivers: &[&Receiver]) {
    let entry = |(number, receiver): (usize, &&Receiver)| {
        let Receiver { url, checkpoints, .. } = receiver;
        format!(
            "webhooks.hook{number} = {{ url = '{url}', secret_env = 'HOOK', checkpoints = {checkpoints} }}\n"
        )
    };
    let settings: String = receivers.iter().enumerate().map(entry).collect();
    world.configure(&[], &settings, |_| Some(format!("{NEW_SECRET} {OLD_SECRET}"))).await;
}

async fn rejected(world: &World, purpose: &str) -> Value {
    world.owner.decide(&world.agent.propose(renewal().with("/purpose", purpose)).await, "reject").await.ok()
}

#[tokio::test]
async fn the_reference_library_accepts_it_under_either_secret_and_it_holds_no_prose() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);
    subscribe(&world, &[&receiver]).await;
    let plan = world.approved(renewal()).await;
    let Arrival { headers, text, body, .. } = receiver.next().await;
    assert_eq!((body.text("/type"), body.text("/data/verification")), ("plan.completed", "passed"));
    assert_eq!((&body["data"]["plan"], &body["data"]["digest"]), (&plan["id"], &plan["digest"]));
    assert!(headers["traceparent"].to_str().unwrap().contains(plan.text("/trace_id")));
    assert!(!text.contains("8% off") && !text.contains(BUYER) && !text.to_lowercase().contains("northwind"));

    let headers: Value =
        headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let script = "import json, sys, standardwebhooks as w
body, headers, secrets = json.load(sys.stdin)
print(*(w.Webhook(secret).verify(body, headers)['type'] for secret in secrets))";
    let Some(verified) = python(script, &json!([text, headers, [OLD_SECRET, NEW_SECRET]]).to_string()) else {
        return;
    };
    assert_eq!(verified, "plan.completed plan.completed");
}

#[tokio::test]
async fn each_way_of_ending_is_told_once_and_an_abandoned_draft_is_not() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);
    subscribe(&world, &[&receiver]).await;
    let mut told = async |plan: &Value, state: &str| {
        let body = receiver.next().await.answer(204);
        assert_eq!((&body["data"]["plan"], body.text("/type")), (&plan["id"], &*format!("plan.{state}")));
        body
    };
    world.agent.propose(json!({"purpose": "Never submitted", "draft": true})).await;
    let first = rejected(&world, "First").await;
    told(&first, "rejected").await;
    let second = world.agent.propose(renewal().with("/revises", first["id"].clone())).await;
    let third = world.agent.propose(renewal().with("/revises", second["id"].clone())).await;
    assert_eq!(told(&second, "superseded").await["data"]["superseded_by"], third["id"]);
    world.agent.act(&third, "stop", json!({"reason": "Enough"})).await.ok();
    told(&third, "stopped").await;
    let ignored = world.agent.propose(renewal()).await;
    world.pass("73h");
    told(&ignored, "expired").await;
    told(&world.agent.propose(plan([note(), mail(BUYER, "We know.")])).await, "forbidden").await;
}

#[tokio::test]
async fn it_is_sent_again_under_one_id_until_accepted_even_across_a_restart() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);
    subscribe(&world, &[&receiver]).await;
    rejected(&world, "First").await;
    let first = receiver.next().await;
    let (id, text) = (first.headers["webhook-id"].clone(), first.text.clone());
    first.answer(500);
    let unanswered = receiver.next_while_passing(&world, "1s").await;
    let world = world.restart("1s").await;
    subscribe(&world, &[&receiver]).await;
    let third = receiver.next().await;
    for again in [&unanswered, &third] {
        assert_eq!((&again.headers["webhook-id"], &again.text), (&id, &text));
    }
    third.answer(200);

    let later = rejected(&world, "Later").await;
    assert_eq!(receiver.next().await.answer(200)["data"]["plan"], later["id"]);
}

#[tokio::test]
async fn a_silent_receiver_holds_up_no_other_and_one_that_is_gone_is_left_alone() {
    let (world, mut gone, mut working) =
        (World::new().await, Receiver::start().await, Receiver::start().await);
    subscribe(&world, &[&gone, &working]).await;
    let mut ends = async |purpose: &str| {
        let plan = rejected(&world, purpose).await;
        assert_eq!(working.next().await.answer(200)["data"]["plan"], plan["id"]);
    };
    ends("First").await;
    let held = gone.next().await;
    ends("Second").await;
    held.answer(410);
    ends("Third").await;
    ends("Fourth").await;
    assert!(gone.arrivals.is_empty());

    // Nothing was lost meanwhile.
    subscribe(&world, &[&gone]).await;
    for _ in 0..4 {
        gone.next().await.answer(200);
    }
}

#[tokio::test]
async fn a_checkpoint_goes_out_when_the_log_has_grown_and_later_proves_it_whole() {
    let (world, mut receiver) =
        (World::new().await, Receiver { checkpoints: true, ..Receiver::start().await });
    subscribe(&world, &[&receiver]).await;
    let auditor = Auditor::of(&world).await;
    for account in ["harbor", "juniper"] {
        let waiting = world.agent.propose(plan([task("task", account)])).await;
        world.pass("11m");
        let sent = receiver.next().await.answer(204);
        assert_eq!(
            (sent.text("/type"), &sent["data"]["size"]),
            ("checkpoint.signed", &waiting["last_receipt"])
        );
        auditor.save("kept", sent.text("/data/checkpoint"));
        auditor.finds_the_log_whole().await;
    }
}

/// Runs `countersign stop` beside the server, with `settings` in the workspace's folder and none of their secrets.
async fn operators_stop(world: &World, settings: &str, options: &str) -> (i32, String) {
    let folder = world.folder.path().to_owned();
    std::fs::create_dir_all(folder.join("workspaces/acme")).unwrap();
    std::fs::write(folder.join("workspaces/acme/settings.toml"), settings).unwrap();
    let database = process::database_option(&world.database);
    let arguments = format!("stop --data . --workspace acme --reason Drill {options}{database}");
    tokio::task::spawn_blocking(move || process::run(&folder, &arguments)).await.unwrap()
}

#[tokio::test]
async fn the_operators_stop_holds_at_a_running_server_which_tells_the_webhook() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);
    subscribe(&world, &[&receiver]).await;
    let plan = world.agent.propose(renewal()).await;
    let settings = format!("webhooks.hook0 = {{ url = '{}', secret_env = 'HOOK' }}", receiver.url);
    let printed = format!("{}\n", json!({"stopped": true, "plans": [plan["id"]]}));
    assert_eq!(operators_stop(&world, &settings, "--json").await, (0, printed));

    assert_eq!(world.owner.decide(&plan, "approve").await.status, 409);
    assert_eq!(world.agent.post("plans", renewal()).await.json()["stop_reason"], "emergency_stop");
    let told = receiver.next().await.answer(204);
    assert_eq!((&told["data"]["plan"], told.text("/type")), (&plan["id"], "plan.stopped"));
    let receipts = world.person("compliance").await.get("receipts").await.text;
    assert!(receipts.contains("The operator pressed the emergency stop"));
    let manager = world.person("manager").await;
    assert!(manager.get("/w/acme").await.text.contains("Pressed by the operator"));
    manager.delete("stop", json!({"reason": "It was a drill"})).await.ok();
    world.agent.propose(renewal().with("/purpose", "After the drill")).await;
}

#[tokio::test]
async fn the_operator_can_stop_one_agent_even_with_a_broken_file_of_settings() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let (status, printed) = operators_stop(&world, "", "--agent nobody").await;
    assert!(
        status == 1 && printed.contains("`nobody`") && printed.contains(plan.text("/agent")),
        "{printed}"
    );
    let (status, printed) = operators_stop(&world, "?", &format!("--agent {}", plan.text("/agent"))).await;
    assert!(
        status == 0 && printed.contains("ended 1 plan") && printed.contains("settings.toml"),
        "{printed}"
    );
    assert_eq!(world.agent.stops(&plan, "emergency_stop").await["stop"]["cause"], "agent_stopped");
}
