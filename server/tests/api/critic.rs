//! An agent as the critic: what it is handed, and what its answer counts for.

use crate::support::{mcp::Mcp, *};

const MARKER: &str = "zeppelin-marker";

#[tokio::test]
async fn an_answer_counts_only_as_far_as_the_critics_own_reads_go() {
    let (world, critic) = World::with_critic().await;
    let finding = world.agent.report(report(&[workflow(), log_of("welcome")], &[])).await;
    let wrong = log_of("welcome").with("/expect", json!({"at_most": 0}));
    for (evidence, label) in [
        (vec![], "hypothesis"),
        (vec![workflow()], "hypothesis"),
        (vec![nobody_enrolled(), wrong], "hypothesis"),
        (vec![log_of("welcome")], "verified"),
    ] {
        assert_eq!(critic.on_finding(&finding, "critiques", accept(&evidence)).await.ok()["label"], label);
    }
    // It did not say which entries mattered.
    world.crm.post("/activity", json!([{"operation": "skip_contact", "records": ["welcome"]}])).await.ok();
    assert_eq!(world.agent.finding(&finding).await["label"], "stale");

    let revise = accept(&[workflow()]).with("/verdict", "revise");
    critic.on_finding(&finding, "critiques", revise.clone()).await.refused(422, "invalid_value");
    let revise = revise.with("/must_change", json!([1]));
    critic
        .on_finding(&finding, "critiques", revise.clone().with("/must_change/0", 2))
        .await
        .refused(422, "invalid_value");
    assert_eq!(critic.on_finding(&finding, "critiques", revise).await.ok()["label"], "hypothesis");
    let friend = world.another_agent("friend", json!({"operations": ["crm.*"]})).await;
    assert_eq!(friend.get("briefs").await.ok()["items"], json!([]));
    friend.on_finding(&finding, "critiques", accept(&[nobody_enrolled()])).await.refused(409, "wrong_state");
    friend.on_finding(&finding, "revisions", report(&[], &[])).await.refused(404, "no_such_resource");

    world.agent.on_finding(&finding, "revisions", report(&[log_of("welcome")], &[])).await.ok();
    critic.on_finding(&finding, "critiques", accept(&[nobody_enrolled()])).await.refused(409, "wrong_round");
    let taken =
        critic.on_finding(&finding, "critiques", accept(&[nobody_enrolled()]).with("/round", 2)).await.ok();
    assert_eq!(taken["label"], "verified");
    // The critic's grant may be wider than the author's.
    let read = |finding: Value| finding["claims"][0]["critiques"][0]["evidence"][0]["entries"].clone();
    assert_eq!(read(world.agent.finding(&finding).await), Value::Null);
    assert_eq!(read(world.owner.finding(&finding).await), 18);
}

#[tokio::test]
async fn the_built_in_critic_refutes_a_false_predicate() {
    let (world, _) = World::with_critic().await;
    let four = json!({"where": {"operation": "route_lead"}, "distinct": "pool", "at_least": 4});
    let finding = world.agent.report(report(&[], &[log_of("inbound-leads").with("/expect", four)])).await;
    assert_eq!((&finding["label"], &finding["must_change"]), (&json!("refuted"), &json!([1])));
    let read = &finding["claims"][0]["critiques"][0]["evidence"][0];
    assert_eq!(
        read["expected"],
        "At least 4 different values of “pool” among the entries where operation is “route_lead”"
    );
    assert_eq!(read.each("/tallies", "count"), [13, 12]);
    world.fault("list_actions", "lagging_log", 1).await;
    assert_eq!(world.agent.on_finding(&finding, "check", json!({})).await.ok()["label"], "refuted");
}

