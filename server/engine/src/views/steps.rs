//! Each node in an account owner's words.

use contract::{
    json,
    manifest::{Decision, Detail, Effect, Inference, Node, Read, Sources, Term},
    proposal::Join,
    time::Timestamp,
    vault::{Sensitivity, Slot},
    view::*,
    vocabulary::{EffectClass, NodeKind, Recovery, StepStatus},
};
use serde_json::Value;

use super::reading::{Reading, brief};
use crate::{
    catalog::{Field, FieldRole, OperationEntry, template},
    wording::{self, count, label},
};

/// Text longer than this gets a block of its own.
const LONG_TEXT: usize = 120;

fn note(label: &str, text: impl Into<String>, alert: bool) -> Note {
    Note { label: label.to_owned(), text: text.into(), alert }
}

fn field_view(name: &str, field: Option<&Field>, value: Shown) -> FieldView {
    let is_long =
        matches!(&value, Shown::Text { text } if text.contains('\n') || text.chars().count() > LONG_TEXT);
    FieldView {
        name: name.to_owned(),
        label: label(name, field),
        value,
        before: None,
        is_long,
        pieces: Vec::new(),
        editor: None,
    }
}

fn join_note(sources: &Sources) -> Option<Note> {
    let all = sources.declared.len();
    let text = match sources.join? {
        Join::All => format!("All {all} of its sources must still hold"),
        join => format!(
            "Goes ahead if {} of its {all} sources still hold, even if the others have changed",
            join.needed_of(all)
        ),
    };
    Some(note("Sources", text, sources.join != Some(Join::All)))
}

fn who_decides(decision: &Decision) -> String {
    let owners =
        if decision.owners.len() == 1 { "Owner".to_owned() } else { count(decision.owners.len(), "owner") };
    if decision.manager { format!("{owners} and manager") } else { owners }
}

