//! Small inline pieces: pills, times and digests.

use contract::{digest::Digest, time::Timestamp};
use leptos::prelude::*;

use crate::words::Tone;

pub fn pill((word, tone): (impl Into<String>, Tone)) -> AnyView {
    view! { <span class=format!("pill {}", tone.class())>{word.into()}</span> }.into_any()
}

#[derive(Clone, Copy)]
pub enum Precision {
    /// The day and the minute.
    Minute,
    /// The second, and the day only if it is not today.
    Clock,
    Exact,
}

/// In UTC, and saying so, until the browser rewrites it in the viewer's zone.
pub fn time(at: Timestamp, precision: Precision) -> AnyView {
    let (name, pattern) = match precision {
        Precision::Minute => ("minute", "%-d %b, %H:%M UTC"),
        Precision::Clock => ("clock", "%-d %b, %H:%M UTC"),
        Precision::Exact => ("exact", "%-d %b %Y, %H:%M:%S UTC"),
    };
    view! { <time datetime=at.to_string() data-precision=name>{at.format(pattern)}</time> }.into_any()
}

pub fn short_digest(digest: Digest) -> AnyView {
    let whole = digest.to_string();
    let short = format!("{whole:.13}…{}", whole.get(whole.len() - 4..).unwrap_or_default());
    view! { <code title=whole>{short}</code> }.into_any()
}

pub fn code(text: &impl ToString) -> AnyView {
    view! { <code>{text.to_string()}</code> }.into_any()
}

pub fn muted(text: impl Into<String>) -> AnyView {
    view! { <span class="muted">{text.into()}</span> }.into_any()
}

pub fn bullets(lines: &[String]) -> AnyView {
    let items = lines.iter().map(|line| view! { <li>{line.clone()}</li> }).collect_view();
    view! { <ul class="bullets">{items}</ul> }.into_any()
}

pub fn empty_state(title: &'static str, text: &'static str) -> AnyView {
    view! {
        <div class="empty">
            <p><strong>{title}</strong></p>
            <p>{text}</p>
        </div>
    }
    .into_any()
}

/// One row of a `<dl class="facts">`.
pub fn fact(label: impl Into<String>, value: impl IntoAny) -> AnyView {
    fact_with(label.into(), value)
}

pub fn fact_with(label: impl IntoAny, value: impl IntoAny) -> AnyView {
    view! { <div><dt>{label.into_any()}</dt><dd>{value.into_any()}</dd></div> }.into_any()
}
