//! Plans and refusals, worded so that a model knows what has happened and what to do next.

use contract::{
    problem::{Code, Problem},
    view::PlanStatus,
    vocabulary::{Driver, PlanState, Verification},
};
use engine::Proposed;
use serde_json::{Value, json};

fn advice(plan: &PlanStatus) -> &'static str {
    match plan.state {
        _ if plan.superseded_by.is_some() => "This plan was replaced. Follow the one in `superseded_by`.",
        PlanState::Draft => "This is a draft, and nothing in it has happened.",
        PlanState::Forbidden => {
            "Nothing has happened, and nobody can approve this plan. Follow `way_forward` in `verdict` and call \
             revise_plan, or tell the user."
        }
        PlanState::AwaitingApproval if plan.round > 1 => {
            "The steps that are `pending` have NOT happened, and need approval again. Give the user `review_url`."
        }
        PlanState::AwaitingApproval => {
            "Nothing has happened yet. A person must approve: give the user `review_url`. get_plan tells the outcome."
        }
        PlanState::Running if plan.driver == Driver::Agent => {
            "Approved. Call attempt_step for each of your effects that is `pending`, in order, for as long \
             as the state is `running`. An attempt out of order or during a wait stops the plan."
        }
        PlanState::Running => {
            "It is being carried out, and has not finished. Call get_plan with `wait_seconds`."
        }
        PlanState::Waiting => "It is in one of its waits. The steps that are `pending` have NOT happened.",
        PlanState::Reconciling => {
            "A step was sent but is unconfirmed, and the server is checking. Do not redo it."
        }
        PlanState::Completed if plan.verification == Some(Verification::Partial) => {
            "Done. The steps that are `unverifiable` were accepted, but could not be read back."
        }
        PlanState::Completed => "Done, and verified.",
        PlanState::Stopped => {
            "It stopped early, as `stop` explains. Steps that are `blocked` or `failed` did NOT happen; others may \
             have, so do not redo them. Tell the user."
        }
        PlanState::Rejected => {
            "A reviewer rejected it, for the reason in `decisions`. Steps that are `blocked` did NOT happen. Tell the \
             user, or call revise_plan with a change that answers the reason."
        }
        PlanState::Expired => {
            "It was not approved in time. Steps that are `blocked` did NOT happen. Ask the user."
        }
        PlanState::Superseded => "This plan was replaced.",
    }
}

/// `message` comes first, and what is empty is left out.
pub fn with_message(message: String, fields: Value) -> Value {
    let Value::Object(mut fields) = fields else { return fields };
    fields.retain(|_, value| !value.is_null() && *value != json!([]) && *value != json!({}));
    fields.shift_insert(0, "message".to_owned(), message.into());
    fields.into()
}

pub fn plan(plan: &PlanStatus, preface: &str) -> Value {
    with_message(format!("{preface}{}", advice(plan)), json!(plan))
}

pub fn proposed(Proposed { plan: status, is_new }: Proposed) -> Value {
    let repeat = "You submitted this before, so this is the earlier plan and nothing new was proposed. \
        To ask for the same a second time, give another `purpose`. ";
    plan(&status, if is_new { "" } else { repeat })
}

pub fn refusal(mut problem: Problem) -> Value {
    if problem.code == Code::NoSuchResource {
        "Use an `id` that another tool gave.".clone_into(&mut problem.fix);
    }
    problem.pointer = problem.pointer.take().map(|at| at.trim_start_matches("/params/arguments").to_owned());
    let mut fields = json!(*problem);
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, _| name != "detail" && name != "fix");
    }
    with_message(problem.to_string(), fields)
}
