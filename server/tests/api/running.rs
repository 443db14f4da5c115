//! What stops a plan once it is approved, and what is left behind.

use crate::support::*;

#[tokio::test]
async fn changed_evidence_stops_the_plan_but_an_unread_field_does_not() {
    let world = World::new().await;
    let plan = world.agent.propose(renewal()).await;
    world.change("renewal", json!({"amount": 90_000})).await;
    world.owner.approve(&plan).await;
    let stopped = world.agent.stops(&plan, "evidence_stale").await;
    assert_eq!((stopped.text("/stop/step"), status_of(&stopped, "send")), ("update", "blocked"));
    assert!(stopped.text("/stop/sentence").ends_with("What differs: “Amount”."));
    assert_eq!(world.writes().await, NOTHING);

    let plan = world.agent.propose(renewal()).await;
    world.change("northwind", json!({"phone": "555-0199"})).await;
    world.change("renewal", json!({"amount": 90_000})).await;
    world.owner.approve(&plan).await;
    world.agent.reaches(&plan, "completed").await;
}

#[tokio::test]
async fn evidence_is_checked_again_before_each_effect() {
    let world = World::new().await;
    let proposal = renewal().with("/driver", "agent");
    let plan = world.approved(proposal.clone()).await;
    world.agent.attempt(&plan, &proposal["steps"][2]).await.ok();
    world.change("renewal", json!({"discount_percent": 2})).await;
    assert_eq!(
        world.agent.attempt(&plan, &proposal["steps"][3]).await.refused(409, "stopped")["stop_reason"],
        "evidence_stale"
    );
    assert_eq!(world.writes().await, ["update_opportunity"]);
}

#[tokio::test]
async fn field_report_1_a_restart_during_a_wait_repeats_nothing() {
    let world = World::new().await;
    let plan = world
        .approved(plan([
            task("task", "northwind"),
            json!({"id": "pause", "wait": "2d"}),
            mail(BUYER, "Any news?"),
        ]))
        .await;
    world.agent.reaches(&plan, "waiting").await;
    let world = world.restart("1d").await.restart("1d").await;
    let asked = world.agent.reaches(&plan, "awaiting_approval").await;
    assert_eq!((&asked["round"], &asked["digest"]), (&json!(2), &plan["digest"]));
    world.owner.decide(&plan, "approve").await.refused(409, "wrong_round");
    assert_eq!(world.writes().await, ["create_task"]);
    world.owner.approve(&asked).await;
    world.agent.reaches(&plan, "completed").await;
    assert_eq!(world.writes().await, ["create_task", "send_email"]);
}

#[tokio::test]
async fn field_report_2_what_ran_is_what_was_shown() {
    let world = World::new().await;
    let share = call(
        "share",
        "share_account",
        json!({"account_id": "northwind", "with": " Buyer@Northwind.example "}),
    );
    let steps =
        [task("task", "northwind").with("/input/due", "2030-01-31 10:00+01:00"), share, mail(BUYER, "Hello")];
    let plan = world.approved(plan(steps.clone()).with("/driver", "agent")).await;
    let review = world.owner.look(&plan, "/review").await.text;
    assert!(
        review.contains("31 January 2030, 09:00 UTC")
            && review.contains("\"text\":\"view\"")
            && !review.contains("Buyer@")
    );
    world.person("manager").await.approve(&plan).await;

    for step in [&steps[0], &steps[0], &steps[1]] {
        assert_eq!(world.agent.attempt(&plan, step).await.ok()["status"], "verified");
    }
    let changed = steps[2].clone().with("/input/body", "Hello!");
    assert_eq!(
        world.agent.attempt(&plan, &changed).await.refused(409, "stopped")["stop_reason"],
        "plan_changed"
    );
    world.agent.attempt(&plan, &steps[2]).await.refused(409, "stopped");
    assert_eq!(world.agent.receipts(&plan).await.last().unwrap()["event"], "refused");
    let log = world.log().await;
    assert_eq!((log.list("").len(), log.text("/0/input/due")), (2, "2030-01-31T09:00:00Z"));
    assert_eq!(log[1]["input"], json!({"account_id": "northwind", "with": BUYER, "access": "view"}));
}

