//! Whose write it was.

use futures_util::future::join_all;

use crate::support::*;

/// Runs the renewal plan, and has a colleague change the record between the update and its read-back.
async fn with_colleague(fields: Value) -> (World, Value) {
    let world = World::new().await;
    let plan = world
        .agent
        .propose(plan([
            call("update", "update_opportunity", json!({"id": "renewal", "discount_percent": 8})),
            mail(BUYER, "8% off"),
        ]))
        .await;
    world.crm.post("/faults", json!({"operation": "get_opportunity", "fault": "hold", "skip": 1})).await.ok();
    world.owner.approve(&plan).await;
    world.held().await;
    eventually(async || status_of(&world.agent.look(&plan, "").await.ok(), "update") == "checking").await;
    assert_eq!(world.writes().await, ["update_opportunity"], "dependants wait for the verifier");
    world.change("renewal", fields).await;
    world.release().await;
    let ended = world.agent.look(&plan, "?wait=50").await.ok();
    (world, ended)
}

#[tokio::test]
async fn a_colleagues_change_to_a_protected_field_is_not_blamed_on_the_plan() {
    assert_eq!(with_colleague(json!({"amount": 1})).await.1["verification"], "passed");
}

#[tokio::test]
async fn a_colleague_who_overwrites_the_change_stops_the_plan_without_blame() {
    let (world, ended) = with_colleague(json!({"discount_percent": 2})).await;
    assert_eq!(
        (ended.text("/stop_reason"), ended.text("/stop/cause"), status_of(&ended, "update")),
        ("evidence_stale", "overtaken", "unverifiable")
    );
    assert_eq!(world.writes().await, ["update_opportunity"]);
}

#[tokio::test]
async fn of_concurrent_plans_only_the_one_with_the_extra_write_fails() {
    let world = World::new().await;
    let mut plans = Vec::new();
    for account in ["harbor", "juniper", "quarry", "lumen", "tidewater", "orchard"] {
        plans.push(world.agent.propose(renewal_of(account, &format!("{account}-deal"))).await);
    }
    world
        .crm
        .post("/faults", json!({"operation": "send_email", "fault": "extra_write", "skip": 2}))
        .await
        .ok();
    join_all(plans.iter().map(|plan| world.owner.approve(plan))).await;
    let ended = join_all(plans.iter().map(async |plan| world.agent.look(plan, "?wait=50").await.ok())).await;
    let actions = world.actions().await;
    let culprit =
        actions[actions.iter().position(|action| action["key"].is_null()).unwrap() - 1].text("/key");
    for plan in ended {
        assert_eq!(
            plan["state"],
            if culprit.starts_with(plan.text("/id")) { "stopped" } else { "completed" },
            "{plan}"
        );
    }
}

#[tokio::test]
async fn a_write_behind_a_blocked_step_is_found_after_the_plan_has_ended() {
    let world = World::new().await;
    let proposal = renewal().with("/driver", "agent");
    let plan = world.approved(proposal.clone()).await;
    world.agent.attempt(&plan, &proposal["steps"][2]).await.ok();
    let rogue = world
        .crm
        .with_header("authorization", &format!("Bearer {}", world.demo.crm_token))
        .with_header("idempotency-key", &format!("{}.send", plan.text("/id")));
    rogue.post("/emails", proposal["steps"][3]["input"].clone()).await.ok();

    let mut headlines = world
        .owner
        .stream(&format!("events?after={}", world.agent.look(&plan, "").await.ok()["last_receipt"]))
        .await;
    world.owner.act(&plan, "stop", json!({"reason": "Enough"})).await.ok();
    assert_eq!(headlines.next().await.unwrap().1["event"], "stopped");
    let (_, finding) = headlines.next().await.unwrap();
    assert_eq!(
        (finding.text("/step"), finding.text("/stop/cause"), finding.text("/status")),
        ("send", "happened_anyway", "mismatch")
    );
    assert_eq!(world.owner.get("inbox").await.ok().each("/unfinished", "id"), [plan["id"].clone()]);
    let left = world.person("manager").await.get("disclosures?outcome=mismatch").await.ok();
    assert_eq!(
        (left.text("/items/0/step"), left.text("/items/0/approvers/0/name")),
        ("send", "Olive Brandt")
    );
}

