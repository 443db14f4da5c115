//! What each effect counts against an amount budget: its amounts, and what the percentages that it promises are worth.

use std::collections::HashMap;

use contract::{
    budget::Budget,
    ids::{RecordId, StepId},
    json,
    problem::{Code, Problem},
    proposal::Step,
    vocabulary::EffectClass,
};
use serde_json::Value;

use super::{
    DryRun,
    resolve::{Call, Resolved},
};
use crate::catalog::{Field, FieldRole, template};

/// The largest integer that the manifest can hold exactly. It fits in no budget.
pub const UNREADABLE_AMOUNT: u64 = (1 << 53) - 1;

pub fn size(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number| number.is_finite()).map(f64::abs).or(value.is_null().then_some(0.0))
}

pub fn whole_units(size: f64) -> u64 {
    (size.ceil() as u64).min(UNREADABLE_AMOUNT)
}

pub fn total(amounts: impl Iterator<Item = u64>) -> Option<u64> {
    amounts.reduce(|sum, amount| (sum + amount).min(UNREADABLE_AMOUNT))
}

/// The largest value that the plan has so far written to each field, by the record's kind and id.
type Raised<'a> = HashMap<(&'a str, &'a RecordId, &'a str), f64>;

struct Percentage<'a> {
    step: &'a Step,
    call: &'a Call,
    name: &'a String,
    percent: Option<f64>,
    worth: Option<u64>,
}

/// `stated` is the plan's own budget. Under any limit on amounts, a percentage whose worth is unknown is refused.
pub fn of_effects(found: &DryRun, stated: &Budget) -> Result<HashMap<StepId, u64>, Problem> {
    let (mut amounts, mut percentages, mut raised) = (HashMap::new(), Vec::new(), Raised::new());
    for (step, resolved) in &found.steps {
        let Resolved::Effect(call) = resolved else { continue };
        note_written(call, &mut raised);
        let mut parts = Vec::from_iter(call.arguments.amount());
        for (name, field, percent) in
            call.arguments.figures().filter(|(_, field, _)| is_promised(call, field))
        {
            let worth = percent.zip(base(found, call, field, &raised));
            let worth = worth.map(|(percent, base)| whole_units(percent * base / 100.0));
            parts.extend(worth);
            percentages.push(Percentage { step, call, name, percent, worth });
        }
        amounts.extend(total(parts.into_iter()).map(|amount| (step.id.clone(), amount)));
    }
    let grant = &found.authority.grant.terms;
    if [&grant.per_plan, &grant.per_day, stated].iter().all(|limit| limit.amount.is_none()) {
        return Ok(amounts);
    }
    let is_counted = |one: &Percentage| {
        one.worth.is_some()
            || one.percent == Some(0.0)
            || percentages.iter().any(|other| one.announces(other, found))
    };
    percentages.iter().find(|one| !is_counted(one)).map_or(Ok(amounts), |one| Err(one.refusal()))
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
    let read = &found.setup.catalog.tool(system, &system.records.get(&record.kind)?.read)?.id.name;
    let grant = &found.authority.grant.terms;
    let held =
        record.fetched.output.open.get(of).filter(|_| grant.allows(read) && grant.allows_field(read, of))?;
    let held = size(held).filter(|_| !held.is_null());
    let written = raised.get(&(record.kind.as_str(), &record.id, of.as_str())).copied();
    held.into_iter().chain(written).reduce(f64::max)
}

impl Percentage<'_> {
    /// Whether it only tells an account of a percentage that the plan sets, and counts, on that account's record.
    fn announces(&self, other: &Self, found: &DryRun) -> bool {
        let (own, others) = (found.parties.of(&self.step.id), found.parties.of(&other.step.id));
        self.call.arguments.operation.entry.kind.leaves()
            && self.name == other.name
            && other.worth.is_some()
            && self.percent.zip(other.percent).is_some_and(|(told, set)| told <= set)
            && own.iter().all(|subject| others.contains(subject))
    }

    fn refusal(&self) -> Problem {
        let (name, arguments) = (self.name, &self.call.arguments);
        let detail =
            format!("Amounts are budgeted, and the amount that `{name}` is a percentage of is not known.");
        let fix = match arguments.operation.entry.kind.leaves() {
            true => format!("Set the same `{name}` on the account's record in this plan, so that it is counted there."),
            false => "The catalog must name that amount with `of`, the record must hold it, and the agent must be allowed to read it.".to_owned(),
        };
        let holder = match arguments.operation.entry.input.contains_key(name) {
            true => "/input".to_owned(),
            false => json::pointer_to("/input", template::SLOTS),
        };
        self.step.blame(Code::OverBudget.because(detail, fix), &json::pointer_to(&holder, name))
    }
}