#[tokio::test]
async fn field_report_5_a_change_between_check_and_write_is_not_overwritten() {
    let world = World::new().await;
    world.fault("update_opportunity", "hold", 1).await;
    let plan = world.approved(renewal()).await;
    world.held().await;
    world.change("renewal", json!({"discount_percent": 3})).await;
    world.release().await;
    world.agent.stops(&plan, "evidence_stale").await;
    assert_eq!(world.crm.get("/records/renewal").await.ok()["discount_percent"], 3);
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn a_conflict_over_an_unread_field_goes_through_the_gate_again() {
    let world = World::new().await;
    world.fault("update_opportunity", "hold", 1).await;
    let plan = world
        .approved(plan([call("update", "update_opportunity", json!({"id": "renewal", "stage": "won"}))]))
        .await;
    world.held().await;
    world.change("renewal", json!({"next_step": "Call back"})).await;
    world.release().await;
    world.agent.reaches(&plan, "completed").await;
    let outcomes: Vec<Value> = world
        .agent
        .receipts(&plan)
        .await
        .iter()
        .filter_map(|receipt| receipt.get("outcome").cloned())
        .collect();
    assert_eq!(outcomes, ["conflict", "succeeded"]);
}

#[tokio::test]
async fn field_report_7_a_plan_that_could_not_run_is_listed_until_somebody_takes_note() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    for (operation, account) in [("get_opportunity", "harbor"), ("update_opportunity", "juniper")] {
        let plan = world.agent.propose(renewal_of(account, &format!("{account}-deal"))).await;
        world.fault(operation, "unavailable", 3).await;
        world.owner.approve(&plan).await;
        let stopped = world.agent.stops(&plan, "dependency_failed").await;
        assert_eq!((status_of(&stopped, "update"), status_of(&stopped, "send")), ("failed", "blocked"));
        for person in [&world.owner, &manager] {
            assert_eq!(person.get("inbox").await.ok().each("/unfinished", "id"), [plan["id"].clone()]);
        }
        world.owner.act(&plan, "acknowledge", json!({})).await.ok();
    }
    assert_eq!(manager.get("inbox").await.ok()["unfinished"], json!([]));
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn the_emergency_stop_ends_everything_and_lifting_it_revives_nothing() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    let waiting = world.agent.propose(plan([task("task", "harbor")])).await;
    world.fault("update_opportunity", "hold", 1).await;
    let running = world.approved(renewal()).await;
    world.held().await;
    assert_eq!(
        manager.post("stop", json!({"reason": "Something is off"})).await.ok().list("/plans").len(),
        2
    );
    assert_eq!(world.agent.stops(&running, "emergency_stop").await["stop"]["in_flight"], json!(["update"]));
    assert_eq!(
        world.agent.post("plans", plan([note()])).await.refused(409, "stopped")["stop_reason"],
        "emergency_stop"
    );

    manager.delete("stop", json!({"reason": "All clear"})).await.ok();
    world.release().await;
    let ended = world.agent.until(&running, |plan| status_of(plan, "update") == "verified").await;
    assert_eq!((ended.text("/state"), status_of(&ended, "send")), ("stopped", "blocked"));
    assert_eq!(
        world.owner.decide(&waiting, "approve").await.refused(409, "wrong_state")["stop_reason"],
        "emergency_stop"
    );
    let world = world.restart("1h").await;
    world.agent.reaches(&world.approved(plan([task("new", "juniper")])).await, "completed").await;
    assert_eq!(world.writes().await, ["update_opportunity", "create_task"]);
}

