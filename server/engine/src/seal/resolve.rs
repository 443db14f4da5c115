//! The dry run: checks each step against the catalog and the grant, performs its reads and fetches its records.

use std::{collections::BTreeSet, sync::Arc};

use contract::{
    authority::Grant,
    ids::{AgentId, RecordId, RuleId},
    json::{self, Object},
    manifest::Edge,
    problem::{Code, Problem, quote, use_one_of},
    proposal::{Action, Graph, Step},
    time::Span,
    vocabulary::{Driver, Recovery, Requirement},
};
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::{
    arguments::Arguments,
    fetch::{Fetched, Fetcher, READS_AT_ONCE, Record},
    known::{Known, KnownSteps},
    miss::unreadable,
};
use crate::{Setup, catalog::Operation};

pub enum Resolved {
    /// Without an output where it runs in its turn. The rules are those that permit it.
    Read(Call, Option<Box<Fetched>>, Vec<RuleId>),
    Effect(Call),
    Inference {
        value: Value,
        fresh_for: Span,
    },
    Wait(Span),
}

pub struct Call {
    pub arguments: Arguments,
    /// Each with the input field that names it.
    pub records: Vec<(String, Record)>,
}

pub struct Resolver<'a> {
    pub setup: &'a Setup,
    pub agent: &'a AgentId,
    pub grant: &'a Grant,
    pub driver: Driver,
    pub fetcher: &'a Fetcher<'a>,
}

impl Resolved {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Read(call, ..) | Self::Effect(call) => Some(call),
            Self::Inference { .. } | Self::Wait(_) => None,
        }
    }

    pub fn known(&self) -> Known {
        match self {
            Self::Read(call, Some(served), _) => {
                Known::Read(Box::new(Fetched::clone(served)), call.records.clone())
            }
            Self::Effect(call) => {
                let outputs = call.arguments.operation.entry.output.as_ref();
                Known::Effect(outputs.map(|outputs| outputs.keys().cloned().collect()))
            }
            Self::Inference { value, .. } => Known::Inference(value.clone()),
            Self::Read(_, None, _) | Self::Wait(_) => Known::Later,
        }
    }
}

impl Call {
    pub fn subjects(&self) -> impl Iterator<Item = &RecordId> {
        self.records.iter().filter_map(|(_, record)| record.subject.as_ref())
    }

    /// A change counts as reversible only if the values that it overwrites can be put back.
    pub fn recovery(&self) -> Recovery {
        let operation = &self.arguments.operation;
        let can_restore = |record: &Record| {
            let set = self
                .arguments
                .names()
                .map(|name| (name.clone(), self.arguments.values.get(name).cloned().unwrap_or_default()));
            operation.entry.undo.is_some()
                || operation.restoring(&set.collect(), &record.fetched.output.whole()).is_some()
        };
        match operation.entry.recovery() {
            Recovery::Reversible if self.written().is_some_and(|record| !can_restore(record)) => {
                Recovery::Compensable
            }
            recovery => recovery,
        }
    }

    /// The record that the operation changes or removes.
    pub fn written(&self) -> Option<&Record> {
        let field = self.arguments.operation.entry.written_record()?;
        self.records.iter().find(|(name, _)| name == field).map(|(_, record)| record)
    }
}

pub fn outside_grant(detail: impl Into<String>) -> Problem {
    Code::Forbidden.because(detail, "Keep to what the agent's grant allows, or ask an admin to widen it.")
}

