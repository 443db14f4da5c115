//! What people and agents can do. Each action checks its caller, changes state and leaves receipts in one transaction.

mod agents;
mod attempt;
mod bench;
mod change;
mod decide;
mod desk;
mod draft;
mod edit;
mod file;
mod invite;
mod passwords;
mod people;
mod propose;
mod proven;
mod publish_rule;
mod reassign;
mod repeats;
mod reveal;
mod rewrite;
mod rules;
mod sequel;
mod sessions;
mod settle;
mod sign_in;
mod single_sign_on;
mod stop;
mod workspaces;

pub use agents::NewAgent;
pub use attempt::AttemptRequest;
pub use bench::Selection;
use contract::problem::{Code, Problem};
pub use decide::DecisionRequest;
pub use desk::Administrator;
pub(crate) use draft::drafted_steps;
pub use edit::{Change, Edit, NewValue};
#[cfg(test)]
pub(crate) use file::blank_plan;
pub(crate) use passwords::Passwords;
pub use people::NewPerson;
pub(crate) use people::email_address;
pub use propose::{Proposed, RequestContext};
pub(crate) use propose::{admitted, trace_or_new};
pub use proven::Proven;
pub use reassign::Reassignment;
pub use reveal::RevealRequest;
pub use settle::SettleRequest;
pub use single_sign_on::{HANDSHAKE_LASTS, Identity};
pub(crate) use stop::MAY_HALT;

use crate::{Result, clock::random};

pub const MAX_REASON: usize = 2_000;

/// A random token or first password.
pub fn new_secret(prefix: &str) -> Result<String> {
    Ok(format!("{prefix}{}", hex::encode(random::<20>()?)))
}

/// A person's reason, which must say something.
pub(crate) fn required_reason(reason: &str) -> Result<String, Problem> {
    let reason = reason.trim().replace("\r\n", "\n");
    let problem = match reason.chars().count() {
        0 => Code::MissingField.because("No reason was given.", "Say why, in a few words."),
        1..=MAX_REASON => return Ok(reason),
        _ => Code::LimitExceeded
            .because("The reason is too long.", format!("Keep it to {MAX_REASON} characters.")),
    };
    Err(problem.at("/reason"))
}

/// Why a plan in this state cannot be acted on, in words that say what happened to it.
fn not_open(plan: &crate::plan::Plan) -> Problem {
    use contract::vocabulary::PlanState::*;
    let nothing = "Nothing was changed.";
    let mut problem = match plan.state {
        _ if plan.progress.superseded_by.is_some() => Code::Superseded.because(
            "This plan was replaced by a newer version.",
            "Nothing was changed. Look at the newer version.",
        ),
        Expired => Code::Expired.because(
            "This plan was not approved in time, and has expired.",
            "Nothing was changed. It can be proposed again.",
        ),
        Forbidden => Code::WrongState
            .because("The workspace's rules do not allow this plan.", "It has to be changed first."),
        Draft => Code::WrongState.because("This plan is still a draft.", "Its agent submits it first."),
        AwaitingApproval => {
            Code::WrongState.because("This plan is waiting for approval.", "Wait until it has been approved.")
        }
        Running | Waiting | Reconciling => {
            Code::WrongState.because("This plan is already under way.", nothing)
        }
        Completed => Code::WrongState.because("This plan has already finished.", nothing),
        Stopped => Code::WrongState.because("This plan has been stopped.", nothing),
        Rejected | Superseded => Code::WrongState.because("This plan was rejected.", nothing),
    };
    problem.superseded_by = plan.progress.superseded_by.clone();
    problem.stop_reason = plan.progress.stop.as_ref().map(|stop| stop.cause.reason());
    problem.in_state(plan.state)
}
