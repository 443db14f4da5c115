//! Labelled controls. Each shows what was typed, if the form has come back, and otherwise how things stand.

use leptos::prelude::*;

use super::forms::{TextArea, options};

/// The fields of the address or of the posted form.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub fields: &'a [(String, String)],
    pub was_posted: bool,
}

impl<'a> Typed<'a> {
    pub fn all(self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.fields.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Empty if the field is missing.
    pub fn text(self, name: &str) -> &'a str {
        self.fields.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub(crate) fn or(self, name: &str, present: &str) -> String {
        if self.was_posted { self.text(name) } else { present }.to_owned()
    }

    pub(crate) fn line(self, field: Labelled, kind: &'static str, present: &str) -> AnyView {
        let Labelled { name, is_required, .. } = field;
        field.around(view! { <input id=name name=name type=kind value=self.or(name, present) required=is_required autocomplete="off" /> })
    }

    pub(crate) fn area(self, field: Labelled, rows: usize, present: &str) -> AnyView {
        let Labelled { name, is_required, .. } = field;
        field.around(view! { <TextArea id=name.into() name=name.into() text=self.or(name, present) rows required=is_required /> })
    }

    /// `choices` are values with their labels.
    pub(crate) fn choice(self, field: Labelled, choices: Vec<(String, String)>, present: &str) -> AnyView {
        let (name, chosen) = (field.name, self.or(field.name, present));
        field.around(view! { <select id=name name=name>{options(choices, &chosen)}</select> })
    }

    pub(crate) fn tick(self, name: &'a str, value: &str, label: impl IntoAny, present: bool) -> AnyView {
        let is_ticked = if self.was_posted { self.all(name).any(|typed| typed == value) } else { present };
        view! {
            <label class="tick">
                <input type="checkbox" name=name.to_owned() value=value.to_owned() checked=is_ticked />
                <span>{label.into_any()}</span>
            </label>
        }
        .into_any()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Labelled {
    name: &'static str,
    label: &'static str,
    hint: &'static str,
    is_required: bool,
}

pub(crate) fn required(name: &'static str, label: &'static str, hint: &'static str) -> Labelled {
    Labelled { name, label, hint, is_required: true }
}

pub(crate) fn optional(name: &'static str, label: &'static str, hint: &'static str) -> Labelled {
    Labelled { is_required: false, ..required(name, label, hint) }
}

impl Labelled {
    pub fn around(self, control: impl IntoAny) -> AnyView {
        view! {
            <div class="field">
                <label for=self.name>{self.label}</label>
                {control.into_any()}
                {(!self.hint.is_empty()).then(|| view! { <p class="hint">{self.hint}</p> })}
            </div>
        }
        .into_any()
    }
}

pub(crate) fn note(text: impl Into<String>) -> AnyView {
    view! { <p class="muted">{text.into()}</p> }.into_any()
}
