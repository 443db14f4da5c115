//! Bad input gets a problem document that names the step, the field and the fix, and nothing is written.

use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn a_bad_proposal_is_refused_at_its_place() {
    let world = World::new().await;
    let due = |text: &str| renewal().with("/steps/-", task("task", "northwind").with("/input/due", text));
    let two_sources = renewal()
        .with("/steps/-", call("account", "get_account", json!({"id": "northwind"})))
        .with("/steps/1/derived_from", json!(["deal", "account"]));
    let open = json!({"$within": {"minimum": 0, "maximum": 10}});
    let driven = || renewal().with("/driver", "agent");
    let cases = [
        (renewal().with("/steps/2/after", json!(["send"])), "cycle", "send", "/steps/3/after"),
        (renewal().with("/steps/3/after", json!(["nothing"])), "unknown_step", "send", "/steps/3/after"),
        (renewal().with("/steps/3/colour", "red"), "unknown_field", "send", "/steps/3/colour"),
        (renewal().with("/steps/2/input/colour", "red"), "unknown_field", "update", "/steps/2/input/colour"),
        (renewal().with("/steps/3/call", "crm.send_fax"), "unknown_operation", "send", "/steps/3/call"),
        (renewal().with("/steps/0/input/id", "no-such-deal"), "not_found", "deal", "/steps/0/input/id"),
        (
            renewal().with("/steps/2/input/id", "../accounts/northwind"),
            "not_found",
            "update",
            "/steps/2/input/id",
        ),
        (renewal().with("/steps/2/input/id", ".."), "not_found", "update", "/steps/2/input/id"),
        (renewal().with("/steps/2/input/id", "northwind"), "not_found", "update", "/steps/2/input/id"),
        (due("2030-01-31T09:00:00"), "missing_time_zone", "task", "/steps/4/input/due"),
        (due("2030-01-31"), "missing_time_zone", "task", "/steps/4/input/due"),
        (due("01/02/2030"), "invalid_value", "task", "/steps/4/input/due"),
        (
            renewal().with("/steps/1/infer", 9_007_199_254_740_993_u64),
            "unsafe_integer",
            "discount",
            "/steps/1/infer",
        ),
        (renewal().with("/steps/1/infer", 101), "invalid_value", "update", "/steps/2/input/discount_percent"),
        (
            renewal().with("/steps/1/derived_from", json!([])),
            "missing_field",
            "discount",
            "/steps/1/derived_from",
        ),
        (
            renewal().with("/steps/3/input", json!({"to": [BUYER], "subject": "Hello"})),
            "missing_field",
            "send",
            "/steps/3/input/body",
        ),
        (
            renewal().with("/steps/2/input", json!({"id": "renewal"})),
            "missing_field",
            "update",
            "/steps/2/input",
        ),
        (
            renewal().with("/steps/3/input/subject", "Hello\r\nBcc: x@y.example"),
            "invalid_value",
            "send",
            "/steps/3/input/subject",
        ),
        (
            renewal().with("/steps/3/input/to", json!(["a@b.example, c@d.example"])),
            "invalid_value",
            "send",
            "/steps/3/input/to",
        ),
        (
            renewal().with("/steps/3/input/to", json!([["a@b.example"]])),
            "invalid_value",
            "send",
            "/steps/3/input/to",
        ),
        (renewal().with("/steps/3/id", "deal"), "duplicate_step", "deal", "/steps/3/id"),
        (two_sources, "join_required", "discount", "/steps/1/join"),
        (
            renewal().with("/steps/2/input/discount_percent", json!({"$from": "deal/margin"})),
            "invalid_reference",
            "update",
            "/steps/2/input/discount_percent",
        ),
        (
            renewal().with("/steps/2/input/discount_percent", open.clone()),
            "invalid_reference",
            "update",
            "/steps/2/input/discount_percent",
        ),
        (
            driven().with("/steps/3/input/to", json!({"$within": {"enum": [[BUYER]]}})),
            "invalid_reference",
            "send",
            "/steps/3/input/to",
        ),
        (
            driven().with("/steps/3/input/body", json!({"$within": {"enum": ["a", "b"]}})),
            "invalid_reference",
            "send",
            "/steps/3/input/body",
        ),
        (
            driven().with("/steps/2/input/id", json!({"$within": {"enum": ["renewal"]}})),
            "invalid_reference",
            "update",
            "/steps/2/input/id",
        ),
        (
            renewal().with("/steps/3/input/body", json!({"$from": "update/id"})),
            "invalid_reference",
            "send",
            "/steps/3/input/body",
        ),
        (
            renewal().with("/steps/3", offer().with("/input/slots/sign_by", "whenever you like")),
            "invalid_value",
            "send",
            "/steps/3/input/slots/sign_by",
        ),
        (
            renewal().with("/steps/3", offer().with("/input/body", "My own words")),
            "unknown_field",
            "send",
            "/steps/3/input/body",
        ),
        (renewal().with("/budget", json!({"effects": {"message": 0}})), "over_budget", "send", "/budget"),
    ];
    for (proposal, code, step, pointer) in cases {
        let problem = world.agent.post("plans", proposal).await.refused(422, code);
        assert_eq!((problem.text("/step"), problem.text("/pointer")), (step, pointer), "{problem}");
    }
    let twice =
        renewal().to_string().replace("\"subject\":\"Your renewal\"", "\"subject\":\"a\",\"subject\":\"b\"");
    let problem = world.agent.raw(Method::POST, "plans", twice).await.refused(422, "duplicate_key");
    assert_eq!((problem.text("/step"), problem.text("/field")), ("send", "subject"));
    world.agent.post("plans", renewal().with("/subject", "harbor")).await.refused(422, "subject_mismatch");

    assert_eq!(world.writes().await, NOTHING);
    assert!(world.agent.get("plans").await.ok().list("/items").is_empty());
}

