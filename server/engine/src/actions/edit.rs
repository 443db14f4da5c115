//! An owner's edit: change values, drop steps or refresh the evidence. It is an ordinary new proposal.

use std::collections::HashMap;

use contract::{
    digest::Digest,
    ids::{PersonId, PlanId, StepId},
    json::{self, Object},
    manifest::{Detail, Revision},
    problem::{Code, Problem},
    proposal::{Placeholder, Proposal},
    vault::Vault,
    view::{DropPreview, Editor, EditorKind, PlanStatus},
    vocabulary::Role,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    file::check_revisable,
    propose::revision_of,
    rewrite::{Rewrite, earlier_edits, expected_by, proposal_in, with_dependants},
};
use crate::{
    Caller, Engine, Result,
    plan::Plan,
    views::{Reading, values_for},
};

/// With nothing to set or drop, it proposes the same steps on today's evidence.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub digest: Digest,
    #[serde(default)]
    pub set: Vec<Change>,
    #[serde(default)]
    pub drop: Vec<StepId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    pub step: StepId,
    /// An input field, or `slots/NAME` for a template's slot.
    pub path: String,
    /// `null` removes the field.
    #[schemars(with = "Value")]
    pub value: NewValue,
}

#[derive(Deserialize)]
#[serde(from = "Value")]
pub enum NewValue {
    /// `null` removes the field.
    Json(Value),
    /// As typed into a form.
    Typed(String),
}

impl From<Value> for NewValue {
    fn from(value: Value) -> Self {
        Self::Json(value)
    }
}

impl Plan {
    pub(crate) fn can_be_edited_by(&self, person: &PersonId, role: Role) -> bool {
        self.is_owned_by(person, role) && self.digest.is_some() && check_revisable(self).is_ok()
    }
}

/// What an edit starts from.
struct Original {
    plan: Plan,
    values: Vault,
    document: Value,
    role: Role,
    editor: PersonId,
}

impl Engine {
    async fn original(&self, caller: &Caller, id: &PlanId) -> Result<Original> {
        let (editor, role) = caller.person_who_may(&[Role::Owner, Role::Manager], "edit a plan")?;
        let plan = self.read_plan(caller, id).await?;
        plan.sealed()?;
        check_revisable(&plan)?;
        if !plan.can_be_edited_by(editor, role) {
            return Err(Code::Forbidden
                .because("Only a plan's owner can edit it.", "Reject it with a reason instead.")
                .into());
        }
        let values = values_for(&mut self.store.read(), caller, &plan).await?;
        let document = proposal_in(&values)?;
        Ok(Original { plan, values, document, role, editor: editor.clone() })
    }

