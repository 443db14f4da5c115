//! Every sandbox fault, on each effect of the renewal plan.

use contract::time::Timestamp;

use crate::support::*;

const EFFECTS: [(&str, &str); 2] = [("update", "update_opportunity"), ("send", "send_email")];
/// More often than the server will ever try.
const ALWAYS: u32 = 100;
const SENT_AND_VERIFIED: [&str; 3] = ["intent running", "outcome succeeded", "checked verified"];

/// A step's receipts, each as its event and its outcome or else its status.
fn trail(receipts: &[Value], step: &str) -> Vec<String> {
    let line = |receipt: &Value| {
        format!(
            "{} {}",
            receipt.text("/event"),
            receipt.get("outcome").unwrap_or(&receipt["status"]).as_str().unwrap()
        )
    };
    receipts.iter().filter(|receipt| receipt["step"] == step).map(line).collect()
}

/// `ending` is `completed` or a stop reason. `writes` is how many the CRM makes for the faulty step.
async fn on_each_effect(
    fault: &str,
    times: u32,
    ending: &str,
    receipts: &[&str],
    writes: usize,
) -> Vec<(World, Value)> {
    let mut played = Vec::new();
    for (position, (step, operation)) in EFFECTS.into_iter().enumerate() {
        let world = World::new().await;
        world
            .crm
            .post("/faults", json!({"operation": operation, "fault": fault, "times": times, "millis": 300}))
            .await
            .ok();
        let ended = world.agent.look(&world.approved(renewal()).await, "?wait=50").await.ok();
        assert_eq!(ended["stop_reason"].as_str().unwrap_or(ended.text("/state")), ending, "{step}: {ended}");
        assert_eq!(trail(&world.agent.receipts(&ended).await, step), receipts, "{step}");
        let goes_on = ending == "completed";
        assert_eq!(world.writes().await.len(), writes + if goes_on { 1 } else { position }, "{step}");
        if !goes_on {
            assert_eq!((ended.text("/stop/step"), &ended["verification"]), (step, &Value::Null));
            assert!(position == 1 || status_of(&ended, "send") == "blocked");
            assert!(
                ended.list("/steps").iter().all(|found| found["id"] != step || found.get("output").is_none()),
                "the agent is told only what is confirmed"
            );
            assert_eq!(world.owner.get("inbox").await.ok().each("/unfinished", "id"), [ended["id"].clone()]);
        }
        played.push((world, ended));
    }
    played
}

#[tokio::test]
async fn drop_reply_is_found_by_its_key() {
    on_each_effect(
        "drop_reply",
        ALWAYS,
        "completed",
        &["intent running", "outcome unknown", "outcome succeeded", "checked verified"],
        1,
    )
    .await;
}

#[tokio::test]
async fn unavailable_is_tried_again_three_times_at_most() {
    let refused = ["intent running", "outcome unavailable"];
    on_each_effect("unavailable", 1, "completed", &[&refused[..], &SENT_AND_VERIFIED].concat(), 1).await;
    on_each_effect(
        "unavailable",
        ALWAYS,
        "dependency_failed",
        &[&refused[..], &refused, &refused, &["stopped failed"]].concat(),
        0,
    )
    .await;
}

#[tokio::test]
async fn rate_limit_is_waited_out() {
    let played = on_each_effect(
        "rate_limit",
        1,
        "completed",
        &[&["intent running", "outcome unavailable"][..], &SENT_AND_VERIFIED].concat(),
        1,
    )
    .await;
    for (world, plan) in played {
        let receipts = world.agent.receipts(&plan).await;
        let refusal = receipts.iter().position(|receipt| receipt["outcome"] == "unavailable").unwrap();
        let at = |index: usize| receipts[index].text("/at").parse::<Timestamp>().unwrap().millis();
        assert!(at(refusal + 1) >= at(refusal) + 1_000, "Retry-After is one second");
    }
}

#[tokio::test]
async fn slow_is_waited_for() {
    on_each_effect("slow", 1, "completed", &SENT_AND_VERIFIED, 1).await;
}

const FAILS_ITS_CHECK: [&str; 4] =
    ["intent running", "outcome succeeded", "checked mismatch", "stopped mismatch"];

/// The checks that the review shows as failed, as label, approved and found.
async fn differences(world: &World, plan: &Value) -> Vec<String> {
    let review = world.owner.look(plan, "/review").await.ok();
    let failed = review
        .list("/steps")
        .iter()
        .flat_map(|step| step.list("/checks"))
        .filter(|check| check["agrees"] == false);
    failed
        .map(|check| {
            format!(
                "{}: {} / {}",
                check.text("/label"),
                check.text("/expected/text"),
                check.text("/observed/text")
            )
        })
        .collect()
}

