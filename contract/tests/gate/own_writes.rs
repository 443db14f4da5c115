//! Which pinned fields count as changed.

use countersign_contract::gate::{OwnWrites, changed_fields};
use serde_json::{Value, json};

use crate::plan::ids;

fn changed(now: Value, own: &OwnWrites, volatile: &[&str]) -> Vec<String> {
    let pinned = json!({ "amount": 100, "stage": "open", "note": null });
    changed_fields(pinned.as_object().unwrap(), now.as_object().unwrap(), own, &ids(volatile))
}

#[test]
fn only_pinned_fields_that_are_not_volatile_are_compared() {
    let own = &OwnWrites::default();
    for (now, volatile, expected) in [
        (json!({ "amount": 100.0, "stage": "open", "phone": "new" }), &[][..], &[][..]),
        (json!({ "amount": 101, "stage": "won" }), &[], &["amount", "stage"]),
        (json!({ "amount": 101, "stage": "won" }), &["amount"], &["stage"]),
        (json!({ "amount": "100", "stage": "open" }), &[], &["amount"]),
        (json!({ "amount": 100, "note": "new" }), &[], &["stage", "note"]),
    ] {
        assert_eq!(changed(now.clone(), own, volatile), expected, "{now}");
    }
}

#[test]
fn the_plans_own_write_is_expected_and_nobody_elses() {
    let wrote = |value| OwnWrites { fields: [("amount".into(), value)].into(), everything: false };
    let everything = OwnWrites { everything: true, ..OwnWrites::default() };
    for (own, amount, stage, expected) in [
        (wrote(Some(json!(90))), 90, "open", &[][..]),
        (wrote(Some(json!(90))), 80, "open", &["amount"]),
        (wrote(Some(json!(90))), 100, "open", &["amount"]),
        (wrote(Some(json!(90))), 90, "won", &["stage"]),
        (wrote(None), 80, "open", &[]),
        (wrote(None), 80, "won", &["stage"]),
        (everything, 80, "won", &[]),
    ] {
        let now = json!({ "amount": amount, "stage": stage });
        assert_eq!(changed(now.clone(), &own, &[]), expected, "{now} after {own:?}");
    }
}

#[test]
fn a_time_that_the_plan_wrote_may_come_back_in_another_zone() {
    let own = OwnWrites {
        fields: [("note".into(), Some(json!("2030-01-31T09:00:00+01:00")))].into(),
        everything: false,
    };
    let holding = |time| changed(json!({ "amount": 100, "stage": "open", "note": time }), &own, &[]);
    assert!(holding("2030-01-31T08:00:00.000Z").is_empty());
    assert_eq!(holding("2030-01-31T09:00:00Z"), ["note"]);
}
