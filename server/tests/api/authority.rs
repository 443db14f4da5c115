//! Grants, delegations and budgets.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_grant_limits_operations_records_and_fields() {
    let world = World::new().await;
    let fields = json!({"crm.update_opportunity": ["id", "stage"], "crm.get_opportunity": ["id", "stage"]});
    let operations = [
        "crm.get_opportunity",
        "crm.update_opportunity",
        "crm.search_contacts",
        "crm.send_email",
        "crm.get_workflow",
        "crm.list_actions",
    ];
    world.grant(json!({"operations": operations, "subjects": ["northwind"], "fields": fields})).await;
    for step in [
        note(),
        call("deal", "get_opportunity", json!({"id": "harbor-deal"})),
        call("update", "update_opportunity", json!({"id": "harbor-deal", "stage": "won"})),
        call("update", "update_opportunity", json!({"id": "renewal", "discount_percent": 50})),
        call("flow", "get_workflow", json!({"id": "welcome"})),
        call("log", "list_actions", json!({})),
        mail("buyer@harbor.example", "Hello"),
        mail("someone@elsewhere.example", "Hello"),
    ] {
        assert_eq!(
            world.agent.post("plans", plan([step.clone()])).await.refused(403, "forbidden")["step"],
            step["id"]
        );
    }
    let reads = [
        call("deal", "get_opportunity", json!({"id": "renewal"})),
        call("search", "search_contacts", json!({"query": "buyer"})),
    ];
    let plan = world
        .approved(plan(reads.into_iter().chain([call(
            "update",
            "update_opportunity",
            json!({"id": "renewal", "stage": "won"}),
        )])))
        .await;
    let done = world.agent.reaches(&plan, "completed").await;
    assert_eq!(done["steps"][0]["output"], json!({"id": "renewal", "stage": "negotiation"}));
    let accounts = done["steps"][1]["output"].each("/items", "account_id");
    assert!(!accounts.is_empty() && accounts.iter().all(|account| account == "northwind"));
}

#[tokio::test]
async fn a_daily_budget_holds_under_concurrent_plans() {
    let world = World::new().await;
    world.grant(json!({"operations": ["crm.*"], "per_day": {"effects": {"message": 3}}})).await;
    let mut plans = Vec::new();
    for account in ["harbor", "juniper", "quarry", "lumen", "tidewater", "orchard", "meridian", "alder"] {
        plans.push(world.agent.propose(plan([mail(&format!("buyer@{account}.example"), "Hello")])).await);
    }
    join_all(plans.iter().map(|plan| world.owner.approve(plan))).await;
    let ended = join_all(plans.iter().map(async |plan| world.agent.look(plan, "?wait=30").await.ok())).await;
    assert_eq!(ended.iter().filter(|plan| plan["stop_reason"] == "effect_budget_exhausted").count(), 5);
    assert_eq!(world.writes().await.len(), 3);
}

#[tokio::test]
async fn amounts_are_budgeted_per_plan_and_per_day() {
    let world = World::new().await;
    world
        .grant(json!({"operations": ["crm.*"], "per_plan": {"amount": 1_000}, "per_day": {"amount": 1_500}}))
        .await;
    let set = |deal: &str, amount: Value| {
        plan([call("update", "update_opportunity", json!({"id": deal, "amount": amount}))])
    };
    world.agent.post("plans", set("renewal", json!(1_000.01))).await.refused(422, "over_budget");
    world
        .agent
        .post(
            "plans",
            set("renewal", json!({"$within": {"minimum": 0, "maximum": 1_001}})).with("/driver", "agent"),
        )
        .await
        .refused(422, "over_budget");
    world.agent.reaches(&world.approved(set("renewal", json!(1_000))).await, "completed").await;
    world.agent.stops(&world.approved(set("harbor-deal", json!(501))).await, "effect_budget_exhausted").await;
    world.agent.reaches(&world.approved(set("juniper-deal", json!(500))).await, "completed").await;
}