#[tokio::test]
async fn what_is_past_a_limit_or_malformed_is_refused() {
    let world = World::new().await;
    let post = |body: Vec<u8>| world.agent.raw(Method::POST, "plans", body);
    post(b"{\"purpose\": ".to_vec()).await.refused(400, "invalid_json");
    post(b"{\"purpose\": \"\xff\"}".to_vec()).await.refused(400, "invalid_json");
    post(b"[]".to_vec()).await.refused(422, "invalid_value");
    post(vec![b'['; 10_000]).await.refused(422, "limit_exceeded");
    post(vec![b' '; (4 << 20) + 1]).await.refused(413, "too_large");
    world
        .agent
        .post("plans", plan((0..1_001).map(|n| task(&format!("t{n}"), "northwind"))))
        .await
        .refused(422, "limit_exceeded");
    world.agent.get("plans?state=happy").await.refused(422, "invalid_value");
    world.agent.get("plans/pl_0?wait=-1").await.refused(422, "invalid_value");
    for path in ["plans/pl_0", "plans/%00", "plans/%ff", "nothing", "/api/v1/schemas/nothing"] {
        world.agent.get(path).await.refused(404, "no_such_resource");
    }
    world.agent.put("plans", json!({})).await.refused(405, "method_not_allowed");
}

#[tokio::test]
async fn a_proposal_as_editors_save_it_is_the_same_proposal() {
    let world = World::new().await;
    let clean = world.agent.propose(renewal()).await;
    let pretty = serde_json::to_string_pretty(&renewal())
        .unwrap()
        .replace('\n', "\r\n")
        .replace("\"infer\": 8", "\"infer\": 8.0")
        .replace(BUYER, " Buyer@Northwind.EXAMPLE");
    assert_eq!(
        world.agent.raw(Method::POST, "plans", format!("\u{feff}{pretty}\r\n\r\n")).await.ok()["id"],
        clean["id"]
    );
}

#[tokio::test]
async fn a_system_that_is_down_refuses_the_whole_proposal() {
    let world = World::new().await;
    world.fault("get_opportunity", "unavailable", 1).await;
    assert_eq!(world.agent.post("plans", renewal()).await.refused(503, "unavailable")["step"], "deal");
    world.fault("get_opportunity", "wrong_record", 1).await;
    world.agent.post("plans", renewal()).await.refused(422, "not_found");
}

#[tokio::test]
async fn sealing_says_when_nobody_could_approve() {
    let world = World::new().await;
    world.change("harbor", json!({"owner": "stranger@acme.example"})).await;
    world.agent.post("plans", plan([task("task", "harbor")])).await.refused(422, "no_reviewer");
    // The only manager owns this account, and cannot be both of two people.
    world.change("northwind", json!({"owner": "manager@acme.example"})).await;
    world
        .agent
        .post("plans", plan([call("drop", "delete_contact", json!({"id": "northwind-finance"}))]))
        .await
        .refused(422, "no_reviewer");
}

