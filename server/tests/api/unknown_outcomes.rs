//! A timeout or a lost reply, against targets that can and cannot say what happened.

use crate::support::*;

const IMPATIENT: (&str, &str) = ("kind = \"http\"", "kind = \"http\"\ntimeout = \"2s\"");

async fn intents(world: &World, plan: &Value) -> usize {
    world.agent.receipts(plan).await.iter().filter(|receipt| receipt["event"] == "intent").count()
}

/// An email whose reply was lost, at a target that can say nothing about it.
async fn lost_at_a_blind_target() -> (World, Client, Value) {
    let world = World::new().await;
    world.edit_catalog(&BLIND).await;
    world.fault("send_email", "drop_reply", 1).await;
    let plan = world.approved(renewal().with("/steps/-", task("task", "northwind"))).await;
    let stopped = world.agent.stops(&plan, "outcome_unknown").await;
    assert_eq!(
        ["update", "send", "task"].map(|step| status_of(&stopped, step)),
        ["verified", "unconfirmed", "blocked"]
    );
    let manager = world.person("manager").await;
    assert_eq!(manager.get("inbox").await.ok().each("/unconfirmed", "id"), [plan["id"].clone()]);
    (world, manager, plan)
}

#[tokio::test]
async fn a_target_that_deduplicates_gets_the_same_key_again() {
    let world = World::new().await;
    world.edit_catalog(&[FIND_BY_KEY]).await;
    world.fault("send_email", "drop_reply", 1).await;
    let plan = world.approved(plan([mail(BUYER, "Hello")])).await;
    world.agent.reaches(&plan, "completed").await;
    assert_eq!((intents(&world, &plan).await, world.writes().await.len()), (2, 1));
}

#[tokio::test]
async fn sending_again_is_bounded_and_a_later_refusal_proves_nothing() {
    let world = World::new().await;
    world.edit_catalog(&[FIND_BY_KEY]).await;
    world.fault("send_email", "drop_reply", 1).await;
    world.fault("send_email", "unavailable", 100).await;
    let plan = world.approved(plan([mail(BUYER, "Hello")])).await;
    assert_eq!(status_of(&world.agent.stops(&plan, "outcome_unknown").await, "send"), "unconfirmed");
    assert_eq!((intents(&world, &plan).await, world.writes().await.len()), (3, 1));
}

#[tokio::test]
async fn sending_again_goes_through_the_gate() {
    let world = World::new().await;
    world.edit_catalog(&[IMPATIENT]).await;
    world.fault("send_email", "hold", 1).await;
    let plan = world.approved(plan([mail(BUYER, "Hello")])).await;
    world.held().await;
    world.owner.delete("agents/renewals-agent/delegation", json!({})).await.ok();
    world.agent.reaches(&plan, "reconciling").await;
    world.pass("3m");
    world.agent.stops(&plan, "outcome_unknown").await;
    assert_eq!((intents(&world, &plan).await, world.writes().await.len()), (1, 0));

    // The call lands late, and that is recorded although the plan has stopped.
    world.release().await;
    let ended = world.agent.until(&plan, |plan| status_of(plan, "send") == "verified").await;
    assert_eq!(ended["state"], "stopped");
    assert!(ended.text("/stop/sentence").ends_with("has since confirmed that it happened."));
}

#[tokio::test]
async fn a_call_that_lands_after_its_repeat_takes_effect_once() {
    let world = World::new().await;
    world.edit_catalog(&[IMPATIENT]).await;
    world.fault("send_email", "hold", 1).await;
    let plan = world.approved(plan([mail(BUYER, "Hello")])).await;
    world.agent.reaches(&plan, "completed").await;
    world.release().await;
    world.edit_catalog(&[]).await;
    world.agent.reaches(&world.approved(renewal_of("harbor", "harbor-deal")).await, "completed").await;
    assert_eq!(world.writes().await, ["send_email", "update_opportunity", "send_email"]);
}

#[tokio::test]
async fn a_change_is_confirmed_by_reading_it_back() {
    let world = World::new().await;
    world.edit_catalog(&BLIND).await;
    world.fault("update_opportunity", "drop_reply", 1).await;
    let plan = world.approved(renewal()).await;
    world.agent.reaches(&plan, "completed").await;
    assert_eq!((intents(&world, &plan).await, world.writes().await), (2, BOTH.map(Value::from).to_vec()));
}

#[tokio::test]
async fn a_blind_target_is_never_asked_twice_and_holds_alike_effects_until_a_manager_settles() {
    let (world, manager, plan) = lost_at_a_blind_target().await;
    let again = world.approved(self::plan([mail(BUYER, "Once more")])).await;
    world.agent.until(&again, |now| now["last_receipt"] != again["last_receipt"]).await;
    assert_eq!(world.agent.receipts(&again).await.last().unwrap()["event"], "held");
    world.owner.act(&plan, "acknowledge", json!({})).await.refused(409, "wrong_state");
    world.owner.act(&plan, "undo", json!({})).await.refused(409, "wrong_state");

    let found = json!({"outcome": "happened", "reason": "It is in the outbox"});
    world.owner.act(&plan, "settle", found.clone()).await.refused(403, "forbidden");
    world.pass("1s");
    assert_eq!(status_of(&manager.act(&plan, "settle", found.clone()).await.ok(), "send"), "done");
    manager.act(&plan, "settle", found).await.refused(409, "wrong_state");
    let receipt = world.agent.receipts(&plan).await.pop().unwrap();
    assert_eq!(
        (receipt.text("/event"), receipt.text("/settlement"), receipt.text("/actor/role")),
        ("settled", "happened", "manager")
    );
    assert_eq!(world.agent.reaches(&again, "awaiting_approval").await["round"], 2);

    let rest = world.owner.act(&plan, "rest", json!({})).await.ok();
    assert_eq!(rest["follows"]["left_out"], json!(["update", "send"]));
    world.owner.approve(&rest).await;
    world.agent.reaches(&rest, "completed").await;
    assert_eq!(world.writes().await, ["update_opportunity", "send_email", "create_task"]);
}

#[tokio::test]
async fn what_did_not_happen_is_offered_again_and_what_was_abandoned_is_not() {
    for (outcome, status, fate, left_out) in [
        ("did_not_happen", "failed", "did_not_happen", json!(["update"])),
        ("abandoned", "abandoned", "unsure", json!(["update", "send"])),
    ] {
        let (world, manager, plan) = lost_at_a_blind_target().await;
        assert_eq!(
            status_of(
                &manager.act(&plan, "settle", json!({"outcome": outcome, "reason": "Looked"})).await.ok(),
                "send"
            ),
            status
        );
        assert_eq!(manager.get("inbox").await.ok()["unconfirmed"], json!([]));
        let fates = world.owner.look(&plan, "/review").await.ok()["fates"].clone();
        assert_eq!((&fates["happened"], &fates[fate][0]), (&json!(["update"]), &json!("send")));
        assert_eq!(world.owner.act(&plan, "rest", json!({})).await.ok()["follows"]["left_out"], left_out);
    }
}
