//! How the plan ended, or what it is doing, said before anything else.

use contract::{
    view::{DecisionView, Review, StopView},
    vocabulary::{Choice, PlanState, SequelKind, StepStatus, Verification},
};
use leptos::prelude::*;

use super::{history, values};
use crate::{
    components::forms::{hidden, post_button},
    links::{Links, PlanLinks},
    words::Tone,
};

pub fn erased(review: &Review) -> Option<AnyView> {
    let text =
        "Text, names or addresses of this plan have been erased, so it can no longer be edited or undone.";
    review
        .has_erased_values
        .then(|| view! { <div id="erased" class="notice wide neutral"><p>{text}</p></div> }.into_any())
}

pub fn notice(review: &Review) -> Option<AnyView> {
    let plan = &review.plan;
    let plain = |text: &'static str| view! { <p>{text}</p> }.into_any();
    let (tone, lead, body) = match plan.state {
        // These say enough in the heading, and a notice that came and went would move the page.
        PlanState::AwaitingApproval | PlanState::Running => return None,
        PlanState::Draft => (
            Tone::Neutral,
            "The agent is still preparing this.".into(),
            plain(
                "Nothing has been changed or sent. What it submits is shown in full, and can then be approved.",
            ),
        ),
        PlanState::Forbidden => (
            Tone::Danger,
            "The workspace’s rules forbid this plan.".into(),
            plain("Nobody can approve it, and nothing was changed or sent."),
        ),
        PlanState::Waiting => (
            Tone::Active,
            "This plan is paused, as it was written to be.".into(),
            plain("What follows the wait needs a new approval."),
        ),
        PlanState::Reconciling => (
            Tone::Caution,
            "A step is unconfirmed.".into(),
            plain("Countersign is checking whether it happened, and will not let it happen twice."),
        ),
        PlanState::Completed => (Tone::Good, "Every step is done.".into(), plain(verified(review))),
        PlanState::Expired => {
            (Tone::Neutral, "This plan was not approved in time, and has expired.".into(), tally(review))
        }
        PlanState::Rejected => {
            let rejection = plan.decisions.iter().rfind(|each| each.decision == Choice::Reject);
            let lead = rejection.map_or("This plan was rejected.".into(), verdict_of);
            (
                Tone::Neutral,
                lead,
                (reason(rejection.and_then(|each| each.reason.as_ref())), tally(review)).into_any(),
            )
        }
        PlanState::Stopped => {
            let lead =
                plan.stop.as_ref().map_or("Stopped.".into(), |stop| format!("Stopped. {}", stop.sentence));
            (
                Tone::Danger,
                lead,
                (plan.stop.as_ref().map(|stop| stop_details(stop, review)), tally(review)).into_any(),
            )
        }
        PlanState::Superseded => {
            let lead = review.replacement.as_ref().map_or("This plan was replaced.".into(), |new| {
                format!("This plan was replaced by revision {}, from {}.", new.number, new.by)
            });
            (Tone::Accent, lead, review.replacement.as_ref().map(history::changes).into_any())
        }
    };
    let notice = view! {
        <section id="outcome" class=format!("notice wide {}", tone.class()) aria-label="Outcome">
            <div><p><strong>{lead}</strong></p>{body}</div>
            <div class="buttons">{next_moves(review)}</div>
        </section>
    };
    Some(notice.into_any())
}

/// "Ada approved this plan."
pub fn verdict_of(decision: &DecisionView) -> String {
    let did = match decision.decision {
        Choice::Approve => "approved",
        Choice::Reject => "rejected",
        Choice::Withdraw => "withdrew their approval of",
    };
    format!("{} {did} this plan.", decision.by.name)
}

fn verified(review: &Review) -> &'static str {
    match review.plan.verification {
        _ if !review.steps.iter().any(|step| step.kind.is_effect()) => "It only read, and changed nothing.",
        Some(Verification::Partial) => "Not every action can be read back. Those that can are as approved.",
        Some(Verification::Passed) => "Each action was read back, and is exactly as approved.",
        None => "",
    }
}

