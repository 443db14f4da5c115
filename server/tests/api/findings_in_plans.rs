//! Plans that cite findings: the policy, the review and the gate.

use crate::support::*;

fn verdict(plan: &Value) -> (&str, &str) {
    (plan.text("/verdict/requirement"), plan.text("/verdict/rules/0/id"))
}

#[tokio::test]
async fn the_label_decides_who_approves() {
    let (world, critic) = World::with_critic().await;
    world.agent.post("plans", fix_for(&json!({"id": "fi_none"}))).await.refused(422, "invalid_reference");
    let finding = world.agent.report(welcome("plausible")).await;
    let (hasty, manager) = (world.agent.propose(fix_for(&finding)).await, world.person("manager").await);
    assert_eq!(verdict(&hasty), ("owner_and_manager", "rests-on-hypothesis"));
    let cited = json!([{"id": finding["id"], "round": 1, "label": "hypothesis"}]);
    assert_eq!(world.owner.look(&hasty, "/manifest").await.ok()["findings"], cited);

    critic.on_finding(&finding, "critiques", welcome("critique")).await.ok();
    let review = world.owner.look(&hasty, "/review").await.ok();
    assert_eq!(
        (review.text("/findings/0/label"), review.text("/findings/0/finding/label")),
        ("hypothesis", "refuted")
    );
    assert_eq!(
        verdict(&world.agent.propose(fix_for(&finding)).await),
        ("forbidden", "rests-on-refuted-finding")
    );
    world.owner.approve(&hasty).await;
    manager.approve(&hasty).await;
    assert_eq!(world.agent.stops(&hasty, "evidence_stale").await["stop"]["cause"], "finding_changed");
    assert_eq!(world.writes().await, NOTHING);

    world.agent.on_finding(&finding, "revisions", welcome("corrected")).await.ok();
    // Its first effect makes the finding stale, which must not stop the others.
    let fix = world
        .agent
        .propose(
            fix_for(&finding)
                .with("/steps/-", task("tell", "northwind"))
                .with("/steps/-", task("too", "harbor")),
        )
        .await;
    assert_eq!(verdict(&fix), ("owner", "owner-approves"));
    world.fault("create_task", "hold", 1).await;
    world.owner.approve(&fix).await;
    world.held().await;
    assert_eq!(world.owner.finding(&finding).await["label"], "stale");
    world.release().await;
    assert_eq!(world.agent.reaches(&fix, "completed").await["verification"], "passed");
    assert_eq!(world.writes().await, ["update_workflow", "create_task", "create_task"]);
    assert_eq!(
        world.owner.finding(&finding).await.each("/plans", "state"),
        ["completed", "forbidden", "stopped"]
    );
}

#[tokio::test]
async fn the_gate_reads_a_verified_findings_evidence_again() {
    let (world, _) = World::with_critic().await;
    let finding = world.agent.report(welcome("corrected")).await;
    world.fault("list_actions", "lagging_log", 1).await;
    world.agent.post("plans", fix_for(&finding)).await.refused(503, "unavailable");
    let fix = world.agent.propose(fix_for(&finding)).await;
    world.enrol_somebody().await;
    world.owner.approve(&fix).await;
    assert_eq!(world.agent.stops(&fix, "evidence_stale").await["stop"]["cause"], "finding_changed");
    assert_eq!(world.writes().await, NOTHING);
    assert_eq!(
        verdict(&world.agent.propose(fix_for(&finding)).await),
        ("owner_and_manager", "rests-on-hypothesis")
    );
}

#[tokio::test]
async fn a_policy_can_require_a_verified_finding_about_the_very_record() {
    let (world, _) = World::with_critic().await;
    let rule = r#"@id("evidence-first") forbid (principal, action == Action::"run", resource == Operation::"crm.update_workflow")
        unless { context.verified_finding };"#;
    let change = json!({"set_policy": {"text": format!("{}{rule}", engine::DEFAULT_POLICY)}});
    world.person("admin").await.post("changes", change).await.ok();
    let verified = world.agent.report(welcome("corrected")).await;
    let hypothesis = world.agent.report(welcome("plausible")).await;
    // It reads the workflow's settings, and another record's log.
    let enabled = workflow().with("/expect", json!({"fields": {"enabled": true}}));
    let elsewhere = world
        .agent
        .report(report(&[], &[enabled, nobody_enrolled().with("/input/record", "win-back")]))
        .await;
    assert_eq!(elsewhere["label"], "verified");
    for proposal in
        [fix_for(&verified).with("/findings", json!([])), fix_for(&hypothesis), fix_for(&elsewhere)]
    {
        assert_eq!(verdict(&world.agent.propose(proposal).await), ("forbidden", "evidence-first"));
    }
    assert_eq!(verdict(&world.agent.propose(fix_for(&verified)).await), ("owner", "owner-approves"));
}

#[tokio::test]
async fn an_owner_sees_a_finding_once_a_plan_of_theirs_cites_it() {
    let (world, _) = World::with_critic().await;
    let (finding, other) =
        (world.agent.report(welcome("corrected")).await, world.person("second_owner").await);
    other.get(&format!("findings/{}", finding.text("/id"))).await.refused(404, "no_such_resource");
    world.change("harbor", json!({"owner": "second.owner@acme.example"})).await;
    let plan =
        world.agent.propose(plan([task("task", "harbor")]).with("/findings", json!([finding["id"]]))).await;
    assert_eq!(other.look(&plan, "/review").await.ok()["findings"][0]["concerns_the_plan"], false);
    assert_eq!(other.get("findings").await.ok().each("/items", "id"), [finding["id"].clone()]);
}
