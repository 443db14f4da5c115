//! The period, and a filter for each column.

use contract::view::{Delivery, DisclosureChoices, DisclosureKind};
use leptos::prelude::*;

use crate::{
    address::Address,
    components::narrowing::{Choice, carried, chips, choice, field, one_of},
    words,
};

pub const USUAL_DAYS: i64 = 30;

/// The fields of the address. `days`, or else `first_day` and `last_day`, set the period.
pub const FILTERS: [&str; 13] = [
    "days",
    "first_day",
    "last_day",
    "kind",
    "recipient",
    "channel",
    "account",
    "agent",
    "approver",
    "private_evidence",
    "first_time",
    "outcome",
    "after",
];

/// How many filters are set, besides the choice of period and between what left and what was blocked.
pub fn active(address: &Address) -> usize {
    let is_set = |name: &&&str| {
        !matches!((**name, address.get(name)), ("days" | "after", _) | (_, "") | ("outcome", "blocked"))
    };
    FILTERS.iter().filter(is_set).count()
}

pub fn controls(address: &Address, choices: &DisclosureChoices) -> AnyView {
    let active = active(address);
    view! {
        {period(address)}
        <details id="filters" class="card sieve" open={active > 0}>
            <summary>{if active > 0 { format!("Filters ({active})") } else { "Filters".to_owned() }}</summary>
            <form action=address.path()>
                {carried(address, &["days"])}
                {fields(address, choices)}
                <div class="buttons">
                    <button class="button primary">"Apply"</button>
                    <a class="button" href=address.path()>"Clear"</a>
                </div>
            </form>
        </details>
    }
    .into_any()
}

fn period(address: &Address) -> AnyView {
    let periods = [
        choice(7, "7 days"),
        choice("", format!("{USUAL_DAYS} days")),
        choice(90, "90 days"),
        choice("all", "All time"),
    ];
    let has_dates = ["first_day", "last_day"].iter().any(|name| !address.get(name).is_empty());
    let undated = address.with("first_day", "").with("last_day", "");
    chips(&if has_dates { undated.with("days", "dates") } else { undated }, "days", "Period", periods)
}

fn fields(address: &Address, choices: &DisclosureChoices) -> Vec<AnyView> {
    let typed = |name: &'static str, label, kind: &'static str, hint: Option<&'static str>| {
        let (id, text) = (format!("filter-{name}"), address.get(name).to_owned());
        field(
            name,
            label,
            view! { <input id=id name=name type=kind value=text placeholder=hint /> }.into_any(),
        )
    };
    let one_of = |name, label, choices: Vec<Choice>| one_of(address.get(name), name, label, choices);
    let yes_or_no = || vec![choice(true, "Yes"), choice(false, "No")];
    let approvers = choices.approvers.iter().map(|person| choice(&person.id, &person.name));
    vec![
        typed("first_day", "From", "date", None),
        typed("last_day", "To", "date", None),
        one_of(
            "kind",
            "Kind",
            DisclosureKind::ALL.iter().map(|kind| choice(kind, words::kind(*kind))).collect(),
        ),
        typed("recipient", "Recipient", "text", Some("Address or domain")),
        one_of("first_time", "First-time recipient", yes_or_no()),
        one_of(
            "channel",
            "Channel",
            choices.channels.iter().map(|channel| choice(channel, channel)).collect(),
        ),
        one_of(
            "account",
            "Account",
            choices.accounts.iter().map(|account| choice(&account.id, &account.name)).collect(),
        ),
        one_of("agent", "Agent", choices.agents.iter().map(|agent| choice(agent, agent)).collect()),
        one_of(
            "approver",
            "Approved by",
            approvers.chain([choice("nobody", "Nobody: a standing rule")]).collect(),
        ),
        one_of("private_evidence", "Private evidence", yes_or_no()),
        one_of(
            "outcome",
            "Outcome",
            Delivery::ALL.iter().map(|each| choice(each, words::delivery(*each).0)).collect(),
        ),
    ]
}
