//! Seats, roles, rounds, lapse and alike effects.

use countersign_contract::{
    digest::Digest,
    gate::{RoundCause::*, seats},
    ids::PersonId,
    stop::Cause::*,
    time::Span,
    vocabulary::{Requirement, Role},
};

use crate::{
    plan::{INSTANT, ids, now},
    table::{Outcome::*, check, check_prepared},
    world::{LAPSE, World},
};

fn with_manager(world: &mut World) {
    world.manifest.verdict.requirement = Requirement::OwnerAndManager;
    world.approve("mona");
}

fn with_two_owners(world: &mut World) {
    world.owners = ids(&["olive", "omar"]);
    world.approve("omar");
}

fn unattended(world: &mut World) {
    world.manifest.verdict.requirement = Requirement::Allow;
    world.approvals.clear();
}

#[test]
fn the_owner_has_approved_this_digest_in_this_round() {
    check(
        "send",
        &[
            ("nobody", |w| w.approvals.clear(), Stops(NotApproved)),
            ("another digest", |w| w.approvals[0].digest = Some(Digest::of("other")), Stops(NotApproved)),
            ("the last round", |w| w.approvals[0].round -= 1, Stops(NotApproved)),
            ("the next round", |w| w.approvals[0].round += 1, Stops(NotApproved)),
            ("only a manager", |w| w.approvals[0].person = w.members[3].id.clone(), Stops(NotApproved)),
            ("since reassigned", |w| w.owners = ids(&["omar"]), Stops(NotApproved)),
            ("a round without owners", |w| w.owners.clear(), Stops(NotApproved)),
            ("forbidden", |w| w.manifest.verdict.requirement = Requirement::Forbidden, Stops(NotApproved)),
            ("has left", |w| w.remove_member("olive"), Stops(ApproverLostRole)),
            ("is now in compliance", |w| w.set_role("olive", Role::Compliance), Stops(ApproverLostRole)),
            ("is now an admin", |w| w.set_role("olive", Role::Admin), Stops(ApproverLostRole)),
            ("is now a manager", |w| w.set_role("olive", Role::Manager), Permitted),
        ],
    );
}

#[test]
fn each_of_several_owners_has_approved() {
    check_prepared(
        "send",
        with_two_owners,
        &[
            ("only the first", |w| w.approvals.truncate(1), Stops(NotApproved)),
            ("only the second", |w| drop(w.approvals.remove(0)), Stops(NotApproved)),
            ("the second lost the role", |w| w.set_role("omar", Role::Admin), Stops(ApproverLostRole)),
        ],
    );
}

#[test]
fn the_manager_is_a_second_person_who_is_still_a_manager() {
    check_prepared(
        "send",
        with_manager,
        &[
            ("only the owner", |w| w.approvals.truncate(1), Stops(NotApproved)),
            ("only the manager", |w| drop(w.approvals.remove(0)), Stops(NotApproved)),
            ("in the last round", |w| w.approvals[1].round -= 1, Stops(NotApproved)),
            (
                "is the owner too",
                |w| (w.owners, _) = (ids(&["mona"]), w.approvals.remove(0)),
                Stops(NotApproved),
            ),
            ("is one of the owners", |w| w.owners = ids(&["olive", "mona"]), Stops(NotApproved)),
            ("is now an owner", |w| w.set_role("mona", Role::Owner), Stops(ApproverLostRole)),
            ("has left", |w| w.remove_member("mona"), Stops(ApproverLostRole)),
        ],
    );
}

#[test]
fn the_permit_names_only_the_approvals_that_count() {
    let approvers = |prepare: fn(&mut World)| {
        let mut world = World::before("send");
        prepare(&mut world);
        world.decide().unwrap().approvers.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(approvers(with_manager), ["olive", "mona"]);
    assert_eq!(approvers(with_two_owners), ["olive", "omar"]);
    assert_eq!(approvers(|w| w.approve("mona")), ["olive"]);
    assert_eq!(approvers(unattended), [""; 0]);
}

#[test]
fn seats_say_who_is_still_awaited() {
    let people: Vec<PersonId> = ids(&["olive", "omar", "mona"]);
    let [olive, omar, mona] = [&people[0], &people[1], &people[2]];
    for (needs_manager, approvers, open_owners, manager, is_manager_awaited, is_filled) in [
        (false, vec![], vec![olive, omar], None, false, false),
        (false, vec![omar, mona], vec![olive], None, false, false),
        (false, vec![omar, olive], vec![], None, false, true),
        (true, vec![omar, olive], vec![], None, true, false),
        (true, vec![mona, olive], vec![omar], Some(mona), false, false),
        (true, vec![olive, mona, omar], vec![], Some(mona), false, true),
    ] {
        let seats = seats(&people[..2], needs_manager, &approvers);
        assert_eq!((&seats.open_owners, seats.manager), (&open_owners, manager), "{approvers:?}");
        assert_eq!((seats.is_manager_seat_open(), seats.are_filled()), (is_manager_awaited, is_filled));
    }
}

#[test]
fn a_lapse_or_a_wait_opens_a_new_round() {
    check(
        "send",
        &[
            ("about to lapse", |w| w.last_progress_at = now() - LAPSE + INSTANT, Permitted),
            ("lapses now", |w| w.last_progress_at = now() - LAPSE, NewRound(Lapsed)),
            ("lapsed long ago", |w| w.last_progress_at = now() - Span::days(1), NewRound(Lapsed)),
            ("opened before the wait ended", |w| w.last_wait_ended_at = Some(now()), NewRound(WaitEnded)),
            (
                "opened just before",
                |w| w.last_wait_ended_at = Some(w.opened_at + INSTANT),
                NewRound(WaitEnded),
            ),
            ("opened as it ended", |w| w.last_wait_ended_at = Some(w.opened_at), Permitted),
            ("opened afterwards", |w| w.last_wait_ended_at = Some(w.opened_at - INSTANT), Permitted),
        ],
    );
}

#[test]
fn an_unattended_plan_has_nothing_to_lapse_but_is_still_held() {
    check_prepared(
        "update",
        unattended,
        &[
            ("no progress", |w| w.last_progress_at = now() - Span::days(1), Permitted),
            ("an alike effect completed", |w| w.alike.last_completed_at = Some(now()), Permitted),
            ("an alike effect is unsettled", |w| w.alike.unsettled = true, Held),
        ],
    );
}

#[test]
fn an_alike_effect_counts_from_the_earliest_look_of_this_round() {
    fn complete_after_first_look(world: &mut World) {
        world.alike.last_completed_at = Some(world.approvals[0].looked_at + INSTANT);
    }
    check_prepared(
        "send",
        with_manager,
        &[
            ("unsettled", |w| w.alike.unsettled = true, Held),
            ("before the look", |w| w.alike.last_completed_at = Some(w.opened_at), Permitted),
            ("at the look", |w| w.alike.last_completed_at = Some(w.approvals[0].looked_at), Permitted),
            ("after the look", complete_after_first_look, NewRound(AlikeCompleted)),
            (
                "between the two looks",
                |w| {
                    complete_after_first_look(w);
                    w.approvals[1].looked_at = now();
                },
                NewRound(AlikeCompleted),
            ),
            (
                "after a look in the last round only",
                |w| {
                    w.approve("olive");
                    (w.approvals[2].round, w.approvals[2].looked_at) = (1, now() - Span::days(1));
                    w.alike.last_completed_at = Some(w.opened_at);
                },
                Permitted,
            ),
        ],
    );
}
