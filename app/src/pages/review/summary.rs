//! What the plan is, and the five answers that a reviewer needs first.

use contract::{
    view::{Review, Shown, Tile},
    vocabulary::PlanState,
};
use leptos::prelude::*;

use super::values;
use crate::{
    components::text::{Precision, pill, time},
    words::{self, Tone},
};

pub fn heading(review: &Review) -> AnyView {
    let plan = &review.plan;
    let state =
        if review.may.decide { ("Needs your approval", Tone::Caution) } else { words::state(plan.state) };
    let accounts = (!review.subjects.is_empty()).then(|| view! { <li>{review.subjects.join(", ")}</li> });
    let purpose = (review.purpose != Shown::Nothing)
        .then(|| view! { <li>"Stated purpose: "{values::quoted(&review.purpose, review)}</li> });
    let origin = match &review.follows {
        Some(follows) => format!("Asked for by {}, to run as {}, ", follows.by, plan.agent),
        None => format!("Proposed by {} for {}, ", plan.agent, review.on_behalf_of.name),
    };
    view! {
        <div id="heading" class="lead">
            <div class="heading">
                <h1>{plan.title.clone()}</h1>
                <span id="state" role="status">{pill(state)}</span>
            </div>
            <ul class="byline">
                {accounts}
                <li>
                    {origin}
                    {time(plan.created_at, Precision::Minute)}
                </li>
                {purpose}
            </ul>
        </div>
    }
    .into_any()
}

pub fn consequences(review: &Review) -> AnyView {
    let labels = match review.plan.state {
        PlanState::Completed => {
            ["Changed", "Left the workspace", "Promised", "Can be undone", "Would have stopped if"]
        }
        PlanState::Draft | PlanState::Forbidden => {
            ["Would change", "Would leave the workspace", "Would promise", "Could be undone", "Would stop if"]
        }
        state if state.has_ended() => [
            "Was to change",
            "Was to leave the workspace",
            "Was to promise",
            "Could be undone",
            "Was to stop if",
        ],
        _ => ["Will change", "Will leave the workspace", "Will promise", "Can be undone", "Will stop if"],
    };
    let all = &review.consequences;
    let tiles = labels.into_iter().zip([&all.changes, &all.leaves, &all.promises, &all.undo, &all.stops]);
    view! {
        <section id="consequences" class="card flush consequences" aria-label="Consequences">
            <dl>{tiles.map(tile).collect_view()}</dl>
        </section>
    }
    .into_any()
}

fn tile((label, tile): (&'static str, &Tile)) -> AnyView {
    view! {
        <div>
            <dt>{label}</dt>
            <dd class=if tile.alert { "headline alert" } else { "headline" }>{tile.headline.clone()}</dd>
            <dd>{tile.detail.clone()}</dd>
        </div>
    }
    .into_any()
}
