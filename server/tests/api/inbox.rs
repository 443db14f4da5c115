//! The inbox's order and filters, a person's history, and large plans.

use crate::support::*;

async fn waiting(person: &Client, query: &str) -> Vec<Value> {
    person.get(&format!("inbox?{query}")).await.ok().each("/waiting", "id")
}

fn ids<const N: usize>(plans: [&Value; N]) -> [Value; N] {
    plans.map(|plan| plan["id"].clone())
}

#[tokio::test]
async fn the_inbox_is_ordered_by_what_runs_out_first_and_can_be_narrowed() {
    let world = World::new().await;
    world.change("alder", json!({"name": "ÉCOLE 100%"})).await;
    let relaxed = world.agent.propose(plan([task("task", "alder")])).await;
    let going_stale = world.agent.propose(renewal()).await;
    let expiring = world.agent.propose(plan([task("task", "harbor")]).with("/deadline", "1h")).await;
    assert_eq!(waiting(&world.owner, "").await, ids([&expiring, &going_stale, &relaxed]));
    for (query, expected) in [
        ("leaves=true", &ids([&going_stale])[..]),
        ("leaves=false&agent=renewals-agent", &ids([&expiring, &relaxed])),
        ("agent=pipeline-agent", &[]),
        ("search=TASK+%C3%A9cole", &ids([&relaxed])),
        ("search=0%25", &ids([&relaxed])),
        ("search=t_sk", &[]),
        ("search=harbor%00", &ids([&expiring])),
    ] {
        assert_eq!(waiting(&world.owner, query).await, expected, "{query}");
        let listed = world.owner.get(&format!("plans?{query}")).await.ok().each("/items", "id");
        assert_eq!(listed, expected, "{query}");
    }
}

#[tokio::test]
async fn a_history_holds_the_persons_own_decisions_in_this_workspace() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    let rejected = world.agent.propose(plan([task("task", "harbor")])).await;
    let withdrawn = world.approved(plan([mail("somebody@other.example", "Hello")])).await;
    let row = &manager.get("inbox").await.ok()["waiting"][0];
    assert_eq!(
        json!([row["is_second_approval"], row["approvals_given"], row["approvals_missing"]]),
        json!([true, 1, 1])
    );
    manager.approve(&world.agent.propose(plan([mail("nobody@other.example", "Hello")])).await).await;
    world.owner.decide(&withdrawn, "withdraw").await.ok();
    world.owner.decide(&rejected, "reject").await.ok();
    world.approved(renewal()).await;

    let history = async |query: &str| world.owner.get(&format!("history?{query}")).await.ok();
    assert_eq!(history("").await.each("/items", "decision"), ["approve", "reject", "withdraw"]);
    assert_eq!(history("decision=approve").await.list("/items").len(), 1);
    assert_eq!(history("search=harbor").await["items"][0]["plan"]["id"], rejected["id"]);
    let next = history("limit=2").await.text("/next").to_owned();
    assert_eq!(history(&format!("after={next}")).await.each("/items", "decision"), ["withdraw"]);
    assert_eq!(manager.get("history").await.ok().list("/items").len(), 1);
    assert_eq!(manager.get("/api/v1/workspaces/acme-labs/history").await.ok()["items"], json!([]));
    world.agent.get("history").await.refused(403, "forbidden");
}

#[tokio::test]
async fn steps_fold_only_with_their_own_sort_and_never_across_a_wait() {
    let world = World::new().await;
    let change = |n: u32, field: &str, value: Value| {
        call(&format!("change-{n}"), "update_opportunity", json!({"id": "renewal", field: value}))
    };
    let in_turns =
        (0..4).flat_map(|n| [task(&format!("task-{n}"), "northwind"), change(n, "amount", n.into())]);
    let rest = [
        change(4, "discount_percent", 5.into()),
        json!({"id": "pause", "wait": "1h"}),
        task("late", "northwind"),
    ];
    let plan = world.agent.propose(plan(in_turns.chain(rest))).await;
    let review = world.owner.look(&plan, "/review").await.ok();
    assert_eq!(review.each("/folds", "title"), ["Create 4 tasks", "Update 4 opportunities"]);
    let page = world.owner.get(&format!("/w/acme/plans/{}", plan.text("/id"))).await.text;
    assert!(page.contains("Takes turns with other steps"));
}