#[tokio::test]
async fn wrong_record_fails_verification() {
    let played = on_each_effect("wrong_record", 1, "verification_failed", &FAILS_ITS_CHECK, 1).await;
    assert_eq!(differences(&played[0].0, &played[0].1).await, ["Discount: 8% / 0%"]);
    let sent_to = played[1].0.log().await.text("/1/input/to/0").to_owned();
    assert_eq!(differences(&played[1].0, &played[1].1).await, [format!("To: {BUYER} / {sent_to}")]);
}

#[tokio::test]
async fn false_success_fails_verification() {
    let played = on_each_effect("false_success", 1, "verification_failed", &FAILS_ITS_CHECK, 0).await;
    assert_eq!(differences(&played[1].0, &played[1].1).await, ["The record: Exists / Not there"]);
}

#[tokio::test]
async fn extra_write_fails_verification() {
    let played = on_each_effect("extra_write", 1, "verification_failed", &FAILS_ITS_CHECK, 2).await;
    assert_eq!(differences(&played[0].0, &played[0].1).await, ["Amount: $120,000 / $121,000"]);
    assert_eq!(
        [played[0].1.text("/stop/cause"), played[1].1.text("/stop/cause")],
        ["protected_field_changed", "undeclared_write"]
    );
}

#[tokio::test]
async fn echo_error_stops_at_once_and_is_not_repeated() {
    for (world, plan) in on_each_effect(
        "echo_error",
        1,
        "dependency_failed",
        &["intent running", "outcome refused", "stopped failed"],
        0,
    )
    .await
    {
        let told = json!([plan, world.agent.receipts(&plan).await]).to_string();
        assert!(!told.contains("We can offer") && !told.contains(BUYER));
    }
}

/// Has the database refuse every receipt of this event. Returns the statement that ends that, which waits for any
/// transaction that is under way.
async fn refuse_receipts(world: &World, event: &str) -> &'static str {
    let (refuse, relent) = match world.database {
        None => (
            format!(
                "CREATE TRIGGER refuse BEFORE INSERT ON receipts WHEN NEW.event = '{event}'
                BEGIN SELECT RAISE(ABORT, 'no'); END"
            ),
            "DROP TRIGGER refuse",
        ),
        Some(_) => (
            format!("ALTER TABLE receipts ADD CONSTRAINT refuse CHECK (event <> '{event}') NOT VALID"),
            "SELECT id FROM workspaces FOR UPDATE; ALTER TABLE receipts DROP CONSTRAINT refuse",
        ),
    };
    sqlx::raw_sql(sqlx::AssertSqlSafe(refuse)).execute(&mut world.open_database().await).await.unwrap();
    relent
}

#[tokio::test]
async fn a_commit_that_fails_behind_the_runners_back_loses_and_repeats_nothing() {
    let again = deal().with("/id", "again").with("/after", json!(["update"]));
    let with_a_read = plan([discount(8), again, mail(BUYER, "8% off")]);
    // The deal is read before the update, and back. The third read follows the commit of `checked`.
    for (proposal, event, reads_before, status) in [
        (renewal(), "outcome", 1, "running"),
        (renewal(), "checked", 2, "checking"),
        (with_a_read, "checked", 2, "checking"),
    ] {
        let world = World::new().await;
        let (plan, relent) = (world.agent.propose(proposal).await, refuse_receipts(&world, event).await);
        let hold = json!({"operation": "get_opportunity", "fault": "hold", "skip": reads_before});
        world.crm.post("/faults", hold).await.ok();
        world.owner.approve(&plan).await;
        world.held().await;
        sqlx::raw_sql(relent).execute(&mut world.open_database().await).await.unwrap();
        assert_eq!(status_of(&world.agent.look(&plan, "").await.ok(), "update"), status);
        world.release().await;

        let receipts = world.agent.receipts(&world.agent.reaches(&plan, "completed").await).await;
        for (step, _) in EFFECTS {
            assert_eq!(trail(&receipts, step), SENT_AND_VERIFIED, "{event}, {step}");
        }
        assert_eq!(world.writes().await.len(), 2, "{event}");
    }
}

#[tokio::test]
async fn an_approval_that_cannot_be_committed_approves_nothing() {
    let world = World::new().await;
    let (plan, relent) = (world.agent.propose(renewal()).await, refuse_receipts(&world, "approved").await);
    world.owner.decide(&plan, "approve").await.refused(500, "internal");
    sqlx::raw_sql(relent).execute(&mut world.open_database().await).await.unwrap();
    world.agent.reaches(&world.owner.approve(&plan).await, "completed").await;
    let events = json!(world.agent.receipts(&plan).await).each("", "event");
    assert_eq!(events[2..6], ["approved", "intent", "outcome", "checked"]);
    assert_eq!(world.writes().await.len(), 2);
}
