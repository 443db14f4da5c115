//! Two bar charts. Their bars are placed in percent, so they fill any width while their text keeps its size.

use contract::{
    time::{Span, Timestamp},
    view::DayTotal,
};
use leptos::prelude::*;

use super::Report;
use crate::{
    address::Address,
    words::{self, grouped},
};

const MOST_BARS: i64 = 45;
const MOST_HEADINGS: usize = 8;
const TOP: f32 = 20.0;
const BASE: f32 = 190.0;

pub fn both(report: &Report, is_blocked: bool, address: &Address) -> AnyView {
    view! { <div id="charts" class="charts">{over_time(report)}{by_heading(report, is_blocked, address)}</div> }.into_any()
}

/// The period in bars of equal length, counted back from its last day, and the days in each.
fn bars(days: &[DayTotal], (first, last): (Option<i64>, i64)) -> (Vec<DayTotal>, i64) {
    let first = first.or(days.first().map(|total| total.day)).unwrap_or(last).min(last);
    let span = last - first + 1;
    let width = if span <= MOST_BARS { 1 } else { 7 * (span + 7 * MOST_BARS - 1).div_euclid(7 * MOST_BARS) };
    let bar = |back: i64| {
        let end = last - back * width;
        let mut bar = DayTotal { day: (end - width + 1).max(first), ..DayTotal::default() };
        for total in days.iter().filter(|total| (end - width + 1..=end).contains(&total.day)) {
            bar.all += total.all;
            bar.private_evidence += total.private_evidence;
        }
        bar
    };
    ((0..(span + width - 1) / width).rev().map(bar).collect(), width)
}

fn date(day: i64) -> String {
    Timestamp::from_millis(Span::days(day).millis()).format("%-d %b %Y")
}

fn zone(offset: Span) -> String {
    match offset.millis() / Span::minutes(1).millis() {
        0 => "UTC".to_owned(),
        minutes => format!(
            "UTC{}{:02}:{:02}",
            if minutes < 0 { '−' } else { '+' },
            minutes.abs() / 60,
            minutes.abs() % 60
        ),
    }
}

fn percent(share: f32) -> String {
    format!("{:.2}%", share * 100.0)
}

fn over_time(report: &Report) -> AnyView {
    let (bars, width) = bars(&report.listed.days, report.days);
    let tallest = bars.iter().max_by_key(|bar| bar.all).copied().unwrap_or_default();
    // Even, so that the middle line is a whole number too.
    let ceiling = tallest.all.max(1).next_multiple_of(2);
    let height = |count: u32| (BASE - TOP) * count as f32 / ceiling as f32;
    let name = |bar: &DayTotal| if width == 1 { date(bar.day) } else { format!("From {}", date(bar.day)) };
    let (inset, slot) = (0.06, 0.94 / bars.len() as f32);
    let shapes = bars.iter().enumerate().filter(|(_, bar)| bar.all > 0).map(|(place, bar)| {
        let (x, across) = (percent(inset + slot * (place as f32 + 0.14)), percent(slot * 0.72));
        let part = |class: &'static str, count| {
            view! { <rect class=class x=x.clone() width=across.clone() y=BASE - height(count) height=height(count) /> }
        };
        view! {
            <g>
                <title>{format!("{}: {}, of which {} fed by private evidence", name(bar), grouped(bar.all), grouped(bar.private_evidence))}</title>
                {part("amount", bar.all)}
                {part("amount private", bar.private_evidence)}
            </g>
        }
    });
    let grid = [0, ceiling / 2, ceiling].map(|count| {
        let y = BASE - height(count);
        view! { <line x1="0" x2="100%" y1=y y2=y /><text x="0" y=y - 5.0>{grouped(count)}</text> }
    });
    let (first, last) = (bars.first().map(|bar| date(bar.day)).unwrap_or_default(), date(report.days.1));
    let unit = if width == 1 { "day".to_owned() } else { format!("{width} days") };
    let summary = format!(
        "Bar chart: {} in all from {first} to {last}. The most was {}: {}.",
        grouped(report.listed.all),
        grouped(tallest.all),
        name(&tallest)
    );
    view! {
        <section id="over-time" class="card chart" aria-label="Over time">
            <header>
                <h2>"Over time"</h2>
                <p class="muted small">{format!("Per {unit}, in {}", zone(report.utc_offset))}</p>
                <p class="muted small end key">"Fed by private evidence"</p>
            </header>
            <svg width="100%" height=BASE + 22.0 role="img" aria-label=summary>
                {grid}
                {shapes.collect_view()}
                <text x=percent(inset) y=BASE + 17.0>{first}</text>
                <text x="100%" y=BASE + 17.0 text-anchor="end">{last}</text>
            </svg>
            {figures(&bars, name)}
        </section>
    }
    .into_any()
}

fn figures(bars: &[DayTotal], name: impl Fn(&DayTotal) -> String) -> AnyView {
    let rows = bars.iter().filter(|bar| bar.all > 0).map(|bar| {
        view! { <tr><th scope="row">{name(bar)}</th><td>{grouped(bar.all)}</td><td>{grouped(bar.private_evidence)}</td></tr> }
    });
    view! {
        <details id="figures">
            <summary class="muted small">"The figures"</summary>
            <table class="checks">
                <thead>
                    <tr><th scope="col">"When"</th><th scope="col">"In all"</th><th scope="col">"Fed by private evidence"</th></tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        </details>
    }
    .into_any()
}

fn by_heading(report: &Report, is_blocked: bool, address: &Address) -> AnyView {
    let headings = &report.listed.headings;
    let (title, noun) =
        if is_blocked { ("By reason", "other reason") } else { ("By recipient domain", "other domain") };
    let largest = headings.first().map_or(1, |(_, count)| *count);
    let rows = headings.iter().take(MOST_HEADINGS).map(|(heading, count)| {
        let label = match is_blocked {
            true => view! { <span>{heading.clone()}</span> }.into_any(),
            false => view! { <a href=address.with("recipient", heading).to_string()><bdi>{heading.clone()}</bdi></a> }.into_any(),
        };
        view! {
            <li>
                {label}
                <svg width="100%" height="10" aria-hidden="true">
                    <rect class="amount" width=percent(*count as f32 / largest as f32) height="10" rx="2" />
                </svg>
                <strong>{grouped(count)}</strong>
            </li>
        }
    });
    let remark = match headings.len() {
        0 => Some("None of these has a recipient’s address.".to_owned()),
        all => (all > MOST_HEADINGS).then(|| format!("And {}.", words::count(all - MOST_HEADINGS, noun))),
    };
    view! {
        <section id="by-heading" class="card chart" aria-label=title>
            <header><h2>{title}</h2></header>
            <ol class=if is_blocked { "ranking wordy" } else { "ranking" }>{rows.collect_view()}</ol>
            <p class="muted small">{remark}</p>
        </section>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_day_is_in_exactly_one_of_a_few_bars() {
        for span in [1, 30, 45, 46, 90, 316, 5_000] {
            let days: Vec<_> = (0..span).map(|day| DayTotal { day, all: 1, private_evidence: 0 }).collect();
            let (bars, _) = bars(&days, (None, span - 1));
            assert_eq!(i64::from(bars.iter().map(|bar| bar.all).sum::<u32>()), span);
            assert!(bars.len() as i64 <= MOST_BARS && bars[0].day == 0, "{span}");
        }
    }
}
