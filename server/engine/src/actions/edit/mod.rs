//! An owner's edit: change values, drop steps or refresh the evidence. It is an ordinary new proposal.

mod document;

use std::collections::HashMap;

use contract::{
    digest::Digest,
    ids::{PersonId, PlanId, StepId},
    manifest::{Detail, Node, Revision, Sealed},
    problem::Code,
    proposal::Proposal,
    time::Timestamp,
    vault::Vault,
    view::{DropPreview, PlanStatus},
    vocabulary::Role,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use self::document::{drop_steps, set_values};
use super::{
    file::check_revisable,
    propose::revision_of,
    rewrite::{Rewrite, Waits, earlier_edits, expected_by, proposal_in, with_dependants},
};
use crate::{
    Caller, Engine, Result,
    plan::Plan,
    seal::Edited,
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
        let dropped = with_dependants(&Proposal::from_document(&document)?, steps, Waits::Shield)?;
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
        let dropped = with_dependants(&Proposal::from_document(&document)?, &edit.drop, Waits::Shield)?;
        let is_refresh = edit.set.is_empty() && edit.drop.is_empty();
        let mut edited = earlier_edits(&sealed);
        let changes = edit.set.into_iter().filter(|change| !dropped.contains(&change.step));
        set_values(
            &mut document,
            changes,
            &sealed,
            &Reading::new(self, &sealed, &values, role),
            &mut edited,
        )?;
        drop_steps(&mut document, &dropped);
        // It was the agent's claim about the steps that it wrote.
        document.as_object_mut().and_then(|fields| fields.shift_remove("subject"));
        if sealed.effects().all(|node| dropped.contains(&node.id)) && !dropped.is_empty() {
            return Err(Code::InvalidValue
                .because("That would leave the plan with nothing to do.", "Reject it instead.")
                .at("/drop")
                .into());
        }
        let rewrite = Rewrite {
            // Only a refresh says that the owner has weighed the conclusions against today's evidence.
            fresh_until: if is_refresh { HashMap::new() } else { kept_limits(&sealed, &edited) },
            document,
            edited,
            revision: Some(Revision { editor: Some(editor), ..revision_of(&plan) }),
            sequel: sealed.sequel.clone(),
            expected: expected_by(&values)?,
        };
        self.propose_for(caller, &plan, rewrite).await
    }
}

/// The inferences' limits, except where a person has set the value.
fn kept_limits(sealed: &Sealed, edited: &Edited) -> HashMap<StepId, Timestamp> {
    let limit = |node: &Node| match &node.detail {
        Detail::Inference(inference) => Some((node.id.clone(), inference.fresh_until)),
        _ => None,
    };
    sealed.nodes.iter().filter(|node| !edited.contains_key(&node.id)).filter_map(limit).collect()
}
