//! Several servers on one database. Only PostgreSQL can be shared, so on SQLite these show the refusal.

use futures_util::future::join_all;

use crate::support::{process::*, *};

async fn two_servers() -> Option<(World, World)> {
    let first = World::new().await;
    if first.database.is_none() {
        let (status, printed) = run(first.folder.path(), "demo --data . --listen 127.0.0.1:0");
        assert!(status == 1 && printed.contains("stop it first"), "{printed}");
        return None;
    }
    let second = first.beside().await;
    Some((first, second))
}

#[tokio::test]
async fn either_takes_a_proposal_a_decision_a_stream_or_the_emergency_stop() {
    let Some((first, second)) = two_servers().await else { return };
    let plan = first.agent.propose(renewal()).await;
    let stream = first.owner.stream(&format!("plans/{}/events", plan.text("/id"))).await;
    second.owner.approve(&plan).await;
    let heard: Vec<Value> = stream.rest().await.into_iter().map(|(_, receipt)| receipt).collect();
    assert_eq!(heard, second.agent.receipts(&plan).await);
    assert_eq!(heard.last().unwrap()["event"], "completed");

    first.fault("update_opportunity", "hold", 1).await;
    let held = first.approved(renewal_of("harbor", "harbor-deal")).await;
    first.held().await;
    second.person("manager").await.post("stop", json!({"reason": "Now"})).await.ok();
    first.release().await;
    let ended = first.agent.until(&held, |now| status_of(now, "update") == "verified").await;
    assert_eq!((ended.text("/stop_reason"), status_of(&ended, "send")), ("emergency_stop", "blocked"));
    assert_eq!(first.writes().await, ["update_opportunity", "send_email", "update_opportunity"]);
}

#[tokio::test]
async fn a_step_attempted_at_both_happens_once() {
    let Some((first, second)) = two_servers().await else { return };
    let steps: Vec<Value> =
        (0..5).map(|at| mail(BUYER, &format!("Part {at}")).with("/id", format!("part{at}"))).collect();
    let plan = first.approved(plan(steps.clone()).with("/driver", "agent")).await;
    for step in &steps {
        let answers =
            join_all([&first, &second, &first, &second].map(|at| at.agent.attempt(&plan, step))).await;
        answers.into_iter().for_each(|answer| drop(answer.ok()));
    }
    second.agent.reaches(&plan, "completed").await;
    assert_eq!(first.writes().await, ["send_email"; 5]);
}

#[tokio::test]
async fn a_policy_published_at_one_holds_at_the_other() {
    let Some((first, second)) = two_servers().await else { return };
    let rule = r#"@id("nothing") @why("Nothing may be done.") forbid (principal, action, resource);"#;
    let text = format!("{}\n{rule}", engine::DEFAULT_POLICY);
    first.person("admin").await.post("changes", json!({"set_policy": {"text": text}})).await.ok();
    let plan = second.agent.post("plans", plan([mail(BUYER, "Hello")])).await;
    assert!(plan.text.contains("Nothing may be done."), "{}", plan.text);
}

#[tokio::test]
async fn what_one_leaves_half_done_the_other_finishes() {
    let Some((first, second)) = two_servers().await else { return };
    first.fault("update_opportunity", "unavailable", 2).await;
    let plan = first.approved(renewal()).await;
    first.agent.until(&plan, |now| now["last_receipt"] != plan["last_receipt"]).await;
    first.demo.stop().await;
    second.agent.reaches(&plan, "completed").await;
    assert_eq!(second.writes().await, BOTH);
}

#[tokio::test]
async fn a_server_with_another_signing_key_is_refused() {
    let Some((first, _)) = two_servers().await else { return };
    let elsewhere = tempfile::tempdir().unwrap();
    std::fs::copy(first.folder.path().join("demo-seed"), elsewhere.path().join("demo-seed")).unwrap();
    let start = format!("demo --data . --listen 127.0.0.1:0 --database {}", first.database.unwrap());
    let (status, printed) = tokio::task::spawn_blocking(move || run(elsewhere.path(), &start)).await.unwrap();
    assert!(status == 1 && printed.contains("copy `signing/secret`"), "{printed}");
}

#[tokio::test]
async fn a_server_that_wrote_nothing_still_keeps_a_checkpoint_of_what_the_others_wrote() {
    let Some((first, _)) = two_servers().await else { return };
    let elsewhere = tempfile::tempdir().unwrap();
    std::fs::create_dir(elsewhere.path().join("signing")).unwrap();
    std::fs::copy(first.folder.path().join("signing/secret"), elsewhere.path().join("signing/secret"))
        .unwrap();
    let quiet =
        engine::Engine::open(first.database.as_ref().unwrap(), "", engine::Clock::system()).await.unwrap();
    quiet.sign_with(engine::Signer::open(&elsewhere.path().join("signing")).unwrap());
    quiet.start().await.unwrap();
    first.agent.propose(renewal()).await;
    quiet.shut_down().await;
    let kept = std::fs::read_dir(elsewhere.path().join("signing")).unwrap();
    let kept: Vec<_> = kept.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(kept.contains(&first.agent.get("checkpoint").await.text));
}
