//! Why what the reader just pressed did not count.

use contract::{
    ids::PersonId,
    problem::{Code, Problem},
    view::Review,
    vocabulary::PlanState,
};
use leptos::prelude::*;

use super::outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    Approve,
    Reject,
    Withdraw,
    Stop,
    Reassign,
    Settle,
    Other,
}

pub struct Refusal {
    pub attempt: Attempt,
    pub problem: Problem,
    /// What they typed and whom they chose, to give back.
    pub reason: String,
    pub people: Vec<PersonId>,
}

impl Refusal {
    pub(super) fn explain(&self, review: &Review) -> AnyView {
        let (lead, is_form_back) = match self.attempt {
            Attempt::Approve => ("Your approval was not recorded.", false),
            Attempt::Reject => ("Your rejection was not recorded.", review.may.decide),
            Attempt::Withdraw => ("Your approval was not withdrawn.", review.may.withdraw),
            Attempt::Stop => ("This did not stop the plan.", review.may.stop && !review.may.decide),
            Attempt::Reassign => ("The review was not reassigned.", review.may.reassign),
            Attempt::Settle => ("The step was not settled.", review.may.settle),
            Attempt::Other => ("Nothing was changed.", false),
        };
        let typed = (!is_form_back && !self.reason.is_empty())
            .then(|| view! { <p>"You wrote: "<q><bdi>{self.reason.clone()}</bdi></q></p> });
        view! {
            <div id="refusal" class="refusal">
                <div class="notice danger" role="alert">
                    <p><strong>{lead}</strong>" "{self.cause(review)}</p>
                    {typed}
                </div>
            </div>
        }
        .into_any()
    }

    fn cause(&self, review: &Review) -> String {
        let is_decision = matches!(self.attempt, Attempt::Approve | Attempt::Reject);
        let winner = review.plan.decisions.last().filter(|_| is_decision);
        match (review.plan.state, self.problem.code, winner) {
            (PlanState::Superseded, ..) => "The plan was replaced after you opened it.".to_owned(),
            (PlanState::Expired, ..) if is_decision => "The plan had already expired.".to_owned(),
            (PlanState::Rejected, _, Some(winner)) | (_, Code::AlreadyDecided, Some(winner)) => {
                format!("Another decision came first: {}", outcome::verdict_of(winner))
            }
            _ => format!("{} {}", self.problem.detail, self.problem.fix),
        }
    }
}
