//! The arrows, and the legend that explains them.

use std::collections::HashSet;

use contract::{view::EdgeView, vocabulary::EdgeKind};
use leptos::prelude::*;

use crate::words;

/// Leaves out "comes before" where another arrow between the same two steps already says so.
pub fn worth_drawing(edges: &[EdgeView]) -> impl Iterator<Item = &EdgeView> {
    let is_order = |edge: &EdgeView| edge.kind == EdgeKind::MustPrecede;
    let said: HashSet<_> =
        edges.iter().filter(|edge| !is_order(edge)).map(|edge| (&edge.from, &edge.to)).collect();
    edges.iter().filter(move |edge| !is_order(edge) || !said.contains(&(&edge.from, &edge.to)))
}

pub fn look(edge: &EdgeView) -> u8 {
    (edge.kind as u8) << 2 | u8::from(edge.assumed) << 1 | u8::from(edge.private)
}

pub fn arrow(edge: &EdgeView, path: String, emphasis: &str, meaning: String) -> AnyView {
    let class = format!(
        "edge {}{}{} {emphasis}",
        edge.kind,
        if edge.assumed { " assumed" } else { "" },
        if edge.private { " private" } else { "" },
    );
    view! {
        <path
            class=class
            d=path
            marker-end=head(edge.kind, edge.private, edge.assumed)
            data-from=edge.from.to_string()
            data-to=edge.to.to_string()
        >
            <title>{meaning}</title>
        </path>
    }
    .into_any()
}

fn head(kind: EdgeKind, is_private: bool, is_assumed: bool) -> String {
    let name = match (is_private, is_assumed) {
        (false, false) => kind.as_str(),
        (true, false) => "private",
        (false, true) => "assumed",
        (true, true) => "private-assumed",
    };
    format!("url(#head-{name})")
}

/// Each kind has a head of its own, so that none is told by colour alone.
#[component]
pub fn Arrowheads() -> impl IntoView {
    const TRIANGLE: &str = "M1 1 8 5 1 9z";
    let heads = [
        ("private", TRIANGLE),
        ("assumed", TRIANGLE),
        ("private-assumed", TRIANGLE),
        (EdgeKind::DerivedFrom.as_str(), TRIANGLE),
        (EdgeKind::MustPrecede.as_str(), "M1 5H7.5M3.5 1.5 7.5 5 3.5 8.5"),
        (EdgeKind::RequiresApproval.as_str(), "M0 5 4 1.2 8 5 4 8.8z"),
        (EdgeKind::Compensates.as_str(), "M1 5a3.3 3.3 0 1 0 6.6 0a3.3 3.3 0 1 0-6.6 0"),
    ];
    let heads = heads.map(|(name, shape)| {
        view! {
            <marker
                id=format!("head-{name}")
                markerUnits="userSpaceOnUse"
                markerWidth="10"
                markerHeight="10"
                refX="1"
                refY="5"
                orient="auto"
            >
                <path class=format!("head {}", name.replace('-', " ")) d=shape />
            </marker>
        }
    });
    view! { <defs>{heads}</defs> }.into_any()
}

#[component]
pub fn Legend(has_verdict_path: bool) -> impl IntoView {
    let sample = |class: &str, head: Option<String>, meaning: &'static str| {
        let class = format!("edge {class}");
        view! {
            <li>
                <svg width="30" height="12" aria-hidden="true">
                    <path class=class d="M1 6H22" marker-end=head />
                </svg>
                {meaning}
            </li>
        }
        .into_any()
    };
    let kinds = EdgeKind::ALL
        .iter()
        .map(|&kind| sample(kind.as_str(), Some(head(kind, false, false)), words::edge(kind)));
    let evidence = |is_private, is_assumed| Some(head(EdgeKind::DerivedFrom, is_private, is_assumed));
    view! {
        <ul id="legend" class="legend" aria-label="What the arrows mean">
            {kinds.collect_view()}
            {sample("assumed", evidence(false, true), "May have shaped")}
            {sample("private", evidence(true, false), "Carries private evidence")}
            {has_verdict_path.then(|| sample("trail", None, "Path behind the rule"))}
        </ul>
    }
    .into_any()
}