#[tokio::test]
async fn authority_runs_out_is_versioned_and_can_be_renewed() {
    let world = World::new().await;
    let (admin, soon) =
        (world.person("admin").await, world.demo.engine.now() + contract::time::Span::hours(1));
    admin
        .put("agents/renewals-agent/grant", json!({"operations": ["crm.send_fax"]}))
        .await
        .refused(422, "unknown_operation");
    admin
        .put("agents/renewals-agent/delegation", json!({"email": "owner@acme.example", "expires_at": soon}))
        .await
        .ok();
    let plan = world.agent.propose(renewal()).await;
    assert_eq!(world.agent.look(&plan, "/manifest").await.ok()["delegation"]["version"], 2);
    world.pass("2h");
    world.owner.approve(&plan).await;
    world.agent.stops(&plan, "authority_changed").await;
    world.agent.post("plans", renewal()).await.refused(403, "forbidden");

    admin.put("agents/renewals-agent/delegation", json!({"email": "owner@acme.example"})).await.ok();
    admin.delete("agents/renewals-agent/grant", json!({})).await.ok();
    world.agent.post("plans", renewal()).await.refused(403, "forbidden");
    world.grant(json!({"operations": ["crm.*"]})).await;
    world.agent.reaches(&world.approved(renewal()).await, "completed").await;
    let last = admin.get("receipts?newest_first=true&limit=1").await.ok();
    assert_eq!(
        (last.text("/items/0/event"), &last["items"][0]["grant_version"]),
        ("authority_changed", &json!(3))
    );
}

fn discount_as(id: &str, percent: Value) -> Value {
    call(id, "update_opportunity", json!({"id": "renewal", "discount_percent": percent}))
}

#[tokio::test]
async fn a_discount_counts_as_what_it_is_worth() {
    let world = World::new().await;
    let budgets =
        json!({"operations": ["crm.*"], "per_plan": {"amount": 12_000}, "per_day": {"amount": 20_000}});
    world.grant(budgets).await;
    // The deal is worth 120,000.
    for percent in [json!(10.01), json!({"$within": {"minimum": 0, "maximum": 11}})] {
        let proposal = plan([discount_as("update", percent)]).with("/driver", "agent");
        world.agent.post("plans", proposal).await.refused(422, "over_budget");
    }
    let first = world.approved(plan([discount_as("update", json!(10))])).await;
    assert_eq!(world.agent.look(&first, "/manifest").await.ok()["budget"]["amount"], 12_000);
    world.agent.reaches(&first, "completed").await;
    world
        .agent
        .stops(&world.approved(plan([discount_as("update", json!(7))])).await, "effect_budget_exhausted")
        .await;

    world.change("renewal", json!({"amount": 100})).await;
    let raise = call("raise", "update_opportunity", json!({"id": "renewal", "amount": 4_000}));
    let half = discount_as("update", json!(50));
    for steps in [[raise.clone(), half.clone()], [half, raise]] {
        let raised = world.agent.propose(plan(steps)).await;
        assert_eq!(world.agent.look(&raised, "/manifest").await.ok()["budget"]["amount"], 6_000);
    }
    world.change("renewal", json!({"amount": 120_000})).await;
    let lowered = discount_as("update", json!(10)).with("/input/amount", 5_000);
    let lowered = world.agent.propose(plan([lowered])).await;
    assert_eq!(world.agent.look(&lowered, "/manifest").await.ok()["budget"]["amount"], 5_500);
    let exact = world.agent.propose(plan([discount_as("update", json!(8.3))])).await;
    assert_eq!(world.agent.look(&exact, "/manifest").await.ok()["budget"]["amount"], 9_960);
}

#[tokio::test]
async fn a_message_may_promise_only_a_discount_that_has_been_counted() {
    let world = World::new().await;
    world.grant(json!({"operations": ["crm.*"], "per_day": {"amount": 50_000}})).await;
    let to_a_stranger = offer().with("/input/to", json!([BUYER, "somebody@elsewhere.example"]));
    for steps in [
        [offer(), discount(8)],
        [discount(8), offer().with("/independent", true)],
        [discount(8), to_a_stranger],
    ] {
        world.agent.post("plans", plan(steps)).await.refused(422, "over_budget");
    }
    let first = world.approved(plan([discount(8), json!({"id": "pause", "wait": "1h"}), offer()])).await;
    world.agent.reaches(&first, "waiting").await;
    world.owner.act(&first, "stop", json!({"reason": "Not yet"})).await.ok();
    let rest = world.owner.act(&first, "rest", json!({})).await.ok();
    assert_eq!(rest["state"], "awaiting_approval");

    // It may wait for the discount through another step.
    let behind_a_task = offer().with("/independent", true).with("/after", json!(["call"]));
    world.agent.propose(plan([discount(8), task("call", "northwind"), behind_a_task])).await;
}

