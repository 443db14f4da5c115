//! Searching among so many plans that the index of terms decides where to look.

use futures_util::{StreamExt, stream};

use crate::support::*;

const PLANS: usize = 230;

async fn every_page(reader: &Client, list: &str) -> Vec<Value> {
    let (mut rows, mut path) = (Vec::new(), list.to_owned());
    loop {
        let page = reader.get(&path).await.ok();
        rows.extend(page.list("/items").iter().map(|row| row.get("plan").unwrap_or(row).clone()));
        let Some(next) = page["next"].as_str() else { return rows };
        path = format!("{list}&after={next}");
    }
}

async fn await_indexed_blocks(world: &World, blocks: i64) {
    let (mut db, count) = (world.open_database().await, "SELECT COUNT(*) FROM plan_terms WHERE term = ''");
    eventually(async || sqlx::query_scalar::<_, i64>(count).fetch_one(&mut db).await.unwrap() == blocks)
        .await;
}

#[tokio::test]
async fn a_search_finds_the_same_plans_as_reading_them_all() {
    let world = World::new().await;
    world.limit("requests_per_minute = 100000\nwaiting_plans = 1000");
    let draft = world.agent.propose(plan([]).with("/draft", true)).await;
    let decided_late = world.agent.propose(renewal_of("juniper", "juniper-deal")).await;
    // Each read leaves a receipt, so these fill two blocks.
    let propose = async |number: usize| {
        let reads = (0..36).map(|read| call(&format!("read-{read}"), "get_account", json!({"id": "harbor"})));
        let task = task("task", "harbor").with("/input/title", format!("Call {number}"));
        let proposal = match number % 110 {
            7 => renewal_of("quarry", "quarry-deal").with("/purpose", format!("Offer {number}")),
            _ => plan(reads.chain([task])),
        };
        world.owner.decide(&world.agent.propose(proposal).await, "reject").await.ok();
        if number == 120 {
            world.owner.decide(&decided_late, "reject").await.ok();
        }
    };
    stream::iter(0..PLANS).for_each_concurrent(4, propose).await;
    stream::iter(PLANS..2 * PLANS)
        .for_each_concurrent(4, async |number| {
            let plan = plan([task("task", "harbor").with("/input/title", format!("Call {number}"))]);
            world.owner.decide(&world.agent.propose(plan).await, "reject").await.ok();
        })
        .await;
    await_indexed_blocks(&world, 2).await;

    let (manager, by_id) = (world.person("manager").await, decided_late.text("/id"));
    let agree = async |words: &[&str]| {
        for (reader, list) in [(&world.owner, "plans"), (&manager, "plans"), (&world.owner, "history")] {
            let all = every_page(reader, &format!("{list}?limit=200")).await;
            for word in words {
                let shows_it = |row: &&Value| {
                    ["/title", "/consequence", "/id"]
                        .iter()
                        .any(|part| row.text(part).to_lowercase().contains(word))
                };
                let expected: Vec<&Value> = all.iter().filter(shows_it).map(|row| &row["id"]).collect();
                let found = every_page(reader, &format!("{list}?limit=2&search={word}")).await;
                assert_eq!(json!(found).each("", "id"), json!(expected).list(""), "{word} in {list}");
                assert!(!found.is_empty() || *word == "absent" || list == "history", "{word} in {list}");
            }
        }
    };
    agree(&["quarry", "junip", "qu", "absent", by_id, &by_id[11..]]).await;
    assert_eq!(every_page(&world.owner, "history?search=juniper").await.len(), 1);
    assert_eq!(every_page(&manager, "plans?leaves=true").await.len(), 4);

    world.agent.act(&draft, "steps", task("task", "alder")).await.ok();
    world.agent.act(&draft, "submit", json!({})).await.ok();
    agree(&["alder"]).await;
}