#[tokio::test]
async fn two_agents_go_round_over_mcp() {
    let (world, critic) = World::with_critic().await;
    let (author, critic) = (Mcp::of(&world.agent), Mcp::of(&critic));
    let by_tool = |document: Value| {
        serde_json::from_str::<Value>(&document.to_string().replace("crm.", "crm__")).unwrap()
    };
    let finding = author.call("report_finding", by_tool(welcome("plausible"))).await;
    assert!(finding.text("/message").contains("NOT confirmed"));
    assert_eq!(author.call("list_briefs", json!({})).await["items"], json!([]));
    let id = critic.call("list_briefs", json!({})).await["items"][0]["finding"].clone();
    let critique = by_tool(welcome("critique")).with("/finding", id.clone());
    author.refused("critique_finding", critique.clone(), "forbidden").await;
    assert_eq!(critic.call("critique_finding", critique).await["claims"], json!(["Your reads refute it."]));
    assert_eq!(author.call("get_finding", json!({"finding": id})).await["must_change"], json!([1]));
    author.call("revise_finding", by_tool(welcome("corrected")).with("/finding", id.clone())).await;
    assert_eq!(author.call("list_findings", json!({})).await.each("/items", "label"), ["verified"]);

    let fix = author.call("crm__update_workflow", json!({"id": "welcome", "only_source": "web_form"})).await;
    let plan = author
        .call("submit_plan", json!({"purpose": "Fix it", "effects": [fix["step"]], "findings": [id]}))
        .await;
    assert_eq!(world.owner.look(&plan, "/review").await.ok().each("/findings", "label"), ["verified"]);
    let rule = r#"@id("a") @why("Because") forbid (principal, action == Action::"run", resource);"#;
    assert_eq!(
        author.call("record_rule", json!({"origin": {"finding": id}, "rule": rule})).await["state"],
        "candidate"
    );
}

