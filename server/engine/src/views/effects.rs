//! An effect in an account owner's words: its recipients, its values and its safeguards.

use contract::{
    ids::RecordId,
    json,
    manifest::{Effect, Node},
    vault::{Sensitivity, Slot},
    view::*,
    vocabulary::{EffectClass, NodeKind, Recovery, StepStatus},
};

use super::{
    reading::Reading,
    steps::{field_view, note},
};
use crate::{
    catalog::{FieldRole, OperationEntry, template},
    wording::{self, label},
};

fn tag(node: &Node, entry: Option<&OperationEntry>) -> &'static str {
    let has = |class| node.effects.contains(&class);
    match node.kind() {
        NodeKind::Disclosure => "Leaves the workspace",
        _ if has(EffectClass::Deletion) => "Deletes a record",
        _ if has(EffectClass::Merge) => "Merges records",
        _ if has(EffectClass::PermissionChange) => "Changes access",
        _ if entry.is_some_and(|entry| entry.changes.is_none() && !entry.writes.is_empty()) => {
            "Adds a record"
        }
        _ => "Changes a record",
    }
}

fn caption(node: &Node) -> String {
    let has = |class| node.effects.contains(&class);
    let recovery = match node.recovery {
        Recovery::Reversible => "can be undone",
        Recovery::Compensable => "can be put right later",
        Recovery::Irreversible if has(EffectClass::Message) => "cannot be recalled",
        Recovery::Irreversible => "cannot be undone",
    };
    if has(EffectClass::Commitment) { format!("Promise · {recovery}") } else { wording::capital(recovery) }
}