fn reason(reason: Option<&String>) -> Option<AnyView> {
    reason.map(|reason| view! { <p>"Reason: "<q><bdi>{reason.clone()}</bdi></q></p> }.into_any())
}

fn stop_details(stop: &StopView, review: &Review) -> AnyView {
    let plan = PlanLinks::to(&review.plan);
    let link = |step| view! { " "<a href=plan.step(step)>{values::title_of(step, review).to_owned()}</a> };
    let in_flight = (!stop.in_flight.is_empty())
        .then(|| view! { <p>"Already sent by then:"{stop.in_flight.iter().map(link).collect_view()}</p> });
    let place = stop.step.as_ref().map(|step| view! { <p>"At the step"{link(step)}"."</p> });
    let reveal = plan.reveal(None);
    let failed = review.steps.iter().flat_map(|step| &step.checks).filter(|check| !check.agrees).map(|check| {
        let (expected, observed) = (values::shown(&check.expected, &reveal), values::shown(&check.observed, &reveal));
        view! { <p>{format!("{}: expected ", check.label)}{expected}", found "<strong>{observed}</strong>"."</p> }
    });
    (place, failed.collect_view(), reason(stop.reason.as_ref()), in_flight).into_any()
}

/// Exactly what a plan that ended early did, and what it did not.
fn tally(review: &Review) -> AnyView {
    const NAMED: usize = 6;
    let (fates, plan) = (&review.fates, PlanLinks::to(&review.plan));
    if fates.happened.is_empty()
        && fates.unsure.is_empty()
        && !review.steps.iter().any(|step| step.status == StepStatus::Mismatch)
    {
        return view! { <p>"Nothing was changed or sent."</p> }.into_any();
    }
    let groups = [
        ("Done", &fates.happened),
        ("May have happened", &fates.unsure),
        ("Not done", &fates.did_not_happen),
    ];
    let lines = groups.into_iter().filter(|(_, steps)| !steps.is_empty()).map(|(label, steps)| {
        let named = steps.iter().take(NAMED).enumerate().map(|(index, step)| {
            view! { {(index > 0).then_some(", ")}<a href=plan.step(step)>{values::title_of(step, review).to_owned()}</a> }
        });
        let more = (steps.len() > NAMED).then(|| format!(" and {} more", steps.len() - NAMED));
        view! { <li>{format!("{label}: ")}{named.collect_view()}{more}</li> }
    });
    view! { <ul class="bullets">{lines.collect_view()}</ul> }.into_any()
}

/// Whether proposing the same steps again is the obvious next move.
pub fn offers_refresh(review: &Review) -> bool {
    review.may.refresh && matches!(review.plan.state, PlanState::Stopped | PlanState::Expired)
}

fn next_moves(review: &Review) -> AnyView {
    let (plan, links) = (&review.plan, PlanLinks::to(&review.plan));
    let newer = plan.superseded_by.as_ref().map(|newer| {
        let href = Links(&plan.workspace).plan(newer).review();
        view! { <a class="button primary" href=href>"Open the new revision"</a> }
    });
    let refresh = plan.digest.filter(|_| offers_refresh(review)).map(|digest| {
        post_button(links.action("refresh"), "button", "Refresh evidence", hidden("digest", digest))
    });
    let acknowledge =
        review.may.acknowledge.then(|| post_button(links.action("acknowledge"), "button", "Take note", ()));
    let rest = review
        .may
        .propose_rest
        .then(|| post_button(links.action("rest"), "button", "Propose the rest again", ()));
    let undo = review.may.undo.then(|| post_button(links.action("undo"), "button", "Propose an undo", ()));
    let sequels = plan.followed_by.iter().map(|(kind, sequel)| {
        let label = if *kind == SequelKind::Undo { "Open the undo" } else { "Open the rest" };
        view! { <a class="button" href=Links(&plan.workspace).plan(sequel).review()>{label}</a> }
    });
    view! {
        {newer}
        <div id="start-again">{refresh}{rest}</div>
        <div id="undo">{undo}</div>
        <div id="sequels" class="buttons">{sequels.collect_view()}</div>
        <div id="acknowledge">{acknowledge}</div>
    }
    .into_any()
}
