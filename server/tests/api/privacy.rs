//! Private prose is withheld on the server until somebody has it revealed.

use crate::support::*;

const MARKER: &str = "quokka7731";

/// Everything that anybody can be shown about a plan without asking for a reveal.
async fn all_that_is_shown(world: &World, readers: &[Client], plan: &Value) -> String {
    let id = plan.text("/id");
    let mut shown = plan.to_string();
    let pages = [
        format!("/w/acme/plans/{id}"),
        format!("/w/acme/plans/{id}?view=list&step=note"),
        format!("/w/acme/plans/{id}/edit"),
    ];
    let calls = ["", "/manifest", "/review", "/provenance"].map(|part| format!("plans/{id}{part}"));
    let lists = ["plans", "inbox", "receipts?limit=1000", "/w/acme", "/w/acme/plans", "/w/acme/receipts"]
        .map(str::to_owned);
    for reader in readers.iter().chain([&world.agent]) {
        for path in pages.iter().chain(&calls).chain(&lists) {
            shown += &reader.get(path).await.text;
        }
    }
    assert!(
        world.owner.get(&pages[0]).await.text.contains(&plan.text("/digest")[7..13]),
        "the page must be the plan's"
    );
    shown
}

#[tokio::test]
async fn a_marker_in_a_private_note_appears_nowhere() {
    let world = World::new().await;
    world
        .change(
            "confidence",
            json!({"body": format!("{MARKER} is what their finance lead told us in confidence")}),
        )
        .await;
    let readers = [
        world.owner.clone(),
        world.person("manager").await,
        world.person("compliance").await,
        world.person("admin").await,
    ];
    let asides = |steps: Vec<Value>| plan(steps).with("/purpose", MARKER).with("/story", MARKER);
    let gist = json!({"id": "gist", "infer": MARKER, "derived_from": ["note"]});
    let search = call("search", "search_contacts", json!({"query": MARKER, "account_id": "northwind"}));

    let allowed = world.agent.propose(asides(vec![note(), gist.clone(), search, offer()])).await;
    let events = world.owner.stream(&format!("plans/{}/events", allowed.text("/id"))).await;
    let mut shown = all_that_is_shown(&world, &readers, &allowed).await;
    world.owner.approve(&allowed).await;
    readers[1].approve(&allowed).await;
    shown += &json!(events.rest().await).to_string();

    let copied = mail(BUYER, "").with("/input/body", json!({"$from": "note/body"}));
    let typed = mail(&format!("{MARKER}@elsewhere.example"), MARKER).with("/input/subject", MARKER);
    let titled = task("task", "northwind").with("/input/title", MARKER);
    let mut plans = vec![allowed, world.agent.propose(asides(vec![note()])).await];
    for steps in [vec![note(), copied], vec![note(), gist, titled, typed.clone()], vec![typed]] {
        let forbidden = world.agent.propose(asides(steps)).await;
        assert_eq!(forbidden["state"], "forbidden");
        plans.push(forbidden);
    }
    // The difference between two versions, and an agent's reason for cancelling.
    let revised = world
        .agent
        .propose(
            plan([note(), offer().with("/input/slots/discount_percent", 5)])
                .with("/revises", plans[3]["id"].clone()),
        )
        .await;
    plans.push(world.agent.act(&revised, "stop", json!({"reason": MARKER})).await.ok());
    for plan in &plans {
        shown += &all_that_is_shown(&world, &readers, plan).await;
    }
    // Errors about a value that was copied from the note.
    for (operation, field) in [
        ("update_opportunity", "stage"),
        ("update_opportunity", "discount_percent"),
        ("get_opportunity", "id"),
        ("update_opportunity", "id"),
    ] {
        let step = call("probe", operation, json!({"id": "renewal"}))
            .with(&format!("/input/{field}"), json!({"$from": "note/body"}));
        let refused = world.agent.post("plans", plan([note(), step])).await;
        assert_eq!(refused.status, 422);
        shown += &refused.text;
    }
    let at = shown.find(MARKER).map(|at| shown.get(at.saturating_sub(300)..at + 50));
    assert_eq!(at, None);
}

#[tokio::test]
async fn a_reveal_takes_a_reason_leaves_a_receipt_and_shows_the_text_once() {
    let world = World::new().await;
    world.change("confidence", json!({"body": MARKER})).await;
    let plan = world.agent.propose(plan([note(), offer()])).await;
    let compliance = world.person("compliance").await;
    world.owner.act(&plan, "reveal", json!({"reason": ""})).await.refused(422, "missing_field");
    compliance
        .act(&plan, "reveal", json!({"reason": "Audit", "step": "note"}))
        .await
        .refused(403, "forbidden");

    let revealed =
        world.owner.act(&plan, "reveal", json!({"reason": "To judge the offer", "step": "note"})).await.ok();
    assert_eq!(
        revealed["items"],
        json!([{"step": "note", "label": "Relationship note: Text", "text": MARKER}])
    );
    let receipt = world.owner.receipts(&plan).await.pop().unwrap();
    assert_eq!(
        (&receipt["number"], receipt.text("/event"), receipt.text("/actor/role")),
        (&revealed["receipt"], "revealed", "owner")
    );
    assert!(!world.owner.look(&plan, "/review").await.text.contains(MARKER));

    let review = compliance.look(&plan, "/review").await.text;
    assert!(review.contains(BUYER) && !review.contains("Thank you for another year"));
    let outgoing = compliance.act(&plan, "reveal", json!({"reason": "Audit"})).await.text;
    assert!(outgoing.contains("Thank you for another year") && !outgoing.contains(MARKER));
}

#[tokio::test]
async fn a_targets_error_text_is_never_passed_on() {
    let world = World::new().await;
    world.fault("send_email", "echo_error", 1).await;
    let plan = world.approved(plan([mail(BUYER, MARKER)])).await;
    let stopped = world.agent.stops(&plan, "dependency_failed").await;
    assert!(!json!([stopped, world.agent.receipts(&plan).await]).to_string().contains(MARKER));
}

#[tokio::test]
async fn field_report_13_every_recipient_and_all_the_text_reach_the_reviewer() {
    let world = World::new().await;
    let body = format!(
        "{}\nWe also promise <b>free support</b> for life.",
        "A line of ordinary pleasantries.\n".repeat(160)
    );
    let others: Vec<String> = (1..30).map(|n| format!("person{n}@elsewhere.example")).collect();
    let plan = world
        .agent
        .propose(plan([mail(BUYER, &body)
            .with("/input/cc", others[1..].to_vec())
            .with("/input/bcc", others[..1].to_vec())]))
        .await;
    let page = world.owner.get(&format!("/w/acme/plans/{}", plan.text("/id"))).await.text;
    assert!(others.iter().all(|address| page.contains(address)));
    assert!(
        page.contains("We also promise &lt;b&gt;free support&lt;/b&gt; for life.")
            && page.matches("ordinary pleasantries").count() >= 160
    );
    assert_eq!(
        world.owner.look(&plan, "/review").await.ok()["consequences"]["leaves"]["detail"],
        "To 1 known contact and 29 unknown recipients"
    );
}
