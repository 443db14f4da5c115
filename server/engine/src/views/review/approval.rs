//! Who decides on a plan, what their approval covers, and what this reader may do.

use std::collections::HashSet;

use contract::{
    ids::{PersonId, StepId},
    manifest::Node,
    view::{Actions, PersonView, SeatView},
    vocabulary::{Choice, NodeKind, PlanState, Role, StepStatus},
};

use crate::{plan::Plan, store::decisions::Decision, views::Reading};

pub fn actions(plan: &Plan, made: &[Decision], person: &PersonId, role: Role) -> Actions {
    let edit = plan.can_be_edited_by(person, role) && plan.state != PlanState::Rejected;
    Actions {
        decide: plan.awaits(person, role, made),
        withdraw: role.can_own() && plan.withdrawable_by(person, made).is_some(),
        stop: role.can_own() && !plan.state.has_ended(),
        reveal: false,
        undo: false,
        propose_rest: false,
        settle: role == Role::Manager && plan.unconfirmed_step().is_some(),
        edit,
        refresh: edit,
        reassign: role == Role::Manager
            && plan.state == PlanState::AwaitingApproval
            && !plan.seats(made).open_owners.is_empty(),
        acknowledge: role.can_own() && plan.progress.needs_attention && plan.progress.flight.is_none(),
    }
}

pub fn seats(
    plan: &Plan,
    made: &[Decision],
    reader: &PersonId,
    role: Role,
    named: impl Fn(&PersonId) -> Option<PersonView>,
) -> Vec<SeatView> {
    if plan.progress.round == 0 {
        return Vec::new();
    }
    let owners = &plan.progress.owners;
    let this_round = || made.iter().filter(|made| made.round == plan.progress.round);
    let seat = |is_manager: bool, person: Option<&PersonId>| SeatView {
        is_manager,
        person: person.and_then(&named),
        decision: this_round()
            .find(|made| Some(&made.person) == person)
            .map(|made| made.withdrawn.map_or((made.choice, made.at), |(_, at)| (Choice::Withdraw, at))),
        is_yours: person.map_or(role == Role::Manager && !owners.contains(reader), |person| person == reader),
    };
    let manager = plan
        .needs_manager()
        .then(|| seat(true, this_round().map(|made| &made.person).find(|person| !owners.contains(person))));
    owners.iter().map(|owner| seat(false, Some(owner))).chain(manager).collect()
}

/// The effects that have yet to run and are not behind a wait.
pub fn covers(plan: &Plan, reading: &Reading) -> String {
    let mut behind_a_wait: HashSet<&StepId> = HashSet::new();
    let (mut leaving, mut staying): (Vec<&Node>, Vec<&Node>) = Default::default();
    for (node, status) in plan.steps().filter(|(_, status)| !status.has_succeeded()) {
        if node.kind() == NodeKind::Wait
            || reading.sealed.prerequisites(&node.id).iter().any(|needed| behind_a_wait.contains(needed))
        {
            behind_a_wait.insert(&node.id);
        } else if node.kind().is_effect() && status == StepStatus::Pending {
            if node.kind() == NodeKind::Disclosure { &mut leaving } else { &mut staying }.push(node);
        }
    }
    leaving.extend(staying);
    if leaving.is_empty() { "the wait".to_owned() } else { reading.counted(&leaving) }
}
