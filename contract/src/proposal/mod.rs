//! A proposal: the agent's short, untrusted word for what it wants to do.

mod document;
mod graph;
mod reference;

pub use document::{MAX_STEPS, ProposalDocument, StepDocument, parse_document, parse_step};
pub use graph::Graph;
pub use reference::{Bounds, Placeholder, Reference};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    budget::Budget,
    ids::{FindingId, PlanId, RecordId, StepId},
    json::Object,
    problem::Problem,
    time::{Span, Timestamp},
    vocabulary::Driver,
};

/// A proposal whose shape has been checked. Only the catalog can tell whether it makes sense.
#[derive(Clone)]
pub struct Proposal {
    pub purpose: String,
    pub subject: Option<RecordId>,
    pub story: Option<String>,
    pub driver: Driver,
    pub revises: Option<PlanId>,
    pub findings: Vec<FindingId>,
    pub budget: Budget,
    pub deadline: Option<Deadline>,
    pub draft: bool,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deadline {
    At(Timestamp),
    In(Span),
}

#[derive(Clone)]
pub struct Step {
    pub id: StepId,
    /// Where it stands in the request, as a JSON Pointer.
    pub place: String,
    pub action: Action,
    pub derived_from: Vec<StepId>,
    /// The steps that its input copies from with `$from`.
    pub copied_from: Vec<StepId>,
    pub after: Vec<StepId>,
    pub join: Option<Join>,
    pub independent: bool,
    pub compensates: Option<Compensated>,
}

#[derive(Clone)]
pub enum Action {
    Call { operation: String, input: Object },
    Infer { value: Value, fresh_for: Option<Span> },
    Wait(Span),
}

/// How many of a step's declared sources must still hold when it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Join {
    All,
    Any,
    AtLeast(u32),
}

/// The effect that a step makes up for, in this plan or an earlier one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compensated {
    pub plan: Option<PlanId>,
    pub step: StepId,
}

impl Join {
    pub fn needed_of(self, sources: usize) -> usize {
        match self {
            Self::All => sources,
            Self::Any => sources.min(1),
            Self::AtLeast(count) => count as usize,
        }
    }
}

impl Step {
    /// Names this step, and the field at `path` within it, in a problem.
    pub fn blame(&self, problem: Problem, path: &str) -> Problem {
        problem.at(format!("{}{path}", self.place)).in_step(&self.id)
    }

    /// The steps whose results it uses.
    pub fn sources(&self) -> impl Iterator<Item = &StepId> {
        self.derived_from.iter().chain(&self.copied_from)
    }

    /// The steps of this plan that it names, each with the field that does so.
    pub fn dependencies(&self) -> impl Iterator<Item = (&StepId, &'static str)> {
        let undone = self.compensates.iter().filter(|undone| undone.plan.is_none());
        (self.derived_from.iter().map(|id| (id, "/derived_from")))
            .chain(self.copied_from.iter().map(|id| (id, "/input")))
            .chain(self.after.iter().map(|id| (id, "/after")))
            .chain(undone.map(|undone| (&undone.step, "/compensates")))
    }
}