#[tokio::test]
async fn one_agent_or_one_plan_can_be_stopped_alone() {
    let world = World::new().await;
    let (admin, reason) = (world.person("admin").await, json!({"reason": "Hold on"}));
    let mut plans = Vec::new();
    for account in ["northwind", "harbor", "juniper", "lumen"] {
        plans.push(world.agent.propose(plan([task("task", account)])).await);
    }
    assert_eq!(world.owner.act(&plans[0], "stop", reason.clone()).await.ok()["stop"]["reason"], "Hold on");
    assert_eq!(
        admin.act(&plans[1], "stop", reason.clone()).await.ok(),
        json!({"id": plans[1]["id"], "state": "stopped"})
    );
    assert_eq!(world.agent.act(&plans[2], "stop", reason.clone()).await.ok()["stop"]["cause"], "cancelled");
    assert_eq!(admin.post("agents/pipeline-agent/stop", reason.clone()).await.ok()["plans"], json!([]));
    assert_eq!(
        admin.post("agents/renewals-agent/stop", reason.clone()).await.ok()["plans"],
        json!([plans[3]["id"]])
    );
    world.agent.post("plans", renewal()).await.refused(409, "stopped");
    admin.delete("agents/renewals-agent/stop", reason).await.ok();
    world.agent.propose(renewal()).await;
}

#[tokio::test]
async fn a_lost_reply_is_looked_up_and_not_sent_again() {
    let world = World::new().await;
    world.fault("send_email", "drop_reply", 1).await;
    let plan = world.approved(renewal()).await;
    world.agent.reaches(&plan, "completed").await;
    let of_send: Vec<Value> =
        world.agent.receipts(&plan).await.into_iter().filter(|receipt| receipt["step"] == "send").collect();
    assert_eq!(json!(of_send).each("", "status"), ["running", "unconfirmed", "checking", "verified"]);
    assert_eq!(world.writes().await, BOTH);
}

#[tokio::test]
async fn an_unconfirmed_effect_holds_an_alike_one() {
    let world = World::new().await;
    world.fault("send_email", "hold", 1).await;
    let first = world.approved(plan([mail(BUYER, "One wording")])).await;
    world.held().await;
    let second = world.approved(plan([mail(BUYER, "Another wording")])).await;
    world.agent.until(&second, |plan| plan["last_receipt"] != second["last_receipt"]).await;
    assert_eq!(world.agent.receipts(&second).await.last().unwrap()["event"], "held");
    world.pass("1s");
    world.release().await;
    world.agent.reaches(&first, "completed").await;
    assert_eq!(world.agent.reaches(&second, "awaiting_approval").await["round"], 2);
    assert_eq!(world.writes().await, ["send_email"]);
}

#[tokio::test]
async fn a_step_is_tried_as_often_as_the_settings_say() {
    let world = World::new().await;
    world.configure(&[], "most_tries = 2", |_| None).await;
    world.fault("send_email", "unavailable", 2).await;
    let plan = world.approved(plan([mail(BUYER, "Hello")])).await;
    world.agent.until(&plan, |plan| plan["state"] == "stopped").await;
    assert_eq!(
        world.agent.receipts(&plan).await.iter().filter(|receipt| receipt["event"] == "intent").count(),
        2
    );
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn a_plan_never_reads_as_the_agents_turn_once_its_time_is_over() {
    let world = World::new().await;
    for (account, deadline, state) in [("harbor", "10m", "stopped"), ("juniper", "1h", "awaiting_approval")] {
        let proposal = plan([task("call", account)]).with("/driver", "agent").with("/deadline", deadline);
        let approved = world.approved(proposal).await;
        assert_eq!(approved["state"], "running");
        world.pass("16m");
        assert_eq!(world.agent.look(&approved, "").await.ok()["state"], state);
    }
}

#[tokio::test]
async fn an_agent_is_told_to_come_again_while_an_earlier_read_or_check_is_tried_again() {
    let world = World::new().await;
    for (account, operation) in [("harbor", "get_opportunity"), ("juniper", "get_task")] {
        let look = call("look", "get_opportunity", json!({"id": format!("{account}-deal")}))
            .with("/after", json!(["first"]));
        let (first, last) = (
            task("first", account),
            task("last", account).with("/input/title", "Later").with("/after", json!(["look"])),
        );
        let approved =
            world.approved(plan([first.clone(), look, last.clone()]).with("/driver", "agent")).await;
        world.fault(operation, "unavailable", 2).await;
        world.agent.attempt(&approved, &first).await.ok();
        eventually(async || match world.agent.attempt(&approved, &last).await {
            reply if reply.status == 503 => false,
            reply => reply.ok()["state"] == "completed",
        })
        .await;
    }
}
