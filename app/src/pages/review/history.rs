//! What came before: the last revision, like effects of other plans, and the plan's own receipts.

use contract::{
    view::{Difference, PlanStatus, Review},
    vocabulary::SequelKind,
};
use leptos::prelude::*;

use crate::{
    components::text::{Precision, bullets, pill, time},
    islands::Live,
    links::{Links, PlanLinks},
    words,
};

const RECEIPTS_SHOWN: usize = 12;

pub fn just_approved(plan: &PlanStatus) -> AnyView {
    view! {
        <section id="approved" class="notice wide good" aria-label="The plan before">
            <p>
                <strong>"You approved "</strong>
                <a href=PlanLinks::to(plan).review()>{plan.title.clone()}</a>
                ". This is the next plan."
            </p>
            {pill(words::state(plan.state))}
        </section>
    }
    .into_any()
}

pub fn revision(review: &Review) -> Option<AnyView> {
    let revision = review.revision.as_ref()?;
    let earlier = Links(&review.plan.workspace).plan(&revision.plan).review();
    let notice = view! {
        <section id="revision" class="notice wide accent" aria-label="What changed">
            <div>
                <p>
                    <strong>{format!("Revision {}, by {}.", revision.number, revision.by)}</strong>
                    " No earlier approval carries over."
                </p>
                {changes(revision)}
            </div>
            <a href=earlier>"See the earlier version"</a>
        </section>
    };
    Some(notice.into_any())
}

/// For an undo or a remainder: the plan that it follows, and what it leaves out.
pub fn origin(review: &Review) -> Option<AnyView> {
    let follows = review.follows.as_ref()?;
    let earlier = Links(&review.plan.workspace).plan(&follows.plan).review();
    let lead = match follows.kind {
        SequelKind::Undo => format!("{} asked to undo “{}”.", follows.by, follows.title),
        SequelKind::Rest => format!("{} asked for the rest of “{}”.", follows.by, follows.title),
    };
    let notice = view! {
        <section id="origin" class="notice wide accent" aria-label="Where it comes from">
            <div>
                <p><strong>{lead}</strong>" It needs its own approval."</p>
                {(!follows.left_out.is_empty()).then(|| bullets(&follows.left_out))}
            </div>
            <a href=earlier>"See the earlier plan"</a>
        </section>
    };
    Some(notice.into_any())
}

pub fn changes(difference: &Difference) -> AnyView {
    let is_said = |title: &&String| difference.sentences.iter().any(|sentence| sentence.contains(*title));
    let removed =
        difference.removed.iter().filter(|title| !is_said(title)).map(|title| format!("Drops “{title}”."));
    bullets(&difference.sentences.iter().cloned().chain(removed).collect::<Vec<_>>())
}

pub fn alike(review: &Review) -> Option<AnyView> {
    let items = review.alike.iter().map(|alike| {
        let href = alike.plan.as_ref().map(|plan| Links(&review.plan.workspace).plan(plan).review());
        view! {
            <li>
                <p>{format!("{}, ", alike.sentence.trim_end_matches('.'))}{time(alike.at, Precision::Minute)}</p>
                <a class="small" href=href>{alike.title.clone()}</a>
            </li>
        }
    });
    (!review.alike.is_empty() && !review.plan.state.has_ended()).then(|| {
        view! {
            <section id="alike" class="card verdict caution" aria-label="Seen before">
                <h2>"Seen before"</h2>
                <ul class="alike">{items.collect_view()}</ul>
            </section>
        }
        .into_any()
    })
}

pub fn receipts(review: &Review) -> AnyView {
    let items = review.receipts.iter().take(RECEIPTS_SHOWN).map(|view| {
        let class = view.receipt.about.stop_reason.map(|_| "alert");
        view! {
            <li id=format!("receipt-{}", view.receipt.number)>
                {time(view.receipt.at, Precision::Clock)}
                <span class=class>{view.sentence.clone()}</span>
            </li>
        }
    });
    let has_older = review.more_receipts || review.receipts.len() > RECEIPTS_SHOWN;
    view! {
        <section id="receipts" class="card receipts" aria-label="Receipts">
            <header id="receipts-heading"><h2>"Receipts"</h2><Live /></header>
            <ol id="receipt-list">{items.collect_view()}</ol>
            <a class="quiet small" href=PlanLinks::to(&review.plan).receipts()>
                {if has_older { "Earlier receipts, and all details" } else { "All details" }}
            </a>
        </section>
    }
    .into_any()
}