#[tokio::test]
async fn a_subject_is_checked_even_where_the_plan_touches_no_account() {
    let world = World::new().await;
    for step in
        [call("flow", "get_workflow", json!({"id": "welcome"})), mail("someone@elsewhere.example", "Hello")]
    {
        let stated = plan([step.clone()]).with("/subject", "northwind");
        let problem = world.agent.post("plans", stated).await.refused(422, "subject_mismatch");
        assert!(problem["pointer"] == "/subject" && problem.text("/fix").starts_with("Leave `subject` out"));
        world.agent.propose(plan([step])).await;
    }
}

#[tokio::test]
async fn a_record_that_a_plan_creates_is_changed_in_a_second_plan() {
    let world = World::new().await;
    let close = |id: Value| call("close", "update_task", json!({"id": id, "status": "done"}));
    let both = plan([task("task", "northwind"), close(json!({"$from": "task/id"}))]);
    let problem = world.agent.post("plans", both).await.refused(422, "invalid_reference");
    assert!(problem["pointer"] == "/steps/1/input/id" && problem.text("/fix").contains("second plan"));

    let first =
        world.agent.reaches(&world.approved(plan([task("task", "northwind")])).await, "completed").await;
    let created =
        first.list("/steps").iter().find(|step| step["id"] == "task").unwrap()["output"]["id"].clone();
    world.agent.reaches(&world.approved(plan([close(created)])).await, "completed").await;
    assert_eq!(world.writes().await, ["create_task", "update_task"]);
}

#[tokio::test]
async fn an_inference_that_names_no_limit_keeps_within_the_longest() {
    let world = World::new().await;
    world.configure(&[], r#"inference_fresh_at_most = "1h""#, |_| None).await;
    world.agent.post("plans", renewal()).await.refused(422, "limit_exceeded");
    let plan = world.agent.propose(renewal().with("/steps/1/fresh_for", Value::Null)).await;
    world.pass("61m");
    world.agent.stops(&world.owner.approve(&plan).await, "evidence_stale").await;
}

#[test]
fn a_setting_out_of_range_is_refused_by_name() {
    for setting in [
        "most_tries = 0",
        "most_tries = 11",
        "repeated_words = 4",
        "repeated_words = 21",
        "repeats_answered_for = '0s'",
    ] {
        let error = engine::Settings::parse(setting).unwrap_err().to_string();
        assert!(error.contains(setting.split(' ').next().unwrap()), "{error}");
    }
}

#[tokio::test]
async fn a_record_cannot_be_used_once_its_plan_has_removed_it() {
    let world = World::new().await;
    let merge =
        |kept: &str| call("merge", "merge_contacts", json!({"id": kept, "duplicate_id": "quarry-finance"}));
    let delete = |id: &str| call("delete", "delete_contact", json!({"id": id}));
    for (steps, pointer) in [
        (vec![merge("quarry-buyer"), delete("quarry-finance")], "/steps/1/input/id"),
        (vec![delete("quarry-buyer"), merge("quarry-buyer")], "/steps/1/input/id"),
        (vec![merge("quarry-finance")], "/steps/0/input/id"),
    ] {
        let problem = world.agent.post("plans", plan(steps)).await.refused(422, "invalid_reference");
        assert_eq!(problem["pointer"], pointer);
    }
    world.agent.propose(plan([merge("quarry-buyer"), delete("quarry-buyer")])).await;
}

#[tokio::test]
async fn an_optional_value_is_read_as_its_plain_form_is() {
    let world = World::new().await;
    let sloppy = plan([mail(BUYER, "Hello").with("/input/cc", Value::Null)])
        .with("/deadline", "2999-03-01T09:00:00Z ");
    world.agent.propose(sloppy).await;
    let dangling = mail(BUYER, "Hello").with("/input/task_id", json!({"$from": "task/id/"}));
    world
        .agent
        .post("plans", plan([task("task", "northwind"), dangling]))
        .await
        .refused(422, "invalid_reference");

    let due = r#"input.due = { type = "string", format = "date-time", required = true }"#;
    let optional = r#"input.due = { anyOf = [{ type = "string", format = "date-time" }, { type = "null" }] }
        input.priority = { anyOf = [{ enum = ["low", "high"] }, { type = "null" }] }"#;
    world.edit_catalog(&[(due, optional)]).await;
    let with =
        |field: &str, value: &str| plan([task("task", "northwind").with(&format!("/input/{field}"), value)]);
    world.agent.post("plans", with("due", "2030-01-31 09:00")).await.refused(422, "missing_time_zone");
    let problem = world.agent.post("plans", with("priority", "urgent")).await.refused(422, "invalid_value");
    assert!(problem.text("/fix").contains("`high`"), "{problem}");
}
