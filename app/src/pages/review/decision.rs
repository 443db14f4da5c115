//! Who must approve, and everything that the reader can do about the plan.

use contract::{
    view::{Review, SeatView},
    vocabulary::{Choice, PlanState},
};
use leptos::prelude::*;

use super::{Attempt, Options, Refusal, outcome};
use crate::{
    components::{
        forms::{Dialog, hidden, post_button, reason_field},
        text::{Precision, pill, short_digest, time},
    },
    links::{Links, PlanLinks},
    words::{self, Tone},
};

pub fn card(review: &Review, options: &Options) -> Option<AnyView> {
    let (plan, may, refusal) = (&review.plan, review.may, options.refusal.as_ref());
    let digest = plan.digest?;
    let links = PlanLinks::to(plan);
    let typed =
        |attempt| refusal.filter(|refusal| refusal.attempt == attempt).map(|refusal| refusal.reason.as_str());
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
                {may.decide.then(|| reject(review, typed(Attempt::Reject)))}
                {edit}
                {may.withdraw.then(|| withdraw(review, typed(Attempt::Withdraw)))}
                {(may.stop && !may.decide).then(|| stop(review, typed(Attempt::Stop)))}
                {(may.reassign && !review.reassign_to.is_empty()).then(|| reassign(review, refusal))}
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

/// What a decision is bound to. Each form's id names the round, so that a new round brings a new form.
fn binding(review: &Review, choice: Choice) -> AnyView {
    let digest = review.plan.digest.map(|digest| hidden("digest", digest));
    (digest, hidden("round", review.plan.round), hidden("looked_at", review.now), hidden("decision", choice))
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
            {binding(review, Choice::Approve)}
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

fn reject(review: &Review, typed: Option<&str>) -> AnyView {
    let hint = "The plan ends, and the agent is told your reason.";
    let fields = (binding(review, Choice::Reject), reason_field("reject", hint, typed.unwrap_or_default()));
    view! {
        <Dialog
            id=format!("reject-{}", review.plan.round)
            opener="Reject…"
            shortcut="r"
            title="Reject this plan"
            action=PlanLinks::to(&review.plan).action("decide")
            submit="Reject the plan"
            is_open=typed.is_some()
        >
            {fields}
        </Dialog>
    }
    .into_any()
}

fn withdraw(review: &Review, typed: Option<&str>) -> AnyView {
    let hint = "No step that has not started will run. What is done stays done.";
    let fields =
        (binding(review, Choice::Withdraw), reason_field("withdraw", hint, typed.unwrap_or_default()));
    view! {
        <Dialog
            id=format!("withdraw-{}", review.plan.round)
            opener="Withdraw…"
            title="Withdraw your approval"
            action=PlanLinks::to(&review.plan).action("decide")
            submit="Withdraw my approval"
            is_open=typed.is_some()
        >
            {fields}
        </Dialog>
    }
    .into_any()
}

fn stop(review: &Review, typed: Option<&str>) -> AnyView {
    let hint = "The plan ends for good. What has already been sent cannot be called back.";
    let fields = reason_field("stop", hint, typed.unwrap_or_default());
    view! {
        <Dialog
            id="stop".into()
            opener="Stop…"
            title="Stop this plan"
            action=PlanLinks::to(&review.plan).action("stop")
            submit="Stop the plan"
            is_open=typed.is_some()
        >
            {fields}
        </Dialog>
    }
    .into_any()
}

fn reassign(review: &Review, refusal: Option<&Refusal>) -> AnyView {
    let refusal = refusal.filter(|refusal| refusal.attempt == Attempt::Reassign);
    let holders = review.seats.iter().filter(|seat| !seat.is_manager && seat.decision.is_none());
    let holders = holders.filter_map(|seat| seat.person.as_ref()).collect();
    let choose = |name: &'static str, label: &'static str, people: Vec<&contract::view::PersonView>| {
        let options = people.into_iter().map(|person| {
            let was_chosen = refusal.is_some_and(|refusal| refusal.people.contains(&person.id));
            view! { <option value=person.id.to_string() selected=was_chosen>{person.name.clone()}</option> }
        });
        view! {
            <div class="field">
                <label for=format!("reassign-{name}")>{label}</label>
                <select id=format!("reassign-{name}") name=name>{options.collect_view()}</select>
            </div>
        }
        .into_any()
    };
    let fields = (
        choose("from", "Take it from", holders),
        choose("to", "Give it to", review.reassign_to.iter().collect()),
        reason_field(
            "reassign",
            "It is recorded with your name.",
            refusal.map_or("", |refusal| &refusal.reason),
        ),
    );
    view! {
        <Dialog
            id="reassign".into()
            opener="Reassign…"
            title="Reassign this review"
            action=PlanLinks::to(&review.plan).action("reassign")
            submit="Reassign the review"
            submit_class="button primary"
            is_open=refusal.is_some()
        >
            {fields}
        </Dialog>
    }
    .into_any()
}
