//! Controls that narrow a list. Each keeps its choice in the address, and works without JavaScript.

use leptos::prelude::*;

use super::forms::{hidden, options};
use crate::address::Address;

/// A value for the address, where empty stands for all, and what people read.
pub type Choice = (String, String);

pub fn choice(value: impl ToString, label: impl ToString) -> Choice {
    (value.to_string(), label.to_string())
}

/// Labels the control whose id is `filter-NAME`.
pub fn field(name: &str, label: &'static str, control: AnyView) -> AnyView {
    view! { <div class="field"><label for=format!("filter-{name}")>{label}</label>{control}</div> }.into_any()
}

pub fn chips(
    address: &Address,
    name: &'static str,
    label: &'static str,
    choices: impl IntoIterator<Item = Choice>,
) -> AnyView {
    let links = choices.into_iter().map(|(value, text)| {
        let current = (address.get(name) == value).then_some("true");
        view! { <a href=address.with(name, value).to_string() aria-current=current>{text}</a> }
    });
    view! { <nav id=format!("by-{name}") class="filters" aria-label=label>{links.collect_view()}</nav> }
        .into_any()
}

/// `chosen` is offered even if `choices` lacks it, as when it names somebody who has left, so that the form
/// never drops a filter.
pub fn select(chosen: &str, name: &'static str, label: &'static str, mut choices: Vec<Choice>) -> AnyView {
    if choices.iter().all(|(value, _)| value != chosen) {
        choices.push(choice(chosen, chosen));
    }
    view! { <select id=format!("filter-{name}") name=name aria-label=label>{options(choices, chosen)}</select> }
        .into_any()
}

/// A labelled choice that starts with "Any".
pub fn one_of(
    chosen: &str,
    name: &'static str,
    label: &'static str,
    choices: impl IntoIterator<Item = Choice>,
) -> AnyView {
    field(name, label, select(chosen, name, label, [choice("", "Any")].into_iter().chain(choices).collect()))
}

/// Hidden fields for the filters that other controls set.
pub fn carried(address: &Address, names: &[&'static str]) -> AnyView {
    let set = names.iter().filter(|name| !address.get(name).is_empty());
    set.map(|name| hidden(name, address.get(name))).collect_view().into_any()
}

pub fn search(address: &Address, carry: &[&'static str], more: Option<AnyView>) -> AnyView {
    view! {
        <form id="search" class="search" role="search" action=address.path()>
            {carried(address, carry)}
            <input
                type="search"
                name="search"
                value=address.get("search").to_owned()
                aria-label="Search"
                placeholder="Account, action or agent"
                maxlength="200"
                data-key="/"
            />
            {more}
            <button class="button">"Search"</button>
        </form>
    }
    .into_any()
}

pub fn nothing_matches(address: &Address) -> AnyView {
    view! {
        <div class="empty">
            <p><strong>"Nothing matches"</strong></p>
            <p><a href=address.path()>"Clear the search and the filters"</a></p>
        </div>
    }
    .into_any()
}
