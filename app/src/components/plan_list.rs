//! Plans in a list, each led by what it would do.

use contract::{time::Timestamp, view::PlanRow, vocabulary::PlanState};
use leptos::prelude::*;

use super::text::{Precision, pill, time};
use crate::{links::Links, words};

/// Each row says how its plan stands.
pub fn plan_list(rows: &[PlanRow], links: Links) -> AnyView {
    list(rows.iter().map(|row| plan_row(row, links.plan(&row.id).review(), Extras::stating(row))))
}

pub fn list(rows: impl Iterator<Item = AnyView>) -> AnyView {
    view! { <ul class="plans">{rows.collect_view()}</ul> }.into_any()
}

/// What one kind of list says about a plan, besides what it would do.
pub struct Extras {
    /// Tells apart two rows of one plan.
    pub key: String,
    pub standing: AnyView,
    pub remark: Option<AnyView>,
}

impl Extras {
    pub fn new(standing: impl IntoAny) -> Self {
        Self { key: String::new(), standing: standing.into_any(), remark: None }
    }

    pub fn stating(row: &PlanRow) -> Self {
        Self::new(pill(words::state(row.state)))
    }
}

pub fn plan_row(row: &PlanRow, href: String, Extras { key, standing, remark }: Extras) -> AnyView {
    let (mark, meaning) = match row.leaves {
        true => ("mark disclosure", "Something leaves the workspace"),
        false => ("mark mutation", "Stays inside the workspace"),
    };
    let fell_short = row.state.has_ended() && row.state != PlanState::Completed;
    view! {
        <li id=format!("plan-{}{key}", row.id)>
            <span class=mark role="img" aria-label=meaning></span>
            <div class="what">
                <a href=href data-row="">{row.title.clone()}</a>
                <p>{fell_short.then_some("As proposed: ")}{row.consequence.clone()}</p>
                {row.stop.clone().map(|stop| view! { <p class="alert">{stop}</p> })}
                {remark.map(|remark| view! { <p class="remark">{remark}</p> })}
            </div>
            {when(standing, &row.agent, row.created_at)}
        </li>
    }
    .into_any()
}

/// The end of a row: how it stands, and who made it when.
pub fn when(standing: AnyView, author: &impl ToString, at: Timestamp) -> AnyView {
    view! {
        <div class="when">
            <span class="standing">{standing}</span>
            <span class="muted">{author.to_string() + " · "}{time(at, Precision::Minute)}</span>
        </div>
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
