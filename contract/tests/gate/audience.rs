//! Whose account an effect concerns, whom it reaches, and what may have shaped it.

use countersign_contract::{
    gate::Subject,
    manifest::{Recipients, Term},
    proposal::Bounds,
    stop::Cause::*,
    vault::Slot,
    vocabulary::{EffectClass, Label},
};
use serde_json::json;

use crate::{
    plan::{id, ids, put},
    table::{Case, Outcome::*, check, check_prepared},
    world::World,
};

#[test]
fn each_subject_still_belongs_to_an_accountable_owner() {
    check(
        "update",
        &[
            ("another member", |w| w.subject().owner = Some("omar@acme.example".into()), Stops(OwnerChanged)),
            ("a stranger", |w| w.subject().owner = Some("zed@acme.example".into()), Stops(OwnerChanged)),
            ("a system without owners", |w| w.subject().owner = None, Permitted),
            ("not looked up", |w| w.observed.subjects.clear(), Stops(TargetUnavailable)),
            (
                "gone",
                |w| w.observed.subjects = [(id("northwind"), Err(RecordGone))].into(),
                Stops(RecordGone),
            ),
            (
                "a second subject, after one without an owner",
                |w| {
                    let harbor = Subject { owner: Some("omar@acme.example".into()), ..Subject::default() };
                    w.subject().owner = None;
                    w.effect().subjects.push(id("harbor"));
                    w.observed.subjects.insert(id("harbor"), Ok(harbor));
                },
                Stops(OwnerChanged),
            ),
            (
                "the review was reassigned, and the account was not",
                |w| {
                    w.owners = ids(&["omar"]);
                    w.approve("omar");
                },
                Permitted,
            ),
        ],
    );
}

#[test]
fn whoever_was_a_known_contact_still_is_one() {
    fn copy_finance(world: &mut World, was_known: bool) {
        let slot = Slot::input(&world.step, "cc");
        let addresses = put(&mut world.vault, slot, json!("finance@northwind.example"));
        world.node().input.insert("cc".into(), Term::Commitment(addresses));
        world.effect().recipients.push(Recipients { field: "cc".into(), addresses, known: vec![was_known] });
    }
    check(
        "send",
        &[
            ("removed", |w| w.subject().contacts.clear(), Stops(RecipientUnknown)),
            (
                "swapped with the stranger",
                |w| w.subject().contacts = ids(&["stranger@elsewhere.example"]),
                Stops(RecipientUnknown),
            ),
            (
                "the stranger became one",
                |w| w.subject().contacts.extend(["stranger@elsewhere.example".into()]),
                Permitted,
            ),
            ("in a second field", |w| copy_finance(w, true), Stops(RecipientUnknown)),
            ("approved as a stranger", |w| copy_finance(w, false), Permitted),
        ],
    );
}

#[test]
fn a_run_time_value_cannot_carry_private_evidence_that_the_policy_never_weighed() {
    fn choose_at_run_time(world: &mut World) {
        let bounds = Bounds::Range { minimum: 0.0, maximum: 10.0 };
        world.node().input.insert("percent".into(), Term::Within(bounds));
        put(&mut world.vault, Slot::frozen(&world.step), json!({ "percent": 8 }));
    }
    let cases: &[Case] = &[
        ("exposed since", |w| w.privately_exposed = true, Stops(ExposureGrew)),
        (
            "approved as private",
            |w| (w.privately_exposed, w.effect().label) = (true, Label::Private),
            Permitted,
        ),
    ];
    check_prepared("update", choose_at_run_time, cases);
    check_prepared("send", choose_at_run_time, cases);
    check_prepared(
        "update",
        choose_at_run_time,
        &[(
            "stays inside and promises nothing",
            |w| (w.privately_exposed, w.node().effects) = (true, [EffectClass::Update].into()),
            Permitted,
        )],
    );
    check("send", &[("every value is fixed", |w| w.privately_exposed = true, Permitted)]);
}
