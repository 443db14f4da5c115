//! The review page. Its parts come in the order in which a phone shows them: consequences, the outgoing
//! text, the decision, and then the steps.

mod checks;
mod decision;
mod demo;
mod dialogs;
mod effects;
mod fold;
mod history;
mod outcome;
mod refusal;
mod settle;
mod steps;
mod summary;
mod values;
mod verdict;

use contract::{
    ids::StepId,
    view::{PlanRow, PlanStatus, Review},
};
use leptos::prelude::*;
pub use refusal::{Attempt, Refusal};

use super::{Shell, document::Head};
use crate::{address::Address, components::chrome::Section, links::PlanLinks};

#[derive(Default)]
pub struct Options {
    pub step: Option<StepId>,
    pub as_list: bool,
    /// The reader has just used the demo's control.
    pub was_made_stale: bool,
    pub refusal: Option<Refusal>,
    /// The inbox's filters, which hold for the next plan too.
    pub filters: Address,
    /// The plan that follows this one in the reader's inbox.
    pub next: Option<PlanRow>,
    /// The plan that the reader approved on the way here.
    pub approved: Option<PlanStatus>,
}

pub fn render(shell: &Shell, review: &Review, options: &Options) -> String {
    let (plan, links) = (&review.plan, PlanLinks::to(&review.plan));
    let refusal = options.refusal.as_ref();
    let offers_demo = shell.is_demo && review.may.decide;
    // What was sent before a stop can still be confirmed after it.
    let is_live = !plan.state.has_ended() || review.steps.iter().any(|step| step.status.is_in_flight());
    let head = Head {
        title: plan.title.clone(),
        section: Some(if review.may.decide { Section::Inbox } else { Section::Plans }),
        address: refusal.map(|_| links.review()),
        stream: is_live.then(|| links.api(&format!("events?after={}", plan.last_receipt))),
        digest: plan.digest,
        refusal: refusal.map(|refusal| refusal.explain(review)),
    };
    shell.render(head, || {
        view! {
            {options.approved.as_ref().map(history::just_approved)}
            {summary::heading(review)}
            {(offers_demo && options.was_made_stale).then(demo::confirmation)}
            {outcome::notice(review)}
            {outcome::erased(review)}
            {history::revision(review)}
            {history::origin(review)}
            <div id="review" class="review">
                {plan.digest.map(|_| summary::consequences(review))}
                {effects::cards(review)}
                <div id="side" class="side">
                    {settle::card(review, refusal)}
                    {verdict::card(review)}
                    {super::findings::cited(shell, review)}
                    {history::alike(review)}
                    {decision::card(review, options)}
                    {history::receipts(review)}
                    {super::audit::link(shell, review)}
                    {super::candidates::offer(shell, &review.plan)}
                    {offers_demo.then(|| demo::control(review))}
                </div>
                {steps::card(review, options)}
            </div>
        }
        .into_any()
    })
}
