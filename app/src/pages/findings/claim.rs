//! One claim, with what the system could do beside what it did.

use contract::{
    finding::{CriticVerdict, FindingLabel, Source, Truth},
    view::{ClaimView, CritiqueView, LabelledValue, PinnedRead, Tally},
};
use leptos::prelude::*;

use super::label;
use crate::{
    components::text::{Precision, fact, pill, time},
    words::{Tone, grouped},
};

fn critic(critique: &CritiqueView) -> String {
    critique.critic.as_ref().map_or("the built-in critic".to_owned(), |critic| format!("{critic} as critic"))
}

pub fn card(claim: &ClaimView, is_erased: bool) -> AnyView {
    let missing = if is_erased { "Erased" } else { "Withheld" };
    let text =
        claim.text.clone().unwrap_or_else(|| format!("Claim {}: {}", claim.number, missing.to_lowercase()));
    let answers = claim.critiques.iter().filter(|each| each.critic.is_some()).map(|each| {
        let did = if each.verdict == Some(CriticVerdict::Accept) { "Accepted" } else { "Sent back" };
        let note = each.note.clone().map(|note| view! { ": "<q dir="auto">{note}</q> });
        view! { <p class="answer"><strong>{format!("{did} by {}", critic(each))}</strong>{note}</p> }
    });
    let side = |source, title: &'static str, meaning: &'static str, nothing: &'static str| {
        let critics =
            claim.critiques.iter().flat_map(|each| each.evidence.iter().map(|read| (critic(each), read)));
        let reads = critics.chain(claim.evidence.iter().map(|read| ("the author".to_owned(), read)));
        let mut above: &[LabelledValue] = &[];
        let reads: Vec<_> = (reads.filter(|(_, each)| each.source == source))
            .map(|(by, each)| {
                let is_repeat = std::mem::replace(&mut above, &each.fields) == each.fields
                    && each.fields.iter().any(|field| field.value.is_some());
                read(&by, each, is_repeat, missing)
            })
            .collect();
        view! {
            <div class=format!("source-{source}")>
                <h3>{title}" "<span class="muted">{meaning}</span></h3>
                {reads.is_empty().then(|| view! { <p class="muted small">{nothing}</p> })}
                {reads}
            </div>
        }
    };
    view! {
        <article class="card flush claim" class:refuted={claim.label == FindingLabel::Refuted}>
            <header>
                <div><h2 dir="auto">{text}</h2>{pill(label(claim.label))}</div>
                <p class="muted">{claim.because.clone()}</p>
                {answers.collect_view()}
            </header>
            <div class="sides">
                {side(Source::Configuration, "Configuration", "what it could do", "Nobody read the settings for this claim.")}
                {side(Source::Behaviour, "Behaviour", "what it did", "Nobody read the action log for this claim.")}
            </div>
        </article>
    }
    .into_any()
}

fn pairs(values: &[LabelledValue], missing: &str) -> String {
    let pair = |each: &LabelledValue| format!("{}: {}", each.label, each.value.as_deref().unwrap_or(missing));
    values.iter().map(pair).collect::<Vec<_>>().join(" · ")
}

fn read(by: &str, read: &PinnedRead, is_repeat: bool, missing: &'static str) -> AnyView {
    let checked = read.truth.map(|truth| {
        let word = match truth {
            Truth::Holds => ("True", Tone::Good),
            Truth::Fails => ("False", Tone::Danger),
            Truth::Unknown => ("Cannot tell", Tone::Caution),
        };
        view! { <p class="expected">{pill(word)}<span>{read.expected.clone().unwrap_or_else(|| missing.to_owned())}</span></p> }
    });
    let fields = read.fields.iter().map(|each| match each.value.clone() {
        Some(value) => fact(each.label.clone(), value),
        None => fact(each.label.clone(), view! { <span class="muted">{missing}</span> }),
    });
    let asked = (read.source == Source::Behaviour && !read.input.is_empty())
        .then(|| format!("{} · ", pairs(&read.input, missing)));
    view! {
        <div class="read">
            <p><strong>{read.title.clone()}</strong></p>
            <p class="muted small">{asked}{format!("Read by {by}, ")}{time(read.read_at, Precision::Minute)}</p>
            {checked}
            {read.gap.map(|gap| view! { <p class="notice caution small">{gap.meaning()}</p> })}
            {is_repeat.then(|| view! { <p class="muted">"The same values as above."</p> })}
            {(!is_repeat && !read.fields.is_empty()).then(|| view! { <dl class="facts">{fields.collect_view()}</dl> })}
            {read.entries.map(|entries| tallies(entries, &read.tallies))}
        </div>
    }
    .into_any()
}

fn tallies(entries: u32, tallies: &[Tally]) -> AnyView {
    let row = |count: u32, what: String| view! { <li><strong>{format!("{} ×", grouped(count))}</strong><span>{what}</span></li> };
    let rest = entries.saturating_sub(tallies.iter().map(|tally| tally.count).sum());
    let sort =
        |tally: &Tally| if tally.fields.is_empty() { "Entries".to_owned() } else { pairs(&tally.fields, "") };
    view! {
        <ul class="tallies">
            {tallies.iter().map(|tally| row(tally.count, sort(tally))).collect_view()}
            {(rest > 0).then(|| row(rest, "Other entries".to_owned()))}
            {(entries == 0).then(|| view! { <li class="muted">"No entries"</li> })}
        </ul>
    }
    .into_any()
}
