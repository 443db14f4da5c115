use futures_util::future::join_all;
use serde_json::json;

use crate::crm::{Crm, email, send, task};

#[tokio::test]
async fn what_is_created_reads_back_exactly_as_sent() {
    let crm = Crm::start().await;
    let mut templated = email();
    templated["template"] = json!("renewal_offer");
    templated["slots"] = json!({ "discount_percent": 7.5 });
    let export = json!({ "account_id": "harbor", "to": ["Audit@Harbor.example"] });
    let share = json!({ "account_id": "harbor", "with": "partner@lumen.example", "access": "edit" });
    let mut expected_log = Vec::new();
    for (operation, route, read_at, mut input) in [
        ("create_task", "tasks", "tasks", task()),
        ("send_email", "emails", "emails", email()),
        ("send_template", "template-emails", "emails", templated),
        ("export_contacts", "exports", "exports", export),
        ("share_account", "shares", "shares", share),
    ] {
        let written = crm.write(&format!("POST /{route}"), &input).await;
        expected_log.push(json!({ "operation": operation, "input": input }));
        input["id"] = written.body["id"].clone();
        if operation == "create_task" {
            input["status"] = json!("open");
        }
        assert_eq!(written.body, input);
        assert_eq!(crm.get(&format!("/{read_at}/{}", input["id"].as_str().unwrap())).await, written);
    }
    assert_eq!(crm.log().await, json!(expected_log));
    assert_eq!(crm.get("/accounts/harbor").await.body["shared_with"], json!(["partner@lumen.example"]));
}

#[tokio::test]
async fn of_several_writes_on_one_version_exactly_one_lands() {
    let crm = Crm::start().await;
    let updates = (1..=5).map(|percent| {
        let request = crm.request("PATCH /opportunities/renewal").header("If-Match", "\"1\"");
        send(request.json(&json!({ "discount_percent": percent })))
    });
    let (won, lost): (Vec<_>, Vec<_>) = join_all(updates).await.into_iter().partition(|a| a.status == 200);

    assert_eq!(lost.iter().map(|answer| answer.status).collect::<Vec<_>>(), [412; 4]);
    assert_eq!(won[0].etag.as_deref(), Some("\"2\""));
    assert_eq!(crm.get("/opportunities/renewal").await, won[0]);
    let input = json!({ "id": "renewal", "discount_percent": won[0].body["discount_percent"] });
    assert_eq!(crm.log().await, json!([{ "operation": "update_opportunity", "input": input }]));
}

#[tokio::test]
async fn merged_and_deleted_contacts_are_gone() {
    let crm = Crm::start().await;
    let merge = json!({ "duplicate_id": "northwind-buyer-old" });
    assert_eq!(crm.write("POST /contacts/northwind-buyer/merge", &merge).await.body["id"], "northwind-buyer");
    let delete = |tag| send(crm.request("DELETE /contacts/northwind-finance").header("If-Match", tag));
    assert_eq!(delete("\"7\"").await.status, 412);
    assert_eq!(delete("\"1\"").await.body["id"], "northwind-finance");

    assert_eq!(crm.get("/contacts/northwind-buyer-old").await.status, 404);
    assert_eq!(crm.get("/contacts/northwind-finance").await.status, 404);
    assert_eq!(crm.get("/accounts/northwind").await.body["contacts"], json!(["buyer@northwind.example"]));
}

#[tokio::test]
async fn a_refused_write_leaves_no_trace() {
    let crm = Crm::start().await;
    for (line, body, status) in [
        ("PATCH /opportunities/nothing", json!({ "stage": "won" }), 404),
        ("PATCH /opportunities/renewal", json!({ "stage": "dreaming" }), 422),
        ("PATCH /opportunities/renewal", json!({ "discount_percent": 101 }), 422),
        ("PATCH /opportunities/renewal", json!({ "close_date": "2027-02-30" }), 422),
        ("PATCH /opportunities/renewal", json!({ "account_id": "harbor" }), 422),
        ("PATCH /opportunities/renewal", json!([]), 422),
        (
            "POST /tasks",
            json!({ "account_id": "harbor", "title": "Call", "due": "2027-02-01T09:00:00" }),
            422,
        ),
        ("POST /emails", json!({ "to": [], "subject": "Hello", "body": "Hello" }), 422),
        ("POST /emails", json!({ "to": ["nobody"], "subject": "Hello", "body": "Hello" }), 422),
        ("POST /exports", json!({ "account_id": "renewal", "to": ["a@harbor.example"] }), 404),
        ("POST /contacts/alder-buyer/merge", json!({ "duplicate_id": "alder-buyer" }), 422),
        ("POST /contacts/alder-buyer/merge", json!({ "duplicate_id": "nobody" }), 404),
    ] {
        let answer = send(crm.request(line).header("Idempotency-Key", "key").json(&body)).await;
        assert_eq!(answer.status, status, "{line} {body}");
    }
    assert_eq!(crm.log().await, json!([]));
    assert_eq!(crm.get("/requests/key").await.status, 404);
}

#[tokio::test]
async fn a_key_replays_its_first_reply_even_after_a_restart() {
    let crm = Crm::start().await;
    let update = |crm: &Crm, percent: u32| {
        let request =
            crm.request("PATCH /opportunities/renewal").json(&json!({ "discount_percent": percent }));
        send(request.header("Idempotency-Key", "plan.update").header("If-Match", "\"1\""))
    };
    let first = update(&crm, 8).await;
    crm.control("PATCH /records/renewal", json!({ "discount_percent": 3 })).await;
    let crm = crm.restart().await;

    assert_eq!(first.status, 200);
    assert_eq!(update(&crm, 8).await, first);
    assert_eq!(crm.get("/requests/plan.update").await, first);
    assert_eq!(update(&crm, 9).await.status, 422);
    assert_eq!(crm.get("/opportunities/renewal").await.body["discount_percent"], 3);
    assert_eq!(crm.log().await.as_array().unwrap().len(), 1);
}
