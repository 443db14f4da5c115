//! Undoing a plan, and proposing what is left of one.

use futures_util::future::join_all;

use crate::support::*;

async fn finished(world: &World, proposal: Value) -> Value {
    world.agent.reaches(&world.approved(proposal).await, "completed").await
}

#[tokio::test]
async fn an_undo_is_a_plan_of_its_own_that_says_what_it_cannot_undo() {
    let world = World::new().await;
    let done = finished(&world, renewal().with("/steps/-", task("task", "northwind"))).await;
    // What the agent has read since has no bearing on values that come from snapshots.
    world.agent.propose(plan([note()])).await;
    world.agent.act(&done, "undo", json!({})).await.refused(403, "forbidden");
    let presses =
        join_all((0..4).map(|_| world.owner.act(&done, "undo", json!({"reason": "Too generous"})))).await;
    let undo = presses[0].json();
    assert!(presses.iter().all(|press| press.json()["id"] == undo["id"]));
    assert_eq!((undo.text("/state"), undo.text("/verdict/requirement")), ("awaiting_approval", "owner"));
    assert_eq!(
        world.owner.look(&undo, "/review").await.ok()["follows"]["left_out"],
        json!(["“Email to Northwind” cannot be undone."])
    );
    let edges = world.owner.look(&undo, "/manifest").await.ok();
    assert!(
        edges
            .list("/edges")
            .contains(&json!({"from": "update", "to": "update", "kind": "compensates", "plan": done["id"]}))
    );
    assert_eq!(world.writes().await.len(), 3);

    world.owner.approve(&undo).await;
    world.agent.reaches(&undo, "completed").await;
    let log = world.log().await;
    assert_eq!((log.text("/3/operation"), log.text("/3/input/status")), ("update_task", "cancelled"));
    assert_eq!((log.list("").len(), &log[4]["input"]), (5, &json!({"id": "renewal", "discount_percent": 0})));
    assert_eq!(world.owner.act(&done, "undo", json!({})).await.ok()["id"], undo["id"]);
}

#[tokio::test]
async fn an_undo_stops_if_the_record_has_changed_before_or_after_the_press() {
    for is_before_press in [true, false] {
        let world = World::new().await;
        let done = finished(&world, renewal()).await;
        let change = async || world.change("renewal", json!({"discount_percent": 3})).await;
        if is_before_press {
            change().await;
        }
        let undo = world.owner.act(&done, "undo", json!({})).await.ok();
        assert_eq!(
            world.owner.look(&undo, "/review").await.text.contains("the undo will stop here"),
            is_before_press
        );
        change().await;
        world.owner.approve(&undo).await;
        world.agent.stops(&undo, "evidence_stale").await;
        assert_eq!(world.crm.get("/records/renewal").await.ok()["discount_percent"], 3);
    }
}

#[tokio::test]
async fn several_changes_to_one_field_are_undone_in_reverse() {
    let world = World::new().await;
    let set = |id: &str, percent: u32| {
        call(id, "update_opportunity", json!({"id": "renewal", "discount_percent": percent}))
    };
    let done = finished(&world, plan([set("first", 5), set("second", 9)])).await;
    let rejected = world.owner.act(&done, "undo", json!({})).await.ok();
    world.owner.decide(&rejected, "reject").await.ok();
    let undo = world.owner.act(&done, "undo", json!({})).await.ok();
    world.owner.approve(&undo).await;
    world.agent.reaches(&undo, "completed").await;
    assert_eq!(json!(world.log().await.each("", "input")).each("", "discount_percent"), [5, 9, 5, 0]);
}

#[tokio::test]
async fn what_cannot_be_put_back_exactly_is_not_called_reversible() {
    let world = World::new().await;
    world.change("renewal", json!({"next_step": "Log in with password: hunter2-extra"})).await;
    let done = finished(
        &world,
        plan([call("update", "update_opportunity", json!({"id": "renewal", "next_step": "Call them"}))]),
    )
    .await;
    assert_eq!(world.owner.look(&done, "/manifest").await.ok()["nodes"][1]["recovery"], "compensable");
    world.owner.act(&done, "undo", json!({})).await.refused(409, "wrong_state");
    world
        .owner
        .act(&finished(&world, plan([mail(BUYER, "Hello")])).await, "undo", json!({}))
        .await
        .refused(409, "wrong_state");
}

#[tokio::test]
async fn the_rest_of_a_plan_uses_what_its_first_part_created_and_is_proposed_once() {
    let world = World::new().await;
    world.fault("send_email", "false_success", 1).await;
    let about_task = mail(BUYER, "We will call.")
        .with("/input/task_id", json!({"$from": "task/id"}))
        .with("/after", json!(["task"]));
    let stopped = world
        .agent
        .stops(&world.approved(plan([task("task", "northwind"), about_task])).await, "verification_failed")
        .await;
    assert_eq!(world.owner.look(&stopped, "/review").await.ok()["may"]["propose_rest"], true);
    let rest = world.owner.act(&stopped, "rest", json!({})).await.ok();
    assert_eq!(world.owner.get("inbox").await.ok()["unfinished"], json!([]));
    world.owner.approve(&rest).await;
    world.agent.reaches(&rest, "completed").await;
    assert_eq!(world.owner.act(&stopped, "rest", json!({})).await.ok()["id"], rest["id"]);
    assert_eq!(world.writes().await, ["create_task", "send_email"]);
    assert_eq!(world.log().await[1]["input"]["task_id"], stopped["steps"][1]["output"]["id"]);
}
