//! Decisions, rounds and expiry.

use futures_util::future::{join, join_all};

use crate::support::*;

fn stranger_in_copy() -> Value {
    renewal().with("/steps/3/input/bcc", json!(["someone@elsewhere.example"]))
}

#[tokio::test]
async fn field_report_3_similar_plans_do_not_get_mixed_up() {
    let world = World::new().await;
    let mut plans = Vec::new();
    for discount in [5, 6, 7] {
        plans.push(world.agent.propose(renewal().with("/steps/1/infer", discount)).await);
    }
    world
        .owner
        .decide(&plans[1].clone().with("/digest", plans[2]["digest"].clone()), "approve")
        .await
        .refused(409, "wrong_digest");
    world.owner.decide(&plans[1].clone().with("/round", 2), "approve").await.refused(409, "wrong_round");
    world.owner.approve(&plans[2]).await;
    world.owner.decide(&plans[0], "reject").await.ok();
    world.agent.reaches(&plans[2], "completed").await;
    assert_eq!(
        world.agent.get("plans").await.ok().each("/items", "state"),
        ["completed", "awaiting_approval", "rejected"]
    );
    assert_eq!(world.writes().await, BOTH);
    assert_eq!(world.log().await[0]["input"]["discount_percent"], 7);
}

#[tokio::test]
async fn field_report_6_a_restart_loses_no_waiting_plan() {
    let world = World::new().await;
    let short = world.agent.propose(plan([task("task", "harbor")]).with("/deadline", "1h")).await;
    let long = world.agent.propose(renewal()).await;
    let world = world.restart("2h").await;
    let inbox = world.owner.get("inbox").await.ok();
    assert_eq!(
        (inbox.each("/waiting", "id"), &inbox["waiting_count"]),
        (vec![long["id"].clone()], &json!(1))
    );
    assert_eq!(world.agent.look(&short, "").await.ok()["state"], "expired");
    world.owner.approve(&long).await;
    world.agent.reaches(&long, "completed").await;
    assert_eq!(world.writes().await, BOTH);
}

#[tokio::test]
async fn field_report_8_expiry_is_nobodys_decision() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    world.pass("72h");
    let owner = world.person("owner").await;
    assert_eq!(owner.decide(&plan, "approve").await.refused(409, "expired")["state"], "expired");
    let seen = world.agent.look(&plan, "").await.ok();
    assert_eq!((seen.text("/state"), &seen["decisions"]), ("expired", &json!([])));
    let receipts = world.agent.receipts(&plan).await;
    assert_eq!(json!(receipts).each("", "event"), ["read", "sealed", "expired"]);
    assert_eq!(receipts[2]["actor"], json!({"kind": "server"}));
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn field_report_9_one_of_two_answers_wins_and_the_other_is_told_which() {
    let world = World::new().await;
    let mut approved = 0;
    for turn in 0..10 {
        let plan = world.agent.propose(plan([task(&format!("task-{turn}"), "northwind")])).await;
        let order = if turn % 2 == 0 { ["approve", "reject"] } else { ["reject", "approve"] };
        let (first, second) =
            join(world.owner.decide(&plan, order[0]), world.owner.decide(&plan, order[1])).await;
        let (winner, loser) = if first.status == 200 { (order[0], second) } else { (order[1], first) };
        let (said, state) = if winner == "approve" {
            ("You already approved", "completed")
        } else {
            ("You already rejected", "rejected")
        };
        assert!(loser.refused(409, "already_decided").text("/detail").starts_with(said));
        assert_eq!(world.agent.reaches(&plan, state).await.each("/decisions", "decision"), [winner]);
        approved += usize::from(winner == "approve");
    }
    assert_eq!(world.writes().await.len(), approved);
}

#[tokio::test]
async fn fifty_presses_of_approve_give_one_run() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let presses = join_all((0..50).map(|_| world.owner.decide(&plan, "approve"))).await;
    let count = |status| presses.iter().filter(|press| press.status == status).count();
    assert_eq!((count(200), count(409)), (1, 49));
    world.agent.reaches(&plan, "completed").await;
    assert_eq!(world.writes().await, BOTH);
}

#[tokio::test]
async fn a_rejection_needs_a_reason_and_the_agent_gets_it() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let reject = |reason: Value| {
        world.owner.act(
            &plan,
            "decisions",
            json!({"digest": plan["digest"], "round": 1, "decision": "reject", "reason": reason}),
        )
    };
    assert_eq!(reject(Value::Null).await.refused(422, "missing_field")["field"], "reason");
    reject(json!("Too generous")).await.ok();
    assert_eq!(world.agent.look(&plan, "").await.ok()["decisions"][0]["reason"], "Too generous");
    assert!(!json!(world.agent.receipts(&plan).await).to_string().contains("generous"));
    assert!(!world.person("compliance").await.look(&plan, "/review").await.text.contains("generous"));

    let next = world.agent.propose(renewal().with("/steps/1/infer", 5)).await;
    assert_eq!(
        world.owner.look(&next, "/review").await.ok().each("/alike", "sentence"),
        ["Another change for the same record was rejected", "Another email to the same people was rejected"]
    );
}

