//! Batched notices, at a Slack stand-in and a signed webhook. Email is in end2end/connected.

use crate::support::*;

const SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX";

async fn notify(world: &World, channel: &str, receiver: &Receiver) {
    let settings = match channel {
        "slack" => "notifications.slack = { url_env = 'SLACK' }".to_owned(),
        _ => format!("notifications.webhook = {{ url = '{}', secret_env = 'HOOK' }}", receiver.url),
    };
    let secret = |name: &str| Some(if name == "SLACK" { receiver.url.clone() } else { SECRET.to_owned() });
    world.configure(&BLIND, &settings, secret).await;
}

/// Each notice of the next batch: its plan, its reason and how many people it is for.
async fn next_batch(receiver: &mut Receiver) -> Value {
    let body = receiver.next().await.answer(200);
    assert_eq!(body["type"], "plans.need_attention");
    assert!(!body.to_string().to_lowercase().contains("northwind"));
    let brief = |notice: &Value| json!([notice["plan"], notice["reason"], notice.list("/people").len()]);
    body.list("/data/notices").iter().map(brief).collect()
}

#[tokio::test]
async fn waiting_plans_come_in_one_batch_after_a_restart_and_again_before_they_expire() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);
    notify(&world, "webhook", &receiver).await;
    let first = world.agent.propose(renewal()).await;
    let with_manager = world.agent.propose(plan([mail("stranger@elsewhere.example", "Hello.")])).await;
    world.agent.reaches(&world.approved(plan([task("decided", "northwind")])).await, "completed").await;
    let cancelled = world.agent.propose(plan([task("cancelled", "northwind")])).await;
    world.agent.act(&cancelled, "stop", json!({"reason": "No longer needed"})).await.ok();

    let world = world.restart("3m").await;
    notify(&world, "webhook", &receiver).await;
    assert_eq!(
        next_batch(&mut receiver).await,
        json!([[first["id"], "waiting", 1], [with_manager["id"], "waiting", 2]])
    );
    world.owner.approve(&with_manager).await;
    world.owner.decide(&first, "reject").await.ok();
    world.pass("66h");
    assert_eq!(next_batch(&mut receiver).await, json!([[with_manager["id"], "expiring", 1]]));
}

#[tokio::test]
async fn stopped_and_unconfirmed_plans_are_told_to_the_owner_and_the_managers() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);

    notify(&world, "webhook", &receiver).await;
    let stale = world.agent.propose(renewal()).await;
    world.change("renewal", json!({"amount": 1})).await;
    world.agent.stops(&world.owner.approve(&stale).await, "evidence_stale").await;
    world.fault("create_task", "drop_reply", 1).await;
    let lost = world.approved(plan([task("task", "northwind")])).await;
    world.agent.stops(&lost, "outcome_unknown").await;
    world.pass("3m");
    assert_eq!(
        next_batch(&mut receiver).await,
        json!([[lost["id"], "unconfirmed", 2], [stale["id"], "stopped", 2]])
    );
}

#[tokio::test]
async fn slack_gets_links_and_names_that_stay_text_and_is_tried_again() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);
    notify(&world, "slack", &receiver).await;
    let invite =
        json!({"invite": {"email": "odd@acme.example", "name": "<!channel> & Co", "role": "manager"}});
    world.person("admin").await.post("changes", invite).await.ok();
    let waiting = world.agent.propose(plan([mail("stranger@elsewhere.example", "A wallaby.")])).await;
    world.pass("3m");
    let refused = receiver.next().await.answer(429);
    let message = receiver.next_while_passing(&world, "1s").await.answer(200);
    assert_eq!(
        (&message, message.text("/text")),
        (&refused, "Countersign: 1 plan is waiting for a decision")
    );
    assert!(message.text("/blocks/0/text/text").ends_with(waiting.text("/review_url")));
    assert!(message.text("/blocks/1/elements/0/text").contains("&lt;!channel&gt; &amp; Co"));
    assert!(!["wallaby", "stranger", "<"].iter().any(|text| message.to_string().contains(text)));
}

#[tokio::test]
async fn a_round_that_a_deadline_cuts_short_has_its_reminder() {
    let (world, mut receiver) = (World::new().await, Receiver::start().await);
    notify(&world, "webhook", &receiver).await;
    let urgent = world.agent.propose(renewal().with("/deadline", "24h")).await;
    for (time, reason) in [("3m", "waiting"), ("18h", "expiring")] {
        world.pass(time);
        assert_eq!(next_batch(&mut receiver).await, json!([[urgent["id"], reason, 1]]));
    }
}
