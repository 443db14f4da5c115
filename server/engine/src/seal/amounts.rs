//! What each effect counts against an amount budget: its amounts, and what the percentages that it promises are worth.

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::{
    ids::{RecordId, StepId, WorkspaceId},
    json,
    manifest::{Edge, Sequel, Term},
    problem::{Code, Problem},
    proposal::{Bounds, Proposal, Step},
    vocabulary::{EdgeKind, EffectClass, SequelKind},
};
use serde_json::Value;

use super::{
    DryRun,
    resolve::{Call, Resolved},
};
use crate::{
    Engine, Result,
    catalog::{Field, FieldRole, template},
    store::Db,
};

/// The largest integer that the manifest can hold exactly. It fits in no budget.
pub const UNREADABLE_AMOUNT: u64 = (1 << 53) - 1;

pub fn size(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number| number.is_finite()).map(f64::abs).or(value.is_null().then_some(0.0))
}

/// The largest of the values that an agent may choose from.
pub fn largest(bounds: &Bounds) -> Option<f64> {
    bounds.extremes().iter().try_fold(0.0_f64, |largest, value| Some(largest.max(size(value)?)))
}

/// The largest number that a sealed value can stand for.
pub fn size_of(term: &Term) -> Option<f64> {
    match term {
        Term::Value(value) => size(value),
        Term::Within(bounds) => largest(bounds),
        Term::Commitment(_) | Term::From(_) => None,
    }
}

pub fn whole_units(size: f64) -> u64 {
    (size.ceil() as u64).min(UNREADABLE_AMOUNT)
}

pub fn total(amounts: impl Iterator<Item = u64>) -> Option<u64> {
    amounts.reduce(|sum, amount| (sum + amount).min(UNREADABLE_AMOUNT))
}

/// The largest value that the plan writes to each field, by the record's kind and id.
type Raised<'a> = HashMap<(&'a str, &'a RecordId, &'a str), f64>;

struct Percentage<'a> {
    step: &'a Step,
    call: &'a Call,
    name: &'a String,
    percent: Option<f64>,
    worth: Option<u64>,
}

/// A percentage that is set on the records of some accounts, and counted there.
pub struct Counted {
    name: String,
    percent: f64,
    subjects: Vec<RecordId>,
}

impl Engine {
    /// For the rest of a plan: what the steps that are done have counted.
    pub(super) async fn counted_earlier(
        &self,
        db: &mut Db,
        workspace: &WorkspaceId,
        mut sequel: Option<Sequel>,
    ) -> Result<Vec<Counted>> {
        let mut counted = Vec::new();
        while let Some(Sequel { of, kind: SequelKind::Rest, .. }) = sequel {
            let earlier = self.load_plan(db, workspace, &of).await?;
            let done = earlier
                .steps()
                .filter(|(node, status)| status.has_succeeded() && node.budget.amount.is_some());
            for (node, effect) in done.filter_map(|(node, _)| Some((node, node.effect()?))) {
                counted.extend(node.input.iter().filter_map(|(name, term)| {
                    Some(Counted {
                        name: name.clone(),
                        percent: size_of(term)?,
                        subjects: effect.subjects.clone(),
                    })
                }));
            }
            sequel = earlier.sealed()?.sequel.clone();
        }
        Ok(counted)
    }
}

/// Under any limit on amounts, a percentage whose worth is unknown is refused.
pub fn of_effects(
    found: &DryRun,
    proposal: &Proposal,
    edges: &BTreeSet<Edge>,
) -> Result<HashMap<StepId, u64>, Problem> {
    let (mut amounts, mut percentages, mut raised) = (HashMap::new(), Vec::new(), Raised::new());
    let effects = found.steps.iter().filter_map(|(step, resolved)| match resolved {
        Resolved::Effect(call) => Some((*step, call)),
        _ => None,
    });
    effects.clone().for_each(|(_, call)| note_written(call, &mut raised));
    for (step, call) in effects {
        let mut parts = Vec::from_iter(call.arguments.amount());
        for (name, field, percent) in
            call.arguments.figures().filter(|(_, field, _)| is_promised(call, field))
        {
            let worth = percent.zip(base(found, call, field, &raised));
            // To a millionth first, since 8.3% of 120,000 comes to a hair over 9,960 in binary.
            let worth = worth.map(|(percent, base)| whole_units((percent * base * 1e4).round() / 1e6));
            parts.extend(worth);
            percentages.push(Percentage { step, call, name, percent, worth });
        }
        amounts.extend(total(parts.into_iter()).map(|amount| (step.id.clone(), amount)));
    }
    let grant = &found.authority.grant.terms;
    if [&grant.per_plan, &grant.per_day, &proposal.budget].iter().all(|limit| limit.amount.is_none()) {
        return Ok(amounts);
    }
    let mut earlier: HashMap<&StepId, Vec<&StepId>> = HashMap::new();
    for edge in edges.iter().filter(|edge| edge.kind == EdgeKind::MustPrecede) {
        earlier.entry(&edge.to).or_default().push(&edge.from);
    }
    let counted: Vec<(&StepId, Counted)> =
        percentages.iter().filter_map(|one| Some((&one.step.id, one.counted(found)?))).collect();
    // The gate checks a day's budget step by step, so the step that counts must come first.
    for one in percentages.iter().filter(|one| one.worth.is_none() && one.percent != Some(0.0)) {
        let awaited = awaited_by(&one.step.id, &earlier);
        let before = counted.iter().filter(|(other, _)| awaited.contains(other)).map(|(_, counted)| counted);
        if !before.chain(&found.counted_earlier).any(|counted| one.announces(counted, found)) {
            return Err(one.refusal());
        }
    }
    Ok(amounts)
}

