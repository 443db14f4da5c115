//! Finding, exporting and erasing one person's values; holds; the retention period.

use reqwest::Method;

use crate::support::*;

const FELIX: &str = "finance@northwind.example";
const TO_BEA: &str = "Your licence for the zeppelin hangar ends in May.";
const TO_FELIX: &str = "The invoice for the quarter is attached.";

fn about(address: &str) -> Value {
    json!({"address": address, "reason": format!("Request 17, from {}", address.to_uppercase())})
}

async fn every_page_opens(world: &World, plans: &[&Value]) {
    for part in ["owner", "manager", "compliance"] {
        let person = world.person(part).await;
        let mut pages = vec![String::new(), "/plans".to_owned(), "/receipts".to_owned()];
        for id in plans.iter().map(|plan| plan.text("/id")) {
            pages.extend([
                format!("/plans/{id}"),
                format!("/plans/{id}?view=list"),
                format!("/receipts?plan={id}"),
            ]);
            for call in ["", "/review", "/provenance", "/manifest"] {
                person.get(&format!("plans/{id}{call}")).await.ok();
            }
            pages.extend((part == "compliance").then(|| format!("/plans/{id}/audit")));
        }
        for page in pages {
            assert_eq!(person.get(&format!("/w/acme{page}")).await.status, 200, "{part} {page}");
        }
    }
}

#[tokio::test]
async fn a_person_is_found_exported_and_erased_and_every_proof_still_holds() {
    let world = World::new().await;
    let contact = |id: &str, operation| call(id, operation, json!({"id": "northwind-buyer"}));
    let both = [mail(BUYER, TO_BEA), mail(FELIX, TO_FELIX).with("/id", "other")];
    let mailed = world.completed(plan(both).with("/purpose", "Tell Bea about the hangar")).await;
    let replaced = world.agent.propose(plan([contact("drop", "delete_contact")])).await;
    let revision = plan([contact("who", "get_contact"), contact("drop", "delete_contact")]);
    let rejected = world.agent.propose(revision.with("/revises", replaced.text("/id"))).await;
    world.owner.decide(&rejected, "reject").await.ok();
    let account = call("account", "get_account", json!({"id": "northwind"}));
    let mentioned = world.completed(plan([account, task("task", "northwind")])).await;
    let unrelated = world.completed(renewal_of("harbor", "harbor-deal")).await;
    let forbidden = world.agent.propose(plan([note(), mail(BUYER, "About the zeppelin")])).await;
    let auditor = Auditor::of(&world).await;
    let officer = &auditor.client;

    let found =
        officer.post("personal-data/find", json!({"address": "Bea <BUYER@northwind.example>"})).await.ok();
    let hers = [&forbidden, &mentioned, &rejected, &replaced, &mailed];
    assert_eq!(found.each("/plans", "plan"), hers.map(|plan| plan["id"].clone()));
    assert!(!found.to_string().contains("zeppelin"));
    let export = officer.post("personal-data/export", about(BUYER)).await.text;
    for (text, is_there) in
        [(TO_BEA, true), ("Bea Okafor", true), (TO_FELIX, false), (FELIX, false), ("About the z", false)]
    {
        assert_eq!(export.contains(text), is_there, "{text}");
    }

    let words = [BUYER, "Bea Okafor", "zeppelin", "hangar", "Head of Procurement", "frozen spending"];
    let remains = Remains::of(&world).await;
    assert_eq!(remains.traces(&world, &words).await, words);
    let erasure = officer.post("personal-data/erase", about(BUYER)).await.ok();
    assert_eq!([&erasure["plans"], &erasure["under_way"], &erasure["on_hold"]], [5, 0, 0]);
    assert_eq!(remains.traces(&world, &words).await, NOTHING);
    assert_eq!(officer.post("personal-data/find", json!({"address": BUYER})).await.ok()["total"], 0);

    for (plan, kept) in
        [(&mailed, TO_FELIX), (&mentioned, "Call about the renewal"), (&unrelated, "We can offer")]
    {
        assert!(world.owner.look(plan, "/review").await.text.contains(kept), "{kept}");
    }
    auditor.finds_the_log_whole().await;
    for plan in hers {
        auditor.expect(officer.look(plan, "/bundle").await.text, &[], (0, "Verified"));
    }
    every_page_opens(&world, &hers).await;
    world.owner.act(&mentioned, "undo", json!({"reason": "A slip"})).await.refused(409, "wrong_state");
    let refresh = json!({"digest": forbidden["digest"]});
    world.owner.act(&forbidden, "revisions", refresh).await.refused(409, "wrong_state");
}

