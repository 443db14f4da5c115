//! A step that was sent and never confirmed, and the manager's form for saying what came of it.

use contract::{
    stop::Cause,
    view::Review,
    vocabulary::{Settlement, StepStatus},
};
use leptos::prelude::*;

use super::{Attempt, Refusal};
use crate::{
    components::{
        forms::{Dialog, hidden, reason_field},
        text::{Precision, time},
    },
    links::PlanLinks,
};

pub fn card(review: &Review, refusal: Option<&Refusal>) -> Option<AnyView> {
    let step = review.steps.iter().find(|step| step.status == StepStatus::Unconfirmed)?;
    let typed =
        refusal.filter(|refusal| refusal.attempt == Attempt::Settle).map(|refusal| refusal.reason.as_str());
    let advice = match review.may.settle {
        true => {
            "Look in the other system, then say what you found. Until then, similar steps of other plans are on hold."
        }
        false => "If the system does not confirm it, a manager will look and say what happened.",
    };
    let doubt = match review.plan.stop.as_ref().map(|stop| stop.cause) {
        Some(Cause::Restored) => "may have been done after the backup was made.",
        _ => "was sent, and may or may not have happened.",
    };
    let intent = review
        .receipts
        .iter()
        .map(|view| &view.receipt)
        .find(|receipt| receipt.about.step.as_ref() == Some(&step.id));
    let sent_at = intent.and_then(|receipt| receipt.about.started_at).map(
        |at| view! { <p>"Sent at "{time(at, Precision::Minute)}". What it held is shown on this page."</p> },
    );
    let form = review.may.settle.then(|| {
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
            {reason_field("settle", "Say where you looked. If it did not happen, the owner can have it sent again.", typed.unwrap_or_default())}
        };
        let fields = fields.into_any();
        view! {
            <div class="actions">
                <Dialog
                    id="settle".into()
                    opener="Settle…"
                    title="Did it happen?"
                    action=PlanLinks::to(&review.plan).action("settle")
                    submit="Record what I found"
                    submit_class="button primary"
                    is_open=typed.is_some()
                >
                    {fields}
                </Dialog>
            </div>
        }
    });
    let card = view! {
        <section id="unconfirmed" class="card verdict caution" aria-label="Unconfirmed">
            <h2>"Not confirmed"</h2>
            <p>{format!("“{}” {doubt} {advice}", step.title)}</p>
            {sent_at}
            {form}
        </section>
    };
    Some(card.into_any())
}
