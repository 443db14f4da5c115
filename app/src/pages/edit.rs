//! "Yes, but with this change": the owner's edit, which becomes a new revision.

use std::collections::HashMap;

use contract::{
    digest::Digest,
    problem::Problem,
    view::{Editor, EditorKind, Review, Shown, StepView},
};
use leptos::prelude::*;

use super::{
    Shell,
    document::{Head, sheet},
};
use crate::{
    components::forms::{TextArea, hidden, options, refusal, submit_or_cancel},
    links::PlanLinks,
};

/// Stands between a step's id and an editor's path in the name of a form field.
pub const SEPARATOR: char = ':';

/// The name of the hidden field that holds what a field was drawn with, and its label.
fn origin_of(name: &str) -> String {
    format!("#{name}")
}

fn mark(text: &str) -> String {
    let digest = Digest::of(text.replace("\r\n", "\n").trim()).to_string();
    digest.chars().rev().take(8).collect()
}

/// What the owner changed in a form that can no longer be saved, to give back.
pub fn changes_in(typed: &[(String, String)]) -> String {
    let fields: HashMap<&str, &str> =
        typed.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let change = |(name, text): &(String, String)| {
        let (drawn_with, label) = fields.get(origin_of(name).as_str())?.split_once(' ')?;
        (drawn_with != mark(text)).then(|| format!("{label}: {text}"))
    };
    typed.iter().filter_map(change).collect::<Vec<_>>().join("\n\n")
}

/// `typed` is the form as it was posted, when it comes back with a `problem`.
pub fn render(
    shell: &Shell,
    review: &Review,
    typed: &[(String, String)],
    problem: Option<&Problem>,
) -> String {
    let plan = PlanLinks::to(&review.plan);
    shell.render(Head::titled("Edit the plan"), || {
        let steps = review.steps.iter().filter_map(|step| step_fields(step, plan, typed, problem));
        let form = view! {
            <form class="stack" method="post" action=plan.action("edit")>
                {refusal(problem)}
                <p class="muted">
                    "Saving makes a new revision in your name. It is checked afresh and needs its own approval, \
                    so nothing runs yet."
                </p>
                {review.plan.digest.map(|digest| hidden("digest", digest))}
                {steps.collect_view()}
                {submit_or_cancel("Save as a new revision", "button primary", plan.review())}
            </form>
        };
        sheet("Edit the plan".into(), Some((plan.review(), review.plan.title.clone())), form.into_any())
    })
}

fn step_fields(
    step: &StepView,
    plan: PlanLinks,
    typed: &[(String, String)],
    problem: Option<&Problem>,
) -> Option<AnyView> {
    let recipients = step.recipients.iter().map(|list| (&list.label, &list.editor, false));
    let values = (step.fields.iter())
        .map(|field| (&field.label, &field.editor, matches!(field.value, Shown::Withheld { .. })));
    let faulty = problem.filter(|problem| problem.step.as_deref() == Some(step.id.as_str()));
    let fields: Vec<AnyView> = recipients
        .chain(values)
        .filter_map(|(label, editor, is_withheld)| {
            let editor = editor.as_ref()?;
            let name = format!("{}{SEPARATOR}{}", step.id, editor.path);
            let text = typed.iter().find(|(key, _)| *key == name).map_or(&editor.text, |(_, text)| text);
            let fault = faulty.filter(|problem| problem.field.as_deref() == editor.path.rsplit('/').next());
            let hint = match (fault, &editor.kind) {
                (Some(problem), _) => Some(("hint alert", problem.fix.clone())),
                _ if is_withheld => Some(("hint", "The agent’s text is withheld. Write your own.".into())),
                (_, EditorKind::Addresses) => Some(("hint", "Separate addresses with commas.".into())),
                _ => None,
            };
            let field = view! {
                <div class="field">
                    <label for=name.clone()>{label.clone()}</label>
                    <input type="hidden" name=origin_of(&name) value=format!("{} {} · {label}", mark(&editor.text), step.title) />
                    {control(editor, name, text.clone(), fault.is_some())}
                    {hint.map(|(class, hint)| view! { <p class=class>{hint}</p> })}
                </div>
            };
            Some(field.into_any())
        })
        .collect();
    let drop = (step.kind.is_effect())
        .then(|| view! { <a class="end" href=plan.drop_step(&step.id)>"Drop this step…"</a> });
    (!fields.is_empty() || drop.is_some()).then(|| {
        view! {
            <section class="card stack" aria-label=format!("{} ({})", step.title, step.id)>
                <header><h2>{step.title.clone()}</h2><span class="muted">{step.tag.clone()}</span>{drop}</header>
                {fields}
            </section>
        }
        .into_any()
    })
}

fn control(editor: &Editor, name: String, text: String, is_faulty: bool) -> AnyView {
    let (id, invalid) = (name.clone(), is_faulty.then_some("true"));
    let (kind, step) = match &editor.kind {
        // An `<input>` would silently drop the line breaks, and so change a value that nobody touched.
        EditorKind::Line if !text.contains('\n') => ("text", None),
        EditorKind::Number => ("number", Some("any")),
        EditorKind::Date => ("date", None),
        EditorKind::Line | EditorKind::Paragraphs | EditorKind::Addresses => {
            let least = if editor.kind == EditorKind::Paragraphs { 8 } else { 1 };
            let rows = (text.lines().count() + text.len() / 80).clamp(least, 24);
            return view! { <TextArea id name text rows is_faulty /> }.into_any();
        }
        EditorKind::OneOf(choices) => {
            let present = (!choices.contains(&text)).then_some(&text);
            let choices = present.into_iter().chain(choices).map(|choice| (choice.clone(), choice.clone()));
            return view! { <select id=id name=name aria-invalid=invalid>{options(choices, &text)}</select> }
                .into_any();
        }
    };
    view! { <input id=id name=name type=kind step=step value=text aria-invalid=invalid /> }.into_any()
}
