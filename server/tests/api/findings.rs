//! Findings: labels that only the server gives, logs that cannot prove an absence, and staleness.

use futures_util::future::join_all;

use crate::support::*;

fn standing(finding: &Value) -> (&str, Option<&str>) {
    (finding.text("/label"), finding["severity"].as_str())
}

#[tokio::test]
async fn a_claim_from_configuration_is_refuted_from_the_log_and_verified_once_corrected() {
    let (world, critic) = World::with_critic().await;
    for scenario in findings_script().list("/scenarios") {
        let finding = world.agent.report(scenario["plausible"].clone()).await;
        let qualified = format!("{} if confirmed", scenario.text("/plausible/severity"));
        assert_eq!(standing(&finding), ("hypothesis", Some(&*qualified)));
        assert_eq!(finding["claims"][0]["evidence"][0]["source"], "configuration");

        critic.on_finding(&finding, "critiques", scenario["critique"].clone()).await.ok();
        let refuted = world.agent.finding(&finding).await;
        assert_eq!((standing(&refuted), &refuted["must_change"]), (("refuted", None), &json!([1])));
        assert_eq!(
            refuted.list("/claims/0/critiques").last().unwrap()["note"],
            scenario["critique"]["checks"][0]["note"]
        );
        assert_eq!(world.agent.report(scenario["plausible"].clone()).await["label"], "refuted");
        let retitled = scenario["plausible"].clone().with("/title", "The same again");
        world.agent.on_finding(&finding, "revisions", retitled).await.refused(422, "invalid_value");

        let verified =
            world.agent.on_finding(&finding, "revisions", scenario["corrected"].clone()).await.ok();
        assert_eq!(standing(&verified), ("verified", scenario["corrected"]["severity"].as_str()));
        let again = world.agent.on_finding(&finding, "revisions", scenario["corrected"].clone()).await.ok();
        assert_eq!(
            (&again["round"], &again["earlier_rounds"][0]["claims"][0]["label"]),
            (&json!(2), &json!("refuted"))
        );
    }
    assert_eq!(world.owner.get("findings?label=verified").await.ok().list("/items").len(), 3);
    assert_eq!(world.writes().await, NOTHING);
    Auditor::of(&world).await.finds_the_log_whole().await;
}

#[tokio::test]
async fn an_agent_cannot_set_or_raise_a_label_and_a_hypothesis_has_no_bare_severity() {
    let (world, _) = World::with_critic().await;
    for place in ["/label", "/claims/0/label", "/claims/0/evidence/0/output", "/claims/0/evidence/0/source"] {
        let forged = report(&[workflow()], &[]).with(place, "verified");
        world.agent.post("findings", forged).await.refused(422, "unknown_field");
    }
    assert_eq!(world.agent.report(report(&[], &[])).await["label"], "question");
    let enabled = workflow().with("/expect", json!({"fields": {"enabled": true}}));
    assert_eq!(world.agent.report(report(&[], &[enabled])).await["label"], "hypothesis");
    let mut half_proved = report(&[], &[nobody_enrolled()]);
    half_proved = half_proved.with("/claims/-", json!({"text": "So we lose a million a year."}));
    assert_eq!(world.agent.report(half_proved).await.each("/claims", "label"), ["verified", "question"]);

    let own_log = report(&[workflow(), log_of("welcome")], &[]);
    let repeats = join_all((0..4).map(|_| world.agent.report(own_log.clone()))).await;
    let finding = &repeats[0];
    assert!(repeats.iter().all(|other| other["id"] == finding["id"] && other["label"] == "hypothesis"));
    world
        .agent
        .on_finding(finding, "critiques", accept(&[nobody_enrolled()]))
        .await
        .refused(403, "forbidden");
    world
        .owner
        .on_finding(finding, "critiques", accept(&[nobody_enrolled()]))
        .await
        .refused(403, "forbidden");

    let (id, compliance) = (finding.text("/id"), world.person("compliance").await);
    let plan = world.agent.propose(fix_for(finding)).await;
    let (pages, plan) = (["findings".to_owned(), format!("findings/{id}")], plan.text("/id"));
    let mut shown = String::new();
    for path in pages.iter().flat_map(|page| [page.clone(), format!("/w/acme/{page}")]) {
        let text = world.owner.get(&path).await.text;
        assert!(text.contains("critical if confirmed"), "{path}");
        shown += &text;
    }
    shown += &world.owner.get(&format!("/w/acme/plans/{plan}")).await.text;
    for path in [
        "receipts/export",
        "receipts/export.csv",
        &format!("plans/{plan}/bundle"),
        &format!("plans/{plan}/review"),
    ] {
        let reply = compliance.get(path).await;
        assert_eq!(reply.status, 200);
        shown += &reply.text;
    }
    assert!(!shown.replace("critical if confirmed", "").contains("critical"));
}

