//! Building a plan step by step.

use crate::support::*;

async fn draft(world: &World) -> Value {
    world.agent.propose(json!({"purpose": "Offer a renewal discount", "draft": true})).await
}

#[tokio::test]
async fn people_see_a_drafts_steps_and_none_of_its_values() {
    let world = World::new().await;
    let draft = draft(&world).await;
    for step in [note(), mail(BUYER, "quokka7731").with("/derived_from", json!(["note"]))] {
        world.agent.act(&draft, "steps", step).await.ok();
    }
    let review = world.person("manager").await.look(&draft, "/review").await.ok();
    assert_eq!(review.each("/steps", "title"), ["Relationship note", "Email somebody"]);
    assert_eq!(review.each("/edges", "private"), [true]);
    assert!(!["quokka7731", BUYER, "in confidence"].iter().any(|text| review.to_string().contains(text)));
    assert_eq!(world.owner.look(&draft, "/review").await.ok().text("/steps/0/title"), "Read a note");
}

#[tokio::test]
async fn reads_are_answered_and_pinned_and_effects_only_staged() {
    let world = World::new().await;
    let (draft, steps) = (draft(&world).await, renewal().list("/steps").to_vec());
    assert_eq!((draft.text("/state"), &draft["digest"]), ("draft", &Value::Null));
    let read = world.agent.act(&draft, "steps", steps[0].clone()).await.ok();
    assert_eq!((&read["output"]["amount"], read.text("/version")), (&json!(120_000), "\"1\""));
    world.change("renewal", json!({"amount": 1})).await;
    assert_eq!(world.agent.act(&draft, "steps", steps[0].clone()).await.ok(), read);
    for step in &steps[1..] {
        assert!(world.agent.act(&draft, "steps", step.clone()).await.ok().get("output").is_none());
    }
    assert_eq!(world.writes().await, NOTHING);

    let plan = world.agent.act(&draft, "submit", json!({})).await.ok();
    assert_eq!((&plan["id"], plan.text("/state")), (&draft["id"], "awaiting_approval"));
    assert_eq!(world.agent.act(&draft, "submit", json!({})).await.ok()["digest"], plan["digest"]);
    world.agent.act(&draft, "steps", note()).await.refused(409, "wrong_state");
    // It rests on what the agent saw, not on what the CRM said at submission.
    world.owner.approve(&plan).await;
    world.agent.stops(&plan, "evidence_stale").await;
}

#[tokio::test]
async fn a_draft_survives_failed_steps() {
    let world = World::new().await;
    let draft = draft(&world).await;
    let add = |step: Value| world.agent.act(&draft, "steps", step);
    let deal = call("deal", "get_opportunity", json!({"id": "renewal"}));
    world.agent.act(&draft, "submit", json!({})).await.refused(422, "missing_field");
    add(deal.clone().with("/input/id", "nothing")).await.refused(422, "not_found");
    world.fault("get_opportunity", "unavailable", 1).await;
    add(deal.clone()).await.refused(503, "unavailable");
    add(deal.clone()).await.ok();
    add(deal.with("/input/id", "harbor-deal")).await.refused(422, "duplicate_step");
    assert_eq!(
        add(task("task", "northwind").with("/input/due", "2030-01-31T09:00"))
            .await
            .refused(422, "missing_time_zone")["pointer"],
        "/input/due"
    );
    add(task("task", "northwind").with("/after", json!(["task"]))).await.refused(422, "unknown_step");
    add(task("task", "northwind")).await.ok();

    world.owner.approve(&world.agent.act(&draft, "submit", json!({})).await.ok()).await;
    world.agent.reaches(&draft, "completed").await;
    let reads: Vec<Value> =
        world.agent.receipts(&draft).await.into_iter().filter(|receipt| receipt["event"] == "read").collect();
    assert_eq!(json!(reads).each("", "outcome"), ["not_found", "unavailable", "succeeded"]);
}

#[tokio::test]
async fn credentials_are_redacted_from_what_an_agent_is_served() {
    let world = World::new().await;
    world
        .change("confidence", json!({"body": "Their portal password: hunter2-extra and nothing else"}))
        .await;
    let served = world.agent.act(&draft(&world).await, "steps", note()).await.ok();
    assert_eq!(served["output"]["body"], "Their portal password: [redacted] and nothing else");
}

#[tokio::test]
async fn no_read_is_served_under_an_emergency_stop_or_after_a_day() {
    let world = World::new().await;
    let old = draft(&world).await;
    world.pass("24h");
    world.agent.act(&old, "steps", note()).await.refused(409, "expired");

    // The stop commits while the CRM is still answering.
    let (draft, manager) = (draft(&world).await, world.person("manager").await);
    world.fault("get_note", "hold", 1).await;
    let stop = async {
        world.held().await;
        manager.post("stop", json!({"reason": "Now"})).await.ok();
        world.release().await;
    };
    let (read, ()) = tokio::join!(world.agent.act(&draft, "steps", note()), stop);
    assert_eq!(read.refused(409, "stopped")["stop_reason"], "emergency_stop");
}

#[tokio::test]
async fn a_value_chosen_at_run_time_cannot_carry_what_was_read_after_approval() {
    let world = World::new().await;
    let update = call(
        "update",
        "update_opportunity",
        json!({"id": "renewal", "discount_percent": {"$within": {"minimum": 0, "maximum": 10}}}),
    );
    let plan = world.approved(plan([update.clone()]).with("/driver", "agent")).await;
    world.agent.act(&draft(&world).await, "steps", note()).await.ok();
    world.agent.attempt(&plan, &update.with("/input/discount_percent", 7)).await.refused(409, "stopped");
    assert_eq!(world.agent.stops(&plan, "plan_changed").await["stop"]["cause"], "exposure_grew");
}

#[tokio::test]
async fn redaction_neither_hides_a_change_nor_is_written_back() {
    let world = World::new().await;
    let (read, update) = (call("deal", "get_opportunity", json!({"id": "renewal"})), |next_step: Value| {
        call("update", "update_opportunity", json!({"id": "renewal", "next_step": next_step}))
    });
    for steps in [vec![update(json!("Call them"))], vec![read.clone(), task("task", "northwind")]] {
        world.change("renewal", json!({"next_step": "Booking token: ABC123"})).await;
        let waiting = world.agent.propose(plan(steps)).await;
        world.change("renewal", json!({"next_step": "Booking token: XYZ999"})).await;
        world.agent.stops(&world.owner.approve(&waiting).await, "evidence_stale").await;
    }
    let copy = plan([read.clone(), update(json!({"$from": "deal/next_step"}))]);
    assert_eq!(world.agent.post("plans", copy).await.refused(422, "invalid_value")["field"], "next_step");
    assert_eq!(world.writes().await, NOTHING);
    let untouched = world.approved(plan([read, update(json!("Call them")), task("task", "northwind")])).await;
    world.agent.reaches(&untouched, "completed").await;
}
