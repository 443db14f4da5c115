use serde_json::json;

use crate::crm::Crm;

#[tokio::test]
async fn a_colleagues_change_bumps_the_version_and_stays_out_of_the_log() {
    let crm = Crm::start().await;
    let changed = crm.control("PATCH /records/alder-buyer", json!({ "email": "maya@alder.example" })).await;

    assert_eq!(changed.etag.as_deref(), Some("\"2\""));
    assert_eq!(crm.get("/contacts/alder-buyer").await, changed);
    let contacts = &crm.get("/accounts/alder").await.body["contacts"];
    assert_eq!(*contacts, json!(["maya@alder.example", "finance@alder.example"]));
    assert_eq!(crm.log().await, json!([]));
}

#[tokio::test]
async fn a_colleague_creates_and_deletes_records_and_a_restart_brings_none_back() {
    let crm = Crm::start().await;
    let note =
        json!({ "kind": "note", "account_id": "alder", "title": "New", "private": false, "body": "Text" });
    let created = crm.control("PUT /records/fresh", note).await;
    assert_eq!(crm.control("DELETE /records/confidence", json!({})).await.status, 200);
    let crm = crm.restart().await;

    assert_eq!(created.body["title"], "New");
    assert_eq!(crm.get("/notes/fresh").await, created);
    assert_eq!(crm.control("GET /records/fresh", json!({})).await, created);
    assert_eq!(crm.get("/notes/confidence").await.status, 404);
}

#[tokio::test]
async fn control_calls_refuse_what_they_cannot_do() {
    let crm = Crm::start().await;
    for (line, body, status) in [
        ("PATCH /records/nothing", json!({ "name": "x" }), 404),
        ("PATCH /records/alder", json!({ "id": "birch" }), 422),
        ("PATCH /records/alder", json!({ "contacts": [] }), 422),
        ("PUT /records/alder", json!({ "kind": "note" }), 422),
        ("PUT /records/fresh", json!({ "kind": "invoice" }), 422),
        ("POST /faults", json!({ "operation": "send_fax", "fault": "slow" }), 422),
        ("POST /faults", json!({ "operation": "send_email", "fault": "gremlins" }), 422),
        ("POST /faults", json!({ "operation": "get_note", "fault": "false_success" }), 422),
    ] {
        assert_eq!(crm.control(line, body.clone()).await.status, status, "{line} {body}");
    }
    assert_eq!(crm.column("/actions", "number").await, json!([]));
}
