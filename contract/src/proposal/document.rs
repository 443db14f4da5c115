//! Reads a proposal's JSON, and says exactly what is wrong with one that does not fit.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Action, Compensated, Deadline, Join, Placeholder, Proposal, Step};
use crate::{
    budget::Budget,
    finding::MAX_CITED,
    ids::{FindingId, PlanId, RecordId, StepId},
    json::{self, LargeNumbers, Object},
    problem::{Code, Problem, quote, read_fields},
    time::Span,
    vocabulary::Driver,
};

pub const MAX_STEPS: usize = 1_000;
const MAX_PURPOSE: usize = 500;
const MAX_STORY: usize = 20_000;

/// What an agent wants to do.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Proposal")]
pub struct ProposalDocument {
    /// Why, in one sentence.
    #[schemars(length(min = 1, max = MAX_PURPOSE))]
    purpose: String,
    /// The account that the plan concerns. It is checked against the records that the steps touch.
    subject: Option<RecordId>,
    /// The agent's own account of its reasoning. It is outside the digest.
    #[schemars(length(max = MAX_STORY))]
    story: Option<String>,
    driver: Option<Driver>,
    /// The plan that this one replaces.
    revises: Option<PlanId>,
    /// The findings that this plan fixes.
    #[schemars(length(max = MAX_CITED))]
    findings: Option<BTreeSet<FindingId>>,
    budget: Option<Budget>,
    /// A date and time with a time zone, or a length of time from now.
    deadline: Option<String>,
    /// Begin a draft, to which steps are added one at a time.
    draft: Option<bool>,
    #[serde(default)]
    #[schemars(with = "Vec<StepDocument>", length(max = MAX_STEPS))]
    steps: Vec<Value>,
}

/// A step has exactly one of `call`, `infer` and `wait`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Step")]
pub struct StepDocument {
    id: StepId,
    /// An operation of the catalog, such as `crm.get_account`.
    call: Option<String>,
    /// The call's arguments. A value may be `{"$from": "step/json/pointer"}` or `{"$within": {…}}`.
    input: Option<Object>,
    /// A value that the agent concluded from `derived_from`.
    infer: Option<Value>,
    /// How long an inference holds, from its oldest source.
    fresh_for: Option<Span>,
    wait: Option<Span>,
    derived_from: Option<BTreeSet<StepId>>,
    after: Option<BTreeSet<StepId>>,
    join: Option<Join>,
    /// The effect need not follow those written before it.
    independent: Option<bool>,
    /// `step` or `plan/step`: the effect that this one makes up for.
    compensates: Option<String>,
}

/// Parses a request that holds a proposal or one step, naming the step in which any fault lies.
pub fn parse_document(bytes: &[u8]) -> Result<Value, Problem> {
    json::parse(bytes, LargeNumbers::Refuse).map_err(|fault| {
        let index = fault.pointer.strip_prefix("/steps/").and_then(|rest| rest.split('/').next());
        let place = index.map_or(String::new(), |index| format!("/steps/{index}"));
        named_after(fault.document.as_ref().and_then(|document| document.pointer(&place)), (&fault).into())
    })
}

fn named_after(step: Option<&Value>, problem: Problem) -> Problem {
    match step.and_then(|step| step.get("id")?.as_str()?.parse::<StepId>().ok()) {
        Some(id) => problem.in_step(id),
        None => problem,
    }
}

impl Proposal {
    pub fn from_document(document: &Value) -> Result<Self, Problem> {
        let document: ProposalDocument = read_fields(document, "")?;
        let draft = document.draft.unwrap_or(false);
        let purpose = document.purpose.trim().to_owned();
        if purpose.is_empty() {
            return Err(Code::MissingField
                .because("`purpose` is empty.", "Say why, in one sentence.")
                .at("/purpose"));
        }
        within_length("purpose", &purpose, MAX_PURPOSE)?;
        within_length("story", document.story.as_deref().unwrap_or(""), MAX_STORY)?;
        if document.steps.is_empty() && !draft {
            return Err(Code::MissingField
                .because("The plan has no steps.", "Add at least one step.")
                .at("/steps"));
        }
        if document.steps.len() > MAX_STEPS {
            let detail = format!("The plan has {} steps.", document.steps.len());
            let fix = format!("Split it into plans of at most {MAX_STEPS} steps.");
            return Err(Code::LimitExceeded.because(detail, fix).at("/steps"));
        }
        let findings: Vec<FindingId> = document.findings.unwrap_or_default().into_iter().collect();
        if findings.len() > MAX_CITED {
            let fix = format!("Cite at most {MAX_CITED}.");
            return Err(Code::LimitExceeded
                .because("The plan cites too many findings.", fix)
                .at("/findings"));
        }
        let mut seen = HashSet::new();
        let mut steps = Vec::with_capacity(document.steps.len());
        for (index, step) in document.steps.iter().enumerate() {
            let step = parse_step(step, format!("/steps/{index}"))?;
            if !seen.insert(step.id.clone()) {
                let detail = format!("An earlier step is also called `{}`.", step.id);
                return Err(
                    step.blame(Code::DuplicateStep.because(detail, "Give each step its own id."), "/id")
                );
            }
            steps.push(step);
        }
        Ok(Self {
            purpose,
            subject: document.subject,
            story: document.story.filter(|story| !story.trim().is_empty()),
            driver: document.driver.unwrap_or(Driver::Server),
            revises: document.revises,
            findings,
            budget: document.budget.unwrap_or_default(),
            deadline: document.deadline.as_deref().map(deadline).transpose()?,
            draft,
            steps,
        })
    }
}

