//! Everything on a review page. The engine writes the sentences once; diagram, list and API share them.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{CitedFinding, EdgeView, Fold, PersonView, PlanStatus, ReceiptView, Shown, StepView};
use crate::{
    ids::{PlanId, StepId},
    time::Timestamp,
    vocabulary::{Choice, PlanState, SequelKind},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Review {
    pub plan: PlanStatus,
    /// The server's time when this was read.
    pub now: Timestamp,
    pub on_behalf_of: PersonView,
    /// The names of the accounts concerned.
    pub subjects: Vec<String>,
    pub purpose: Shown,
    /// The agent's account of itself, which nothing checks.
    pub story: Option<Shown>,
    /// The findings that the plan says it fixes.
    pub findings: Vec<CitedFinding>,
    pub consequences: Consequences,
    /// In an order that respects the edges.
    pub steps: Vec<StepView>,
    pub edges: Vec<EdgeView>,
    /// Steps of one sort, to be shown as one.
    pub folds: Vec<Fold>,
    /// The approvals that the present round needs.
    pub seats: Vec<SeatView>,
    /// For a second or later round, why it opened.
    pub round_reason: Option<String>,
    /// What one approval now covers, such as "1 email and 1 change".
    pub covers: String,
    pub may: Actions,
    /// How this plan differs from the one that it revises.
    pub revision: Option<Difference>,
    /// How the plan that replaced this one differs from it.
    pub replacement: Option<Difference>,
    /// For an undo or a remainder, the plan that it follows.
    pub follows: Option<SequelView>,
    /// What did and did not happen, once the plan has ended.
    pub fates: StepFates,
    /// Other plans of the last 7 days that did, tried or were refused the same thing.
    pub alike: Vec<AlikeView>,
    /// Those to whom the reader may hand a review.
    pub reassign_to: Vec<PersonView>,
    /// The latest receipts, newest first.
    pub receipts: Vec<ReceiptView>,
    /// Whether there are older ones.
    pub more_receipts: bool,
    pub has_erased_values: bool,
}

impl Review {
    pub fn steps_by_id(&self) -> HashMap<&StepId, &StepView> {
        self.steps.iter().map(|step| (&step.id, step)).collect()
    }

    /// The fold that each folded step is in.
    pub fn folds_by_step(&self) -> HashMap<&StepId, &Fold> {
        self.folds.iter().flat_map(|fold| fold.steps.iter().map(move |step| (step, fold))).collect()
    }
}

/// The five answers that a review leads with.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Consequences {
    pub changes: Tile,
    pub leaves: Tile,
    pub promises: Tile,
    pub undo: Tile,
    pub stops: Tile,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Tile {
    /// "1 email"
    pub headline: String,
    /// "To 1 known contact"
    pub detail: String,
    /// It deserves the reviewer's care.
    pub alert: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SeatView {
    /// The manager's seat, rather than an owner's.
    pub is_manager: bool,
    /// Who decided, or who must. Any manager may fill the manager's seat.
    pub person: Option<PersonView>,
    pub decision: Option<(Choice, Timestamp)>,
    /// The reader filled it, or can.
    pub is_yours: bool,
}

/// What the reader can do now.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Actions {
    pub decide: bool,
    pub withdraw: bool,
    pub stop: bool,
    pub reveal: bool,
    /// Change values and drop steps.
    pub edit: bool,
    /// Propose the same steps again on today's evidence.
    pub refresh: bool,
    pub reassign: bool,
    /// Take a plan that did not finish off the list.
    pub acknowledge: bool,
    pub undo: bool,
    /// Propose the steps that did not happen.
    pub propose_rest: bool,
    /// Say what came of an unconfirmed step.
    pub settle: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Difference {
    /// The other plan.
    pub plan: PlanId,
    /// The later plan's revision number.
    pub number: u32,
    /// The name of the person or agent who made the later plan.
    pub by: String,
    /// "Adds a recipient to “Email to Northwind”: ops@northwind.example."
    pub sentences: Vec<String>,
    /// The titles of the steps that the later plan lacks.
    pub removed: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AlikeView {
    /// This plan's step.
    pub step: StepId,
    /// Left out where the reader cannot open it.
    pub plan: Option<PlanId>,
    pub title: String,
    pub state: PlanState,
    pub at: Timestamp,
    /// "The same email was sent", "The same change was rejected"
    pub sentence: String,
}

/// What dropping some steps takes with them.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DropPreview {
    pub steps: Vec<StepId>,
    pub titles: Vec<String>,
    /// The titles of the steps that depend on them.
    pub also_dropped: Vec<String>,
    /// The titles of the effects that stay.
    pub kept: Vec<String>,
}

/// Text that was withheld, shown once.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Revealed {
    pub plan: PlanId,
    pub title: String,
    /// The number of the receipt that records this reveal.
    pub receipt: u64,
    pub items: Vec<RevealedItem>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RevealedItem {
    pub step: Option<StepId>,
    /// "Relationship note: Text"
    pub label: String,
    pub text: String,
}

/// A plan's effects, by what came of them.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct StepFates {
    pub happened: Vec<StepId>,
    /// Sent, and not confirmed as approved.
    pub unsure: Vec<StepId>,
    pub did_not_happen: Vec<StepId>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SequelView {
    /// The earlier plan.
    pub plan: PlanId,
    pub kind: SequelKind,
    pub title: String,
    /// The name of the person who asked for this one.
    pub by: String,
    /// "“Email to Northwind” cannot be undone."
    pub left_out: Vec<String>,
}
