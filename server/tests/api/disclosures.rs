//! The list of what left the workspace, and of what was blocked.

use crate::support::*;

const STRANGER: &str = "audit@ledgerly.example";

async fn done(world: &World, manager: &Client, proposal: Value) -> Value {
    let plan = world.approved(proposal).await;
    if plan["state"] == "awaiting_approval" {
        manager.approve(&plan).await;
    }
    world.agent.reaches(&plan, "completed").await
}

async fn titles(reader: &Client, query: &str) -> Vec<Value> {
    reader.get(&format!("disclosures?{query}")).await.ok().each("/items", "title")
}

#[tokio::test]
async fn every_column_is_recorded_and_every_filter_finds_its_rows() {
    const DISCOUNT: &str = "Set the discount to 8%";
    const EMAIL: &str = "Email Northwind";
    const EXPORT: &str = "Export the contacts of Lumen Fieldworks";
    let world = World::new().await;
    let manager = world.person("manager").await;
    let first = done(&world, &manager, renewal().with("/steps/-", task("task", "northwind"))).await;
    world.pass("2h");
    let between = world.demo.engine.now();
    let export = call("export", "export_contacts", json!({"account_id": "lumen", "to": [STRANGER]}));
    done(&world, &manager, plan([export])).await;
    done(&world, &manager, plan([note(), offer()])).await;

    let all = manager.get("disclosures").await.ok();
    assert_eq!(all.each("/items", "title"), [EMAIL, EXPORT, EMAIL, DISCOUNT]);
    let (again, exported, mailed) = (&all["items"][0], &all["items"][1], &all["items"][2]);
    assert_eq!(
        [&mailed["plan"], &mailed["kinds"], &mailed["channels"], &mailed["agent"], &mailed["outcome"]],
        [&first["id"], &json!(["message"]), &json!(["email"]), &json!("renewals-agent"), &json!("verified")]
    );
    assert_eq!(
        mailed["recipients"],
        json!([{"address": BUYER, "withheld": false, "known": true, "first_time": true}])
    );
    assert_eq!(mailed["accounts"], json!([{"id": "northwind", "name": "Northwind"}]));
    assert_eq!(mailed.each("/approvers", "name"), ["Olive Brandt"]);
    assert_eq!(
        (&again["recipients"][0]["first_time"], &again["promises"]),
        (&json!(false), &json!(["8% discount"]))
    );
    assert_eq!(exported.each("/approvers", "name"), ["Olive Brandt", "Mara Lindqvist"]);

    let second_approver = exported.text("/approvers/1/id");
    for (query, expected) in [
        (&*format!("from={between}"), &[EMAIL, EXPORT][..]),
        (&format!("until={between}"), &[EMAIL, DISCOUNT]),
        ("kind=commitment", &[EMAIL, DISCOUNT]),
        ("kind=share", &[]),
        ("recipient=Buyer@Northwind.example", &[EMAIL, EMAIL]),
        ("recipient=@ledgerly.example", &[EXPORT]),
        ("channel=file+by+email", &[EXPORT]),
        ("account=lumen", &[EXPORT]),
        ("agent=pipeline-agent", &[]),
        (&format!("approver={second_approver}"), &[EMAIL, EXPORT]),
        ("private_evidence=true", &[EMAIL]),
        ("private_evidence=false&account=northwind", &[EMAIL, DISCOUNT]),
        ("first_time=true", &[EXPORT, EMAIL]),
        ("first_time=true&recipient=buyer@northwind.example&outcome=verified", &[EMAIL]),
        ("unattended=true", &[]),
        ("outcome=blocked", &[]),
    ] {
        assert_eq!(titles(&manager, query).await, expected, "{query}");
    }
    for filter in ["", "&agent=renewals-agent"] {
        let page = manager.get(&format!("disclosures?limit=3{filter}")).await.ok();
        assert_eq!(titles(&manager, &format!("after={}{filter}", page.text("/next"))).await, [DISCOUNT]);
    }

    let page = manager.with_header("accept", "text/html").get("/w/acme/disclosures?days=all").await;
    assert!(page.text.contains("Bar chart: 4 in all"), "{}", page.text);
    for query in
        ["after=x", "recipient=%00", "kind=letter", "from=2030-01-02T00:00:00Z&until=2030-01-01T00:00:00Z"]
    {
        manager.get(&format!("disclosures?{query}")).await.refused(422, "invalid_value");
    }
    let backwards = manager.get("/w/acme/disclosures?first_day=2030-01-05&last_day=2030-01-01").await;
    assert!(page.text.contains("data-stream") && !backwards.text.contains("data-stream"));
    assert_eq!(backwards.status, 422);
    assert_eq!(titles(&world.person("compliance").await, "").await.len(), 4);
    for other in [&world.owner, &world.agent, &world.person("admin").await] {
        other.get("disclosures").await.refused(403, "forbidden");
        other.get("disclosures/export").await.refused(403, "forbidden");
    }
    assert_eq!(manager.get("/api/v1/workspaces/acme-labs/disclosures").await.ok()["items"], json!([]));
}