    /// What dropping some steps would take with them.
    pub async fn drop_preview(&self, caller: &Caller, id: &PlanId, steps: &[StepId]) -> Result<DropPreview> {
        let Original { plan, values, document, role, .. } = self.original(caller, id).await?;
        let sealed = plan.sealed()?;
        let dropped = with_dependants(&Proposal::from_document(&document)?, steps)?;
        let reading = Reading::new(self, &sealed, &values, role);
        let (chosen, others): (Vec<_>, Vec<_>) =
            sealed.nodes.iter().partition(|node| steps.contains(&node.id));
        let (also_dropped, mut kept): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|node| dropped.contains(&node.id));
        kept.retain(|node| node.kind().is_effect());
        let steps = chosen.iter().map(|node| node.id.clone()).collect();
        let [titles, also_dropped, kept] = [chosen, also_dropped, kept]
            .map(|nodes| nodes.into_iter().map(|node| reading.telling_title(node)).collect());
        Ok(DropPreview { steps, titles, also_dropped, kept })
    }

    /// Seals the edited plan afresh and supersedes the old one. No approval carries over.
    pub async fn edit(&self, caller: &Caller, id: &PlanId, edit: Edit) -> Result<PlanStatus> {
        let Original { plan, values, mut document, role, editor } = self.original(caller, id).await?;
        let sealed = plan.sealed()?;
        if edit.digest != sealed.digest() {
            return Err(Code::WrongDigest
                .because("This edit is for a different version of the plan.", "Look at the plan again.")
                .at("/digest")
                .into());
        }
        let dropped = with_dependants(&Proposal::from_document(&document)?, &edit.drop)?;
        let is_refresh = edit.set.is_empty() && edit.drop.is_empty();
        let mut edited = earlier_edits(&sealed);
        let reading = Reading::new(self, &sealed, &values, role);
        let mut inferred: HashMap<StepId, Value> = HashMap::new();
        for change in edit.set.into_iter().filter(|change| !dropped.contains(&change.step)) {
            let blame = |problem: Problem| problem.at(format!("/{}", change.path)).in_step(&change.step);
            let fixed = || {
                blame(
                    Code::InvalidValue
                        .because("This value cannot be edited.", "Reject the plan with a reason instead."),
                )
            };
            let (editor, present) = sealed
                .node(&change.step)
                .and_then(|node| reading.editor_at(node, &change.path))
                .ok_or_else(fixed)?;
            let Some(value) = new_value(change.value, &editor, &present).map_err(blame)? else { continue };
            let input = step_mut(&mut document, &change.step)
                .and_then(|step| step.entry("input").or_insert(Object::new().into()).as_object_mut());
            let place = input.and_then(|input| place_mut(input, &change.path)).ok_or_else(fixed)?;
            // A value that comes from an inference is changed there, so that all its uses stay in step.
            let source = match Placeholder::read(place.0.get(place.1).unwrap_or(&Value::Null), "")? {
                Some(Placeholder::From(from)) if from.pointer.is_empty() && !value.is_null() => {
                    Some(from.step)
                }
                _ => None,
            };
            match source.filter(|source| {
                sealed.node(source).is_some_and(|node| matches!(node.detail, Detail::Inference(_)))
            }) {
                Some(source) if inferred.get(&source).is_some_and(|other| !json::same(other, &value)) => {
                    return Err(blame(Code::InvalidValue.because(
                        "This value is used twice, and was given two different values.",
                        "Change it in one place.",
                    ))
                    .into());
                }
                Some(source) => drop(inferred.insert(source, value)),
                None if value.is_null() => drop(place.0.shift_remove(place.1)),
                None => drop(place.0.insert(place.1.to_owned(), value)),
            }
            edited.entry(change.step).or_default().extend(change.path.split('/').next().map(str::to_owned));
        }
        for (source, value) in inferred {
            step_mut(&mut document, &source).and_then(|step| step.insert("infer".to_owned(), value));
            edited.entry(source).or_default();
        }
        if let Some(steps) = document.get_mut("steps").and_then(Value::as_array_mut) {
            steps.retain(|step| {
                !step.get("id").and_then(Value::as_str).is_some_and(|id| dropped.contains(id))
            });
        }
        for step in document.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten() {
            let after = step.get_mut("after").and_then(Value::as_array_mut);
            after
                .into_iter()
                .for_each(|ids| ids.retain(|id| !id.as_str().is_some_and(|id| dropped.contains(id))));
        }
        // It was the agent's claim about the steps that it wrote.
        document.as_object_mut().and_then(|fields| fields.shift_remove("subject"));
        if sealed.effects().all(|node| dropped.contains(&node.id)) && !dropped.is_empty() {
            return Err(Code::InvalidValue
                .because("That would leave the plan with nothing to do.", "Reject it instead.")
                .at("/drop")
                .into());
        }

        // Only a refresh says that the owner has weighed the conclusions against today's evidence.
        let fresh_until =
            sealed.nodes.iter().filter(|node| !is_refresh && !edited.contains_key(&node.id)).filter_map(
                |node| match &node.detail {
                    Detail::Inference(inference) => Some((node.id.clone(), inference.fresh_until)),
                    _ => None,
                },
            );
        let fresh_until = fresh_until.collect();
        let revision = Some(Revision { editor: Some(editor), ..revision_of(&plan) });
        self.propose_for(
            caller,
            &plan,
            Rewrite {
                document,
                edited,
                revision,
                sequel: sealed.sequel.clone(),
                expected: expected_by(&values)?,
                fresh_until,
            },
        )
        .await
    }
}

fn step_mut<'a>(document: &'a mut Value, id: &StepId) -> Option<&'a mut Object> {
    let steps = document.get_mut("steps")?.as_array_mut()?;
    steps.iter_mut().find(|step| step.get("id").is_some_and(|found| found == id.as_str()))?.as_object_mut()
}

/// The object that holds the value at `path`, and its key there.
fn place_mut<'a>(input: &'a mut Object, path: &'a str) -> Option<(&'a mut Object, &'a str)> {
    match path.split_once('/') {
        Some((field, slot)) => {
            Some((input.entry(field).or_insert(Object::new().into()).as_object_mut()?, slot))
        }
        None => Some((input, path)),
    }
}

/// `None` where nothing changes. Withheld text that was left blank stays as it is.
fn new_value(value: NewValue, editor: &Editor, present: &Value) -> Result<Option<Value>, Problem> {
    let tidy = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n").trim().to_owned();
    let value = match value {
        NewValue::Json(value)
            if Placeholder::read(&value, "")?.is_some()
                || value.as_array().is_some_and(|items| items.iter().any(Value::is_object)) =>
        {
            return Err(Code::InvalidValue.because("An edit takes a plain value.", "Give the value itself."));
        }
        NewValue::Json(value) => value,
        NewValue::Typed(text) if tidy(&text) == tidy(&editor.text) => return Ok(None),
        NewValue::Typed(text) => match (tidy(&text), &editor.kind) {
            (text, _) if text.is_empty() => Value::Null,
            (text, EditorKind::Number) => {
                json::parse(text.trim_end_matches('%').as_bytes(), json::LargeNumbers::Refuse)
                    .ok()
                    .filter(Value::is_number)
                    .ok_or_else(|| {
                        Code::InvalidValue.because(
                            "This is not a plain number.",
                            "Use digits and a point, without separators: 1250.5.",
                        )
                    })?
            }
            (text, EditorKind::Addresses) => {
                text.split([',', ';', '\n']).map(str::trim).filter(|address| !address.is_empty()).collect()
            }
            (text, _) => text.into(),
        },
    };
    // Retyping withheld text word for word is the person's own writing, so only visible text can be "unchanged".
    Ok((editor.text.is_empty() && !present.is_null() || !json::same(&value, present)).then_some(value))
}