#[tokio::test]
async fn what_would_hold_whatever_happened_is_refused_with_its_place() {
    let (world, _) = World::with_critic().await;
    let of_log = |expect| log_of("welcome").with("/expect", expect);
    let write = json!({"call": "crm.delete_contact", "input": {"id": "northwind-buyer"}, "expect": {}});
    for (predicate, code, place) in [
        (log_of("welcome"), "missing_field", "/expect"),
        (of_log(json!({"at_least": 0})), "invalid_value", "/expect/at_least"),
        (
            of_log(json!({"where": {"op": "enrol_contact"}, "at_most": 0})),
            "unknown_field",
            "/expect/where/op",
        ),
        (
            of_log(json!({"where": {"operation": "enroll"}, "at_most": 0})),
            "invalid_value",
            "/expect/where/operation",
        ),
        (of_log(json!({"distinct": "pol", "at_most": 2})), "unknown_field", "/expect/distinct"),
        (of_log(json!({"since": "2999-01-01T00:00:00Z", "at_most": 0})), "invalid_value", "/expect/since"),
        (workflow().with("/expect", json!({"at_most": 0})), "invalid_value", "/expect"),
        (nobody_enrolled().with("/input/record", "welcom"), "not_found", "/input"),
        (write, "invalid_value", "/call"),
        (nobody_enrolled().with("/call", "crm.nothing"), "unknown_operation", "/call"),
    ] {
        let problem = world.agent.post("findings", report(&[], &[predicate])).await.refused(422, code);
        assert_eq!(problem.text("/pointer"), format!("/claims/0/predicates/0{place}"));
    }
    let missing = workflow().with("/input/id", "nothing");
    world.agent.post("findings", report(&[missing], &[])).await.refused(422, "not_found");
    world.agent.post("findings", report(&vec![workflow(); 61], &[])).await.refused(422, "limit_exceeded");
    let narrow = world.another_agent("narrow", json!({"operations": ["crm.get_workflow"]})).await;
    narrow.post("findings", report(&[], &[nobody_enrolled()])).await.refused(403, "forbidden");
    world.person("manager").await.post("stop", json!({"reason": "A drill"})).await.ok();
    world.agent.post("findings", report(&[workflow()], &[])).await.refused(409, "stopped");
    assert_eq!(
        (world.owner.get("findings").await.ok()["items"].clone(), world.writes().await),
        (json!([]), vec![])
    );
}

#[tokio::test]
async fn a_capped_lagging_or_narrowed_log_cannot_prove_that_nothing_happened() {
    let (world, critic) = World::with_critic().await;
    let gap = |finding: &Value| {
        (finding["label"].clone(), finding["claims"][0]["critiques"][0]["evidence"][0]["gap"].clone())
    };
    for (fault, expected) in [("capped_log", "capped"), ("lagging_log", "lagging")] {
        world.fault("list_actions", fault, 3).await;
        let finding = world.agent.report(report(&[], &[nobody_enrolled()]).with("/title", fault)).await;
        assert_eq!(gap(&finding), (json!("hypothesis"), json!(expected)));
        for read in [nobody_enrolled(), log_of("welcome")] {
            assert_eq!(
                critic.on_finding(&finding, "critiques", accept(&[read])).await.ok()["label"],
                "hypothesis"
            );
        }
        assert_eq!(world.owner.on_finding(&finding, "check", json!({})).await.ok()["label"], "verified");
    }
    for (field, value, expected) in [("limit", 5, "capped"), ("after", 900, "partial")] {
        let read = nobody_enrolled().with(&format!("/input/{field}"), value);
        assert_eq!(
            gap(&world.agent.report(report(&[], &[read])).await),
            (json!("hypothesis"), json!(expected))
        );
    }
    let blinkered = json!({"operations": ["crm.*"], "fields": {"crm.list_actions": ["items"]}});
    let finding =
        world.another_agent("blinkered", blinkered).await.report(report(&[], &[nobody_enrolled()])).await;
    assert_eq!(gap(&finding), (json!("hypothesis"), json!("partial")));

    let skips = json!({"where": {"operation": "skip_contact"}, "at_least": 5});
    let happened = log_of("welcome").with("/input/limit", 5).with("/expect", skips);
    assert_eq!(
        gap(&world.agent.report(report(&[], &[happened])).await),
        (json!("verified"), json!("capped"))
    );
}

#[tokio::test]
async fn a_verified_label_goes_stale_with_its_evidence() {
    let (world, critic) = World::with_critic().await;
    let finding = world.agent.report(report(&[workflow()], &[nobody_enrolled()])).await;
    world.crm.post("/activity", json!([{"operation": "skip_contact", "records": ["welcome"]}])).await.ok();
    assert_eq!(standing(&world.owner.finding(&finding).await), ("verified", Some("critical")));
    world.fault("list_actions", "lagging_log", 1).await;
    assert_eq!(world.owner.finding(&finding).await["is_unconfirmed"], true);

    let world = world.restart("8d").await;
    let critic =
        world.anybody.with_header("authorization", critic.headers["authorization"].to_str().unwrap());
    assert_eq!(world.owner.get("findings?label=verified").await.ok()["items"], json!([]));
    assert_eq!(standing(&world.owner.finding(&finding).await), ("stale", Some("critical if confirmed")));
    assert_eq!(critic.get("briefs").await.ok().each("/items", "finding"), [finding["id"].clone()]);
    assert_eq!(world.agent.on_finding(&finding, "check", json!({})).await.ok()["label"], "verified");

    world.change("welcome", json!({"enabled": false})).await;
    assert_eq!(world.owner.finding(&finding).await["label"], "stale");
    world.change("welcome", json!({"enabled": true})).await;
    assert_eq!(world.owner.finding(&finding).await["label"], "stale");
    let afresh =
        world.agent.on_finding(&finding, "revisions", report(&[workflow()], &[nobody_enrolled()])).await.ok();
    assert_eq!((&afresh["label"], &afresh["round"]), (&json!("verified"), &json!(2)));

    // Nobody opens it this time: the server notices by itself.
    let compliance = world.person("compliance").await;
    let last = compliance.get("receipts?limit=1000").await.ok().list("/items").len();
    let mut receipts = world.person("admin").await.stream(&format!("events?after={last}")).await;
    world.enrol_somebody().await;
    world.pass("11m");
    assert_eq!(receipts.next().await.unwrap().1["event"], "finding_stale");
    assert_eq!(world.owner.on_finding(&finding, "check", json!({})).await.ok()["label"], "stale");
}
