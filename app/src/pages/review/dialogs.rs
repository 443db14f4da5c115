//! The review's forms that ask for a reason. One that was refused comes back open, with what was typed.

use contract::{
    view::{PersonView, Review, StepView},
    vocabulary::{Choice, Settlement},
};
use leptos::prelude::*;

use super::{Attempt, Refusal};
use crate::{
    components::forms::{Dialog, hidden, options, reason_field},
    links::PlanLinks,
};

struct Question {
    attempt: Attempt,
    name: &'static str,
    /// Where it is posted, under the plan's address.
    action: &'static str,
    opener: &'static str,
    title: &'static str,
    hint: &'static str,
    submit: &'static str,
}

impl Question {
    fn ask(self, review: &Review, refusal: Option<&Refusal>, fields: impl IntoAny) -> AnyView {
        let id = match self.attempt {
            Attempt::Reject | Attempt::Withdraw => format!("{}-{}", self.name, review.plan.round),
            _ => self.name.to_owned(),
        };
        self.ask_as(id, review, refusal, fields)
    }

    /// A live page keeps a form's hidden fields for as long as its `id` stays the same.
    fn ask_as(self, id: String, review: &Review, refusal: Option<&Refusal>, fields: impl IntoAny) -> AnyView {
        let Self { attempt, name, action, opener, title, hint, submit } = self;
        let typed =
            refusal.filter(|refusal| refusal.attempt == attempt).map(|refusal| refusal.reason.as_str());
        let is_open = typed.is_some();
        let fields = (fields.into_any(), reason_field(name, hint, typed.unwrap_or_default()));
        let is_harmless = matches!(attempt, Attempt::Reassign | Attempt::Settle);
        let submit_class = if is_harmless { "button primary" } else { "button danger solid" };
        let (action, shortcut) =
            (PlanLinks::to(&review.plan).action(action), (attempt == Attempt::Reject).then_some("r"));
        view! { <Dialog id opener title action submit submit_class is_open shortcut>{fields}</Dialog> }
            .into_any()
    }
}

/// What a decision is bound to. Each form's id names the round, so that a new round brings a new form.
pub fn binding(review: &Review, choice: Choice) -> AnyView {
    let digest = review.plan.digest.map(|digest| hidden("digest", digest));
    (digest, hidden("round", review.plan.round), hidden("looked_at", review.now), hidden("decision", choice))
        .into_any()
}

pub fn reject(review: &Review, refusal: Option<&Refusal>) -> AnyView {
    let question = Question {
        attempt: Attempt::Reject,
        name: "reject",
        action: "decide",
        opener: "Reject…",
        title: "Reject this plan",
        hint: "The plan ends, and the agent is told your reason.",
        submit: "Reject the plan",
    };
    question.ask(review, refusal, binding(review, Choice::Reject))
}

pub fn withdraw(review: &Review, refusal: Option<&Refusal>) -> AnyView {
    let question = Question {
        attempt: Attempt::Withdraw,
        name: "withdraw",
        action: "decide",
        opener: "Withdraw…",
        title: "Withdraw your approval",
        hint: "No step that has not started will run. What is done stays done.",
        submit: "Withdraw my approval",
    };
    question.ask(review, refusal, binding(review, Choice::Withdraw))
}

pub fn stop(review: &Review, refusal: Option<&Refusal>) -> AnyView {
    let question = Question {
        attempt: Attempt::Stop,
        name: "stop",
        action: "stop",
        opener: "Stop…",
        title: "Stop this plan",
        hint: "The plan ends for good. What has already been sent cannot be called back.",
        submit: "Stop the plan",
    };
    question.ask(review, refusal, ())
}

pub fn reassign(review: &Review, refusal: Option<&Refusal>) -> AnyView {
    let question = Question {
        attempt: Attempt::Reassign,
        name: "reassign",
        action: "reassign",
        opener: "Reassign…",
        title: "Reassign this review",
        hint: "It is recorded with your name.",
        submit: "Reassign the review",
    };
    let choose = |name: &'static str, label: &'static str, people: Vec<&PersonView>| {
        let chosen =
            people.iter().find(|person| refusal.is_some_and(|refusal| refusal.people.contains(&person.id)));
        let choices = people.iter().map(|person| (person.id.to_string(), person.name.clone()));
        let choices = options(choices, chosen.map_or("", |person| person.id.as_str()));
        view! {
            <div class="field">
                <label for=format!("reassign-{name}")>{label}</label>
                <select id=format!("reassign-{name}") name=name>{choices}</select>
            </div>
        }
        .into_any()
    };
    let open_seats = review.seats.iter().filter(|seat| !seat.is_manager && seat.decision.is_none());
    let from = choose("from", "Take it from", open_seats.filter_map(|seat| seat.person.as_ref()).collect());
    question.ask(review, refusal, (from, choose("to", "Give it to", review.reassign_to.iter().collect())))
}

pub fn settle(review: &Review, refusal: Option<&Refusal>, step: &StepView) -> AnyView {
    let question = Question {
        attempt: Attempt::Settle,
        name: "settle",
        action: "settle",
        opener: "Settle…",
        title: "Did it happen?",
        hint: "Say where you looked. If it did not happen, the owner can have it sent again.",
        submit: "Record what I found",
    };
    let choices = Settlement::ALL.iter().map(|outcome| {
        let label = match outcome {
            Settlement::Happened => "It happened",
            Settlement::DidNotHappen => "It did not happen",
            Settlement::Abandoned => "I cannot tell; stop looking",
        };
        view! { <label><input type="radio" name="outcome" value=outcome.as_str() required />{label}</label> }
    });
    let fields = view! {
        {hidden("step", &step.id)}
        <fieldset class="choices"><legend>{step.title.clone()}</legend>{choices.collect_view()}</fieldset>
    };
    question.ask_as(format!("settle-{}", step.id), review, refusal, fields)
}
