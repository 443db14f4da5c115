//! What is sent is what was approved: committed, referenced, bounded and frozen values.

use countersign_contract::{
    gate::approved_input,
    manifest::Term,
    proposal::{Bounds, Reference},
    stop::Cause::*,
    vault::{Slot, Vault},
};
use serde_json::{Value, json};

use crate::{
    plan::{id, put},
    table::{Outcome::*, check, outcome},
    world::World,
};

const UPDATE: &str = "crm.update_opportunity";

fn with_percent(term: Term) -> World {
    let mut world = World::before("update");
    world.node().input.insert("percent".into(), term);
    world
}

fn ask_for_percent(world: &mut World, percent: Value) {
    world.ask(UPDATE, json!({ "id": "renewal", "percent": percent }));
}

fn up_to_ten() -> Term {
    Term::Within(Bounds::Range { minimum: 0.0, maximum: 10.0 })
}

#[test]
fn an_agent_gets_only_the_approved_call() {
    check(
        "update",
        &[
            ("the same", |w| ask_for_percent(w, json!(8)), Permitted),
            ("written otherwise", |w| w.ask(UPDATE, json!({ "percent": 8.0, "id": "renewal" })), Permitted),
            ("another value", |w| ask_for_percent(w, json!(9)), Stops(InputChanged)),
            ("another type", |w| ask_for_percent(w, json!("8")), Stops(InputChanged)),
            ("a field fewer", |w| w.ask(UPDATE, json!({ "id": "renewal" })), Stops(InputChanged)),
            (
                "a field more",
                |w| w.ask(UPDATE, json!({ "id": "renewal", "percent": 8, "x": null })),
                Stops(InputChanged),
            ),
            (
                "another tool",
                |w| w.ask("crm.delete", json!({ "id": "renewal", "percent": 8 })),
                Stops(UndeclaredStep),
            ),
        ],
    );
}

#[test]
fn the_vault_must_hold_what_the_manifest_committed_to() {
    fn rewrite(world: &mut World) {
        put(&mut world.vault, Slot::input(&world.step, "body"), json!("We can offer 80% off."));
    }
    check(
        "send",
        &[
            ("rewritten", rewrite, Stops(DigestMismatch)),
            ("erased", |w| w.vault = Vault::default(), Stops(DigestMismatch)),
        ],
    );
}

#[test]
fn a_reference_needs_the_earlier_output() {
    let mut world = with_percent(Term::From(Reference { step: id("quote"), pointer: "/offers/1".into() }));
    assert_eq!(outcome(&world), Stops(PrerequisiteNotDone));

    put(&mut world.vault, Slot::output(&id("quote")), json!({ "offers": [4] }));
    assert_eq!(outcome(&world), Stops(PrerequisiteNotDone));

    put(&mut world.vault, Slot::output(&id("quote")), json!({ "offers": [4, 6] }));
    assert_eq!(world.decide().unwrap().input["percent"], 6);
}

#[test]
fn a_bounded_value_stays_within_its_bounds() {
    let five_or_ten = || Term::Within(Bounds::OneOf { values: vec![json!(5), json!(10)] });
    for (term, percent, is_within) in [
        (up_to_ten(), json!(0), true),
        (up_to_ten(), json!(7.5), true),
        (up_to_ten(), json!(10), true),
        (up_to_ten(), json!(-0.001), false),
        (up_to_ten(), json!(10.001), false),
        (up_to_ten(), json!("5"), false),
        (up_to_ten(), json!(null), false),
        (five_or_ten(), json!(10.0), true),
        (five_or_ten(), json!(7), false),
    ] {
        let mut world = with_percent(term);
        ask_for_percent(&mut world, percent.clone());
        if is_within {
            assert_eq!(world.decide().unwrap().input["percent"], percent);
        } else {
            assert_eq!(outcome(&world), Stops(InputChanged), "{percent}");
        }
    }
}

#[test]
fn a_bounded_value_is_never_made_up() {
    let mut world = with_percent(up_to_ten());
    assert_eq!(outcome(&world), Stops(InputChanged));
    world.ask(UPDATE, json!({ "id": "renewal" }));
    assert_eq!(outcome(&world), Stops(InputChanged));
}

#[test]
fn the_first_attempt_freezes_a_bounded_value() {
    let mut world = with_percent(up_to_ten());
    put(&mut world.vault, Slot::frozen(&world.step), json!({ "percent": 4 }));
    assert_eq!(world.decide().unwrap().input["percent"], 4);

    ask_for_percent(&mut world, json!(4));
    assert_eq!(outcome(&world), Permitted);
    ask_for_percent(&mut world, json!(5));
    assert_eq!(outcome(&world), Stops(InputChanged));

    put(&mut world.vault, Slot::frozen(&world.step), json!({ "percent": 40 }));
    let node = world.node().clone();
    assert_eq!(approved_input(&node, &world.vault, None), Err(InputChanged));
}
