//! Records, repeated reads, freshness limits and join rules.

use countersign_contract::{
    gate::{Discrepancy, Refusal},
    proposal::Join,
    stop::{Cause::*, Stop},
};

use crate::{
    plan::{INSTANT, READS, id, ids, inference, now, sources},
    table::{Outcome::*, check, check_prepared, outcome},
    world::World,
};

fn change(world: &mut World, reads: &[&str]) {
    world.observed.evidence.extend(reads.iter().map(|read| (id(read), Err(RecordChanged.into()))));
}

fn expire(world: &mut World, inference: &str) {
    world.inference(inference).fresh_until = now();
}

/// Adds an inference just after `discount`.
fn infer(world: &mut World, name: &str, declared: &[&str]) {
    world.manifest.nodes.insert(READS.len() + 1, inference(name, sources(declared, None)));
}

#[test]
fn what_was_not_observed_is_not_allowed() {
    check(
        "update",
        &[
            ("a record", |w| w.observed.records.clear(), Stops(TargetUnavailable)),
            ("a record too many", |w| w.observed.records.push(Ok(())), Stops(TargetUnavailable)),
            ("a read", |w| drop(w.observed.evidence.remove("usage")), Stops(TargetUnavailable)),
            ("the version for a conditional write", |w| w.observed.version = None, Stops(TargetUnavailable)),
        ],
    );
    check("send", &[("a version that is not needed", |w| w.observed.version = None, Permitted)]);
}

#[test]
fn the_effects_own_records_are_as_pinned() {
    check(
        "update",
        &[
            ("changed", |w| w.observed.records[0] = Err(RecordChanged.into()), Stops(RecordChanged)),
            ("replaced", |w| w.observed.records[0] = Err(RecordReplaced.into()), Stops(RecordReplaced)),
            (
                "gone, and so without a version",
                |w| (w.observed.records[0], w.observed.version) = (Err(RecordGone.into()), None),
                Stops(RecordGone),
            ),
        ],
    );
}

#[test]
fn a_stop_names_the_fields_that_differ() {
    let fields = vec!["amount".to_owned()];
    let found = Err(Discrepancy { cause: RecordChanged, fields: fields.clone() });
    let expected = Some(Refusal::Stop(Stop::at(&id("update"), RecordChanged).with_fields(fields)));
    for read in READS {
        let mut world = World::before("update");
        world.observed.evidence.insert(id(read), found.clone());
        assert_eq!(world.decide().err(), expected, "{read}");
    }
    let mut world = World::before("update");
    world.observed.records[0] = found;
    assert_eq!(world.decide().err(), expected);
}

#[test]
fn an_inference_is_fresh_and_so_is_all_that_it_rests_on() {
    check(
        "update",
        &[
            ("about to expire", |w| w.inference("discount").fresh_until = now() + INSTANT, Permitted),
            ("expires now", |w| expire(w, "discount"), Stops(InferenceExpired)),
            (
                "has expired",
                |w| w.inference("discount").fresh_until = now() - INSTANT,
                Stops(InferenceExpired),
            ),
            ("its source changed", |w| change(w, &["deal"]), Stops(RecordChanged)),
        ],
    );
    check_prepared(
        "update",
        |w| {
            infer(w, "rounded", &["discount"]);
            w.effect().sources = sources(&["rounded"], None);
        },
        &[("an inference behind it expired", |w| expire(w, "discount"), Stops(InferenceExpired))],
    );
}

#[test]
fn a_join_rule_says_how_many_sources_may_be_lost() {
    for (join, may_lose) in [
        (None, 0),
        (Some(Join::All), 0),
        (Some(Join::AtLeast(3)), 0),
        (Some(Join::AtLeast(2)), 1),
        (Some(Join::AtLeast(1)), 2),
        (Some(Join::Any), 2),
    ] {
        for pattern in 0..8 {
            let lost: Vec<&str> =
                (0..3).filter(|bit| pattern >> bit & 1 == 1).map(|bit| READS[bit]).collect();
            let expected = if lost.len() <= may_lose { Permitted } else { Stops(RecordChanged) };

            let mut world = World::before("update");
            change(&mut world, &lost);
            world.inference("discount").sources = sources(&READS, join);
            assert_eq!(outcome(&world), expected, "an inference with {join:?} lost {lost:?}");

            world.manifest.nodes.retain(|node| node.id.as_str() != "discount");
            world.manifest.edges.clear();
            world.effect().sources = sources(&READS, join);
            assert_eq!(outcome(&world), expected, "an effect with {join:?} lost {lost:?}");
        }
    }
}

#[test]
fn a_join_rule_excuses_a_lost_inference_and_what_is_behind_it() {
    check_prepared(
        "update",
        |w| w.effect().sources = sources(&["discount", "account"], Some(Join::Any)),
        &[
            ("the inference expired", |w| expire(w, "discount"), Permitted),
            ("its source changed", |w| change(w, &["deal"]), Permitted),
            ("both are lost", |w| change(w, &["deal", "account"]), Stops(RecordChanged)),
            ("a read that it does not name", |w| change(w, &["usage"]), Stops(RecordChanged)),
            (
                "a source that is also copied from",
                |w| {
                    w.effect().sources.copied = ids(&["account"]);
                    change(w, &["account"]);
                },
                Stops(RecordChanged),
            ),
        ],
    );
}

#[test]
fn leaving_an_edge_out_gains_nothing() {
    check(
        "send",
        &[
            ("a read that nothing names", |w| change(w, &["usage"]), Stops(RecordChanged)),
            ("a read that another effect rests on", |w| change(w, &["deal"]), Stops(RecordChanged)),
            (
                "a read that another effect joins with `all`",
                |w| {
                    w.effect_called("update").sources = sources(&["discount", "usage"], Some(Join::All));
                    change(w, &["usage"]);
                },
                Stops(RecordChanged),
            ),
            (
                "an inference that nothing names",
                |w| {
                    infer(w, "mood", &["usage"]);
                    expire(w, "mood");
                },
                Stops(InferenceExpired),
            ),
            ("an inference that only the finished update needed", |w| expire(w, "discount"), Permitted),
        ],
    );
}

#[test]
fn another_effects_join_rule_excuses_reads_only_while_it_is_met() {
    check_prepared(
        "send",
        |w| w.effect_called("update").sources = sources(&["account", "usage"], Some(Join::Any)),
        &[
            ("one is lost", |w| change(w, &["usage"]), Permitted),
            ("both are lost", |w| change(w, &["account", "usage"]), Stops(RecordChanged)),
        ],
    );
}

#[test]
fn the_system_must_confirm_that_it_is_the_target() {
    check(
        "send",
        &[("it is another", |w| w.observed.unconfirmed_target = Some(TargetChanged), Stops(TargetChanged))],
    );
}

#[test]
fn the_rest_of_a_plan_waits_until_the_earlier_try_is_ruled_out() {
    check("send", &[("it landed", |w| w.observed.earlier_try = Some(DoneEarlier), Stops(DoneEarlier))]);
}

#[test]
fn a_cited_finding_must_still_stand() {
    check(
        "send",
        &[("it lapsed", |w| w.observed.lapsed_finding = Some(FindingChanged), Stops(FindingChanged))],
    );
}

#[test]
fn only_a_join_rule_on_the_way_to_the_effect_excuses_a_read() {
    check_prepared(
        "send",
        |w| {
            infer(w, "decoy", &["account", "usage"]);
            w.inference("decoy").sources.join = Some(Join::Any);
        },
        &[("the decoy is still met", |w| change(w, &["usage"]), Stops(RecordChanged))],
    );
}
