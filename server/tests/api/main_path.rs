//! Propose, review, approve, run.

use contract::digest::Digest;

use crate::support::*;

#[tokio::test]
async fn an_approved_plan_does_exactly_what_was_shown() {
    let world = World::new().await;
    let trace = "4bf92f3577b34da6a3ce929d0e0e4736";
    let reply = world
        .agent
        .with_header("traceparent", &format!("00-{trace}-00f067aa0ba902b7-01"))
        .post("plans", renewal())
        .await;
    assert_eq!(reply.status, 201);
    let plan = reply.ok();
    assert_eq!(
        (plan.text("/state"), plan.text("/verdict/requirement"), &plan["round"]),
        ("awaiting_approval", "owner", &json!(1))
    );
    assert_eq!(plan["title"], "Email Northwind and set the discount to 8%");
    assert_eq!(plan["review_url"], format!("{}/w/acme/plans/{}", world.demo.access.url, plan.text("/id")));
    assert_eq!(world.writes().await, NOTHING);

    let review = world.owner.look(&plan, "/review").await.ok();
    let tiles = ["changes", "leaves", "promises", "undo"].map(|tile| {
        format!(
            "{}: {}",
            review["consequences"][tile].text("/headline"),
            review["consequences"][tile].text("/detail")
        )
    });
    assert_eq!(
        tiles,
        [
            "1 record: Renewal opportunity",
            "1 email: To 1 known contact",
            "8% discount: On $120,000. The text may promise more",
            "1 of 2 actions: The email cannot"
        ]
    );
    assert_eq!(
        review.each("/steps", "title"),
        [
            "Renewal opportunity",
            "Discount: 8%",
            "Owner",
            "Discount 0% → 8%",
            "Email to Northwind",
            "Check the result"
        ]
    );

    world.owner.approve(&plan).await;
    let done = world.agent.look(&plan, "?wait=30").await.ok();
    assert_eq!((done.text("/state"), done.text("/verification")), ("completed", "passed"));
    assert_eq!(done.list("/steps")[3]["output"], json!({"id": "renewal", "discount_percent": 8}));
    let sent = json!({"to": [BUYER], "subject": "Your renewal", "body": "We can offer 8% off."});
    assert_eq!(
        world.log().await,
        json!([{"operation": "update_opportunity", "input": {"id": "renewal", "discount_percent": 8}}, {"operation": "send_email", "input": sent}])
    );

    let receipts = json!(world.agent.receipts(&plan).await);
    assert_eq!(
        receipts.each("", "event"),
        [
            "read",
            "sealed",
            "approved",
            "intent",
            "outcome",
            "checked",
            "intent",
            "outcome",
            "checked",
            "completed"
        ]
    );
    assert!(receipts.list("").iter().all(|receipt| receipt["digest"] == plan["digest"]
        && receipt["trace_id"] == trace
        && receipt["format"] == 1));
    let (approval, intent, outcome) = (&receipts[2], &receipts[3], &receipts[4]);
    assert_eq!(intent["approvers"], json!([approval["actor"]["id"]]));
    assert_eq!(outcome["idempotency_key"], format!("{}.update", plan.text("/id")));
    assert_eq!(
        (&outcome["records"], outcome.text("/outcome"), outcome.text("/resulting_version")),
        (&json!(["renewal"]), "succeeded", "\"2\"")
    );
    assert_eq!(outcome["arguments"], intent["arguments"]);
}

#[tokio::test]
async fn the_manifest_has_every_kind_of_node_and_edge_and_hashes_to_the_digest() {
    let world = World::new().await;
    let restore = call("restore", "update_opportunity", json!({"id": "renewal", "discount_percent": 0}))
        .with("/compensates", "update");
    let proposal = renewal()
        .with("/steps/-", json!({"id": "pause", "wait": "7d"}))
        .with("/steps/-", restore)
        .with("/story", "A story");
    let plan = world.agent.propose(proposal).await;
    let text = world.owner.look(&plan, "/manifest").await.text;
    assert_eq!(Digest::of(&text).to_string(), plan.text("/digest"));

    let manifest: Value = serde_json::from_str(&text).unwrap();
    let kinds = [
        "read",
        "inference",
        "decision",
        "mutation",
        "disclosure",
        "wait",
        "decision",
        "mutation",
        "verification",
    ];
    assert_eq!(manifest.each("/nodes", "kind"), kinds);
    for kind in ["derived_from", "must_precede", "requires_approval", "compensates"] {
        assert!(manifest.each("/edges", "kind").contains(&json!(kind)), "{kind}");
    }
    for prose in ["Offer a renewal", "A story", "Your renewal", "We can offer", BUYER, "owner@acme"] {
        assert!(!text.contains(prose), "{prose}");
    }
}

