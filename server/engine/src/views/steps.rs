//! Each node in an account owner's words.

use contract::{
    manifest::{Decision, Detail, Effect, Inference, Node, Read, Sources, Term},
    proposal::Join,
    time::Timestamp,
    vault::{Sensitivity, Slot},
    view::*,
    vocabulary::StepStatus,
};
use serde_json::Value;

use super::reading::{Reading, brief};
use crate::{
    catalog::{Field, OperationEntry},
    wording::{self, count, label},
};

/// Text longer than this gets a block of its own.
const LONG_TEXT: usize = 120;

pub(super) fn note(label: &str, text: impl Into<String>, alert: bool) -> Note {
    Note { label: label.to_owned(), text: text.into(), alert }
}

pub(super) fn field_view(name: &str, field: Option<&Field>, value: Shown) -> FieldView {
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
            Detail::Wait { duration } => format!("Wait {}", duration.in_full()),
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
            accounts: self.subjects(node.effect().into_iter().flat_map(|effect| &effect.subjects)),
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
                let checked = wording::grouped(checked);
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
}
