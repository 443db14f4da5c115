//! Edits by the owner, and revisions by the agent.

use futures_util::future::join_all;

use crate::support::*;

async fn edit(world: &World, plan: &Value, edit: Value) -> Value {
    world.owner.act(plan, "revisions", edit.with("/digest", plan["digest"].clone())).await.ok()
}

async fn sentences(world: &World, plan: &Value, which: &str) -> Vec<Value> {
    world.owner.look(plan, "/review").await.ok()[which].list("/sentences").to_vec()
}

#[tokio::test]
async fn field_report_4_an_approval_does_not_carry_over() {
    let world = World::new().await;
    let first = world.agent.propose(renewal()).await;
    let wider = renewal()
        .with("/steps/3/input/cc", json!(["finance@northwind.example"]))
        .with("/revises", first["id"].clone());
    let second = world.agent.propose(wider.clone()).await;
    assert_eq!(world.agent.propose(wider).await["id"], second["id"]);
    assert_eq!(
        world.owner.decide(&first, "approve").await.refused(409, "superseded")["superseded_by"],
        second["id"]
    );
    let added = ["Adds a recipient to “Email to Northwind” (Cc): finance@northwind.example."];
    assert_eq!(sentences(&world, &first, "replacement").await, added);
    assert_eq!(sentences(&world, &second, "revision").await, added);
    assert_eq!(
        world.agent.get("plans").await.ok().each("/items", "state"),
        ["awaiting_approval", "superseded"]
    );
    assert_eq!(world.writes().await, NOTHING);
}

#[tokio::test]
async fn field_report_10_an_owners_edit_is_a_new_plan_and_the_agent_learns_its_values() {
    let world = World::new().await;
    let first = world.agent.propose(renewal().with("/steps/1/infer", 15)).await;
    let set = json!([{"step": "update", "path": "discount_percent", "value": 10}, {"step": "send", "path": "body", "value": "We can do 10%."}]);
    let second = edit(&world, &first, json!({"set": set})).await;
    assert_eq!((second.text("/state"), &second["decisions"]), ("awaiting_approval", &json!([])));
    assert_eq!(world.owner.look(&second, "/review").await.ok()["revision"]["by"], "Olive Brandt");
    assert_eq!(
        sentences(&world, &second, "revision").await,
        [
            "Changes the discount of “Renewal opportunity” from 15% to 10%.",
            "Rewrites the text of “Email to Northwind”."
        ]
    );
    world.owner.approve(&second).await;

    let successor = json!({"id": world.agent.look(&first, "").await.ok()["superseded_by"]});
    let done = world.agent.reaches(&successor, "completed").await;
    assert_eq!(
        (&done["steps"][3]["edited"], &done["steps"][4]["edited"]),
        (&json!({"discount_percent": 10}), &json!({"body": "We can do 10%."}))
    );
    let log = world.log().await;
    assert_eq!(
        (log.list("").len(), &log[0]["input"]["discount_percent"], log.text("/1/input/body")),
        (2, &json!(10), "We can do 10%.")
    );
}

#[tokio::test]
async fn field_report_11_dropping_a_step_takes_its_dependants_and_leaves_the_rest() {
    let world = World::new().await;
    let unrelated = call("update", "update_opportunity", json!({"id": "renewal", "stage": "won"}));
    let first = world
        .agent
        .propose(plan([
            task("task", "northwind"),
            mail(BUYER, "We made a note.").with("/input/task_id", json!({"$from": "task/id"})),
            unrelated,
        ]))
        .await;
    world
        .owner
        .act(&first, "revisions", json!({"digest": first["digest"], "drop": ["task", "update"]}))
        .await
        .refused(422, "invalid_value");
    let second = edit(&world, &first, json!({"drop": ["task"]})).await;
    assert_eq!(
        sentences(&world, &second, "revision").await,
        ["Drops the step “Create a task”.", "Drops the step “Email to Northwind”."]
    );
    world.owner.approve(&second).await;
    world.agent.reaches(&second, "completed").await;
    assert_eq!(world.writes().await, ["update_opportunity"]);
    assert!(!world.agent.look(&first, "").await.ok().each("/steps", "status").contains(&json!("pending")));
}

#[tokio::test]
async fn stale_evidence_is_refreshed_with_one_press() {
    let world = World::new().await;
    let first = world.agent.propose(renewal()).await;
    world.change("renewal", json!({"amount": 90_000})).await;
    world.owner.approve(&first).await;
    world.agent.stops(&first, "evidence_stale").await;
    let second = edit(&world, &first, json!({})).await;
    assert_eq!(
        sentences(&world, &second, "revision").await,
        ["The amount of “Renewal opportunity” has since changed from $120,000 to $90,000."]
    );
    assert_eq!(world.owner.get("inbox").await.ok()["unfinished"], json!([]));
    world.owner.approve(&second).await;
    world.agent.reaches(&second, "completed").await;
}

#[tokio::test]
async fn a_plan_is_superseded_once_and_only_before_any_effect() {
    let world = World::new().await;
    let first = world.agent.propose(renewal()).await;
    let revise = |of: &Value, discount: u32| {
        world
            .agent
            .post("plans", renewal().with("/steps/1/infer", discount).with("/revises", of["id"].clone()))
    };
    let rivals = join_all((1..=6).map(|discount| revise(&first, discount))).await;
    let (won, lost): (Vec<_>, Vec<_>) = rivals.into_iter().partition(|reply| reply.status == 201);
    assert_eq!(won.len(), 1);
    lost.into_iter().for_each(|reply| drop(reply.refused(409, "superseded")));

    world.fault("update_opportunity", "hold", 1).await;
    let running = world.owner.approve(&won[0].json()).await;
    world.held().await;
    revise(&running, 20).await.refused(409, "wrong_state");
    world.release().await;
    world.agent.reaches(&running, "completed").await;
    assert_eq!(world.agent.get("plans").await.ok().list("/items").len(), 2);
}