fn within_length(field: &str, text: &str, most: usize) -> Result<(), Problem> {
    if text.chars().count() <= most {
        return Ok(());
    }
    let fix = format!("Keep it to {most} characters.");
    Err(Code::LimitExceeded.because(format!("`{field}` is too long."), fix).at(format!("/{field}")))
}

fn deadline(text: &str) -> Result<Deadline, Problem> {
    let text = text.trim();
    text.parse().map(Deadline::At).or_else(|_| text.parse().map(Deadline::In)).map_err(|_| {
        let lacks_zone = text.get(..10).and_then(crate::time::parse_date).is_some();
        let code = if lacks_zone { Code::MissingTimeZone } else { Code::InvalidValue };
        let fix = "Give a date and time with a time zone, such as 2027-01-31T17:00:00+01:00, or a length such as 3d.";
        code.because(format!("{} does not name one moment.", quote(text)), fix).at("/deadline")
    })
}

/// Reads the step that stands at `place` in a request.
pub fn parse_step(value: &Value, place: String) -> Result<Step, Problem> {
    read_fields(value, &place)
        .and_then(|step| check_step(step, &place))
        .map_err(|problem| named_after(Some(value), problem))
}

fn check_step(step: StepDocument, place: &str) -> Result<Step, Problem> {
    let invalid = |field: &str, detail: &str, fix: &str| {
        Code::InvalidValue.because(detail, fix).at(format!("{place}/{field}"))
    };
    if step.id.is_reserved() {
        return Err(invalid(
            "id",
            "Ids that start with `_` are the server's.",
            "Start the id with a letter.",
        ));
    }
    let derived_from: Vec<StepId> = step.derived_from.unwrap_or_default().into_iter().collect();
    let kind_only = [
        ("input", step.input.is_some() && step.call.is_none(), "call"),
        ("compensates", step.compensates.is_some() && step.call.is_none(), "call"),
        ("fresh_for", step.fresh_for.is_some() && step.infer.is_none(), "infer"),
    ];
    let action = match (step.call, step.infer, step.wait) {
        (Some(operation), None, None) => Action::Call { operation, input: step.input.unwrap_or_default() },
        (None, Some(value), None) => Action::Infer { value, fresh_for: step.fresh_for },
        (None, None, Some(duration)) => Action::Wait(duration),
        _ => {
            return Err(invalid(
                "call",
                "A step does one thing.",
                "Give exactly one of `call`, `infer` and `wait`.",
            ));
        }
    };
    if let Some((field, _, kind)) = kind_only.into_iter().find(|(_, is_misplaced, _)| *is_misplaced) {
        return Err(invalid(field, &format!("`{field}` goes only with `{kind}`."), "Remove it."));
    }
    let mut copied_from = BTreeSet::new();
    match &action {
        Action::Call { input, .. } => {
            for (field, value) in input {
                Placeholder::collect_steps(
                    value,
                    &json::pointer_to(&format!("{place}/input"), field),
                    &mut copied_from,
                )?;
            }
        }
        Action::Infer { .. } if derived_from.is_empty() => {
            let fix = "Name the reads that it rests on in `derived_from`.";
            return Err(Code::MissingField
                .because("An inference has no source.", fix)
                .at(format!("{place}/derived_from")));
        }
        Action::Wait(_) if !derived_from.is_empty() => {
            return Err(invalid("derived_from", "A wait derives from nothing.", "Use `after` instead."));
        }
        Action::Infer { .. } | Action::Wait(_) => {}
    }
    if step.join.is_some_and(|join| !(1..=derived_from.len()).contains(&join.needed_of(derived_from.len()))) {
        let detail = format!("The join rule cannot be met by {} sources.", derived_from.len());
        return Err(invalid("join", &detail, "Ask for at least one, and no more than `derived_from` names."));
    }
    let compensates = step.compensates.as_deref().map(|text| {
        compensated(text)
            .ok_or_else(|| invalid("compensates", "This names no effect.", "Write `step` or `plan/step`."))
    });
    Ok(Step {
        id: step.id,
        place: place.to_owned(),
        action,
        derived_from,
        copied_from: copied_from.into_iter().collect(),
        after: step.after.unwrap_or_default().into_iter().collect(),
        join: step.join,
        independent: step.independent.unwrap_or(false),
        compensates: compensates.transpose()?,
    })
}

fn compensated(text: &str) -> Option<Compensated> {
    Some(match text.split_once('/') {
        Some((plan, step)) => Compensated { plan: Some(plan.parse().ok()?), step: step.parse().ok()? },
        None => Compensated { plan: None, step: text.parse().ok()? },
    })
}
