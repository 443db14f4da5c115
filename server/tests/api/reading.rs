//! What a reviewer is shown is what will run.

use crate::support::*;

async fn review(world: &World, steps: impl IntoIterator<Item = Value>) -> Value {
    let waiting = world.agent.propose(plan(steps)).await;
    world.person("manager").await.look(&waiting, "/review").await.ok()
}

fn update(step: &str, input: Value) -> Value {
    call(step, "update_opportunity", input)
}

#[tokio::test]
async fn the_largest_promise_comes_first_with_the_amount_that_it_will_be_taken_of() {
    let world = World::new().await;
    world.change("harbor-deal", json!({"amount": 200_000})).await;
    let off = |id: &str, percent: u32| update(id, json!({"id": id, "discount_percent": percent}));
    let raise = update("raise", json!({"id": "renewal", "amount": 900_000}));
    let lower = update("lower", json!({"id": "renewal", "amount": 100}));
    for (steps, headline, detail) in [
        (vec![off("renewal", 10).with("/input/amount", 500_000)], "10% discount", "On $500,000"),
        (vec![off("renewal", 10), raise], "10% discount", "On $900,000"),
        (vec![off("renewal", 5), off("harbor-deal", 5)], "5% discount", "On $200,000 and $120,000"),
        (
            vec![off("renewal", 5), off("juniper-deal", 6), off("harbor-deal", 60)],
            "60% discount, 6% discount and 1 more",
            "60% discount on $200,000",
        ),
        (vec![off("renewal", 2), offer()], "8% discount and 2% discount", "2% discount on $120,000"),
        (vec![off("renewal", 25), lower], "25% discount", "On $120,000"),
    ] {
        let tile = &review(&world, steps).await["consequences"]["promises"];
        assert_eq!((tile.text("/headline"), tile.text("/detail")), (headline, detail));
    }
}

#[tokio::test]
async fn records_of_one_name_are_told_apart_and_a_deleted_one_always_is() {
    let world = World::new().await;
    let values = async |step: Value| {
        let review = review(&world, [step]).await;
        let step = review.list("/steps").iter().find(|step| step["id"] == "it").unwrap();
        json!(step.each("/fields", "value")).each("", "text")
    };
    let delete = call("it", "delete_contact", json!({"id": "northwind-buyer-old"}));
    assert_eq!(values(delete).await, ["B. Okafor (b.old@northwind.example)"]);
    world.change("northwind-buyer-old", json!({"name": "Bea Okafor", "email": BUYER})).await;
    let merge =
        call("it", "merge_contacts", json!({"id": "northwind-buyer-old", "duplicate_id": "northwind-buyer"}));
    assert_eq!(values(merge).await, ["Bea Okafor (northwind-buyer-old)", "Bea Okafor (northwind-buyer)"]);
}

#[tokio::test]
async fn a_wait_is_not_rounded_and_a_table_calls_no_kept_value_unset() {
    let world = World::new().await;
    let waiting = review(&world, [json!({"id": "pause", "wait": "47h"}), task("call", "northwind")]).await;
    assert!(waiting.each("/steps", "title").contains(&json!("Wait 1 day 23 hours")));

    let amounts =
        ["renewal", "harbor-deal", "juniper-deal"].map(|id| update(id, json!({"id": id, "amount": 5})));
    let date = update("date", json!({"id": "renewal", "close_date": "2030-01-31"}));
    let folded = world.agent.propose(plan(amounts.into_iter().chain([date]))).await;
    let page = world.owner.get(&format!("/w/acme/plans/{}", folded.text("/id"))).await.text;
    assert_eq!(page.matches(">Unchanged<").count(), 4);
}