impl Reading<'_> {
    pub(super) fn describe_effect(
        &self,
        step: &mut StepView,
        node: &Node,
        effect: &Effect,
        entry: Option<&OperationEntry>,
        can_edit: bool,
    ) {
        step.tag = tag(node, entry).to_owned();
        step.caption = caption(node);
        step.record = step.record.take().or_else(|| {
            Some(wording::list(self.subjects(&effect.subjects), 3)).filter(|names| !names.is_empty())
        });

        let editor = |path: &str| self.editor_at(node, path).filter(|_| can_edit).map(|(editor, _)| editor);
        // Whatever the manifest sends is shown, even if the catalog's entry for it has been lost.
        let listed = entry.iter().flat_map(|entry| entry.input.keys());
        let unlisted =
            node.input.keys().filter(|name| entry.is_none_or(|entry| !entry.input.contains_key(*name)));
        for name in listed.chain(unlisted) {
            let field = entry.and_then(|entry| entry.input.get(name));
            if field.is_some_and(|field| field.role == Some(FieldRole::Recipient)) {
                step.recipients.push(RecipientList {
                    field: name.clone(),
                    label: label(name, field),
                    recipients: self.recipients(node, effect, name),
                    editor: editor(name),
                });
            } else if let Some(template) =
                self.template(node).filter(|_| [template::NAME, template::SLOTS].contains(&name.as_str()))
            {
                match self.raw_input(node, template::SLOTS).filter(|_| name == template::SLOTS) {
                    Some((values, _)) => step.fields.extend(template.slots.iter().map(|(slot, field)| {
                        let show = |value| self.show(value, Sensitivity::Identity, Some(field));
                        let view =
                            field_view(slot, Some(field), values.get(slot).map_or(Shown::Nothing, show));
                        FieldView { editor: editor(&format!("{name}/{slot}")), ..view }
                    })),
                    None => {
                        step.fields.push(field_view(name, field, Shown::Text { text: template.name.clone() }))
                    }
                }
            } else if node.input.contains_key(name)
                && entry.is_none_or(|entry| entry.changes.as_ref() != Some(name))
            {
                let view = self.sent_value(node, name, entry);
                step.fields.push(FieldView { editor: editor(name), ..view });
            }
        }
        let created = self.created(node, entry).filter(|_| step.status == StepStatus::Verified);
        step.notes.extend(created.map(|id| note("New record", id.to_string(), false)));
        step.notes.extend(self.safeguards(node, effect, entry));
    }

    /// The id of the record that the step made. Once it is verified, its receipt shows that to every role.
    fn created(&self, node: &Node, entry: Option<&OperationEntry>) -> Option<RecordId> {
        entry.filter(|entry| entry.written_record().is_none() && node.kind() == NodeKind::Mutation)?;
        RecordId::from_json(self.vault.value(&Slot::output(&node.id))?.get("id")?)
    }

    fn sent_value(&self, node: &Node, name: &str, entry: Option<&OperationEntry>) -> FieldView {
        let field = entry.and_then(|entry| entry.input.get(name));
        let mut view = field_view(name, field, self.input(node, name, field));
        if entry.is_some_and(|entry| entry.changes.is_some()) {
            view.before = self.before(node, name, field);
        }
        if !matches!(view.value, Shown::Text { .. }) {
            return view;
        }
        let is_body = field.is_some_and(|field| {
            field.holds_prose(&"text".into()) && !field.single_line && field.role.is_none()
        });
        view.is_long |= is_body && node.kind() == NodeKind::Disclosure;
        let slots = self.raw_input(node, template::SLOTS).and_then(|(slots, _)| slots.as_object());
        if let Some((template, slots)) =
            self.template(node).zip(slots).filter(|_| template::RENDERED.contains(&name))
        {
            view.pieces = template.pieces(name, slots);
        }
        view
    }

    pub fn recipients(&self, node: &Node, effect: &Effect, field: &str) -> Vec<RecipientView> {
        let known =
            effect.recipients.iter().find(|list| list.field == field).map_or(&[][..], |list| &list.known);
        let addresses =
            self.raw_input(node, field).map(|(value, sensitivity)| (json::strings(value), sensitivity));
        let address = |index: usize| {
            let found = addresses
                .as_ref()
                .and_then(|(addresses, sensitivity)| Some((*addresses.get(index)?, *sensitivity)));
            found
                .map_or(Shown::Erased, |(address, sensitivity)| self.show(&address.into(), sensitivity, None))
        };
        known
            .iter()
            .enumerate()
            .map(|(index, known)| RecipientView { address: address(index), known: *known })
            .collect()
    }

    fn safeguards(&self, node: &Node, effect: &Effect, entry: Option<&OperationEntry>) -> Vec<Note> {
        let mut notes = Vec::new();
        let name = |name: &String| {
            wording::lower(&label(
                name.strip_suffix("_id").unwrap_or(name),
                entry.and_then(|entry| entry.input.get(name)),
            ))
        };
        let protected: Vec<String> = entry
            .iter()
            .flat_map(|entry| &entry.protected)
            .filter(|name| !node.input.contains_key(*name))
            .map(name)
            .collect();
        if !protected.is_empty() {
            let verb = if protected.len() == 1 { "stays as it is" } else { "stay as they are" };
            notes.push(note(
                "Protected",
                format!("{} {verb}", wording::capital(&wording::list(protected, 8))),
                false,
            ));
        }
        if self.has_moved_on(node) {
            notes.push(note(
                "Changed since",
                "This record has changed since the earlier plan ran, so the undo will stop here",
                true,
            ));
        }
        if effect.conditional {
            notes.push(note("Safeguard", "Done only if nobody has changed it since", false));
        } else if effect.before.is_some() {
            notes.push(note(
                "Safeguard",
                "Checked just before, but this system cannot stop somebody changing it at the same moment",
                true,
            ));
        }
        notes.extend(
            entry
                .iter()
                .flat_map(|entry| &entry.side_effects)
                .map(|text| note("Also", text.trim_end_matches('.'), true)),
        );
        notes.extend((!effect.verifiable).then(|| {
            note("Not checked", "This system offers no way to confirm the result afterwards", true)
        }));
        if !effect.edited.is_empty() {
            notes.push(note(
                "Edited",
                format!("The owner set the {}", wording::list(effect.edited.iter().map(name), 8)),
                false,
            ));
        }
        notes
    }
}
