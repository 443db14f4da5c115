//! The plan's budget and the agent's daily one. The update costs an update, a commitment and 500.

use countersign_contract::{
    budget::Budget,
    stop::Cause,
    vocabulary::EffectClass::{Commitment, Message, Update},
};

use crate::{
    plan::budget,
    table::{Outcome::*, outcome},
    world::World,
};

#[test]
fn an_effect_may_use_up_a_budget_but_not_go_over_it() {
    let nothing = Budget::default;
    let updates = |count| budget(&[(Update, count)], None);
    let amount = |amount| budget(&[], Some(amount));
    for (step, limit, spent, fits) in [
        ("update", nothing(), budget(&[(Update, 1_000)], Some(1_000_000)), true),
        ("update", updates(0), nothing(), false),
        ("update", updates(1), nothing(), true),
        ("update", updates(3), updates(2), true),
        ("update", updates(3), updates(3), false),
        ("update", updates(3), updates(u32::MAX), false),
        ("update", budget(&[(Update, 9), (Commitment, 1)], None), budget(&[(Commitment, 1)], None), false),
        ("update", amount(499), nothing(), false),
        ("update", amount(500), nothing(), true),
        ("update", amount(800), amount(300), true),
        ("update", amount(800), amount(301), false),
        ("update", amount(800), amount(u64::MAX), false),
        // What is overspent elsewhere does not stop an effect that draws nothing on it.
        ("send", budget(&[(Update, 1)], Some(1)), budget(&[(Update, 5)], Some(5)), true),
        ("send", budget(&[(Message, 1)], None), budget(&[(Message, 1)], None), false),
    ] {
        let expected = |cause| if fits { Permitted } else { Stops(cause) };
        let case = format!("`{step}` with {spent:?} of {limit:?}");

        let mut in_plan = World::before(step);
        (in_plan.manifest.budget, in_plan.spent_in_plan) = (limit.clone(), spent.clone());
        assert_eq!(outcome(&in_plan), expected(Cause::PlanBudget), "{case}");

        let mut today = World::before(step);
        (today.grant().per_day, today.spent_today) = (limit, spent);
        assert_eq!(outcome(&today), expected(Cause::DailyBudget), "{case}");
    }
}