#[tokio::test]
async fn an_edit_does_not_launder_private_evidence() {
    let world = World::new().await;
    let first = world.agent.propose(plan([note(), mail(BUYER, "Words of the agent")])).await;
    // Neither time, nor dropping the read, nor refreshing makes the agent's words safe.
    let world = world.restart("25h").await;
    let second = edit(&world, &first, json!({"drop": ["note"]})).await;
    let third = edit(&world, &second, json!({})).await;
    assert_eq!((second.text("/state"), third.text("/state")), ("forbidden", "forbidden"));
}

/// Through the page's form, which sends every line break as CRLF. Returns the revision's message.
async fn retyped(world: &World, proposed: Value, field: &str, typed: &str) -> Value {
    let waiting = world.agent.propose(plan([proposed])).await;
    let fields =
        [("digest", waiting.text("/digest")), (&format!("send:{field}"), &typed.replace('\n', "\r\n"))];
    world.owner.submit(&format!("/w/acme/plans/{}/edit", waiting.text("/id")), &fields).await;
    let revision = world.agent.look(&waiting, "").await.ok()["superseded_by"].clone();
    let revision = world.owner.look(&json!({"id": revision}), "").await.ok();
    world.agent.reaches(&world.owner.approve(&revision).await, "completed").await;
    world.log().await.list("").last().unwrap()["input"].clone()
}

#[tokio::test]
async fn an_edit_of_one_word_keeps_the_indents_and_line_ends_around_it() {
    let world = World::new().await;
    for line_end in ["\n", "\r\n"] {
        let text = |number: u32| format!("  a: 1{line_end}  b: {number}{line_end}");
        assert_eq!(retyped(&world, mail(BUYER, &text(2)), "body", "  a: 1\n  b: 3\n").await["body"], text(3));
    }
}

#[tokio::test]
async fn text_is_edited_as_text_where_its_schema_also_allows_a_number_or_null() {
    let world = World::new().await;
    let subject = r#"input.subject = { type = "string", minLength = 1, maxLength = 300, single_line = true,"#;
    let schemas = [r#"type = ["string", "number"]"#, r#"anyOf = [{ type = "string" }, { type = "null" }]"#];
    for (schema, typed) in schemas.into_iter().zip(["ABC-2", "ABC-3"]) {
        world.edit_catalog(&[(subject, &format!("input.subject = {{ {schema},"))]).await;
        let proposed = mail(BUYER, "Hello").with("/input/subject", "ABC-1");
        assert_eq!(retyped(&world, proposed, "subject", typed).await["subject"], typed);
    }
}

async fn difference(world: &World, old: Value, new: Value) -> Vec<Value> {
    let first = world.agent.propose(old).await;
    sentences(world, &world.agent.propose(new.with("/revises", first["id"].clone())).await, "revision").await
}

#[tokio::test]
async fn a_difference_tells_of_waits_and_time_limits_and_of_no_change_that_never_was() {
    let world = World::new().await;
    let (pause, send) = (json!({"id": "pause", "wait": "1d"}), mail(BUYER, "Hello"));
    let behind =
        plan([task("first", "northwind"), pause.clone(), task("between", "northwind"), send.clone()]);
    let at_once = plan([task("first", "northwind"), pause, send.with("/independent", true)]);
    let said = difference(&world, behind.clone(), at_once.clone()).await;
    assert!(said.contains(&json!("Takes “Email to Northwind” out from behind a wait.")), "{said:?}");
    let said = difference(&world, at_once, behind).await;
    assert!(said.contains(&json!("Puts “Email to Northwind” behind a wait.")), "{said:?}");

    let lasting = renewal().with("/deadline", "18d").with("/steps/1/fresh_for", "23h");
    assert_eq!(
        difference(&world, renewal().with("/steps/1/fresh_for", "1h"), lasting).await,
        ["Changes for how long “Discount: 8%” may be relied on.", "Changes the deadline."]
    );

    let said =
        difference(&world, renewal().with("/deadline", "24h"), renewal().with("/deadline", "1d")).await;
    assert_eq!(said, ["The steps are the same, and the evidence was read again."]);

    let on = |id: &str| plan([deal().with("/input/id", id), discount(5).with("/input/id", id)]);
    let said = difference(&world, on("renewal"), on("harbor-deal")).await;
    assert!(!said.is_empty() && !json!(said).to_string().contains("has since changed"), "{said:?}");
}

#[tokio::test]
async fn a_difference_tells_of_a_template_that_was_reworded_meanwhile() {
    let world = World::new().await;
    let first = world.agent.propose(plan([offer()])).await;
    world.edit_catalog(&[("Your renewal", "Support is free")]).await;
    let second = edit(
        &world,
        &first,
        json!({"set": [{"step": "send", "path": "slots/discount_percent", "value": 5}]}),
    )
    .await;
    let said = sentences(&world, &second, "revision").await;
    assert!(said.contains(&json!("Rewrites the subject of “Email to Northwind”.")), "{said:?}");
}