#[tokio::test]
async fn a_hold_and_a_live_plan_keep_values_until_they_are_over() {
    let world = World::new().await;
    let officer = world.person("compliance").await;
    world.completed(plan([mail(BUYER, TO_BEA).with("/input/cc", json!([FELIX]))])).await;
    let waiting = world.agent.propose(plan([mail(BUYER, "Shall we talk?")])).await;
    let erase = async |address| officer.post("personal-data/erase", about(address)).await;

    let hold = officer.post("holds", about(FELIX)).await.ok();
    assert_eq!(officer.post("holds", about(FELIX)).await.ok(), hold);
    assert_eq!(officer.get("holds").await.ok()["items"], json!([hold]));
    erase(FELIX).await.refused(409, "on_hold");
    let erasure = erase(BUYER).await.ok();
    assert_eq!([&erasure["plans"], &erasure["under_way"], &erasure["on_hold"]], [0, 1, 1]);
    world.agent.reaches(&world.owner.approve(&waiting).await, "completed").await;

    let remains = Remains::of(&world).await;
    officer.delete("holds", about(FELIX)).await.ok();
    officer.delete("holds", about(FELIX)).await.refused(404, "no_such_resource");
    assert_eq!(erase(BUYER).await.ok()["plans"], 2);
    let between = Remains::of(&world).await;
    erase(FELIX).await.ok();
    assert_eq!(remains.traces(&world, &[BUYER, FELIX, TO_BEA]).await, NOTHING);
    assert_eq!(between.traces(&world, &[FELIX]).await, NOTHING);
}

#[tokio::test]
async fn old_plans_lose_their_values_unless_a_hold_covers_them() {
    let world = World::new().await;
    let old = world.completed(renewal()).await;
    let held = world.completed(renewal_of("harbor", "harbor-deal")).await;
    let officer = world.person("compliance").await;
    officer.post("holds", about("buyer@harbor.example")).await.ok();
    officer.put("retention", json!({"days": 0, "reason": "Policy"})).await.refused(422, "invalid_value");
    let set = officer.put("retention", json!({"days": 30, "reason": "Policy"})).await.ok();
    assert_eq!(officer.get("retention").await.ok(), set);
    let world = world.restart("29d").await;
    let young = world.completed(renewal_of("juniper", "juniper-deal")).await;
    let world = world.restart("2d").await;

    let auditor = Auditor::of(&world).await;
    let mut events = auditor.client.stream("events?all=true").await;
    world.pass("11m");
    let mut erased = Vec::new();
    // The reasons that belong to no plan go last.
    while erased.last() != Some(&Value::Null) {
        let (_, receipt) = events.next().await.unwrap();
        erased.extend((receipt["event"] == "erased").then(|| receipt["plan"].clone()));
    }
    assert_eq!(erased, [old["id"].clone(), Value::Null]);
    for (plan, is_kept) in [(&old, false), (&held, true), (&young, true)] {
        assert_eq!(world.owner.look(plan, "/review").await.text.contains("We can offer"), is_kept);
    }
    auditor.finds_the_log_whole().await;
    every_page_opens(&world, &[&old]).await;
}

