//! Many effects of one sort: what they share is said once, and what differs is a table whose rows can be dropped.

use contract::{
    view::{FieldView, Fold, Note, RecipientList, Review, Shown, StepView},
    vocabulary::StepStatus,
};
use leptos::prelude::*;

use super::{effects, values};
use crate::{
    components::{
        forms::hidden,
        table::cell,
        text::{fact, muted, pill},
    },
    links::PlanLinks,
    words,
};

/// One thing that is said about a step.
#[derive(Clone, PartialEq)]
enum Part<'a> {
    Record(&'a str),
    Accounts(&'a [String]),
    Recipients(&'a RecipientList),
    Field(&'a FieldView),
    /// Those that not every step has.
    Notes(Vec<&'a Note>),
}

impl<'a> Part<'a> {
    fn all_of(step: &'a StepView, shared_notes: &[&Note]) -> Vec<Self> {
        let is_a_value = |name: &str| {
            step.fields.iter().any(|field| matches!(&field.value, Shown::Text { text } if text == name))
        };
        let accounts = step.accounts.join(", ");
        let record = step.record.as_deref().filter(|record| !is_a_value(record) && *record != accounts);
        let notes: Vec<_> = step.notes.iter().filter(|note| !shared_notes.contains(note)).collect();
        (record.map(Self::Record).into_iter())
            .chain(step.recipients.iter().filter(|list| !list.recipients.is_empty()).map(Self::Recipients))
            .chain(step.fields.iter().map(Self::Field))
            .chain((!accounts.is_empty() && !is_a_value(&accounts)).then_some(Self::Accounts(&step.accounts)))
            .chain((!notes.is_empty()).then_some(Self::Notes(notes)))
            .collect()
    }

    /// What makes it one column across steps, and the column's heading.
    fn column(&self) -> (&'a str, &'a str) {
        match self {
            Self::Record(_) => ("/record", "Record"),
            Self::Accounts(_) => ("/account", "Account"),
            Self::Recipients(list) => (&list.field, &list.label),
            Self::Field(field) => (&field.name, &field.label),
            Self::Notes(_) => ("/notes", "Notes"),
        }
    }

    fn view(&self, reveal: &str) -> AnyView {
        match self {
            Self::Record(name) => view! { <bdi>{(*name).to_owned()}</bdi> }.into_any(),
            Self::Accounts(names) => names.join(", ").into_any(),
            Self::Recipients(list) => values::recipient_list(list, reveal),
            Self::Field(field) => values::field_value(field, reveal),
            Self::Notes(notes) => {
                let line = |note: &&Note| {
                    view! { <p class=note.alert.then_some("alert")>{format!("{}: {}", note.label, note.text)}</p> }
                };
                notes.iter().map(line).collect_view().into_any()
            }
        }
    }
}

pub fn card(fold: &Fold, steps: &[&StepView], review: &Review) -> Option<AnyView> {
    let (first, plan) = (steps.first()?, PlanLinks::to(&review.plan));
    let notes: Vec<&Note> =
        first.notes.iter().filter(|note| steps.iter().all(|step| step.notes.contains(note))).collect();
    let parts: Vec<Vec<Part>> = steps.iter().map(|step| Part::all_of(step, &notes)).collect();
    let shared = shared(&parts);
    let columns = columns(&parts, &shared);
    let has_progress = steps.iter().any(|step| step.status != StepStatus::Pending || step.change.is_some());
    let table = Table { columns, has_progress, can_drop: review.may.edit, plan };
    let rows =
        steps.iter().zip(&parts).zip(1..).map(|((step, parts), number)| table.row(number, step, parts));
    let headings = table.columns.iter().map(|(_, label)| *label).chain(has_progress.then_some("Status"));

    let reveal = plan.reveal(Some(&first.id));
    let facts = shared.iter().map(|part| match part {
        Part::Field(field) => values::field(field, &reveal),
        part => fact(part.column().1, part.view(&reveal)),
    });
    let facts: Vec<AnyView> = facts.chain(notes.iter().map(|note| values::note(note))).collect();
    let dropping = review.may.edit.then(|| {
        view! {
            <div class="buttons">
                {review.plan.digest.map(|digest| hidden("digest", digest))}
                <button class="button small">"Drop the ticked rows…"</button>
                <button class="button small" type="reset">"Untick all"</button>
            </div>
        }
    });
    let card = view! {
        <article id=format!("group-{}", first.id) class=format!("card effect fold {}", first.kind)>
            <header>
                <span class=format!("mark {}", first.kind)></span>
                <h2>{fold.title.clone()}</h2>
                {words::recovery(first).map(pill)}
            </header>
            <p class="muted small">
                {format!("{}, {} times. ", first.tag, words::grouped(steps.len()))}
                {review.may.edit.then_some("Tick the rows that should not happen. ")}
                {review.may.decide.then(|| view! { <a href="#decision">"Skip to the decision"</a> })}
            </p>
            {(!facts.is_empty()).then(|| view! { <dl class="facts" aria-label="The same in every row">{facts}</dl> })}
            <form method="post" action=plan.action("drop")>
                <div class="rows-of-fold" role="group" aria-label=fold.title.clone() tabindex="0">
                    <table class="grid">
                        <thead>
                            <tr>
                                <th scope="col">{if review.may.edit { "Drop" } else { "Row" }}</th>
                                {headings.map(|label| view! { <th scope="col">{label.to_owned()}</th> }).collect_view()}
                            </tr>
                        </thead>
                        <tbody>{rows.collect_view()}</tbody>
                    </table>
                </div>
                {dropping}
            </form>
        </article>
    };
    Some(card.into_any())
}

/// What every step has. Two withheld texts of one length look the same, and may not be.
fn shared<'p, 'a>(parts: &'p [Vec<Part<'a>>]) -> Vec<&'p Part<'a>> {
    let is_shared = |part: &&Part<'a>| {
        !matches!(part, Part::Field(FieldView { value: Shown::Withheld { .. }, .. }))
            && parts.iter().all(|of_step| of_step.contains(part))
    };
    parts.first().into_iter().flatten().filter(is_shared).collect()
}

fn columns<'a>(parts: &[Vec<Part<'a>>], shared: &[&Part<'a>]) -> Vec<(&'a str, &'a str)> {
    let mut columns = Vec::new();
    for column in parts.iter().flatten().map(Part::column) {
        if !columns.contains(&column) && shared.iter().all(|part| part.column() != column) {
            columns.push(column);
        }
    }
    columns
}

struct Table<'a> {
    columns: Vec<(&'a str, &'a str)>,
    has_progress: bool,
    can_drop: bool,
    plan: PlanLinks<'a>,
}