impl Reading<'_> {
    pub fn title(&self, node: &Node) -> String {
        match &node.detail {
            Detail::Read(_) if node.id.is_reserved() => "Private evidence read earlier".to_owned(),
            Detail::Read(_) => self.record_of(node).unwrap_or_else(|| self.plain_title(node)),
            Detail::Inference(_) => {
                let name = label(node.id.as_str(), None);
                brief(&self.inferred(node)).map_or_else(|| name.clone(), |value| format!("{name}: {value}"))
            }
            Detail::Mutation(_) | Detail::Disclosure(_) => {
                self.change_title(node).unwrap_or_else(|| self.plain_title(node))
            }
            Detail::Wait { duration } => format!("Wait {}", duration.in_words()),
            Detail::Decision(decision) => who_decides(decision),
            Detail::Verification => "Check the result".to_owned(),
        }
    }

    /// "Discount 0% → 8%" for one short change, or the record's name for more.
    fn change_title(&self, node: &Node) -> Option<String> {
        let entry = self.entry(node)?;
        let id = entry.changes.as_ref()?;
        let changed: Vec<&String> = node.input.keys().filter(|name| *name != id).collect();
        let short = |name: &String| {
            let field = entry.input.get(name);
            let (before, after) =
                (brief(&self.before(node, name, field)?)?, brief(&self.input(node, name, field))?);
            Some(format!("{} {before} → {after}", label(name, field)))
                .filter(|title| title.chars().count() <= 40)
        };
        let record = || self.record_of(node).map(|record| format!("Update {record}"));
        if let [name] = changed.as_slice() { short(name).or_else(record) } else { record() }
    }

    pub fn inferred(&self, node: &Node) -> Shown {
        match node.output.get("value") {
            Some(Term::Value(value)) => {
                self.show(value, Sensitivity::Identity, self.use_of(node, value).as_ref())
            }
            _ => self.slot(&Slot::output(&node.id), None),
        }
    }

    /// `can_edit` adds an editor to each value that can be changed.
    pub fn step(&self, node: &Node, status: StepStatus, now: Timestamp, can_edit: bool) -> StepView {
        let entry = self.entry(node);
        let mut step = StepView {
            id: node.id.clone(),
            kind: node.kind(),
            status,
            tag: String::new(),
            title: self.title(node),
            caption: String::new(),
            record: self.record_of(node),
            operation: entry.as_ref().map(|_| node.operation.name.to_string()),
            private: node.is_private(),
            effects: node.effects.iter().copied().collect(),
            recovery: node.effect().map(|_| node.recovery),
            recipients: Vec::new(),
            fields: Vec::new(),
            notes: node.sources().and_then(join_note).into_iter().collect(),
            checks: self.checks(node),
            stop: None,
            change: None,
        };
        let mut say = |tag: &str, caption: String| (step.tag, step.caption) = (tag.to_owned(), caption);
        match &node.detail {
            Detail::Read(read) => self.describe_read(&mut step, node, read, entry.as_deref(), now),
            Detail::Inference(inference) => self.describe_inference(&mut step, node, inference, now),
            Detail::Mutation(effect) | Detail::Disclosure(effect) => {
                self.describe_effect(&mut step, node, effect, entry.as_deref(), can_edit)
            }
            Detail::Wait { .. } => say("Wait", "What follows needs a new approval".to_owned()),
            Detail::Decision(_) => say("Decision", "Nothing after it runs without approval".to_owned()),
            Detail::Verification => {
                let effects: Vec<&Effect> = self.sealed.nodes.iter().filter_map(Node::effect).collect();
                let checked = effects.iter().filter(|effect| effect.verifiable).count();
                say("Verification", format!("Reads back {checked} of {}", count(effects.len(), "action")));
                step.notes.push(note(
                    "How",
                    "Each action is read back and compared with what was approved before the next one starts",
                    false,
                ));
            }
        }
        step
    }

    fn describe_read(
        &self,
        step: &mut StepView,
        node: &Node,
        read: &Read,
        entry: Option<&OperationEntry>,
        now: Timestamp,
    ) {
        step.tag = if node.is_private() { "Read · private" } else { "Read" }.to_owned();
        let age = read.read_at.map(|at| match now.since(at) {
            age if age < contract::time::Span::minutes(1) => "read just now".to_owned(),
            age => format!("read {} ago", age.in_words()),
        });
        if node.id.is_reserved() {
            step.caption = wording::capital(&age.unwrap_or_default());
            step.notes.push(note("Why it is here", "The agent read private evidence before it wrote this plan, so the plan is treated as resting on it", false));
            return;
        }
        let asked = node.input.keys().filter(|_| step.record.is_none() || node.input.len() > 1).map(|name| {
            let field = entry.and_then(|entry| entry.input.get(name));
            FieldView {
                label: format!("Asked for: {}", wording::lower(&label(name, field))),
                ..field_view(name, field, self.input(node, name, field))
            }
        });
        let mut fields: Vec<FieldView> = asked.collect();
        let (mut pinned, mut withheld) = (0, 0);
        for slot in [Slot::output(&node.id), Slot::private_output(&node.id)] {
            for name in self
                .vault
                .value(&slot)
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|values| values.keys())
            {
                let field = entry.and_then(|entry| entry.output.as_ref()?.get(name));
                let Some(value) = self.part(&slot, name, field) else { continue };
                pinned += 1;
                if let (Shown::Withheld { characters, .. }, true) =
                    (&value, slot == Slot::private_output(&node.id))
                {
                    withheld += *characters as usize;
                }
                fields.push(field_view(name, field, value));
            }
        }
        step.fields = fields;
        step.caption = match age {
            None => "Read when its turn comes".to_owned(),
            Some(_) if withheld > 0 => format!("Text withheld · {}", count(withheld, "character")),
            Some(age) => format!("{} · {age}", count(pinned, "field")),
        };
        step.notes.extend(read.read_at.map(|_| {
            note(
                "Checked again",
                "The plan stops if these values change, unless a later step says that it can do without them",
                false,
            )
        }));
    }

    fn describe_inference(&self, step: &mut StepView, node: &Node, inference: &Inference, now: Timestamp) {
        step.tag = if inference.edited { "Set by the owner" } else { "Agent's conclusion" }.to_owned();
        let is_fresh = now < inference.fresh_until;
        step.caption = match is_fresh {
            true => format!("Fresh for {}", inference.fresh_until.since(now).in_words()),
            false => "Too old to act on".to_owned(),
        };
        step.fields.push(field_view("value", None, self.inferred(node)));
        step.notes.extend(
            (!inference.edited).then(|| {
                note("Origin", "The agent worked this out. Nothing has checked its reasoning", false)
            }),
        );
    }

    fn describe_effect(
        &self,
        step: &mut StepView,
        node: &Node,
        effect: &Effect,
        entry: Option<&OperationEntry>,
        can_edit: bool,
    ) {
        let has = |class| node.effects.contains(&class);
        step.tag = match node.kind() {
            NodeKind::Disclosure => "Leaves the workspace",
            _ if has(EffectClass::Deletion) => "Deletes a record",
            _ if has(EffectClass::Merge) => "Merges records",
            _ if has(EffectClass::PermissionChange) => "Changes access",
            _ if entry.is_some_and(|entry| entry.changes.is_none() && !entry.writes.is_empty()) => {
                "Adds a record"
            }
            _ => "Changes a record",
        }
        .to_owned();
        let recovery = match node.recovery {
            Recovery::Reversible => "can be undone",
            Recovery::Compensable => "can be put right later",
            Recovery::Irreversible if has(EffectClass::Message) => "cannot be recalled",
            Recovery::Irreversible => "cannot be undone",
        };
        step.caption = if has(EffectClass::Commitment) {
            format!("Promise · {recovery}")
        } else {
            wording::capital(recovery)
        };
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
                let slots = self
                    .raw_input(node, template::SLOTS)
                    .map(|(slots, _)| slots)
                    .filter(|_| name == template::SLOTS);
                for (slot, field) in template.slots.iter().filter(|_| slots.is_some()) {
                    let value = slots
                        .and_then(|slots| slots.get(slot))
                        .map_or(Shown::Nothing, |value| self.show(value, Sensitivity::Identity, Some(field)));
                    step.fields.push(FieldView {
                        editor: editor(&format!("{name}/{slot}")),
                        ..field_view(slot, Some(field), value)
                    });
                }
                step.fields.extend(
                    slots
                        .is_none()
                        .then(|| field_view(name, field, Shown::Text { text: template.name.clone() })),
                );
            } else if node.input.contains_key(name)
                && entry.is_none_or(|entry| entry.changes.as_ref() != Some(name))
            {
                let mut view = field_view(name, field, self.input(node, name, field));
                let is_body = field.is_some_and(|field| {
                    field.holds_prose(&"text".into()) && !field.single_line && field.role.is_none()
                });
                view.is_long |= is_body
                    && node.kind() == NodeKind::Disclosure
                    && matches!(view.value, Shown::Text { .. });
                view.before = entry
                    .filter(|entry| entry.changes.is_some())
                    .and_then(|_| self.before(node, name, field));
                let slots = self.raw_input(node, template::SLOTS).and_then(|(slots, _)| slots.as_object());
                if let (Some((template, slots)), Shown::Text { .. }, true) =
                    (self.template(node).zip(slots), &view.value, template::RENDERED.contains(&name.as_str()))
                {
                    view.pieces = template.pieces(name, slots);
                }
                step.fields.push(FieldView { editor: editor(name), ..view });
            }
        }
        step.notes.extend(self.safeguards(node, effect, entry));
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

    /// How the value at `path` can be edited, and what it is now. Records, and a template's words, cannot be.
    pub fn editor_at(&self, node: &Node, path: &str) -> Option<(Editor, Value)> {
        let entry = self.entry(node).filter(|_| node.kind().is_effect())?;
        let (field, value, sensitivity) = match path.split_once('/') {
            Some((template::SLOTS, slot)) => (
                self.template(node)?.slots.get(slot)?,
                self.raw_input(node, template::SLOTS)?.0.get(slot)?,
                Sensitivity::Identity,
            ),
            Some(_) => return None,
            None if entry.templated
                && (template::RENDERED.contains(&path)
                    || [template::NAME, template::SLOTS].contains(&path)) =>
            {
                return None;
            }
            None if matches!(node.input.get(path), Some(Term::From(_) | Term::Within(_))) => return None,
            None => {
                let (value, sensitivity) =
                    self.raw_input(node, path).unwrap_or((&Value::Null, Sensitivity::Identity));
                (entry.input.get(path).filter(|field| field.record.is_none())?, value, sensitivity)
            }
        };
        let kind = match field.keyword("enum").map(json::strings) {
            _ if field.role == Some(FieldRole::Recipient) && field.has_type("array") => EditorKind::Addresses,
            _ if field.has_type("number") || field.has_type("integer") => EditorKind::Number,
            _ if !field.has_type("string") => return None,
            Some(choices) => EditorKind::OneOf(choices.into_iter().map(str::to_owned).collect()),
            None if field.has_format("date") => EditorKind::Date,
            None if field.single_line
                || !field.holds_prose(&"text".into())
                || field.role == Some(FieldRole::Reference) =>
            {
                EditorKind::Line
            }
            None => EditorKind::Paragraphs,
        };
        let text =
            if sensitivity.is_shown_to(self.role) { wording::value(value, None) } else { String::new() };
        let text = if value.as_array().is_some_and(Vec::is_empty) { String::new() } else { text };
        Some((Editor { path: path.to_owned(), kind, text }, value.clone()))
    }
}