impl Resolver<'_> {
    /// The step's operation, if it is a call that the catalog has and the grant allows.
    pub fn operation(&self, step: &Step) -> Result<Option<&Arc<Operation>>, Problem> {
        let Action::Call { operation: name, .. } = &step.action else { return Ok(None) };
        let catalog = &self.setup.catalog;
        let problem = match catalog.operation(name) {
            Some(operation) if self.grant.allows(&operation.id.name) => return Ok(Some(operation)),
            Some(_) => outside_grant(format!("This agent may not call `{name}`.")),
            None => {
                let granted = catalog
                    .operations()
                    .map(|operation| &operation.id.name)
                    .filter(|name| self.grant.allows(name));
                Code::UnknownOperation.because(
                    format!("There is no operation {}.", quote(name)),
                    use_one_of(granted.map(|name| name.as_str())),
                )
            }
        };
        Err(step.blame(problem, "/call"))
    }

    /// Every step in the manifest's order, and the edges that the agent declared. `known` holds a draft's reads.
    pub async fn plan<'s>(
        &self,
        steps: &'s [Step],
        mut known: KnownSteps,
    ) -> Result<(Vec<(&'s Step, Resolved)>, BTreeSet<Edge>), Problem> {
        steps.iter().try_for_each(|step| self.operation(step).map(drop))?;
        let takes_a_turn = |step: &Step| match self.operation(step) {
            Ok(Some(operation)) => operation.entry.kind.is_effect(),
            _ => matches!(step.action, Action::Wait(_)),
        };
        let Graph { order, edges } = Graph::of(steps, takes_a_turn)?;
        if order.len() > READS_AT_ONCE {
            self.read_ahead(order.iter().copied().filter(|step| !known.contains_key(&step.id)).collect())
                .await;
        }
        let mut resolved_steps = Vec::with_capacity(order.len());
        for step in order {
            let resolved = self.step(step, &known).await?;
            known.insert(step.id.clone(), resolved.known());
            resolved_steps.push((step, resolved));
        }
        Ok((resolved_steps, edges))
    }

    /// Resolves several steps at once and forgets the results, so that their reads are answered by the time they are needed.
    async fn read_ahead(&self, steps: Vec<&Step>) {
        let nothing = KnownSteps::new();
        let is_plain_call =
            |step: &&Step| matches!(step.action, Action::Call { .. }) && step.copied_from.is_empty();
        let reads: Vec<_> =
            steps.into_iter().filter(is_plain_call).map(|step| self.step(step, &nothing)).collect();
        // After the first failure the rest would only delay the refusal.
        stream::iter(reads).buffer_unordered(READS_AT_ONCE).all(async |resolved| resolved.is_ok()).await;
    }

    /// `known` holds the steps that this one depends on, and this one itself where a draft has pinned it.
    pub async fn step(&self, step: &Step, known: &KnownSteps) -> Result<Resolved, Problem> {
        let is_evidence = |id| matches!(known.get(id), Some(Known::Read(..) | Known::Inference(_)));
        if let Some(source) = step.derived_from.iter().find(|id| matches!(known.get(*id), Some(Known::Later)))
        {
            let detail = format!("`{source}` gives no evidence before the plan is approved.");
            return Err(step.blame(
                Code::InvalidReference.because(detail, "Name it in `after` instead."),
                "/derived_from",
            ));
        }
        let not_yet = step.dependencies().find(|(id, _)| !is_evidence(*id));
        match (&step.action, self.operation(step)?) {
            (Action::Call { input, .. }, Some(operation)) => {
                let place = format!("{}/input", step.place);
                let arguments = Arguments::resolve(operation, input, known, self.driver, &place)
                    .map_err(|problem| problem.in_step(&step.id))?;
                match operation.entry.kind.is_effect() {
                    true => self.effect(step, input, arguments, known).await,
                    false => self.read(step, arguments, known, not_yet.is_some()).await,
                }
            }
            (Action::Infer { value, fresh_for }, _) => {
                if let Some((id, field)) = not_yet {
                    let detail = format!("An inference is made before approval, so it cannot follow `{id}`.");
                    return Err(step.blame(
                        Code::InvalidReference.because(detail, "Rest it on reads and other inferences."),
                        field,
                    ));
                }
                let settings = &self.setup.settings;
                let fresh_for =
                    fresh_for.unwrap_or(settings.inference_fresh_for.min(settings.inference_fresh_at_most));
                if fresh_for > settings.inference_fresh_at_most {
                    let fix = format!("Use {} or less.", settings.inference_fresh_at_most);
                    return Err(step.blame(
                        Code::LimitExceeded.because("No inference stays fresh that long.", fix),
                        "/fresh_for",
                    ));
                }
                Ok(Resolved::Inference { value: value.clone(), fresh_for })
            }
            (Action::Wait(duration), _) => Ok(Resolved::Wait(*duration)),
            (Action::Call { .. }, None) => Err(step.blame(Problem::no_such("operation"), "/call")),
        }
    }

    async fn effect(
        &self,
        step: &Step,
        input: &Object,
        arguments: Arguments,
        known: &KnownSteps,
    ) -> Result<Resolved, Problem> {
        let operation = &arguments.operation;
        if let Some(field) = input.keys().find(|field| !self.grant.allows_field(&operation.id.name, field)) {
            return Err(step.blame(
                outside_grant(format!("This agent may not set `{field}`.")),
                &json::pointer_to("/input", field),
            ));
        }
        if let Some(undone) = step.compensates.as_ref().filter(|undone| undone.plan.is_none())
            && !matches!(known.get(&undone.step), Some(Known::Effect(_)) | None)
        {
            return Err(step.blame(
                Code::InvalidReference.because("Only an effect can be made up for.", "Name an effect."),
                "/compensates",
            ));
        }
        let confirmed = self.fetcher.confirm(operation).await;
        confirmed.map_err(|miss| {
            step.blame(unreadable(miss, &operation.system, "its own description"), "/call")
        })?;
        let records = self.records(step, &arguments).await?;
        Ok(Resolved::Effect(Call { arguments, records }))
    }

    async fn read(
        &self,
        step: &Step,
        arguments: Arguments,
        known: &KnownSteps,
        is_deferred: bool,
    ) -> Result<Resolved, Problem> {
        let operation = &arguments.operation.clone();
        if step.compensates.is_some() {
            return Err(step.blame(
                Code::InvalidValue.because("A read makes up for nothing.", "Remove `compensates`."),
                "/compensates",
            ));
        }
        let judgement = self.setup.policy.judge_read(self.agent, &operation.id.name);
        if judgement.requirement != Requirement::Allow {
            let rules: Vec<&str> = judgement.rules.iter().map(RuleId::as_str).collect();
            let detail = format!("The policy does not allow this read (rule `{}`).", rules.join("`, `"));
            return Err(
                step.blame(Code::Forbidden.because(detail, "Leave it out, or ask an admin."), "/call")
            );
        }
        let (pinned, records) = match known.get(&step.id) {
            Some(Known::Read(served, records)) => (Some(Fetched::clone(served).into()), records.clone()),
            _ => (None, self.records(step, &arguments).await?),
        };
        let call = Call { arguments, records };
        let is_in_scope = match call.subjects().next() {
            Some(_) => call.subjects().all(|subject| self.grant.allows_subject(subject)),
            None => self.grant.subjects.is_none() || operation.subject_of_results().is_some(),
        };
        if !is_in_scope {
            return Err(
                step.blame(outside_grant("This read is not limited to the agent's accounts."), "/call")
            );
        }
        if is_deferred || pinned.is_some() {
            return Ok(Resolved::Read(call, pinned, judgement.rules));
        }
        let fetched = self.fetcher.read(operation, &call.arguments.values).await;
        let fetched = fetched.map_err(|miss| {
            step.blame(unreadable(miss, &operation.system, "record for this input"), "/input")
        })?;
        Ok(Resolved::Read(call, Some(operation.served(&fetched, self.grant).into()), judgement.rules))
    }

    async fn records(&self, step: &Step, arguments: &Arguments) -> Result<Vec<(String, Record)>, Problem> {
        let operation = &arguments.operation;
        let mut records = Vec::new();
        for (name, field, value) in arguments.fields() {
            let Some(kind) = &field.record else { continue };
            let blame = |problem| step.blame(problem, &json::pointer_to("/input", name));
            for value in json::items(value).iter().filter(|value| !value.is_null()) {
                let id =
                    RecordId::from_json(value).ok_or_else(|| {
                        blame(Code::InvalidValue.because(
                            format!("`{name}` is not an id."),
                            format!("Give the id of the {kind}."),
                        ))
                    })?;
                let record = self.fetcher.record(&operation.system, kind, &id).await;
                let record = record.map_err(|miss| {
                    blame(unreadable(miss, &operation.system, &format!("{kind} {}", quote(id.as_str()))))
                })?;
                if self.grant.subjects.is_some()
                    && !record.subject.as_ref().is_some_and(|subject| self.grant.allows_subject(subject))
                {
                    return Err(blame(outside_grant(format!(
                        "This {kind} is outside the agent's accounts."
                    ))));
                }
                records.push((name.clone(), record));
            }
        }
        Ok(records)
    }
}