impl Table<'_> {
    fn row(&self, number: u32, step: &StepView, parts: &[Part]) -> AnyView {
        let reveal = self.plan.reveal(Some(&step.id));
        let cells = self.columns.iter().map(|column| {
            let part = parts.iter().find(|part| part.column() == *column);
            let absent = || match step.fields.iter().any(|field| field.before.is_some())
                && !column.0.starts_with('/')
            {
                true => muted("Unchanged"),
                false => values::shown(&Shown::Nothing, &reveal),
            };
            cell(column.1, part.map_or_else(absent, |part| part.view(&reveal)))
        });
        let head = if self.can_drop {
            let label = format!("Drop row {number}, {}", words::telling_title(step));
            view! { <label><input type="checkbox" name="step" value=step.id.to_string() aria-label=label />{number}</label> }
                .into_any()
        } else {
            view! { <a href=self.plan.step(&step.id) aria-label=format!("Details of row {number}")>{number}</a> }.into_any()
        };
        let progress = self.has_progress.then(|| {
            let stop = step.stop.clone().map(|sentence| view! { <p class="alert">{sentence}</p> });
            cell("Status", (effects::progress(step), stop))
        });
        view! {
            <tr id=format!("effect-{}", step.id)><th scope="row">{head}</th>{cells.collect_view()}{progress}</tr>
        }
        .into_any()
    }
}
