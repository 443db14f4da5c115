//! The receipt browser's filters. They are a plain GET form, so the address holds them.

use contract::{
    receipt::{Event, Outcome},
    stop::StopReason,
    time::Timestamp,
    view::ReceiptBrowser,
};
use leptos::prelude::*;

use super::Browsing;
use crate::{
    components::{
        forms::hidden,
        narrowing::{field, one_of},
    },
    links::Links,
    words::in_words,
};

fn choice(
    (name, label): (&'static str, &'static str),
    chosen: Option<&impl ToString>,
    choices: impl IntoIterator<Item = (String, String)>,
) -> AnyView {
    let mut choices = Vec::from_iter(choices);
    choices.sort_by(|(_, left), (_, right)| left.cmp(right));
    one_of(&chosen.map(ToString::to_string).unwrap_or_default(), name, label, choices)
}

fn text(name: &'static str, label: &'static str, typed: &str) -> AnyView {
    let input =
        view! { <input id=format!("filter-{name}") name=name value=typed.to_owned() spellcheck="false" /> };
    field(name, label, input.into_any())
}

fn instant(name: &'static str, label: &'static str, at: Option<Timestamp>) -> AnyView {
    let input = view! {
        <input type="hidden" />
        <input
            id=format!("filter-{name}")
            type="datetime-local"
            name=name
            value=at.map(|at| at.format("%Y-%m-%dT%H:%M"))
            data-instant=at.map(|at| at.to_string()).unwrap_or_default()
        />
        <p class="hint">"In UTC"</p>
    };
    field(name, label, input.into_any())
}

fn words(all: &[impl ToString]) -> impl Iterator<Item = (String, String)> {
    all.iter().map(|word| (word.to_string(), in_words(word)))
}

fn ids(all: &[impl ToString]) -> impl Iterator<Item = (String, String)> {
    all.iter().map(|id| (id.to_string(), id.to_string()))
}

pub fn form(browser: &ReceiptBrowser, browsing: &Browsing, links: Links) -> AnyView {
    let query = browsing.query;
    let people = || browser.people.iter().map(|(id, name)| (id.to_string(), name.clone()));
    let actors = people().chain(ids(&browser.agents)).chain([("server".to_owned(), "The server".to_owned())]);
    let fields = vec![
        instant("from", "From", query.from),
        instant("to", "Before", query.to),
        choice(("actor", "Actor"), query.actor.as_ref(), actors),
        choice(("approver", "Approver"), query.approver.as_ref(), people()),
        choice(("event", "Event"), query.event.as_ref(), words(Event::ALL)),
        choice(("operation", "Operation"), query.operation.as_ref(), ids(&browser.operations)),
        choice(("target", "Target"), query.target.as_ref(), ids(&browser.targets)),
        choice(("outcome", "Outcome"), query.outcome.as_ref(), words(Outcome::ALL)),
        choice(("stop_reason", "Stop reason"), query.stop_reason.as_ref(), words(StopReason::ALL)),
        text("plan", "Plan id", browsing.typed.0),
        text("trace_id", "Trace id", browsing.typed.1),
    ];
    let count = browsing.filters.split_terminator('&').count();
    let is_open = count > usize::from(query.plan.is_some()) || browsing.problem.is_some();
    view! {
        <details id="filters" class="card receipt-filters" open=is_open>
            <summary>"Filters"{(count > 0).then(|| view! { <span class="pill active">{count}</span> })}</summary>
            <form method="get" action=links.page("receipts")>
                {fields}
                {browsing.by_step.then(|| hidden("by_step", true))}
                <div class="buttons">
                    <button class="button primary">"Apply"</button>
                    <a class="button" href=links.page("receipts")>"Clear"</a>
                </div>
            </form>
        </details>
    }
    .into_any()
}
