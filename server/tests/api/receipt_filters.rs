//! Each filter, alone and with each other one, against the same choice made from the whole log.

use crate::support::*;

type Filter = (String, Box<dyn Fn(&Value) -> bool>);

async fn numbers(client: &Client, query: &str) -> Vec<Value> {
    let (mut found, mut after) = (Vec::new(), String::new());
    loop {
        let page = client.get(&format!("receipts?limit=7&{query}{after}")).await.ok();
        found.extend(page.each("/items", "number"));
        let Some(next) = page["next"].as_str() else { return found };
        after = format!("&after={next}");
    }
}

#[tokio::test]
async fn filters_choose_exactly_what_matches_even_after_the_clock_stepped_back() {
    let world = World::new().await;
    world.pass("2h");
    let first = world.completed(renewal()).await;
    world.step_back("1h");
    world.fault("create_task", "false_success", 1).await;
    let second = world.approved(plan([task("task", "harbor")])).await;
    world.agent.stops(&second, "verification_failed").await;
    world.pass("3h");
    world.agent.propose(renewal_of("juniper", "juniper-deal")).await;
    let reader = world.person("compliance").await;
    let all = reader.get("receipts?limit=1000").await.ok().list("/items").to_vec();

    let equals = |name: &str, pointer: &'static str, value: &str| -> Filter {
        let wanted = json!(value);
        (format!("{name}={value}"), Box::new(move |receipt| receipt.pointer(pointer) == Some(&wanted)))
    };
    let (approver, time) = (first.text("/decisions/0/by/id"), first.text("/created_at").to_owned());
    let approvals: Vec<Value> =
        all.iter().filter(|receipt| receipt["event"] == "approved").cloned().collect();
    let follows_approval = move |receipt: &Value| {
        let is_earlier = |approval: &Value| approval["number"].as_u64() <= receipt["number"].as_u64();
        approvals.iter().any(|approval| approval["plan"] == receipt["plan"] && is_earlier(approval))
    };
    let (late, trace) =
        (second.text("/created_at").to_owned(), &reader.receipts(&second).await[0]["trace_id"]);
    let filters = [
        equals("plan", "/plan", first.text("/id")),
        equals("trace_id", "/trace_id", trace.as_str().unwrap()),
        equals("actor", "/actor/id", approver),
        equals("event", "/event", "intent"),
        equals("operation", "/operation/name", "crm.send_email"),
        equals("target", "/target", "sandbox-crm"),
        equals("outcome", "/outcome", "succeeded"),
        equals("stop_reason", "/stop_reason", "verification_failed"),
        (format!("approver={approver}"), Box::new(follows_approval)),
        (format!("from={late}"), Box::new(move |receipt| receipt.text("/at") >= late.as_str())),
        (format!("to={time}"), Box::new(move |receipt| receipt.text("/at") < time.as_str())),
    ];
    for (at, (query, holds)) in filters.iter().enumerate() {
        let mut expected =
            json!(all.iter().filter(|receipt| holds(receipt)).collect::<Vec<_>>()).each("", "number");
        assert!(!expected.is_empty() && expected.len() < all.len(), "{query}");
        expected.reverse();
        assert_eq!(numbers(&reader, &format!("{query}&newest_first=true")).await, expected, "{query}");
        for (other, also) in &filters[at + 1..] {
            let both = all.iter().filter(|receipt| holds(receipt) && also(receipt));
            let expected: Vec<Value> = both.map(|receipt| receipt["number"].clone()).collect();
            assert_eq!(numbers(&reader, &format!("{query}&{other}")).await, expected, "{query}&{other}");
        }
    }
    let stranger = world.person("second_owner").await;
    assert!(numbers(&stranger, "target=sandbox-crm").await.is_empty());
    stranger.get(&format!("receipts/{}", first["last_receipt"])).await.refused(404, "no_such_resource");
    assert_eq!(reader.get(&format!("receipts/{}", first["last_receipt"])).await.ok()["event"], "completed");
    assert!(
        reader
            .get("receipts?from=today")
            .await
            .refused(422, "invalid_value")
            .text("/detail")
            .contains("from")
    );
}
