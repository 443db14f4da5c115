//! Who must approve, and what the reader can do about the plan.

use contract::{
    view::{Review, SeatView},
    vocabulary::{Choice, PlanState},
};
use leptos::prelude::*;

use super::{Options, dialogs, outcome};
use crate::{
    components::{
        forms::{hidden, post_button},
        text::{Precision, pill, short_digest, time},
    },
    links::{Links, PlanLinks},
    words::{self, Tone},
};

pub fn card(review: &Review, options: &Options) -> Option<AnyView> {
    let (plan, may, refusal) = (&review.plan, review.may, options.refusal.as_ref());
    let digest = plan.digest?;
    let links = PlanLinks::to(plan);
    let is_open = plan.state == PlanState::AwaitingApproval;

    let edit = may.edit.then(|| {
        let label = if plan.state == PlanState::Forbidden { "Rewrite…" } else { "Edit…" };
        view! { <a id="edit" class="button" href=links.action("edit") data-key="e">{label}</a> }
    });
    let refresh = (may.refresh && !outcome::offers_refresh(review)).then(|| {
        let button =
            post_button(links.action("refresh"), "link small", "Refresh evidence", hidden("digest", digest));
        view! { <div id="refresh">{button}</div> }
    });
    let expiry = plan.expires_at.filter(|_| is_open).map(|at| {
        view! { <p>{format!("Expires {}, ", words::time_left(at, review.now))}{time(at, Precision::Minute)}</p> }
    });
    let round = review.round_reason.as_ref().filter(|_| is_open).map(|reason| {
        view! { <p id="round" class="notice caution">{format!("Round {}. {reason}", plan.round)}</p> }
    });
    let next = options.next.as_ref().map(|next| {
        let href = options.filters.at(Links(&plan.workspace).plan(&next.id).review()).to_string();
        view! { <p id="next" class="muted small">"Next in your inbox: "<a href=href data-key="n">{next.title.clone()}</a></p> }
    });
    let seats = review.seats.iter().map(|each| seat(each, is_open)).collect_view();
    let card = view! {
        <section id="decision" class="card decision" aria-label="Decision">
            {round}
            <ul id="seats" class="seats">{seats}</ul>
            {may.decide.then(|| approve(review, options))}
            <div id="actions" class="actions">
                {may.decide.then(|| dialogs::reject(review, refusal))}
                {edit}
                {may.withdraw.then(|| dialogs::withdraw(review, refusal))}
                {(may.stop && !may.decide).then(|| dialogs::stop(review, refusal))}
                {(may.reassign && !review.reassign_to.is_empty()).then(|| dialogs::reassign(review, refusal))}
            </div>
            <div id="binding" class="muted small">
                <p>
                    {if is_open { "Only this exact plan: " } else { "This exact plan: " }}
                    <a class="quiet" href=links.api("manifest")>{short_digest(digest)}</a>
                </p>
                {expiry}
                {refresh}
            </div>
            {next}
        </section>
    };
    Some(card.into_any())
}

fn seat(seat: &SeatView, is_open: bool) -> AnyView {
    let standing = match seat.decision {
        Some((Choice::Approve, _)) => ("✓ Approved", Tone::Good),
        Some((Choice::Reject, _)) => ("Rejected", Tone::Danger),
        Some((Choice::Withdraw, _)) => ("Withdrawn", Tone::Danger),
        None if !is_open => ("No decision", Tone::Neutral),
        None if seat.is_yours => ("Waiting for you", Tone::Caution),
        None => ("Waiting", Tone::Neutral),
    };
    let name = seat.person.as_ref().map_or("Any manager".to_owned(), |person| person.name.clone());
    view! {
        <li>
            <div>
                <p>{name}</p>
                <p class="muted small">
                    {match (seat.is_manager, &seat.person) {
                        (true, None) => "Second approval",
                        (true, Some(_)) => "Manager",
                        (false, _) => "Owner",
                    }}
                    {seat.decision.map(|(_, at)| (" · ", time(at, Precision::Minute)))}
                </p>
            </div>
            {pill(standing)}
        </li>
    }
    .into_any()
}

fn approve(review: &Review, options: &Options) -> AnyView {
    let action = options.filters.at(PlanLinks::to(&review.plan).action("decide")).to_string();
    let and_next = options
        .next
        .as_ref()
        .map(|_| view! { <button class="button" name="then" value="next">"Approve and next"</button> });
    view! {
        <form id=format!("approve-{}", review.plan.round) class="approve" method="post" action=action>
            {dialogs::binding(review, Choice::Approve)}
            <button class="button primary large">{format!("Approve {}", review.covers)}</button>
            {and_next}
            <div aria-live="polite">
                <p class="when-armed small">"Press "<kbd>"Ctrl+Enter"</kbd>" to approve. Any other key cancels."</p>
            </div>
        </form>
        <p id="ticked" class="when-ticked notice caution small">"Some rows are ticked. Drop them or untick them, and then approve."</p>
    }
    .into_any()
}
