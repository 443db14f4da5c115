//! What is withheld from a role and may be revealed to it.

use contract::{
    ids::StepId,
    manifest::{Detail, Node},
    vault::Slot,
    view::RevealedItem,
};
use serde_json::Value;

use super::Reading;
use crate::wording;

impl Reading<'_> {
    /// For one step, or for the whole plan.
    pub fn revealable(&self, step: Option<&StepId>) -> Vec<RevealedItem> {
        let is_wanted = |id: &StepId| step.is_none_or(|step| step == id);
        let mut items = if is_wanted(&StepId::asides()) { self.revealable_asides() } else { Vec::new() };
        for node in self.sealed.nodes.iter().filter(|node| is_wanted(&node.id)) {
            items.extend(self.revealable_in(node));
        }
        items
    }

    fn hidden(&self, slot: &Slot) -> Option<&Value> {
        let entry = self.vault.entry(slot)?;
        (!entry.sensitivity.is_shown_to(self.role) && entry.sensitivity.can_be_revealed_to(self.role))
            .then_some(&entry.value)
    }

    fn revealable_asides(&self) -> Vec<RevealedItem> {
        let asides =
            [(Slot::purpose(), "The agent's stated purpose"), (Slot::story(), "The agent's own account")];
        let item = |(slot, label): (Slot, &str)| {
            let text = wording::value(self.hidden(&slot)?, None);
            Some(RevealedItem { step: None, label: label.to_owned(), text })
        };
        asides.into_iter().filter_map(item).collect()
    }

    fn revealable_in(&self, node: &Node) -> Vec<RevealedItem> {
        let entry = self.entry(node);
        let item = |name: &str, suffix: &str, value: &Value| {
            let field =
                entry.as_ref().and_then(|entry| entry.input.get(name).or(entry.output.as_ref()?.get(name)));
            RevealedItem {
                step: Some(node.id.clone()),
                label: format!("{}: {}{suffix}", self.title(node), wording::label(name, field)),
                text: wording::value(value, field),
            }
        };
        let mut items = Vec::new();
        for name in node.input.keys() {
            items.extend(self.hidden(&Slot::input(&node.id, name)).map(|value| item(name, "", value)));
        }
        if matches!(node.detail, Detail::Inference(_)) {
            items.extend(self.hidden(&Slot::output(&node.id)).map(|value| item("conclusion", "", value)));
        }
        for (slot, suffix) in [(Slot::private_output(&node.id), ""), (Slot::before(&node.id), " (before)")] {
            let fields = self.hidden(&slot).and_then(Value::as_object).into_iter().flatten();
            items.extend(fields.map(|(name, value)| item(name, suffix, value)));
        }
        items
    }
}