#[tokio::test]
async fn a_target_that_cannot_be_read_is_not_a_pass() {
    for operation in ["get_email", "list_actions"] {
        let world = World::new().await;
        world.fault(operation, "unavailable", 100).await;
        let plan = world.approved(plan([mail(BUYER, "Hello")])).await;
        world.agent.until(&plan, |plan| status_of(plan, "send") == "checking").await;
        world.pass("3m");
        let stopped = world.agent.stops(&plan, "verification_failed").await;
        assert_eq!(world.owner.get("inbox").await.ok().each("/unconfirmed", "id"), [plan["id"].clone()]);
        world
            .person("manager")
            .await
            .act(&plan, "settle", json!({"outcome": "happened", "reason": "Seen"}))
            .await
            .ok();
        assert_eq!(stopped["stop"]["cause"], "read_back_failed");
    }
}

#[tokio::test]
async fn every_kind_of_effect_passes_when_the_target_behaves() {
    let world = World::new().await;
    let steps = [
        call("share", "share_account", json!({"account_id": "northwind", "with": BUYER})),
        call("export", "export_contacts", json!({"account_id": "northwind", "to": [BUYER]})),
        offer(),
        call("same", "update_opportunity", json!({"id": "renewal", "discount_percent": 0})),
        call("merge", "merge_contacts", json!({"id": "harbor-buyer", "duplicate_id": "harbor-finance"})),
        call("delete", "delete_contact", json!({"id": "northwind-buyer-old"})),
    ];
    let plan = world.approved(plan(steps)).await;
    world.person("manager").await.approve(&plan).await;
    assert_eq!(world.agent.reaches(&plan, "completed").await["verification"], "passed");
}

#[tokio::test]
async fn a_short_outage_only_delays_the_check() {
    let world = World::new().await;
    world.fault("get_email", "unavailable", 3).await;
    world.agent.reaches(&world.approved(plan([mail(BUYER, "Hello")])).await, "completed").await;
}

#[tokio::test]
async fn what_the_verifier_finds_after_a_stop_is_still_reported() {
    let world = World::new().await;
    world.fault("send_email", "extra_write", 1).await;
    world.fault("get_email", "hold", 1).await;
    let plan = world.approved(plan([mail(BUYER, "Hello")])).await;
    world.held().await;
    world.owner.act(&plan, "stop", json!({"reason": "Enough"})).await.ok();
    world.release().await;
    let ended = world.agent.until(&plan, |plan| status_of(plan, "send") == "mismatch").await;
    assert!(ended.text("/stop/sentence").contains("a change that nobody approved"));
}

#[tokio::test]
async fn a_new_record_is_named_in_its_receipt_and_must_hold_what_the_catalog_expects() {
    let world = World::new().await;
    let done = world.completed(plan([task("task", "harbor")])).await;
    let receipts = world.agent.receipts(&done).await;
    let checked = receipts.iter().find(|receipt| receipt["event"] == "checked").unwrap();
    let id = world
        .agent
        .look(&done, "")
        .await
        .ok()
        .list("/steps")
        .iter()
        .find_map(|step| step.pointer("/output/id").cloned());
    assert_eq!(checked["records"], json!(["harbor", id.unwrap()]));

    world.edit_catalog(&[(r#"expect = { status = "open" }"#, r#"expect = { status = "done" }"#)]).await;
    let other = world.approved(plan([task("task", "alder")])).await;
    let stopped = world.agent.stops(&other, "verification_failed").await;
    assert!(stopped.text("/stop/sentence").contains("“Status”"), "{stopped}");
}

#[tokio::test]
async fn a_write_to_another_record_is_found_where_reading_back_cannot_show_it() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    let merge =
        call("it", "merge_contacts", json!({"id": "juniper-buyer", "duplicate_id": "juniper-finance"}));
    let already_so = call("it", "update_opportunity", json!({"id": "renewal", "amount": 120_000}));
    for (operation, step) in [("merge_contacts", merge), ("update_opportunity", already_so)] {
        world.fault(operation, "wrong_record", 1).await;
        let approved = world.approved(plan([step])).await;
        manager.decide(&approved, "approve").await;
        let stopped = world.agent.stops(&approved, "verification_failed").await;
        assert_eq!(stopped["stop"]["cause"], "undeclared_write", "{operation}");
    }
}
