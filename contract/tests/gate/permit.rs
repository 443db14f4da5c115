//! What a permit holds, and when a step is due at all.

use countersign_contract::{
    gate::Refusal,
    manifest::Edge,
    stop::Cause,
    vocabulary::{EdgeKind, PlanState, StepStatus},
};
use serde_json::{Value, json};

use crate::{
    plan::{id, ids},
    table::{Outcome::*, check, check_prepared, outcome},
    world::World,
};

#[test]
fn a_permit_holds_the_approved_call_and_the_version_just_read() {
    let permit = World::before("update").decide().unwrap();

    assert_eq!(permit.operation, id("crm.update_opportunity"));
    assert_eq!(permit.target, id("sandbox"));
    assert_eq!(Value::from(permit.input.clone()), json!({ "id": "renewal", "percent": 8 }));
    assert_eq!(permit.idempotency_key, "pl_1.update");
    assert_eq!(permit.version.as_deref(), Some("5"));
    assert_eq!(permit.owners, ["olive@acme.example"]);
    assert_eq!(permit.approvers, ids::<_, Vec<_>>(&["olive"]));
}

#[test]
fn a_permit_opens_the_vault_and_has_no_version_for_an_unconditional_write() {
    let permit = World::before("send").decide().unwrap();

    assert_eq!(permit.input["body"], "We can offer 8% off.");
    assert_eq!(permit.idempotency_key, "pl_1.send");
    assert_eq!(permit.version, None);
}

#[test]
fn only_an_effect_of_the_plan_can_be_permitted() {
    for step in ["another", "deal", "discount", "_approval-1"] {
        let mut world = World::before("update");
        world.step = id(step);
        world.set_status(step, StepStatus::Pending);
        assert_eq!(world.decide().err(), Some(Refusal::Stop(Cause::UndeclaredStep.into())), "{step}");
    }
}

#[test]
fn only_a_pending_step_of_a_running_plan_is_due() {
    for (&state, &status) in PlanState::ALL.iter().flat_map(|s| StepStatus::ALL.iter().map(move |t| (s, t))) {
        let mut world = World::before("update");
        world.state = state;
        world.set_status("update", status);
        // The update's target deduplicates, so it may also be sent again while it is unconfirmed.
        let is_due = matches!(
            (state, status),
            (PlanState::Running, StepStatus::Pending) | (PlanState::Reconciling, StepStatus::Unconfirmed)
        );
        assert_eq!(outcome(&world), if is_due { Permitted } else { NotDue }, "{state}, {status}");
    }
    check("update", &[("its status is not known", |w| w.statuses_known = 2, NotDue)]);
}

#[test]
fn a_prerequisite_must_have_succeeded() {
    for &status in StepStatus::ALL {
        let mut world = World::before("send");
        world.set_status("update", status);
        let expected = match status {
            StepStatus::Done | StepStatus::Verified | StepStatus::Unverifiable => Permitted,
            _ => Stops(Cause::PrerequisiteNotDone),
        };
        assert_eq!(outcome(&world), expected, "{status}");
    }
}

#[test]
fn prerequisites_are_the_declared_edges_within_the_plan() {
    fn edge(from: &str, kind: EdgeKind) -> Edge {
        Edge::new(&id(from), &id("send"), kind)
    }
    use EdgeKind::*;
    const UNMET: crate::table::Outcome = Stops(Cause::PrerequisiteNotDone);
    check_prepared(
        "send",
        |w| w.set_status("usage", StepStatus::Failed),
        &[
            ("derived from it", |w| w.manifest.edges.push(edge("usage", DerivedFrom)), UNMET),
            ("after it", |w| w.manifest.edges.push(edge("usage", MustPrecede)), UNMET),
            ("makes up for it", |w| w.manifest.edges.push(edge("usage", Compensates)), UNMET),
            ("after a missing node", |w| w.manifest.edges.push(edge("nowhere", MustPrecede)), UNMET),
            (
                "only assumed to derive from it",
                |w| w.manifest.edges.push(Edge { assumed: true, ..edge("usage", DerivedFrom) }),
                Permitted,
            ),
            (
                "makes up for its namesake in another plan",
                |w| w.manifest.edges.push(Edge { plan: Some(id("pl_0")), ..edge("usage", Compensates) }),
                Permitted,
            ),
        ],
    );
}

#[test]
fn an_unconfirmed_effect_is_not_sent_again_to_a_target_that_does_not_deduplicate() {
    let mut world = World::before("send");
    world.state = PlanState::Reconciling;
    world.set_status("send", StepStatus::Unconfirmed);
    assert_eq!(outcome(&world), NotDue);
}

#[test]
fn only_a_key_that_the_gate_made_names_a_plan_and_a_step() {
    use countersign_contract::gate::{idempotency_key, parse_idempotency_key};
    let (plan, step) = (id("pl_1"), id("update"));
    assert_eq!(parse_idempotency_key(&idempotency_key(&plan, &step)), Some((plan, step)));
    assert_eq!(parse_idempotency_key("order.update"), None);
}
