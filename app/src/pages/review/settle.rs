//! A step that was sent and never confirmed, and the manager's form for saying what came of it.

use contract::{stop::Cause, view::Review, vocabulary::StepStatus};
use leptos::prelude::*;

use super::{Refusal, dialogs};
use crate::components::text::{Precision, time};

pub fn card(review: &Review, refusal: Option<&Refusal>) -> Option<AnyView> {
    let step = review.steps.iter().find(|step| step.status == StepStatus::Unconfirmed)?;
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
    let of_step = review
        .receipts
        .iter()
        .map(|view| &view.receipt.about)
        .filter(|about| about.step.as_ref() == Some(&step.id));
    let sent_at = of_step.filter_map(|about| about.started_at).next().map(
        |at| view! { <p>"Sent at "{time(at, Precision::Minute)}". What it held is shown on this page."</p> },
    );
    let form = (review.may.settle)
        .then(|| view! { <div class="actions">{dialogs::settle(review, refusal, step)}</div> });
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
