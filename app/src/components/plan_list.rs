//! Plans in a list, each led by what it would do.

use contract::{time::Timestamp, view::PlanRow, vocabulary::PlanState};
use leptos::prelude::*;

use super::text::{Precision, pill, time};
use crate::{links::Links, words};

/// With `now`, each row says how long is left to decide instead of its state.
pub fn plan_list(rows: &[PlanRow], links: Links, now: Option<Timestamp>) -> AnyView {
    let rows = rows.iter().map(|row| plan_row(row, links, now)).collect_view();
    view! { <ul class="plans">{rows}</ul> }.into_any()
}

fn plan_row(row: &PlanRow, links: Links, now: Option<Timestamp>) -> AnyView {
    let standing = match now.zip(row.expires_at) {
        Some((now, at)) => {
            view! { <span>{format!("Expires {}", words::time_left(at, now))}</span> }.into_any()
        }
        None => pill(words::state(row.state)),
    };
    let (mark, meaning) = match row.leaves {
        true => ("mark disclosure", "Something leaves the workspace"),
        false => ("mark mutation", "Stays inside the workspace"),
    };
    let fell_short = row.state.has_ended() && row.state != PlanState::Completed;
    view! {
        <li id=format!("plan-{}", row.id)>
            <span class=mark role="img" aria-label=meaning></span>
            <div class="what">
                <a href=links.plan(&row.id).review()>{row.title.clone()}</a>
                <p>{fell_short.then_some("As proposed: ")}{row.consequence.clone()}</p>
                {row.stop.clone().map(|stop| view! { <p class="alert">{stop}</p> })}
            </div>
            <div class="when">
                {standing}
                <span class="muted">{format!("{} · ", row.agent)}{time(row.created_at, Precision::Minute)}</span>
            </div>
        </li>
    }
    .into_any()
}

pub fn pager(newest: Option<String>, older: Option<String>) -> Option<AnyView> {
    (newest.is_some() || older.is_some()).then(|| {
        view! {
            <nav id="pager" class="buttons" aria-label="Pages">
                {newest.map(|href| view! { <a class="button" href=href>"Back to the newest"</a> })}
                {older.map(|href| view! { <a class="button" href=href rel="next">"Older"</a> })}
            </nav>
        }
        .into_any()
    })
}
