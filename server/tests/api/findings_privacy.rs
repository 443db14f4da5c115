//! Withholding and erasure, as they apply to findings.

use crate::support::*;

const RAVI: &str = "ravi@acme.example";

async fn all_that_is_shown(person: &Client, finding: &Value) -> String {
    let mut shown = String::new();
    for page in ["findings", &format!("findings/{}", finding.text("/id")), "receipts"] {
        for path in [page.to_owned(), format!("/w/acme/{page}")] {
            let reply = person.get(&path).await;
            assert_eq!(reply.status, 200, "{path}");
            shown += &reply.text;
        }
    }
    shown
}

#[tokio::test]
async fn compliance_staff_see_labels_and_no_prose() {
    let (world, critic) = World::with_critic().await;
    let finding = world.agent.report(welcome("plausible").with("/title", "<b>Imported</b> contacts")).await;
    critic.on_finding(&finding, "critiques", welcome("critique")).await.ok();
    let to_owner = all_that_is_shown(&world.owner, &finding).await;
    let to_compliance = all_that_is_shown(&world.person("compliance").await, &finding).await;
    for words in [
        "&lt;b&gt;Imported",
        "every new contact",
        "should set it off",
        "was skipped",
        "legacy_form",
        "skip_contact",
    ] {
        assert!(to_owner.contains(words) && !to_compliance.contains(words), "{words}");
    }
    assert!(to_compliance.contains("Refuted"));
}

#[tokio::test]
async fn what_derives_from_private_evidence_is_withheld_and_exposes_its_critic() {
    let (world, critic) = World::with_critic().await;
    let secret = world.crm.get("/records/confidence").await.ok().text("/body").to_owned();
    let read = json!({"call": "crm.get_note", "input": {"id": "confidence"}});
    let private = report(&[read], &[])
        .with("/title", "Zeppelin")
        .with("/claims/0/text", "Zeppelin trouble at the account");
    let (finding, manager) = (world.agent.report(private).await, world.person("manager").await);
    let start: String =
        secret.chars().take_while(|letter| letter.is_alphabetic() || *letter == ' ').take(30).collect();
    assert!(start.len() > 10 && !finding.to_string().contains(&start));
    for person in [&world.owner, &manager] {
        let shown = all_that_is_shown(person, &finding).await;
        assert!(!shown.contains("Zeppelin") && !shown.contains(&start));
    }
    let reason = json!({"reason": "To judge it"});
    let to_owner = world.owner.on_finding(&finding, "reveal", reason.clone()).await.ok();
    assert!(to_owner["title"] == "Zeppelin" && !to_owner.to_string().contains(&start));
    let to_manager = manager.on_finding(&finding, "reveal", reason).await.ok();
    assert!(to_manager.to_string().contains(&start));
    assert_eq!(manager.get(&format!("receipts/{}", to_manager["receipt"])).await.ok()["event"], "revealed");

    let unfit = [
        json!({"operations": ["crm.list_actions"]}),
        json!({"operations": ["crm.*"], "subjects": ["harbor"]}),
    ];
    for (id, grant) in ["no-notes", "one-account"].into_iter().zip(unfit) {
        let other = world.another_agent(id, grant).await;
        assert_eq!(other.get("briefs").await.ok()["items"], json!([]));
        other.get(&format!("findings/{}/brief", finding.text("/id"))).await.refused(404, "no_such_resource");
    }
    assert_eq!(critic.propose(plan([mail(BUYER, "Hello")])).await["state"], "awaiting_approval");
    assert!(critic.get("briefs").await.text.contains("Zeppelin trouble"));
    for agent in [&critic, &world.agent] {
        assert_eq!(agent.propose(plan([mail(BUYER, "Hello again")])).await["state"], "forbidden");
    }
    let rule = format!(r#"@id("a") @why({secret:?}) forbid (principal, action == Action::"run", resource);"#);
    let refusal = world
        .agent
        .post("candidate-rules", json!({"origin": {"finding": finding["id"]}, "rule": rule}))
        .await;
    assert_eq!(refusal.refused(422, "invalid_value")["detail"], "The rule repeats private text.");
}

#[tokio::test]
async fn erasure_holds_and_retention_reach_findings() {
    let (world, critic) = World::with_critic().await;
    let (scenario, compliance) =
        (findings_script()["scenarios"][2].clone(), world.person("compliance").await);
    let about = |address| json!({"address": address, "reason": "Request 17"});
    let finding = world.agent.report(scenario["plausible"].clone()).await;
    critic.on_finding(&finding, "critiques", scenario["critique"].clone()).await.ok();
    world.agent.on_finding(&finding, "revisions", scenario["corrected"].clone()).await.ok();
    let unrelated = world.agent.report(welcome("corrected")).await;
    let found = compliance.post("personal-data/find", json!({"address": RAVI})).await.ok();
    assert_eq!(found.each("/findings", "finding"), [finding["id"].clone()]);
    let words = [RAVI, "keeps Ravi", "refused nothing", "would explain it"];
    let remains = Remains::of(&world).await;
    assert_eq!(remains.traces(&world, &words).await, words);

    // The team's settings, which the first round read, name her too.
    compliance.post("holds", about("dana@acme.example")).await.ok();
    assert_eq!(compliance.post("personal-data/erase", about(RAVI)).await.ok()["findings_on_hold"], 1);
    compliance.delete("holds", about("dana@acme.example")).await;
    assert_eq!(compliance.post("personal-data/erase", about(RAVI)).await.ok()["findings"], 1);
    assert_eq!(remains.traces(&world, &words).await, NOTHING);
    let erased = world.owner.finding(&finding).await;
    assert_eq!((&erased["label"], &erased["is_erased"]), (&json!("stale"), &json!(true)));
    assert!(all_that_is_shown(&world.owner, &finding).await.contains("were erased"));
    world
        .agent
        .on_finding(&finding, "revisions", scenario["corrected"].clone())
        .await
        .refused(409, "wrong_state");
    assert_eq!(world.owner.finding(&unrelated).await["label"], "verified");

    compliance.put("retention", json!({"days": 1, "reason": "Policy"})).await.ok();
    let last = compliance.get("receipts?limit=1000").await.ok().list("/items").len();
    let world = world.restart("2d").await;
    let mut receipts = world.person("admin").await.stream(&format!("events?after={last}")).await;
    world.pass("11m");
    while receipts.next().await.unwrap().1["finding"]["id"] != unrelated["id"] {}
    assert_eq!(world.owner.finding(&unrelated).await["title"], Value::Null);
    Auditor::of(&world).await.finds_the_log_whole().await;
}