#[tokio::test]
async fn two_approvals_are_two_people_and_one_rejection_ends_it() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    let plan = world.agent.propose(stranger_in_copy()).await;
    let waiting = async |person: &Client| person.get("inbox").await.ok()["waiting_count"].clone();
    assert_eq!(manager.approve(&plan).await["state"], "awaiting_approval");
    manager.decide(&plan, "approve").await.refused(409, "already_decided");
    assert_eq!((waiting(&world.owner).await, waiting(&manager).await), (json!(1), json!(0)));
    assert_eq!(world.owner.decide(&plan, "reject").await.ok()["state"], "rejected");
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn a_plan_over_two_owners_needs_each() {
    let world = World::new().await;
    let plan = world.approved(plan([task("ours", "northwind"), task("theirs", "summit")])).await;
    assert_eq!(plan["state"], "awaiting_approval");
    world.person("second_owner").await.approve(&plan).await;
    world.agent.reaches(&plan, "completed").await;
    assert_eq!(world.writes().await, ["create_task", "create_task"]);
}

#[tokio::test]
async fn a_manager_can_hand_a_review_to_another_owner() {
    let world = World::new().await;
    let (manager, stand_in) = (world.person("manager").await, world.person("second_owner").await);
    let plan = world.agent.propose(stranger_in_copy()).await;
    let id = async |person: &Client| person.get("/api/v1/session").await.ok()["person"].clone();
    manager
        .act(&plan, "reassign", json!({"to": id(&manager).await, "reason": "I will do both"}))
        .await
        .refused(422, "no_reviewer");
    manager.act(&plan, "reassign", json!({"to": id(&stand_in).await, "reason": "On leave"})).await.ok();

    world.owner.decide(&plan, "approve").await.refused(403, "forbidden");
    assert_eq!(world.owner.get("inbox").await.ok()["waiting_count"], 0);
    assert_eq!(stand_in.get("inbox").await.ok().each("/waiting", "id"), [plan["id"].clone()]);
    stand_in.approve(&plan).await;
    manager.approve(&plan).await;
    world.agent.reaches(&plan, "completed").await;
}

#[tokio::test]
async fn doing_the_same_thing_twice_takes_a_second_look() {
    let world = World::new().await;
    let first = world.agent.propose(plan([mail(BUYER, "One wording")])).await;
    let second = world.agent.propose(plan([mail(BUYER, "Another wording")])).await;
    let looked_at = world.owner.look(&second, "/review").await.ok()["now"].clone();
    world.pass("1s");
    world.owner.approve(&first).await;
    world.agent.reaches(&first, "completed").await;

    world
        .owner
        .act(
            &second,
            "decisions",
            json!({"digest": second["digest"], "round": 1, "decision": "approve", "looked_at": looked_at}),
        )
        .await
        .ok();
    let again = world.agent.until(&second, |plan| plan["round"] == 2).await;
    assert_eq!((again.text("/state"), &again["digest"]), ("awaiting_approval", &second["digest"]));
    assert_eq!(world.writes().await, ["send_email"]);
    world.owner.approve(&again).await;
    world.agent.reaches(&second, "completed").await;
}

#[tokio::test]
async fn a_reviewer_who_does_not_say_when_they_looked_is_taken_to_have_missed_an_alike_effect() {
    let world = World::new().await;
    let first = world.agent.propose(plan([mail(BUYER, "One wording")])).await;
    let silent = world.agent.propose(plan([mail(BUYER, "Another wording")])).await;
    let informed = world.agent.propose(plan([mail(BUYER, "A third wording")])).await;
    world.pass("1s");
    world.agent.reaches(&world.owner.approve(&first).await, "completed").await;

    world.owner.approve(&silent).await;
    let again = world.agent.until(&silent, |plan| plan["state"] != "running").await;
    assert_eq!((again.text("/state"), &again["round"]), ("awaiting_approval", &json!(2)));
    assert_eq!(world.writes().await, ["send_email"]);
    world.agent.reaches(&world.owner.approve(&again).await, "completed").await;

    let looked_at = world.owner.look(&informed, "/review").await.ok()["now"].clone();
    let decision =
        json!({"digest": informed["digest"], "round": 1, "decision": "approve", "looked_at": looked_at});
    world.owner.act(&informed, "decisions", decision).await.ok();
    assert_eq!(world.agent.reaches(&informed, "completed").await["round"], 1);
}

#[tokio::test]
async fn every_receipt_of_an_effect_names_its_approvers() {
    let world = World::new().await;
    let plan = world.approved(stranger_in_copy()).await;
    world.person("manager").await.approve(&plan).await;
    let done = world.agent.reaches(&plan, "completed").await;
    let approvers = json!([done.text("/decisions/0/by/id"), done.text("/decisions/1/by/id")]);
    let receipts = world.agent.receipts(&plan).await;
    let of_send = receipts.iter().filter(|receipt| receipt["step"] == "send");
    assert_eq!(
        of_send.map(|receipt| (receipt.text("/event"), &receipt["approvers"])).collect::<Vec<_>>(),
        ["intent", "outcome", "checked"].map(|event| (event, &approvers))
    );
}

#[tokio::test]
async fn a_rejection_answers_a_repeat_for_as_long_as_the_settings_say() {
    let world = World::new().await;
    world.configure(&[], r#"repeats_answered_for = "1h""#, |_| None).await;
    let keyed = world.agent.with_header("idempotency-key", "one");
    let first = keyed.propose(renewal()).await;
    world.owner.decide(&first, "reject").await.ok();
    world.pass("59m");
    assert_eq!(world.agent.propose(renewal()).await["id"], first["id"]);
    world.pass("2m");
    assert_ne!(keyed.propose(renewal()).await["id"], first["id"]);
}