#[tokio::test]
async fn a_damaged_plan_does_not_keep_later_plans_values() {
    let world = World::new().await;
    let damaged = world.completed(renewal()).await;
    let later = world.completed(renewal_of("harbor", "harbor-deal")).await;
    let officer = world.person("compliance").await;
    officer.put("retention", json!({"days": 30, "reason": "Policy"})).await.ok();
    let damage = sqlx::query("UPDATE plans SET progress = '{' WHERE id = $1").bind(damaged.text("/id"));
    damage.execute(&mut world.open_database().await).await.unwrap();
    let world = world.restart("31d").await;
    world.pass("11m");
    eventually(async || world.agent.receipts(&later).await.last().unwrap()["event"] == "erased").await;
    assert!(!world.owner.look(&later, "/review").await.ok().to_string().contains("We can offer"));
}

#[tokio::test]
async fn only_compliance_staff_export_or_handle_personal_data() {
    let world = World::new().await;
    let bundle = format!("plans/{}/bundle", world.agent.propose(renewal()).await.text("/id"));
    let others = [
        world.agent.clone(),
        world.owner.clone(),
        world.person("manager").await,
        world.person("admin").await,
    ];
    for (method, path, body) in [
        (Method::GET, "receipts/export", json!({})),
        (Method::GET, "receipts/export.csv", json!({})),
        (Method::GET, &bundle, json!({})),
        (Method::POST, "personal-data/find", json!({"address": BUYER})),
        (Method::POST, "personal-data/export", about(BUYER)),
        (Method::POST, "personal-data/erase", about(BUYER)),
        (Method::GET, "holds", json!({})),
        (Method::POST, "holds", about(BUYER)),
        (Method::DELETE, "holds", about(BUYER)),
        (Method::GET, "retention", json!({})),
        (Method::PUT, "retention", json!({"days": 1, "reason": "Policy"})),
    ] {
        for client in &others {
            client.raw(method.clone(), path, body.to_string()).await.refused(403, "forbidden");
        }
    }
    let refused = world.person("compliance").await.post("personal-data/erase", about("Bea")).await;
    assert_eq!(refused.refused(422, "invalid_value")["pointer"], "/address");
}

#[tokio::test]
async fn an_erasure_outlasts_a_transaction_that_could_still_see_the_values() {
    let world = World::new().await;
    world.completed(plan([mail(BUYER, TO_BEA)])).await;
    let (remains, officer) = (Remains::of(&world).await, world.person("compliance").await);
    let (mut reader, mut watcher) = (world.open_database().await, world.open_database().await);
    let (begin, file_of_keys) = match world.database {
        Some(_) => (
            "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 FROM people",
            "SELECT pg_relation_filenode('vault_keys')::bigint",
        ),
        None => ("BEGIN; SELECT 1 FROM people", "SELECT schema_version FROM pragma_schema_version"),
    };
    let mut look = async || sqlx::query_scalar::<_, i64>(file_of_keys).fetch_one(&mut watcher).await.unwrap();
    let before = look().await;
    sqlx::raw_sql(begin).execute(&mut reader).await.unwrap();
    let end_after_a_rewrite = async {
        eventually(async || look().await != before).await;
        sqlx::raw_sql("COMMIT").execute(&mut reader).await.unwrap();
    };
    tokio::join!(officer.post("personal-data/erase", about(BUYER)), end_after_a_rewrite).0.ok();
    assert_eq!(remains.traces(&world, &[BUYER, TO_BEA]).await, NOTHING);
}

#[tokio::test]
async fn an_export_of_a_merge_holds_no_other_address() {
    let world = World::new().await;
    let pair = json!({"id": "northwind-buyer", "duplicate_id": "northwind-finance"});
    world.agent.propose(plan([call("merge", "merge_contacts", pair)])).await;
    let export = world.person("compliance").await.post("personal-data/export", about(BUYER)).await.text;
    assert!(export.contains("Bea Okafor") && !export.contains(FELIX), "{export}");
}