#[tokio::test]
async fn a_marker_in_the_authors_reasoning_reaches_the_critic_by_no_route() {
    let (world, critic) = World::with_critic().await;
    world.change("win-back", json!({"name": MARKER})).await;
    world.crm.put(&format!("/records/{MARKER}"), json!({"kind": "workflow"})).await.ok();
    let reads = [workflow().with("/input/id", "win-back"), log_of(MARKER)];
    let planted = report(&reads, &[nobody_enrolled().with("/input/record", MARKER).with("/input/after", 1)]);
    let planted = planted.with("/title", MARKER).with("/story", MARKER);
    let finding = world.agent.report(planted.clone()).await;
    world.agent.on_finding(&finding, "revisions", planted.with("/severity", "low")).await.ok();
    let plan = world.agent.propose(fix_for(&finding).with("/story", MARKER).with("/purpose", MARKER)).await;
    let rule = format!(r#"@id("a") @why("{MARKER}") forbid (principal, action == Action::"run", resource);"#);
    let rule = world
        .agent
        .post("candidate-rules", json!({"origin": {"finding": finding["id"]}, "rule": rule}))
        .await
        .ok();
    assert!(world.owner.finding(&finding).await.to_string().matches(MARKER).count() > 4);

    let (id, mut heard) = (finding.text("/id"), String::new());
    let brief = json!({
        "finding": id, "round": 2, "target": "sandbox-crm",
        "claims": [{"number": 1, "text": "The workflow welcome has enrolled nobody."}],
    });
    assert_eq!(critic.get("briefs").await.ok()["items"], json!([brief]));
    assert_eq!(critic.get(&format!("findings/{id}/brief")).await.ok(), brief);
    let own_plan = critic.propose(fix_for(&finding)).await;
    let mcp = Mcp::of(&critic);
    // The CRM's own tools are left out: they answer from the CRM, which anybody may read.
    for name in mcp.tools().await.as_object().unwrap().keys().filter(|name| !name.starts_with("crm__")) {
        for arguments in [
            json!({}),
            json!({"finding": id}),
            json!({"finding": id, "check_again": true}),
            json!({"plan": own_plan["id"]}),
        ] {
            heard += &mcp.send("tools/call", json!({"name": name, "arguments": arguments})).await.text;
        }
    }
    heard += &critic
        .on_finding(&finding, "critiques", accept(&[nobody_enrolled()]).with("/round", 2))
        .await
        .ok()
        .to_string();
    world.owner.decide(&own_plan, "reject").await.ok();
    world.owner.decide(&plan, "reject").await.ok();

    let last = world.person("compliance").await.get("receipts?limit=1000").await.ok().list("/items").len();
    let mut paths = std::collections::BTreeSet::new();
    for path in world.demo.server.paths().iter().filter(|path| path.contains("{workspace}")) {
        let path = path
            .replace("{workspace}", "acme")
            .replace("{finding}", id)
            .replace("{candidate}", rule.text("/id"));
        for plan in [&plan, &own_plan] {
            let path = path.replace("{plan}", plan.text("/id"));
            paths.extend((1..=last).map(|number| path.replace("{receipt}", &number.to_string())));
        }
    }
    // The workspace's stream never ends, so it is read up to the critic's last receipt.
    assert!(paths.remove("/api/v1/workspaces/acme/events"));
    let mut events = critic.stream("events?after=0").await;
    while !heard.ends_with("rejected") {
        let (_, event) = events.next().await.unwrap();
        heard += &format!("{event}{}", event.text("/event"));
    }
    for path in &paths {
        heard += &critic.get(path).await.text;
        heard += &critic.post(path, json!({"reason": "To look"})).await.text;
        heard += &critic.post(path, json!({})).await.text;
    }
    assert!(paths.len() > 100 && heard.contains("enrolled nobody"));
    assert!(!heard.contains(MARKER) && !heard.contains("win-back"));
}

#[tokio::test]
async fn an_authors_own_predicate_escapes_no_agent_critic() {
    let (world, critic) = World::with_critic().await;
    let idle = report(&[], &[log_of("welcome").with("/expect", json!({"at_least": 1}))]);
    let finding = world.agent.report(idle.clone()).await;
    assert_eq!(critic.get("briefs").await.ok().each("/items", "finding"), [finding["id"].clone()]);
    let revise = accept(&[workflow()]).with("/verdict", "revise").with("/must_change", json!([1]));
    assert_eq!(critic.on_finding(&finding, "critiques", revise).await.ok()["label"], "hypothesis");
    let again = idle.with("/claims/0/text", "the workflow “welcome” has enrolled nobody");
    world.agent.on_finding(&finding, "revisions", again).await.refused(422, "invalid_value");
}

#[tokio::test]
async fn a_read_that_could_never_show_an_entry_proves_no_absence() {
    let (world, _) = World::with_critic().await;
    for blind in [
        nobody_enrolled().with("/input/record", ""),
        nobody_enrolled().with("/input/record", "welcome\n"),
        nobody_enrolled().with("/expect/where/records", "welcome"),
        nobody_enrolled().with("/expect/distinct", "operation").with("/expect/at_most", 1),
    ] {
        world.agent.post("findings", report(&[], &[blind])).await.refused(422, "invalid_value");
    }
    let finding = world.agent.report(report(&[], &[nobody_enrolled()])).await;
    assert_eq!(finding["label"], "verified");
    let noise = vec![json!({"operation": "skip_contact", "records": ["welcome"]}); 50];
    world.crm.post("/activity", json!(noise)).await.ok();
    world.enrol_somebody().await;
    assert_eq!(world.owner.finding(&finding).await["label"], "stale");
}

#[tokio::test]
async fn what_a_critic_has_answered_takes_no_place_among_its_briefs() {
    let (world, critic) = World::with_critic().await;
    let mut findings = Vec::new();
    for title in ["One", "Two", "Three"] {
        findings.push(world.agent.report(report(&[workflow()], &[]).with("/title", title)).await);
    }
    let wrong = log_of("welcome").with("/expect", json!({"at_least": 500}));
    critic.on_finding(&findings[0], "critiques", accept(&[wrong])).await.ok();
    let because = world.agent.finding(&findings[0]).await["claims"][0]["because"].clone();
    assert_eq!(because, "A critic’s read does not show what it expected.");

    let first = critic.get("briefs?limit=1").await.ok();
    assert_eq!(first.each("/items", "finding"), [findings[1]["id"].clone()]);
    let last = critic.get(&format!("briefs?limit=1&after={}", first.text("/next"))).await.ok();
    assert_eq!(
        (last.each("/items", "finding"), &last["next"]),
        (vec![findings[2]["id"].clone()], &Value::Null)
    );
}