#[tokio::test]
async fn the_rest_of_a_plan_may_promise_a_discount_that_the_agent_chose() {
    let world = World::new().await;
    world.grant(json!({"operations": ["crm.*"], "per_day": {"amount": 50_000}})).await;
    let open = discount_as("update", json!({"$within": {"minimum": 0, "maximum": 8}}));
    let first = world.approved(plan([open, offer()]).with("/driver", "agent")).await;
    world.agent.attempt(&first, &discount_as("update", json!(8))).await.ok();
    world.owner.act(&first, "stop", json!({"reason": "Not yet"})).await.ok();
    assert_eq!(world.owner.act(&first, "rest", json!({})).await.ok()["state"], "awaiting_approval");
}

#[tokio::test]
async fn a_percentage_of_an_unknown_amount_does_not_pass_a_budget() {
    let world = World::new().await;
    let refused_at = async |proposal: Value| {
        world.agent.post("plans", proposal).await.refused(422, "over_budget").text("/pointer").to_owned()
    };
    let (slot, field) = ("/steps/0/input/slots/discount_percent", "/steps/0/input/discount_percent");
    world.agent.propose(plan([offer()])).await;
    assert_eq!(refused_at(plan([offer()]).with("/budget", json!({"amount": 50_000}))).await, slot);

    let budgeted = json!({"operations": ["crm.*"], "per_day": {"amount": 50_000}});
    world.grant(budgeted.clone()).await;
    assert_eq!(refused_at(plan([offer()])).await, slot);
    assert_eq!(refused_at(plan([discount(7), offer()])).await, slot.replace('0', "1"));
    let elsewhere = discount_as("update", json!(8)).with("/input/id", "harbor-deal");
    assert_eq!(refused_at(plan([elsewhere, offer()])).await, slot.replace('0', "1"));
    let announced = world.agent.propose(plan([discount_as("update", json!(8)), offer()])).await;
    assert_eq!(world.agent.look(&announced, "/manifest").await.ok()["budget"]["amount"], 9_600);

    // The manifest would tell the agent an amount that its grant keeps from it.
    world.grant(budgeted.clone().with("/fields", json!({"crm.get_opportunity": ["id"]}))).await;
    assert_eq!(refused_at(plan([discount_as("update", json!(8))])).await, field);
    world.grant(budgeted).await;
    world.change("renewal", json!({"amount": null})).await;
    assert_eq!(refused_at(plan([discount_as("update", json!(8))])).await, field);
    world.agent.propose(plan([discount_as("update", json!(0))])).await;
}

#[tokio::test]
async fn a_percentage_must_be_of_a_field_that_its_record_has() {
    let world = World::new().await;
    let misspelt = countersign::demo::CRM_CATALOG.replace(r#"of = "amount""#, r#"of = "amuont""#);
    let error = format!("{:#}", world.demo.catalog(&misspelt).err().unwrap());
    assert!(error.contains("input.discount_percent") && error.contains("amuont"), "{error}");
}

#[tokio::test]
async fn a_delegation_cannot_end_in_the_past() {
    let world = World::new().await;
    let terms = json!({"email": "owner@acme.example", "expires_at": "2020-01-31T09:00:00Z"});
    let refusal = world.person("admin").await.put("agents/renewals-agent/delegation", terms).await;
    assert_eq!(refusal.refused(422, "invalid_value")["field"], "expires_at");
    world.agent.propose(renewal()).await;
}

#[tokio::test]
async fn a_plan_that_no_day_has_room_for_is_refused_unless_it_waits() {
    let world = World::new().await;
    world.grant(json!({"operations": ["crm.*"], "per_day": {"effects": {"update": 1}}})).await;
    let (one, other) = (task("one", "northwind"), task("other", "harbor"));
    world.agent.post("plans", plan([one.clone(), other.clone()])).await.refused(422, "over_budget");
    world.agent.propose(plan([one, json!({"id": "pause", "wait": "2d"}), other])).await;
}

#[tokio::test]
async fn a_grant_with_a_slip_is_refused_and_a_revocation_is_not_undone_unawares() {
    let world = World::new().await;
    let (admin, grant) = (world.person("admin").await, json!({"operations": ["crm.*"]}));
    for (field, value, code) in [
        ("/fields", json!({"crm.get_opportunity": ["amout"]}), "unknown_field"),
        ("/expires_at", json!("2020-01-31T09:00:00Z"), "invalid_value"),
    ] {
        let refusal = admin.put("agents/renewals-agent/grant", grant.clone().with(field, value)).await;
        assert_eq!(refusal.refused(422, code)["pointer"], field);
    }
    world.owner.delete("agents/renewals-agent/delegation", json!({})).await.ok();
    let stale = json!({"delegate": {"agent": "renewals-agent", "email": "owner@acme.example", "was": 1}});
    admin.post("changes", stale).await.refused(409, "wrong_state");
}
