//! Runs a table of cases, and reports every one that goes wrong.

use countersign_contract::{
    gate::{Refusal, RoundCause},
    stop::Cause,
};

use crate::world::World;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Permitted,
    Stops(Cause),
    NewRound(RoundCause),
    Held,
    NotDue,
}

/// What the case is, how it changes the world, and what the gate must then say.
pub type Case = (&'static str, fn(&mut World), Outcome);

pub fn outcome(world: &World) -> Outcome {
    match world.decide() {
        Ok(_) => Outcome::Permitted,
        Err(Refusal::Stop(stop)) => {
            assert_eq!(stop.step.as_ref(), Some(&world.step), "a stop names the step at which it happened");
            Outcome::Stops(stop.cause)
        }
        Err(Refusal::NewRound(cause)) => Outcome::NewRound(cause),
        Err(Refusal::Hold) => Outcome::Held,
        Err(Refusal::NotDue) => Outcome::NotDue,
    }
}

/// Runs each case at the effect `step`, in a world that `prepare` has changed and that is still permitted.
#[track_caller]
pub fn check_prepared(step: &str, prepare: impl Fn(&mut World), cases: &[Case]) {
    let mut wrong = Vec::new();
    for (name, change, expected) in cases {
        let mut world = World::before(step);
        prepare(&mut world);
        assert_eq!(outcome(&world), Outcome::Permitted, "the baseline");
        change(&mut world);
        let found = outcome(&world);
        if found != *expected {
            wrong.push(format!("{name}: expected {expected:?}, found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "at `{step}`:\n{}", wrong.join("\n"));
}

#[track_caller]
pub fn check(step: &str, cases: &[Case]) {
    check_prepared(step, |_| {}, cases);
}