/// Directly, or through other steps.
fn awaited_by<'a>(step: &'a StepId, earlier: &HashMap<&'a StepId, Vec<&'a StepId>>) -> HashSet<&'a StepId> {
    let (mut awaited, mut unvisited) = (HashSet::new(), vec![step]);
    while let Some(step) = unvisited.pop() {
        unvisited.extend(earlier.get(step).into_iter().flatten().filter(|other| awaited.insert(**other)));
    }
    awaited
}

fn note_written<'a>(call: &'a Call, raised: &mut Raised<'a>) {
    let Some(record) = call.written() else { return };
    for (name, _, size) in call.arguments.figures() {
        let largest = raised.entry((record.kind.as_str(), &record.id, name.as_str())).or_default();
        *largest = largest.max(size.unwrap_or(UNREADABLE_AMOUNT as f64));
    }
}

/// A percentage that promises nothing, such as a deal's probability, costs nothing.
fn is_promised(call: &Call, field: &Field) -> bool {
    let of_template = call.arguments.template.iter().flat_map(|template| &template.effects);
    let mut classes = field.effects.iter().chain(&call.arguments.operation.entry.effects).chain(of_template);
    field.is_percentage()
        && field.role != Some(FieldRole::Amount)
        && (field.of.is_some() || classes.any(|class| *class == EffectClass::Commitment))
}

/// What a percentage is taken of. The manifest would give it away, so it must be a value that the agent may read.
fn base(found: &DryRun, call: &Call, field: &Field, raised: &Raised) -> Option<f64> {
    let (of, system) = (field.of.as_ref()?, &call.arguments.operation.system);
    let Some(record) = call.written() else {
        return call.arguments.figures().find(|(name, ..)| *name == of)?.2;
    };
    let written = raised.get(&(record.kind.as_str(), &record.id, of.as_str())).copied();
    if call.arguments.names().any(|name| name == of) {
        return written;
    }
    let read = &found.setup.catalog.tool(system, &system.records.get(&record.kind)?.read)?.id.name;
    let grant = &found.authority.grant.terms;
    let held =
        record.fetched.output.open.get(of).filter(|_| grant.allows(read) && grant.allows_field(read, of))?;
    let held = size(held).filter(|_| !held.is_null());
    held.into_iter().chain(written).reduce(f64::max)
}

impl Percentage<'_> {
    fn counted(&self, found: &DryRun) -> Option<Counted> {
        let subjects = found.parties.of(&self.step.id).to_vec();
        self.worth.and(self.percent).map(|percent| Counted { name: self.name.clone(), percent, subjects })
    }

    /// Whether it only tells accounts' contacts of a percentage that their records have.
    fn announces(&self, counted: &Counted, found: &DryRun) -> bool {
        let accounts = || counted.subjects.iter().filter_map(|id| found.parties.subjects.get(id));
        let is_contact = |address: String| accounts().any(|party| party.subject.contacts.contains(&address));
        self.call.arguments.operation.entry.kind.leaves()
            && self.call.arguments.recipients().all(is_contact)
            && *self.name == counted.name
            && self.percent.is_some_and(|told| told <= counted.percent)
            && found.parties.of(&self.step.id).iter().all(|subject| counted.subjects.contains(subject))
    }

    fn refusal(&self) -> Problem {
        let (name, arguments) = (self.name, &self.call.arguments);
        let detail =
            format!("Amounts are budgeted, and the amount that `{name}` is a percentage of is not known.");
        let fix = match arguments.operation.entry.kind.leaves() {
            true => format!("Write only to the account's contacts, and after a step that sets the same `{name}` on its record."),
            false => "The catalog must name that amount with `of`, the record must hold it, and the agent must be allowed to read it.".to_owned(),
        };
        let holder = match arguments.operation.entry.input.contains_key(name) {
            true => "/input".to_owned(),
            false => json::pointer_to("/input", template::SLOTS),
        };
        self.step.blame(Code::OverBudget.because(detail, fix), &json::pointer_to(&holder, name))
    }
}
