use std::time::{Duration, Instant};

use serde_json::json;

use crate::crm::{Crm, email, send, task};

#[tokio::test]
async fn a_fault_skips_then_strikes_then_ends() {
    let crm = Crm::start().await;
    let order = json!({ "operation": "crm.get_note", "fault": "unavailable", "skip": 1, "times": 2 });
    crm.control("POST /faults", order).await;
    for status in [200, 503, 503, 200] {
        assert_eq!(crm.get("/accounts/alder").await.status, 200);
        assert_eq!(crm.get("/notes/alder-note").await.status, status);
    }
    crm.fault("get_note", "unavailable").await;
    crm.control("DELETE /faults", json!({})).await;
    assert_eq!(crm.get("/notes/alder-note").await.status, 200);
}

#[tokio::test]
async fn unavailable_and_rate_limit_do_nothing() {
    let crm = Crm::start().await;
    crm.fault("send_email", "unavailable").await;
    crm.fault("send_email", "rate_limit").await;

    assert_eq!(crm.write("POST /emails", &email()).await.status, 503);
    let limited = crm.request("POST /emails").json(&email()).send().await.unwrap();
    assert_eq!(limited.status(), 429);
    assert_eq!(limited.headers()["retry-after"], "1");
    assert_eq!(crm.log().await, json!([]));
}

#[tokio::test]
async fn drop_reply_writes_and_sends_not_even_a_status() {
    let crm = Crm::start().await;
    crm.fault("send_email", "drop_reply").await;
    let sent = crm.request("POST /emails").header("Idempotency-Key", "key").json(&email()).send().await;

    assert!(sent.is_err(), "{sent:?}");
    assert_eq!(crm.log().await, json!([{ "operation": "send_email", "input": email() }]));
    assert_eq!(crm.get("/requests/key").await.body["subject"], email()["subject"]);
}

#[tokio::test]
async fn a_slow_write_takes_its_time() {
    let crm = Crm::start().await;
    crm.control("POST /faults", json!({ "operation": "send_email", "fault": "slow", "millis": 300 })).await;
    let started = Instant::now();
    assert_eq!(crm.write("POST /emails", &email()).await.status, 200);
    assert!(started.elapsed() >= Duration::from_millis(300));
}

#[tokio::test]
async fn a_write_lands_after_its_caller_has_hung_up() {
    let crm = Crm::start().await;
    crm.fault("send_email", "hold").await;
    let caller = tokio::spawn(crm.request("POST /emails").json(&email()).send());
    assert_eq!(crm.control("GET /held?at_least=1", json!({})).await.body, json!(["send_email"]));
    caller.abort();
    assert!(caller.await.unwrap_err().is_cancelled());
    assert_eq!(crm.log().await, json!([]));

    crm.control("POST /release", json!({})).await;
    let landed = async { while crm.log().await == json!([]) {} };
    tokio::time::timeout(Duration::from_secs(30), landed).await.unwrap();
}

#[tokio::test]
async fn wrong_record_reads_and_writes_another() {
    let crm = Crm::start().await;
    for operation in ["get_note", "search_contacts", "update_opportunity", "send_email"] {
        crm.fault(operation, "wrong_record").await;
    }
    assert_eq!(crm.get("/notes/confidence").await.body["id"], "northwind-call");
    assert_eq!(crm.column("/contacts?account_id=northwind", "id").await, json!(["harbor-buyer"]));
    crm.write("PATCH /opportunities/renewal", &json!({ "discount_percent": 8 })).await;
    assert_eq!(crm.get("/opportunities/renewal").await.body["discount_percent"], 0);
    assert_eq!(crm.get("/opportunities/harbor-deal").await.body["discount_percent"], 8);
    crm.write("POST /emails", &email()).await;
    assert_eq!(crm.log().await[1]["input"]["to"], json!(["buyer@northwind.example"]));
}

#[tokio::test]
async fn false_success_answers_well_and_keeps_nothing() {
    let crm = Crm::start().await;
    crm.fault("update_opportunity", "false_success").await;
    crm.fault("create_task", "false_success").await;
    let before = crm.get("/opportunities/renewal").await;
    let updated = crm.write("PATCH /opportunities/renewal", &json!({ "discount_percent": 8 })).await;
    let phantom = send(crm.request("POST /tasks").header("Idempotency-Key", "key").json(&task())).await;

    assert_eq!(updated.body["discount_percent"], 8);
    assert_eq!(crm.get("/opportunities/renewal").await, before);
    assert_eq!(crm.log().await, json!([]));
    assert_eq!(crm.get("/requests/key").await.status, 404);
    crm.write("POST /tasks", &task()).await;
    assert_eq!(crm.get(&format!("/tasks/{}", phantom.body["id"].as_str().unwrap())).await.status, 404);
}

#[tokio::test]
async fn extra_write_changes_a_field_that_nobody_asked_for() {
    let crm = Crm::start().await;
    for (operation, line, input, deal, field) in [
        (
            "update_opportunity",
            "PATCH /opportunities/renewal",
            json!({ "discount_percent": 8 }),
            "renewal",
            "amount",
        ),
        ("update_opportunity", "PATCH /opportunities/renewal", json!({ "amount": 5 }), "renewal", "stage"),
        ("send_email", "POST /emails", email(), "harbor-deal", "amount"),
        ("create_task", "POST /tasks", task(), "harbor-deal", "amount"),
    ] {
        let path = format!("/opportunities/{deal}");
        let before = crm.get(&path).await.body;
        crm.fault(operation, "extra_write").await;
        assert_eq!(crm.write(line, &input).await.status, 200);

        let after = crm.get(&path).await.body;
        assert_ne!(after[field], before[field]);
        let extra =
            json!({ "operation": "update_opportunity", "input": { "id": deal, field: after[field] } });
        assert_eq!(crm.log().await.as_array().unwrap().last(), Some(&extra));
    }
}

#[tokio::test]
async fn echo_error_repeats_the_input_and_the_record() {
    let crm = Crm::start().await;
    let note = crm.get("/notes/confidence").await.body;
    crm.fault("get_note", "echo_error").await;
    crm.fault("create_task", "echo_error").await;
    for (answer, echoed) in [
        (crm.get("/notes/confidence").await, note["body"].as_str().unwrap()),
        (crm.write("POST /tasks", &task()).await, "Call back"),
    ] {
        assert_eq!(answer.status, 422);
        assert!(answer.body["error"].as_str().unwrap().contains(echoed));
    }
    assert_eq!(crm.log().await, json!([]));
}

#[tokio::test]
async fn a_held_write_meets_the_record_as_it_is_when_released() {
    let crm = Crm::start().await;
    crm.fault("update_opportunity", "hold").await;
    let request = crm.request("PATCH /opportunities/renewal").header("If-Match", "\"1\"");
    let held = tokio::spawn(send(request.json(&json!({ "stage": "won" }))));

    assert_eq!(crm.control("GET /held?at_least=1", json!({})).await.body, json!(["update_opportunity"]));
    crm.control("PATCH /records/renewal", json!({ "stage": "lost" })).await;
    crm.control("POST /release", json!({})).await;
    assert_eq!(held.await.unwrap().status, 412);
    assert_eq!(crm.control("GET /held", json!({})).await.body, json!([]));
}
