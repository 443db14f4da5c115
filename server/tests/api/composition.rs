//! Ways round the rules that must gain nothing. The acceptance suite has the rules themselves.

use crate::support::*;

#[tokio::test]
async fn a_join_rule_that_leads_nowhere_excuses_nothing() {
    let world = World::new().await;
    let decoy = json!({"id": "decoy", "infer": true, "derived_from": ["deal", "flow"], "join": "any"});
    let plan = world
        .agent
        .propose(plan([
            deal(),
            call("flow", "get_workflow", json!({"id": "welcome"})),
            decoy,
            mail(BUYER, "Hello"),
        ]))
        .await;
    world.change("renewal", json!({"stage": "lost"})).await;
    world.owner.approve(&plan).await;
    world.agent.stops(&plan, "evidence_stale").await;
}

#[tokio::test]
async fn a_stale_inference_stops_a_commitment_whichever_step_claims_it() {
    let world = World::new().await;
    let score = json!({"id": "score", "infer": 3, "derived_from": ["deal"], "fresh_for": "1h"});
    let plan = world
        .agent
        .propose(plan([
            deal(),
            score,
            discount(8),
            task("task", "northwind").with("/derived_from", json!(["score"])),
        ]))
        .await;
    world.pass("2h");
    assert_eq!(
        world.owner.look(&plan, "/review").await.ok()["consequences"]["stops"]["headline"],
        "It cannot finish"
    );
    // Editing something else does not make it fresh. Refreshing does.
    let edit = async |plan: &Value, set: Value| {
        world.owner.act(plan, "revisions", json!({"digest": plan["digest"], "set": set})).await.ok()
    };
    let edited = edit(&plan, json!([{"step": "task", "path": "title", "value": "Another title"}])).await;
    assert_eq!(edited.text("/verdict/rules/0/id"), "stale-commitment");
    let refreshed = edit(&edited, json!([])).await;
    world.pass("2h");
    world.owner.approve(&refreshed).await;
    world.agent.stops(&refreshed, "evidence_stale").await;
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn padding_a_plan_with_reads_hides_none_from_the_gate() {
    let world = World::new().await;
    for (turn, is_declared) in [true, false].into_iter().enumerate() {
        let padding = (0..25).map(|n| call(&format!("r{n}"), "get_workflow", json!({"id": "welcome"})));
        let sources: Vec<String> =
            (0..25).map(|n| format!("r{n}")).chain(is_declared.then(|| "the-deal".to_owned())).collect();
        let (first, send) = (
            task("task", "northwind"),
            mail(BUYER, "Hello").with("/derived_from", sources).with("/join", "all"),
        );
        let plan = world
            .approved(
                plan(padding.chain([deal().with("/id", "the-deal"), first.clone(), send.clone()]))
                    .with("/driver", "agent"),
            )
            .await;
        world.agent.attempt(&plan, &first).await.ok();
        world.change("renewal", json!({"amount": turn})).await;
        world.pass(if is_declared { "0s" } else { "3s" });
        assert_eq!(
            world.agent.attempt(&plan, &send).await.refused(409, "stopped")["stop_reason"],
            "evidence_stale"
        );
    }
}

#[tokio::test]
async fn an_unrelated_read_changes_neither_the_approver_nor_the_verdict() {
    let world = World::new().await;
    let account = |id: &str| call("account", "get_account", json!({"id": id}));
    let to_summit =
        world.agent.propose(plan([account("northwind"), mail("buyer@summit.example", "Hello")])).await;
    let seats = world.person("second_owner").await.look(&to_summit, "/review").await.ok();
    assert_eq!(
        (seats.list("/seats").len(), seats.text("/plan/title").starts_with("Email somebody outside")),
        (3, true)
    );

    let copied = mail("buyer@harbor.example", "").with("/input/body", json!({"$from": "deal/name"}));
    let crossing = world.agent.propose(plan([deal(), account("harbor"), copied])).await;
    assert_eq!(
        (crossing.text("/verdict/requirement"), crossing.text("/verdict/rules/0/id")),
        ("owner_and_manager", "crosses-accounts")
    );

    world.agent.propose(plan([note()])).await;
    assert_eq!(
        world
            .agent
            .propose(plan([account("harbor"), mail("stranger@northwind.example", "A paraphrase")]))
            .await["state"],
        "forbidden"
    );
}

#[tokio::test]
async fn declaring_an_edge_does_not_make_a_verdict_worse() {
    let world = World::new().await;
    let merge = call(
        "merge",
        "merge_contacts",
        json!({"id": "northwind-buyer", "duplicate_id": "northwind-buyer-old"}),
    );
    let send = mail("finance@northwind.example", "Hello").with("/derived_from", json!(["merge"]));
    assert_eq!(world.agent.propose(plan([merge, send])).await["verdict"]["requirement"], "owner_and_manager");
}

#[tokio::test]
async fn a_reassignment_does_not_follow_the_agents_revision() {
    let world = World::new().await;
    let (manager, stand_in) = (world.person("manager").await, world.person("second_owner").await);
    let first = world.agent.propose(plan([task("task", "northwind")])).await;
    let to = stand_in.get("/api/v1/session").await.ok()["person"].clone();
    manager.act(&first, "reassign", json!({"to": to, "reason": "On leave"})).await.ok();
    let own_edit = stand_in
        .act(
            &first,
            "revisions",
            json!({"digest": first["digest"], "set": [{"step": "task", "path": "title", "value": "Mine"}]}),
        )
        .await
        .ok();
    assert_eq!(stand_in.get("inbox").await.ok().each("/waiting", "id"), [own_edit["id"].clone()]);

    let other = world.agent.propose(plan([discount(90)]).with("/revises", own_edit["id"].clone())).await;
    stand_in.decide(&other, "approve").await.refused(404, "no_such_resource");
    world.owner.decide(&other, "reject").await.ok();
}

#[tokio::test]
async fn private_derived_text_is_withheld_again_once_it_is_not_up_for_approval() {
    let world = World::new().await;
    world.change("confidence", json!({"body": "quokka7731"})).await;
    let plan = world
        .agent
        .propose(plan([
            note(),
            task("task", "northwind").with("/input/title", json!({"$from": "note/body"})),
        ]))
        .await;
    assert!(world.owner.look(&plan, "/review").await.text.contains("quokka7731"));
    world.owner.decide(&plan, "reject").await.ok();
    assert!(!world.owner.look(&plan, "/review").await.text.contains("quokka7731"));
}

#[tokio::test]
async fn an_owner_cannot_have_another_owners_private_note_revealed() {
    let world = World::new().await;
    let plan = world
        .agent
        .propose(plan([
            note().with("/input/id", "summit-note"),
            call("account", "get_account", json!({"id": "northwind"})),
        ]))
        .await;
    let reveal = json!({"reason": "Curious", "step": "note"});
    world.owner.act(&plan, "reveal", reveal.clone()).await.refused(422, "invalid_value");
    world.person("second_owner").await.act(&plan, "reveal", reveal).await.ok();
    assert_eq!(
        world
            .owner
            .act(&plan, "reveal", json!({"reason": "Why", "step": "_asides"}))
            .await
            .ok()
            .each("/items", "text"),
        ["Offer a renewal discount"]
    );
}

#[tokio::test]
async fn a_read_in_its_turn_keeps_to_the_grant() {
    let world = World::new().await;
    world
        .person("admin")
        .await
        .put("agents/renewals-agent/grant", json!({"operations": ["crm.*"], "subjects": ["northwind"]}))
        .await
        .ok();
    let plan = world
        .agent
        .propose(plan([json!({"id": "pause", "wait": "1h"}), deal().with("/after", json!(["pause"]))]))
        .await;
    world.change("renewal", json!({"account_id": "summit"})).await;
    world.pass("1h");
    assert!(!world.agent.stops(&plan, "dependency_failed").await.to_string().contains("120000"));
}

#[tokio::test]
async fn dropping_a_step_keeps_the_wait_that_followed_it() {
    let world = World::new().await;
    let first = world
        .agent
        .propose(
            plan([
                task("task", "harbor"),
                json!({"id": "pause", "wait": "3d", "after": ["task"]}),
                mail("buyer@harbor.example", "Hello"),
            ])
            .with("/subject", "harbor"),
        )
        .await;
    let second =
        world.owner.act(&first, "revisions", json!({"digest": first["digest"], "drop": ["task"]})).await.ok();
    assert_eq!(world.owner.approve(&second).await["state"], "waiting");
}

#[tokio::test]
async fn what_the_agent_reads_later_does_not_spoil_an_owners_edit() {
    let world = World::new().await;
    let first = world.agent.propose(renewal()).await;
    world.pass("1s");
    world.agent.propose(plan([note()])).await;
    let set = json!([{"step": "update", "path": "discount_percent", "value": 5}]);
    assert_eq!(
        world.owner.act(&first, "revisions", json!({"digest": first["digest"], "set": set})).await.ok()["verdict"]
            ["requirement"],
        "owner"
    );
}

#[tokio::test]
async fn a_draft_can_be_given_the_join_rule_that_submitting_asks_for() {
    let world = World::new().await;
    let draft = world.agent.propose(json!({"purpose": "Write", "draft": true})).await;
    let send = mail(BUYER, "Hello").with("/derived_from", json!(["deal", "account"]));
    for step in [deal(), call("account", "get_account", json!({"id": "northwind"})), send.clone()] {
        world.agent.act(&draft, "steps", step).await.ok();
    }
    world.owner.look(&draft, "/review").await.ok();
    world.agent.act(&draft, "submit", json!({})).await.refused(422, "join_required");
    world.agent.act(&draft, "steps", send.with("/join", "all")).await.ok();
    assert_eq!(world.agent.act(&draft, "submit", json!({})).await.ok()["state"], "awaiting_approval");
}

#[tokio::test]
async fn a_plans_own_writes_and_choices_do_not_trip_it() {
    let world = World::new().await;
    let looks_secret = call(
        "note",
        "update_opportunity",
        json!({"id": "renewal", "next_step": "Reset password: tomorrow morning"}),
    );
    let choice = task("task", "northwind")
        .with("/input/due", json!({"$within": {"enum": ["2030-02-01 09:00+01:00"]}}));
    let steps = [looks_secret, discount(5), discount(9).with("/id", "again"), choice];
    let plan =
        world.agent.propose(plan([deal()].into_iter().chain(steps.clone())).with("/driver", "agent")).await;
    let titles = world.owner.look(&plan, "/review").await.ok().each("/steps", "title");
    assert_eq!(titles[3..5], ["Discount 0% → 5%", "Discount 5% → 9%"]);
    world.owner.approve(&plan).await;
    for step in &steps[..3] {
        world.agent.attempt(&plan, step).await.ok();
    }
    assert_eq!(
        world.agent.attempt(&plan, &steps[3].clone().with("/input/due", "2030-02-01 09:00+01:00")).await.ok()
            ["state"],
        "completed"
    );
}

#[tokio::test]
async fn private_fields_that_the_grant_holds_back_expose_the_agent_to_nothing() {
    let world = World::new().await;
    let admin = world.person("admin").await;
    let grant = async |fields: Value| {
        let terms = json!({"operations": ["crm.*"], "fields": {"crm.get_note": fields}});
        admin.put("agents/renewals-agent/grant", terms).await.ok();
    };
    let verdict =
        async |steps: Vec<Value>| world.agent.propose(plan(steps)).await["verdict"]["requirement"].clone();
    let label_in_turn = async || {
        let later = world.agent.propose(plan([discount(8), note().with("/after", json!(["update"]))])).await;
        let manifest = world.agent.look(&later, "/manifest").await.ok();
        world.owner.act(&later, "stop", json!({"reason": "Seen"})).await.ok();
        manifest.list("/nodes").iter().find(|node| node["id"] == "note").unwrap()["label"].clone()
    };
    grant(json!(["id", "title"])).await;
    let draft = world.agent.propose(json!({"purpose": "Look", "draft": true})).await;
    assert_eq!(world.agent.act(&draft, "steps", note()).await.ok()["output"].get("body"), None);
    assert_eq!(verdict(vec![note(), mail(BUYER, "With the read")]).await, "owner");
    assert_eq!(verdict(vec![mail(BUYER, "After the read")]).await, "owner");
    assert_eq!(label_in_turn().await, "internal");

    grant(json!(["id", "body"])).await;
    assert_eq!(label_in_turn().await, "private");
    assert_eq!(verdict(vec![note(), mail(BUYER, "With its text")]).await, "forbidden");
}

#[tokio::test]
async fn every_source_that_is_copied_from_must_hold_without_a_join_rule() {
    let world = World::new().await;
    let account = call("account", "get_account", json!({"id": "northwind"}));
    let send = mail(BUYER, "")
        .with("/input/subject", json!({"$from": "deal/name"}))
        .with("/input/body", json!({"$from": "account/name"}));
    let plan = world.agent.propose(plan([deal(), account, send])).await;
    world.change("northwind", json!({"phone": "555-0199"})).await;
    world.agent.stops(&world.owner.approve(&plan).await, "evidence_stale").await;
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn a_read_with_no_edge_to_an_effect_still_holds_it() {
    let world = World::new().await;
    let first = task("task", "northwind");
    let send = mail(BUYER, "Hello");
    let plan = world.approved(plan([deal(), first.clone(), send.clone()]).with("/driver", "agent")).await;
    let manifest = world.agent.look(&plan, "/manifest").await.ok();
    let from_deal: Vec<_> = manifest.list("/edges").iter().filter(|edge| edge["from"] == "deal").collect();
    assert_eq!(from_deal, [&json!({"from": "deal", "to": "task", "kind": "derived_from", "assumed": true})]);
    world.agent.attempt(&plan, &first).await.ok();
    world.change("renewal", json!({"stage": "lost"})).await;
    assert_eq!(
        world.agent.attempt(&plan, &send).await.refused(409, "stopped")["stop_reason"],
        "evidence_stale"
    );
}

#[tokio::test]
async fn the_length_of_a_repeat_can_change_without_forgetting_what_was_read() {
    let world = World::new().await;
    world.change("confidence", json!({"body": "one two three four five six seven eight"})).await;
    world.agent.propose(plan([note()])).await;
    let verdict = async |text: &str| {
        world.agent.propose(plan([mail("buyer@harbor.example", text)])).await["verdict"]["requirement"]
            .clone()
    };
    assert_eq!(verdict("two three four five six").await, "forbidden");
    world.configure(&[], "repeated_words = 7", |_| None).await;
    assert_eq!(verdict("two three four five six seven").await, "owner");
    assert_eq!(verdict("So, two three four five six seven eight!").await, "forbidden");
}

#[tokio::test]
async fn what_a_search_finds_counts_as_read() {
    let world = World::new().await;
    for (name, needs) in [("Imani", "owner_and_manager"), ("Felix", "owner")] {
        let search = call("search", "search_contacts", json!({"query": name}));
        let proposed = world.agent.propose(plan([search, mail(BUYER, "Hello")])).await;
        assert_eq!(proposed["verdict"]["requirement"], needs, "{name}");
    }
}

#[tokio::test]
async fn a_merged_recipient_is_found_however_the_address_is_stored() {
    let world = World::new().await;
    world.change("northwind-buyer", json!({"email": "Buyer@northwind.example "})).await;
    let merge = call(
        "merge",
        "merge_contacts",
        json!({"id": "northwind-buyer", "duplicate_id": "northwind-buyer-old"}),
    );
    assert_eq!(world.agent.propose(plan([merge, mail(BUYER, "Hello")])).await["state"], "forbidden");
}
