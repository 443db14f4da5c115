//! Undoing a plan, and proposing what is left of one.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn an_undo_is_a_plan_of_its_own_that_says_what_it_cannot_undo() {
    let world = World::new().await;
    let done = world.completed(renewal().with("/steps/-", task("task", "northwind"))).await;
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
        let done = world.completed(renewal()).await;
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
    let done = world.completed(plan([set("first", 5), set("second", 9)])).await;
    let rejected = world.owner.act(&done, "undo", json!({})).await.ok();
    world.owner.decide(&rejected, "reject").await.ok();
    let undo = world.owner.act(&done, "undo", json!({})).await.ok();
    assert!(!world.owner.look(&undo, "/review").await.text.contains("the undo will stop here"));
    world.owner.approve(&undo).await;
    world.agent.reaches(&undo, "completed").await;
    assert_eq!(json!(world.log().await.each("", "input")).each("", "discount_percent"), [5, 9, 5, 0]);
}

#[tokio::test]
async fn what_cannot_be_put_back_exactly_is_not_called_reversible() {
    let world = World::new().await;
    world.change("renewal", json!({"next_step": "Log in with password: hunter2-extra"})).await;
    let done = world
        .completed(plan([call(
            "update",
            "update_opportunity",
            json!({"id": "renewal", "next_step": "Call them"}),
        )]))
        .await;
    assert_eq!(world.owner.look(&done, "/manifest").await.ok()["nodes"][1]["recovery"], "compensable");
    world.owner.act(&done, "undo", json!({})).await.refused(409, "wrong_state");
    world
        .owner
        .act(&world.completed(plan([mail(BUYER, "Hello")])).await, "undo", json!({}))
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

/// The renewal plan, with its update done and its email refused.
async fn half_done(world: &World) -> Value {
    world.fault("send_email", "echo_error", 1).await;
    world.agent.stops(&world.approved(renewal()).await, "dependency_failed").await
}

async fn refresh(world: &World, plan: &Value) -> Reply {
    world.owner.act(plan, "revisions", json!({"digest": plan["digest"]})).await
}

#[tokio::test]
async fn a_sent_email_that_cannot_be_found_is_not_offered_again() {
    let world = World::new().await;
    world.fault("get_email", "hold", 1).await;
    let plan = world.approved(renewal()).await;
    world.held().await;
    let sent = world.actions().await.pop().unwrap();
    world.crm.delete(&format!("/records/{}", sent.text("/records/0")), json!({})).await.ok();
    world.release().await;
    world.agent.reaches(&plan, "stopped").await;
    assert_eq!(world.owner.look(&plan, "/review").await.ok()["fates"]["did_not_happen"], json!([]));
    world.owner.act(&plan, "rest", json!({})).await.refused(409, "wrong_state");
}

#[tokio::test]
async fn the_rest_does_not_repeat_a_try_that_has_landed_since() {
    let world = World::new().await;
    let stopped = half_done(&world).await;
    let rest = world.owner.act(&stopped, "rest", json!({})).await.ok();
    let late = world
        .crm
        .with_header("authorization", &format!("Bearer {}", world.demo.crm_token))
        .with_header("idempotency-key", &format!("{}.send", stopped.text("/id")));
    late.post("/emails", renewal()["steps"][3]["input"].clone()).await.ok();
    world.owner.approve(&rest).await;
    assert_eq!(world.agent.stops(&rest, "evidence_stale").await["stop"]["cause"], "done_earlier");
    assert_eq!(world.writes().await, BOTH);
}

#[tokio::test]
async fn only_one_rest_stands_and_an_undo_stops_it() {
    let world = World::new().await;
    let stopped = half_done(&world).await;
    let first = world.owner.act(&stopped, "rest", json!({})).await.ok();
    world.owner.act(&first, "stop", json!({"reason": "Later"})).await.ok();
    let second = world.owner.act(&stopped, "rest", json!({})).await.ok();
    refresh(&world, &first).await.refused(409, "wrong_state");

    let undo = world.owner.act(&stopped, "undo", json!({})).await.ok();
    world.agent.reaches(&second, "stopped").await;
    refresh(&world, &second).await.refused(409, "wrong_state");
    world.agent.post("plans", renewal().with("/revises", undo["id"].clone())).await.refused(403, "forbidden");
}

#[tokio::test]
async fn the_rest_leaves_out_what_depends_on_a_doubtful_step() {
    let world = World::new().await;
    world.fault("update_opportunity", "wrong_record", 1).await;
    let stopped = world.agent.stops(&world.approved(renewal()).await, "verification_failed").await;
    assert_eq!(world.owner.look(&stopped, "/review").await.ok()["fates"]["unsure"], json!(["update"]));
    world.owner.act(&stopped, "rest", json!({})).await.refused(409, "wrong_state");
}

#[tokio::test]
async fn the_rest_leaves_out_what_depends_on_a_doubtful_step_through_a_wait() {
    let world = World::new().await;
    world.fault("send_email", "wrong_record", 1).await;
    let after = |step: Value, earlier: &str| step.with("/after", json!([earlier]));
    let steps = [
        mail(BUYER, "Hello"),
        after(task("note", "northwind"), "send"),
        after(json!({"id": "pause", "wait": "1h"}), "note"),
        after(mail(BUYER, "Any news?").with("/id", "chase"), "pause"),
        task("unrelated", "northwind").with("/input/title", "Something else"),
    ];
    let stopped = world.agent.stops(&world.approved(plan(steps)).await, "verification_failed").await;
    let rest = world.owner.act(&stopped, "rest", json!({})).await.ok().each("/steps", "id");
    let proposed: Vec<_> = rest.iter().filter(|id| !id.text("").starts_with('_')).collect();
    assert_eq!(proposed, ["pause", "unrelated"]);
}

#[tokio::test]
async fn no_refresh_lets_an_undo_overwrite_a_colleague() {
    for (proposal, change) in [
        (renewal(), json!({"discount_percent": 15})),
        (plan([task("task", "northwind")]), json!({"status": "done"})),
    ] {
        let world = World::new().await;
        let done = world.completed(proposal).await;
        world.change(world.actions().await[0].text("/records/0"), change).await;
        let writes = world.writes().await;
        let undo = refresh(&world, &world.owner.act(&done, "undo", json!({})).await.ok()).await.ok();
        world.owner.approve(&undo).await;
        world.agent.stops(&undo, "evidence_stale").await;
        assert_eq!(world.writes().await, writes);
    }
}

#[tokio::test]
async fn the_review_promises_no_undo_that_takes_a_persons_hand() {
    let world = World::new().await;
    let share = call("share", "share_account", json!({"account_id": "northwind", "with": BUYER}));
    for (steps, changes, undo) in [
        (vec![share.clone()], "Who has access", "Only by hand"),
        (vec![share.clone(), task("task", "northwind")], "1 record and access", "Partly by hand"),
        (vec![task("task", "northwind")], "1 record", "Everything"),
    ] {
        let review = world.owner.look(&world.agent.propose(plan(steps)).await, "/review").await.ok();
        let headline = |tile: &str| review["consequences"][tile].text("/headline");
        assert_eq!((headline("changes"), headline("undo")), (changes, undo));
    }
}
