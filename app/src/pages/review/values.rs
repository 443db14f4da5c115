//! A step's recipients, values and notes. Nothing is ever left blank: what is not shown says why.

use contract::{
    ids::StepId,
    view::{FieldView, Note, RecipientList, RecipientView, Review, Shown, StepView},
};
use leptos::prelude::*;

use crate::{
    components::text::{fact, muted, pill},
    links::PlanLinks,
    words::{self, Tone},
};

pub fn of_step(step: &StepView, review: &Review) -> AnyView {
    let reveal = PlanLinks::to(&review.plan).reveal(Some(&step.id));
    let (filled, empty): (Vec<_>, Vec<_>) =
        step.recipients.iter().partition(|list| !list.recipients.is_empty());
    let empty = empty.iter().map(|list| list.label.as_str()).collect::<Vec<_>>().join(", ");

    let mut rows: Vec<AnyView> = filled.into_iter().map(|list| recipients(list, &reveal)).collect();
    rows.extend((!empty.is_empty()).then(|| fact(empty, muted("None"))));
    rows.extend(step.fields.iter().map(|each| field(each, &reveal)));
    rows.extend(step.notes.iter().map(note));
    view! {
        {step.stop.clone().map(|sentence| view! { <p class="notice danger">{sentence}</p> })}
        {(!rows.is_empty()).then(|| view! { <dl class="facts">{rows}</dl> })}
        {super::checks::table(step, &reveal)}
    }
    .into_any()
}

/// Something that the agent wrote about the plan as a whole.
pub fn quoted(value: &Shown, review: &Review) -> AnyView {
    match value {
        Shown::Text { text } => view! { <q><bdi>{text.clone()}</bdi></q> }.into_any(),
        other => shown(other, &PlanLinks::to(&review.plan).reveal(Some(&StepId::asides()))),
    }
}

pub fn title_of<'a>(step: &'a StepId, review: &'a Review) -> &'a str {
    review.steps.iter().find(|each| each.id == *step).map_or(step.as_str(), |step| &step.title)
}

pub fn shown(value: &Shown, reveal: &str) -> AnyView {
    match value {
        Shown::Text { text } => view! { <bdi class="value">{text.clone()}</bdi> }.into_any(),
        Shown::Nothing => muted("Not set"),
        Shown::Later { description } => view! { <em>{description.clone()}</em> }.into_any(),
        Shown::Erased => muted("Erased"),
        Shown::Withheld { characters, can_reveal } => view! {
            <span class="withheld">
                <span>{format!("Withheld · {}", words::count(*characters as usize, "character"))}</span>
                {can_reveal.then(|| view! { <a href=reveal.to_owned()>"Reveal…"</a> })}
            </span>
        }
        .into_any(),
    }
}

fn recipients(list: &RecipientList, reveal: &str) -> AnyView {
    let label = match list.recipients.len() {
        1 => list.label.clone(),
        count => format!("{} ({})", list.label, words::grouped(count)),
    };
    fact(label, recipient_list(list, reveal))
}

pub fn recipient_list(list: &RecipientList, reveal: &str) -> AnyView {
    let items = list.recipients.iter().map(|each| recipient(each, reveal)).collect_view();
    view! { <ul class="recipients">{items}</ul> }.into_any()
}

fn recipient(recipient: &RecipientView, reveal: &str) -> AnyView {
    let standing =
        if recipient.known { ("Known contact", Tone::Good) } else { ("Not a known contact", Tone::Danger) };
    // A letter from another alphabet can pass for a Latin one.
    let has_lookalikes = matches!(&recipient.address, Shown::Text { text } if !text.is_ascii());
    view! {
        <li>
            {shown(&recipient.address, reveal)}
            {pill(standing)}
            {has_lookalikes.then(|| pill(("Has unusual characters", Tone::Danger)))}
        </li>
    }
    .into_any()
}

pub fn field(field: &FieldView, reveal: &str) -> AnyView {
    let (label, value) = (field.label.clone(), field_value(field, reveal));
    if field.is_long {
        view! { <div class="long"><dt>{label}</dt><dd>{value}</dd></div> }.into_any()
    } else {
        fact(label, value)
    }
}

pub fn field_value(field: &FieldView, reveal: &str) -> AnyView {
    let before = field.before.as_ref().filter(|before| **before != field.value || is_withheld(before));
    let before = before.map(|before| {
        view! { <del>{shown(before, reveal)}</del><span class="becomes" role="img" aria-label="becomes">" → "</span> }
    });
    let after = match &field.value {
        Shown::Text { text } if field.is_long => {
            let pieces = field.pieces.iter().map(|piece| match piece.is_slot {
                true => view! { <mark>{piece.text.clone()}</mark> }.into_any(),
                false => piece.text.clone().into_any(),
            });
            let text = if field.pieces.is_empty() {
                text.clone().into_any()
            } else {
                pieces.collect_view().into_any()
            };
            view! { <div class="prose" dir="auto">{text}</div> }.into_any()
        }
        after if before.is_some() => view! { <ins>{shown(after, reveal)}</ins> }.into_any(),
        value => shown(value, reveal),
    };
    (before, after).into_any()
}

fn is_withheld(value: &Shown) -> bool {
    matches!(value, Shown::Withheld { .. })
}

pub fn note(note: &Note) -> AnyView {
    fact(note.label.clone(), view! { <span class=note.alert.then_some("alert")>{note.text.clone()}</span> })
}
