//! Live receipts.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn field_report_9_a_stream_cut_anywhere_resumes_without_gap_or_repeat() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let path = format!("plans/{}/events", plan.text("/id"));
    let whole = world.owner.stream(&path).await;
    world.agent.propose(renewal_of("harbor", "harbor-deal")).await;
    world.owner.approve(&plan).await;

    // Reconnect after every single event, while the plan runs.
    let mut pieces: Vec<(u64, Value)> = Vec::new();
    while pieces.last().is_none_or(|(_, receipt)| receipt["event"] != "completed") {
        let last = pieces.last().map_or(0, |(id, _)| *id).to_string();
        pieces
            .push(world.agent.with_header("last-event-id", &last).stream(&path).await.next().await.unwrap());
    }
    let receipts = world.agent.receipts(&plan).await;
    let expected: Vec<(u64, Value)> =
        receipts.into_iter().map(|receipt| (receipt["number"].as_u64().unwrap(), receipt)).collect();
    assert_eq!(pieces, expected);
    assert_eq!(whole.rest().await, expected);
    assert_eq!(
        world
            .agent
            .with_header("last-event-id", &expected.last().unwrap().0.to_string())
            .get(&path)
            .await
            .status,
        204
    );
}

#[tokio::test]
async fn receipts_are_numbered_without_gaps_under_concurrent_plans() {
    let world = World::new().await;
    let run = async |account: &str| {
        world
            .agent
            .post("plans", renewal().with("/budget", json!({"effects": {"update": 0}})))
            .await
            .refused(422, "over_budget");
        world
            .agent
            .reaches(&world.approved(renewal_of(account, &format!("{account}-deal"))).await, "completed")
            .await;
    };
    join_all(["harbor", "juniper", "quarry", "lumen", "tidewater", "orchard", "meridian", "alder"].map(run))
        .await;
    let (compliance, mut numbers, mut page) =
        (world.person("compliance").await, Vec::new(), "receipts?limit=7".to_owned());
    loop {
        let found = compliance.get(&page).await.ok();
        numbers.extend(found.each("/items", "number"));
        let Some(next) = found["next"].as_str() else { break };
        page = format!("receipts?limit=7&after={next}");
    }
    assert!(numbers.len() > 80);
    assert_eq!(numbers, (1..=numbers.len()).collect::<Vec<_>>());
}

#[tokio::test]
async fn the_inbox_stream_shows_an_owner_only_their_plans_and_ends_with_the_sign_in() {
    let world = World::new().await;
    let mut stream = world.owner.stream("events").await;
    world.agent.propose(plan([task("task", "summit")])).await;
    let ours = world.agent.propose(renewal()).await;
    let (_, event) = stream.next().await.unwrap();
    assert_eq!((&event["plan"], event.text("/state")), (&ours["id"], "awaiting_approval"));

    world.owner.delete("/api/v1/session", json!({})).await.ok();
    world.agent.propose(plan([task("task", "harbor")])).await;
    assert_eq!(stream.rest().await, []);
}

#[tokio::test]
async fn asking_for_every_event_gives_an_owner_none_that_the_list_of_receipts_withholds() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    let (_, first) = world.owner.stream("events?all=true").await.next().await.unwrap();
    assert_eq!(first["plan"], plan["id"]);
}

#[tokio::test]
async fn streams_that_share_a_workspace_each_give_what_their_reader_may_see_at_the_time() {
    let world = World::new().await;
    let (manager, admin) = (world.person("manager").await, world.person("admin").await);
    let (mut of_owner, mut of_manager) = (world.owner.stream("events").await, manager.stream("events").await);
    let (others, ours) =
        (world.agent.propose(plan([task("task", "summit")])).await, world.agent.propose(renewal()).await);
    assert_eq!(of_owner.next().await.unwrap().1["plan"], ours["id"]);
    for plan in [&others, &ours] {
        assert_eq!(of_manager.next().await.unwrap().1["plan"], plan["id"]);
    }
    // It would never be given the receipt of its own reader's new role.
    let mut ahead =
        manager.stream(&format!("events?after={}", ours["last_receipt"].as_u64().unwrap() + 1)).await;
    let email = &world.demo.access.people["manager"].email;
    admin.post("changes", json!({"set_role": {"email": email, "role": "owner"}})).await.ok();
    world.agent.propose(plan([task("task", "harbor")])).await;
    admin.post("stop", json!({"reason": "Now"})).await.ok();
    for stream in [&mut of_manager, &mut ahead] {
        assert_eq!(stream.next().await.unwrap().1["event"], "emergency_stop");
    }
}

#[tokio::test]
async fn a_new_reviewer_is_given_a_plans_earlier_receipts_whoever_else_is_listening() {
    let world = World::new().await;
    let (manager, second) = (world.person("manager").await, world.person("second_owner").await);
    let mut listening = manager.stream("events").await;
    let plan = world.agent.propose(renewal()).await;
    let (sealed, _) = listening.next().await.unwrap();
    let to = &second.get("/api/v1/session").await.ok()["person"];
    manager.act(&plan, "reassign", json!({"to": to, "reason": "Away"})).await.ok();
    assert_eq!(second.stream(&format!("events?after={}", sealed - 1)).await.next().await.unwrap().0, sealed);
}