#[tokio::test]
async fn the_same_proposal_finds_the_same_plan() {
    let world = World::new().await;
    let reads = [
        call("a", "get_account", json!({"id": "northwind"})),
        call("b", "get_opportunity", json!({"id": "renewal"})),
    ];
    let [a, b] = reads.clone();
    let first = world.agent.propose(plan([a.clone(), b.clone(), task("task", "northwind")])).await;
    let again = world.agent.post("plans", plan([b, task("task", "northwind"), a])).await;
    assert_eq!((again.status, again.json()["id"].clone()), (200, first["id"].clone()));

    world.owner.decide(&first, "reject").await.ok();
    let same = plan(reads.into_iter().chain([task("task", "northwind")]));
    let rejected = world.agent.propose(same.clone()).await;
    assert_eq!((&rejected["id"], rejected.text("/decisions/0/reason")), (&first["id"], "For the test"));
    world.pass("25h");
    assert_ne!(world.agent.propose(same).await["id"], first["id"]);
}

#[tokio::test]
async fn an_idempotency_key_answers_a_repeat_even_after_the_plan_has_run() {
    let world = World::new().await;
    let plan = world.agent.with_header("idempotency-key", "\"first\"").propose(renewal()).await;
    world.owner.approve(&plan).await;
    world.agent.reaches(&plan, "completed").await;
    let agent = world.agent.with_header("idempotency-key", "first");
    assert_eq!(agent.propose(renewal()).await["id"], plan["id"]);
    agent.post("plans", renewal().with("/steps/1/infer", 9)).await.refused(422, "idempotency_key_reused");
}

#[tokio::test]
async fn a_plan_that_only_reads_needs_nobody() {
    let world = World::new().await;
    let done = world.agent.propose(plan([call("deal", "get_opportunity", json!({"id": "renewal"}))])).await;
    assert_eq!((done.text("/state"), &done["steps"][0]["output"]["amount"]), ("completed", &json!(120_000)));
    assert_eq!(world.agent.receipts(&done).await[1]["rules"], json!(["reads-only"]));
}

#[tokio::test]
async fn a_later_step_can_use_what_an_effect_created() {
    let world = World::new().await;
    let check =
        call("check", "search_contacts", json!({"account_id": "northwind"})).with("/after", json!(["send"]));
    let about_task = mail(BUYER, "We will call.").with("/input/task_id", json!({"$from": "task/id"}));
    let plan = world.approved(plan([task("task", "northwind"), about_task, check])).await;
    let done = world.agent.reaches(&plan, "completed").await;
    let output =
        |id: &str| done.list("/steps").iter().find(|step| step["id"] == id).unwrap()["output"].clone();
    assert_eq!(world.log().await[1]["input"]["task_id"], output("task").text("/id"));
    assert_eq!(output("check").list("/items").len(), 3);
    let events = json!(world.agent.receipts(&plan).await).each("", "event");
    assert_eq!(events[events.len() - 3..], ["checked", "read", "completed"]);
}

#[tokio::test]
async fn an_effect_that_cannot_be_read_back_is_never_called_verified() {
    let world = World::new().await;
    world.edit_catalog(&[("read_back = { http = { method = \"GET\", path = \"/emails/{id}\" } }", "")]).await;
    let plan = world.approved(renewal()).await;
    let done = world.agent.reaches(&plan, "completed").await;
    assert_eq!(
        (done.text("/verification"), status_of(&done, "update"), status_of(&done, "send")),
        ("partial", "verified", "unverifiable")
    );
    assert!(world.owner.look(&plan, "/review").await.text.contains("no way to confirm"));
}
