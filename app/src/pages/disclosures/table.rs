//! One row for each disclosure. On a phone, each row becomes a card.

use contract::view::{Addressee, BlockView, DisclosureView};
use leptos::prelude::*;

use crate::{
    address::Address,
    components::{
        table::keyed_table,
        text::{Precision, muted, pill, time},
    },
    links::Links,
    words::{self, Tone},
};

const RECIPIENTS_SHOWN: usize = 4;

pub fn of(rows: &[DisclosureView], is_blocked: bool, address: &Address, links: Links) -> AnyView {
    let last = if is_blocked { "Why it was blocked" } else { "Outcome" };
    let columns = ["When", "What", "To whom", "Account", "Agent", "Approved by", last];
    let rows = rows.iter().map(|row| {
        let cells = [
            time(row.at, Precision::Minute),
            what(row, links),
            recipients(&row.recipients),
            accounts(row, address),
            row.agent.to_string().into_any(),
            approval(row),
            row.block.as_ref().map_or_else(|| pill(words::delivery(row.outcome)), block),
        ];
        (Some(format!("disclosure-{}", row.receipt)), cells)
    });
    keyed_table("grid outbound", columns, rows)
}

fn what(row: &DisclosureView, links: Links) -> AnyView {
    let kinds = row.kinds.iter().map(|kind| words::kind(*kind)).collect::<Vec<_>>().join(", ");
    let channels = (!row.channels.is_empty()).then(|| format!(" · {}", row.channels.join(", ")));
    let promises = (!row.promises.is_empty()).then(|| format!(" · {}", row.promises.join(", ")));
    let href = format!("{}#effect-{}", links.plan(&row.plan).review(), row.step);
    view! {
        <a href=href data-row=""><strong>{row.title.clone()}</strong></a>
        <p class="muted small">{kinds}{channels}{promises}</p>
        {row.private_evidence.then(|| pill(("Fed by private evidence", Tone::Accent)))}
    }
    .into_any()
}

/// Those that deserve a look are never among the folded ones.
fn recipients(all: &[Addressee]) -> AnyView {
    if all.is_empty() {
        return muted("No recipient");
    }
    let (mut shown, usual): (Vec<_>, Vec<_>) = all.iter().partition(|each| each.first_time || !each.known);
    let (first, rest) = usual.split_at(RECIPIENTS_SHOWN.saturating_sub(shown.len()).min(usual.len()));
    shown.extend(first);
    let list = |recipients: &[&Addressee]| {
        view! { <ul class="recipients">{recipients.iter().map(|each| recipient(each)).collect_view()}</ul> }
    };
    let rest = (!rest.is_empty())
        .then(|| view! { <details><summary class="muted">{format!("{} more", rest.len())}</summary>{list(rest)}</details> });
    (list(&shown), rest).into_any()
}

fn recipient(recipient: &Addressee) -> AnyView {
    let address = match &recipient.address {
        Some(address) => view! { <bdi>{address.clone()}</bdi> }.into_any(),
        None => muted(if recipient.withheld { "Withheld" } else { "Erased" }),
    };
    view! {
        <li>
            {address}
            {recipient.first_time.then(|| pill(("First time", Tone::Caution)))}
            {(!recipient.known).then(|| pill(("Not a known contact", Tone::Danger)))}
        </li>
    }
    .into_any()
}

fn accounts(row: &DisclosureView, address: &Address) -> AnyView {
    if row.accounts.is_empty() {
        return muted("None");
    }
    let links = row.accounts.iter().map(|account| {
        view! { <li><a href=address.with("account", &account.id).to_string()>{account.name.clone()}</a></li> }
    });
    view! { <ul class="links">{links.collect_view()}</ul> }.into_any()
}

fn approval(row: &DisclosureView) -> AnyView {
    let rules = row.standing_rules.iter().map(|rule| format!("The rule “{rule}”"));
    let names: Vec<_> = row.approvers.iter().map(|person| person.name.clone()).chain(rules).collect();
    if names.is_empty() {
        return muted("Nobody");
    }
    view! { <ul>{names.into_iter().map(|name| view! { <li>{name}</li> }).collect_view()}</ul> }.into_any()
}

fn block(block: &BlockView) -> AnyView {
    let reasons = block.reasons.iter().map(|reason| view! { <p class="small">{reason.clone()}</p> });
    let by = block.by.as_ref().map(|person| muted(format!(" by {}", person.name)));
    (pill(words::state(block.state)), by, reasons.collect_view()).into_any()
}
