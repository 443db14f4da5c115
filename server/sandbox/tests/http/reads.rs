use serde_json::json;

use crate::crm::{Crm, email, send, task};

#[tokio::test]
async fn a_record_comes_with_its_version_and_only_under_its_own_kind() {
    let crm = Crm::start().await;
    let routes = [
        ("accounts", "northwind"),
        ("contacts", "northwind-buyer"),
        ("opportunities", "renewal"),
        ("notes", "confidence"),
        ("workflows", "welcome"),
    ];
    for (route, own) in routes {
        for (_, id) in routes {
            let answer = crm.get(&format!("/{route}/{id}")).await;
            if id == own {
                assert_eq!((answer.body["id"].as_str(), answer.etag.as_deref()), (Some(id), Some("\"1\"")));
            } else {
                assert_eq!(answer.status, 404, "{route}/{id}");
            }
        }
    }
}

#[tokio::test]
async fn the_api_needs_the_token() {
    let crm = Crm::start().await;
    assert_eq!(send(crm.anonymous("GET /accounts/northwind")).await.status, 401);
    assert_eq!(send(crm.anonymous("POST /emails").bearer_auth("wrong").json(&email())).await.status, 401);
    assert_eq!(crm.log().await, json!([]));
}

#[tokio::test]
async fn contacts_are_found_by_address_words_and_account() {
    let crm = Crm::start().await;
    for (query, ids) in [
        ("email=Buyer@NORTHWIND.example", json!(["northwind-buyer"])),
        ("email=uyer@northwind.example", json!([])),
        ("query=okafor", json!(["northwind-buyer", "northwind-buyer-old"])),
        ("query=okafor&limit=1", json!(["northwind-buyer"])),
        ("account_id=alder", json!(["alder-buyer", "alder-finance"])),
        ("account_id=alder&query=okafor", json!([])),
    ] {
        assert_eq!(crm.column(&format!("/contacts?{query}"), "id").await, ids, "{query}");
    }
    assert_eq!(crm.get("/contacts?limit=many").await.status, 422);
}

#[tokio::test]
async fn the_action_log_is_filtered_by_record_position_and_key() {
    let crm = Crm::start().await;
    send(crm.request("POST /tasks").header("Idempotency-Key", "plan_a.task").json(&task())).await;
    crm.control("PATCH /records/harbor", json!({ "tier": "enterprise" })).await;
    send(crm.request("POST /emails").header("Idempotency-Key", "planXa.send").json(&email())).await;

    assert_eq!(crm.column("/actions", "actor").await, json!(["countersign", "colleague", "countersign"]));
    assert_eq!(
        crm.column("/actions", "records").await,
        json!([["task-1", "harbor"], ["harbor"], ["email-3"]])
    );
    for (query, numbers) in [
        ("record=harbor", json!([1, 2])),
        ("record=welcome", json!([])),
        ("after=1", json!([2, 3])),
        ("after=1&limit=1", json!([2])),
        ("key_prefix=plan", json!([1, 3])),
        ("key_prefix=plan_a.", json!([1])),
    ] {
        assert_eq!(crm.column(&format!("/actions?{query}"), "number").await, numbers, "{query}");
    }
}