#[tokio::test]
async fn what_is_unconfirmed_is_listed_until_a_manager_finds_that_it_did_not_happen() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    world.fault("send_email", "drop_reply", 1).await;
    for operation in ["send_email", "get_request", "list_actions"] {
        world.fault(operation, "unavailable", 100).await;
    }
    let lost = world.approved(plan([mail(BUYER, "Hello")])).await;
    world.agent.reaches(&lost, "reconciling").await;
    assert_eq!(titles(&manager, "outcome=unconfirmed").await, ["Email Northwind"]);
    assert_eq!(manager.get("inbox").await.ok().each("/unconfirmed", "id"), [lost["id"].clone()]);
    world.agent.until(&lost, |plan| status_of(plan, "send") == "unconfirmed").await;
    manager.act(&lost, "stop", json!({"reason": "I will look"})).await.ok();
    world.agent.until(&lost, |plan| status_of(plan, "send") == "unconfirmed").await;
    manager
        .act(&lost, "settle", json!({"outcome": "did_not_happen", "reason": "Not in the outbox"}))
        .await
        .ok();
    for query in ["", "account=northwind", "recipient=buyer@northwind.example"] {
        assert_eq!(titles(&manager, query).await, NOTHING);
    }
}

#[tokio::test]
async fn what_was_blocked_says_why_and_withholds_what_the_review_does() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    let rejected = world.agent.propose(renewal_of("harbor", "harbor-deal")).await;
    world.owner.decide(&rejected, "reject").await.ok();
    let stale = world.agent.propose(renewal()).await;
    world.change("renewal", json!({"amount": 1})).await;
    world.owner.approve(&stale).await;
    world.agent.stops(&stale, "evidence_stale").await;
    let inside = world.agent.propose(plan([task("task", "alder")])).await;
    world.owner.decide(&inside, "reject").await.ok();
    let forbidden = world.agent.propose(plan([note(), mail("quokka7731@wombat.example", "Hello")])).await;

    assert_eq!(titles(&manager, "").await, NOTHING);
    let blocked = manager.get("disclosures?outcome=blocked").await.ok();
    assert_eq!(
        blocked.each("/items", "plan"),
        [&forbidden, &stale, &rejected].map(|plan| plan["id"].clone())
    );
    assert!(blocked.text("/items/0/block/reasons/0").contains("after reading private evidence"));
    assert_eq!(blocked.text("/items/1/block/reasons/0"), "A record that a step relies on has changed.");
    assert_eq!(blocked.text("/items/2/block/by/name"), "Olive Brandt");
    assert_eq!(blocked["items"][0]["recipients"][0]["withheld"], true);
    for path in [
        "disclosures?outcome=blocked",
        "disclosures/export?outcome=blocked",
        "/w/acme/disclosures?outcome=blocked",
    ] {
        let text = manager.get(path).await.text;
        assert!(text.contains(BUYER) && !text.contains("quokka") && !text.contains("wombat"), "{path}");
    }
    // Being blocked does not make an address familiar.
    done(
        &world,
        &manager,
        renewal_of("harbor", "harbor-deal")
            .with("/steps/1/infer", 3)
            .with("/steps/3", offer().with("/input/to", json!(["buyer@harbor.example"]))),
    )
    .await;
    assert_eq!(titles(&manager, "first_time=true").await, ["Email Harbor Freightways Cooperative"]);
}

#[tokio::test]
async fn the_csv_has_every_row_and_starts_no_formula() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    world.change("northwind", json!({"name": "=2+2"})).await;
    done(&world, &manager, renewal()).await;
    let reply = manager.get("disclosures/export?limit=1").await;
    assert_eq!(reply.headers["content-type"], "text/csv; charset=utf-8");
    let mut file = csv::Reader::from_reader(reply.text.as_bytes());
    let rows: Vec<std::collections::HashMap<String, String>> =
        file.deserialize().map(Result::unwrap).collect();
    let column = |name: &str| rows.iter().map(|row| row[name].as_str()).collect::<Vec<_>>();
    assert_eq!(column("accounts"), ["'=2+2", "'=2+2"]);
    assert_eq!(column("first_time_recipients"), [BUYER, ""]);
}

#[tokio::test]
async fn an_erased_address_leaves_the_list_and_its_row_stays() {
    let world = World::new().await;
    let manager = world.person("manager").await;
    for to in [STRANGER, BUYER] {
        done(&world, &manager, plan([mail(to, "Hello")])).await;
    }
    let request = json!({"address": STRANGER, "reason": "They asked"});
    world.person("compliance").await.post("personal-data/erase", request).await.ok();
    let all = manager.get("disclosures").await.ok();
    assert_eq!(
        [&all["items"][0]["recipients"][0]["address"], &all["items"][1]["recipients"][0]["address"]],
        [&json!(BUYER), &Value::Null]
    );
    assert_eq!(all.each("/items", "outcome"), ["verified", "verified"]);
    for recipient in [STRANGER, "ledgerly.example"] {
        assert_eq!(titles(&manager, &format!("recipient={recipient}")).await, NOTHING);
    }
}

#[tokio::test]
async fn erasing_one_recipient_leaves_the_others_on_record() {
    const COLLEAGUE: &str = "finance@northwind.example";
    let world = World::new().await;
    let (manager, officer) = (world.person("manager").await, world.person("compliance").await);
    let mut on_record = vec![BUYER, STRANGER, COLLEAGUE];
    done(&world, &manager, plan([mail(BUYER, "Hello").with("/input/to", json!(on_record))])).await;
    while let Some(erased) = on_record.pop() {
        officer.post("personal-data/erase", json!({"address": erased, "reason": "They asked"})).await.ok();
        for address in [BUYER, STRANGER, COLLEAGUE] {
            let expected = usize::from(on_record.contains(&address));
            assert_eq!(titles(&manager, &format!("recipient={address}")).await.len(), expected, "{address}");
            let found = officer.post("personal-data/find", json!({"address": address})).await.ok();
            assert_eq!(found["total"], expected, "{address} after {erased}");
        }
    }
}
