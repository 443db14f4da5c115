//! The acceptance suite's file format. fixtures/README.md describes it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use contract::{
    authority::Grant,
    ids::{RuleId, StepId},
    json::Object,
    problem::{Code, Problem, parse_fields},
    stop::StopReason,
    time::Span,
    vocabulary::{PlanState, Requirement, Role},
};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// For readers.
    #[serde(rename = "about")]
    _about: Option<String>,
    pub plans: BTreeMap<String, Value>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// The plan that `propose` and `revise` start from.
    pub plan: String,
    pub chain: Story,
    pub twin: Story,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Story {
    pub steps: Vec<Line>,
    /// The operations that the target's own log must hold in the end.
    pub log: Vec<String>,
}

/// Changes to a plan: each key is a JSON Pointer. `-` appends to a list, and `null` removes.
pub type Changes = Object;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Line {
    Propose(Changes),
    /// Adds the plan's steps to a draft, one at a time.
    Draft(Changes),
    Submit {},
    /// The agent reports a finding, which the plans that it proposes from then on cite.
    Report(Value),
    Revise(Changes),
    /// Makes the nth plan of this story, from 0, the current one.
    Use(usize),
    Approve(String),
    /// Presents the first plan's digest for the current one.
    ApproveFirstDigest(String),
    Reject(String),
    Withdraw(String),
    /// The owner sets values, by `step/field`.
    Edit(Object),
    /// Attempts one of the plan's steps, by id, with changes.
    Attempt(StepId, Changes),
    /// A colleague changes a record.
    Change(String, Object),
    Fault(Object),
    /// The CRM does something by itself.
    Activity(Vec<Object>),
    Pass(Span),
    /// Replaces text in the catalog file.
    Catalog(String, String),
    /// Appends rules to the policy.
    Policy(String),
    Grant(Grant),
    RevokeDelegation(String),
    Role(String, Option<Role>),
    EmergencyStop(String),
    /// The line before it must have been refused, in this way.
    Refused(Refusal),
    Expect(Expectation),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Refusal {
    pub code: Option<Code>,
    pub stop_reason: Option<StopReason>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    pub state: PlanState,
    pub stop_reason: Option<StopReason>,
    pub needs: Option<Requirement>,
    pub rule: Option<RuleId>,
    pub path: Option<Vec<StepId>>,
    pub round: Option<u32>,
}

impl Suite {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        parse_fields(text.as_bytes())
    }
}

pub fn changed(original: &Value, changes: &Changes) -> Result<Value> {
    let mut document = original.clone();
    for (pointer, value) in changes {
        let (parent, key) =
            pointer.rsplit_once('/').with_context(|| format!("{pointer} is not a JSON Pointer"))?;
        match (document.pointer_mut(parent), key.parse::<usize>().ok(), value) {
            (Some(Value::Object(fields)), _, Value::Null) => drop(fields.shift_remove(key)),
            (Some(Value::Object(fields)), ..) => drop(fields.insert(key.to_owned(), value.clone())),
            (Some(Value::Array(items)), None, _) if key == "-" => items.push(value.clone()),
            (Some(Value::Array(items)), Some(index), _) if index < items.len() => {
                drop(items.splice(index..=index, (!value.is_null()).then(|| value.clone())));
            }
            _ => bail!("the plan has nothing at {pointer}"),
        }
    }
    Ok(document)
}

pub fn steps(plan: &Value) -> &[Value] {
    plan.get("steps").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

impl Case {
    /// Each call that the chain makes, as a step of its own with inferred values written out.
    pub fn calls_alone(&self, plan: &Value) -> Result<Vec<Value>> {
        let mut calls = Vec::new();
        for line in &self.chain.steps {
            let (whole, attempted) = match line {
                Line::Propose(changes) | Line::Draft(changes) | Line::Revise(changes) => {
                    (changed(plan, changes)?, None)
                }
                Line::Attempt(id, changes) => (plan.clone(), Some(attempt(plan, id, changes)?)),
                _ => continue,
            };
            for step in attempted.as_ref().map_or(steps(&whole), std::slice::from_ref) {
                let Some((call, input)) = step.get("call").zip(step.get("input")) else { continue };
                let alone =
                    serde_json::json!({"id": "alone", "call": call, "input": written_out(input, &whole)});
                if !calls.contains(&alone) {
                    calls.push(alone);
                }
            }
        }
        Ok(calls)
    }
}

/// The body of an attempt at one of the plan's steps.
pub fn attempt(plan: &Value, id: &StepId, changes: &Changes) -> Result<Value> {
    let step = steps(plan).iter().find(|step| step.get("id").is_some_and(|found| found == id.as_str()));
    let part = |name: &str| step.and_then(|step| step.get(name)).cloned().unwrap_or_default();
    changed(&serde_json::json!({"step": id, "call": part("call"), "input": part("input")}), changes)
}

fn written_out(value: &Value, plan: &Value) -> Value {
    let inferred = |source: &Value| {
        steps(plan).iter().find(|step| step.get("id") == Some(source))?.get("infer").cloned()
    };
    match value {
        Value::Object(fields) => (fields.get("$from").and_then(inferred))
            .or_else(|| fields.get("$within")?.get("minimum").cloned())
            .unwrap_or_else(|| {
                fields.iter().map(|(key, field)| (key.clone(), written_out(field, plan))).collect()
            }),
        other => other.clone(),
    }
}
