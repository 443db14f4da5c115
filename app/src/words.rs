//! The contract's vocabulary in an account owner's language.

use std::collections::BTreeMap;

pub use contract::wording::{count, grouped};
use contract::{
    ids::PersonId,
    receipt::Actor,
    time::{Span, Timestamp},
    view::{Delivery, DisclosureKind, EdgeView, Shown, StepView},
    vocabulary::{EdgeKind, EffectClass, NodeKind, PlanState, Recovery, Role, StepStatus},
    wording::capital,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Neutral,
    Active,
    Good,
    Caution,
    Danger,
    Accent,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Active => "active",
            Self::Good => "good",
            Self::Caution => "caution",
            Self::Danger => "danger",
            Self::Accent => "accent",
        }
    }
}

pub fn state(state: PlanState) -> (&'static str, Tone) {
    match state {
        PlanState::Draft => ("Draft", Tone::Neutral),
        PlanState::Forbidden => ("Forbidden", Tone::Danger),
        PlanState::AwaitingApproval => ("Awaiting approval", Tone::Caution),
        PlanState::Running => ("Running", Tone::Active),
        PlanState::Waiting => ("Paused", Tone::Active),
        PlanState::Reconciling => ("Unconfirmed, checking", Tone::Caution),
        PlanState::Completed => ("Completed", Tone::Good),
        PlanState::Stopped => ("Stopped", Tone::Danger),
        PlanState::Rejected => ("Rejected", Tone::Neutral),
        PlanState::Expired => ("Expired", Tone::Neutral),
        PlanState::Superseded => ("Replaced", Tone::Neutral),
    }
}

pub struct Status {
    pub word: &'static str,
    pub tone: Tone,
    /// The step never ran, and never will.
    pub is_moot: bool,
}

pub fn status(step: &StepView) -> Status {
    let (word, tone) = match (step.status, step.kind) {
        (StepStatus::Pending | StepStatus::Blocked, _) if step.stop.is_some() => {
            ("Stopped here", Tone::Danger)
        }
        (StepStatus::Pending, _) => ("Not started", Tone::Neutral),
        (StepStatus::Running, NodeKind::Decision) => ("Open", Tone::Caution),
        (StepStatus::Running, NodeKind::Wait) => ("Waiting", Tone::Active),
        (StepStatus::Running, _) => ("Running", Tone::Active),
        (StepStatus::Unconfirmed, _) => ("Unconfirmed", Tone::Caution),
        (StepStatus::Checking, _) => ("Checking", Tone::Active),
        (StepStatus::Done, NodeKind::Decision) => ("Approved", Tone::Good),
        (StepStatus::Done, _) => ("Done", Tone::Good),
        (StepStatus::Verified, _) => ("Verified", Tone::Good),
        (StepStatus::Unverifiable, _) => ("Done, cannot be checked", Tone::Caution),
        (StepStatus::Mismatch, _) => ("Failed its check", Tone::Danger),
        (StepStatus::Failed | StepStatus::Blocked, NodeKind::Decision) => ("Not approved", Tone::Neutral),
        (StepStatus::Abandoned, _) => ("Never confirmed", Tone::Caution),
        (StepStatus::Failed, _) => ("Failed", Tone::Danger),
        (StepStatus::Blocked, _) => ("Not done", Tone::Neutral),
    };
    Status { word, tone, is_moot: step.status == StepStatus::Blocked && step.stop.is_none() }
}

/// Ten steps may all be "Create a task", so one that adds a record is also named by its first value.
pub fn telling_title(step: &StepView) -> String {
    let adds_a_record =
        step.kind == NodeKind::Mutation && step.fields.iter().all(|field| field.before.is_none());
    let mut values = step.fields.iter().filter(|field| adds_a_record && !field.is_long).filter_map(|field| {
        match &field.value {
            Shown::Text { text } => Some(text),
            _ => None,
        }
    });
    match values.find(|text| Some(*text) != step.record.as_ref()) {
        Some(value) => format!("{}: {value}", step.title),
        None => step.title.clone(),
    }
}

pub fn recovery(step: &StepView) -> Option<(&'static str, Tone)> {
    // “Cannot be recalled” on a message that never left would read as if it had.
    Some(match step.recovery.filter(|_| step.status != StepStatus::Blocked)? {
        Recovery::Reversible => ("Can be undone", Tone::Neutral),
        Recovery::Compensable => ("Can be put right later", Tone::Neutral),
        Recovery::Irreversible if step.effects.contains(&EffectClass::Message) => {
            ("Cannot be recalled", Tone::Danger)
        }
        Recovery::Irreversible => ("Cannot be undone", Tone::Danger),
    })
}

/// Read along the arrow.
pub fn edge(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::DerivedFrom => "Feeds",
        EdgeKind::MustPrecede => "Comes before",
        EdgeKind::RequiresApproval => "Must approve",
        EdgeKind::Compensates => "Made up for by",
    }
}

/// Read against the arrow.
pub fn reliance(edge: &EdgeView) -> &'static str {
    match edge.kind {
        EdgeKind::DerivedFrom if edge.assumed => "May be shaped by",
        EdgeKind::DerivedFrom => "Rests on",
        EdgeKind::MustPrecede => "Comes after",
        EdgeKind::RequiresApproval => "Needs approval by",
        EdgeKind::Compensates => "Makes up for",
    }
}

pub fn kind(kind: DisclosureKind) -> &'static str {
    match kind {
        DisclosureKind::Message => "Message",
        DisclosureKind::Export => "Export",
        DisclosureKind::Share => "Share",
        DisclosureKind::Commitment => "Commitment",
        DisclosureKind::Other => "Other",
    }
}

pub fn delivery(outcome: Delivery) -> (&'static str, Tone) {
    match outcome {
        Delivery::Verified => ("Verified", Tone::Good),
        Delivery::Unverifiable => ("Cannot be checked", Tone::Neutral),
        Delivery::Settled => ("Confirmed by a manager", Tone::Good),
        Delivery::Sending => ("Being checked", Tone::Active),
        Delivery::Unconfirmed => ("Unconfirmed", Tone::Caution),
        Delivery::Mismatch => ("Failed its check", Tone::Danger),
        Delivery::Blocked => ("Blocked", Tone::Danger),
    }
}

pub fn role(role: Role) -> &'static str {
    match role {
        Role::Owner => "Owner",
        Role::Manager => "Manager",
        Role::Compliance => "Compliance",
        Role::Admin => "Admin",
    }
}

/// "Evidence stale" for `evidence_stale`.
pub fn in_words(word: &impl ToString) -> String {
    capital(word.to_string().replace('_', " ").trim_start())
}

pub fn name_of(person: &PersonId, people: &BTreeMap<PersonId, String>) -> String {
    people.get(person).cloned().unwrap_or_else(|| person.to_string())
}

pub fn who(actor: &Actor, people: &BTreeMap<PersonId, String>) -> String {
    match actor {
        Actor::Person { id, .. } => name_of(id, people),
        Actor::Agent { id } => id.to_string(),
        Actor::Server => "The server".to_owned(),
    }
}

/// "in 2 days 23 hours"
pub fn time_left(until: Timestamp, now: Timestamp) -> String {
    let left = until.since(now);
    let hours = Span::milliseconds(left.millis() % Span::days(1).millis());
    if left < Span::minutes(1) {
        "in under a minute".to_owned()
    } else if left >= Span::days(1) && hours >= Span::hours(1) {
        format!("in {} {}", left.in_words(), hours.in_words())
    } else {
        format!("in {}", left.in_words())
    }
}
