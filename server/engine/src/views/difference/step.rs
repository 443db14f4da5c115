//! How one step differs between two versions of a plan.

use std::collections::BTreeSet;

use contract::{
    json,
    manifest::{Detail, Node, Term},
    vault::Slot,
    view::Shown,
};
use serde_json::Value;

use super::Pair;
use crate::{
    catalog::{Field, FieldRole, TemplateEntry, template},
    views::reading::{Reading, brief, brief_value},
    wording::{self, label, list, lower},
};

pub(super) fn compare(plans: &Pair, old: &Node, new: &Node, sentences: &mut Vec<String>) {
    let names_a_record = new.kind().is_effect() && new.writes.iter().any(|write| write.id.is_some());
    let title = plans.new.record_of(new).filter(|_| names_a_record).unwrap_or_else(|| plans.new.title(new));
    if old.operation.name != new.operation.name {
        let was = plans.old.title(old);
        return sentences.push(format!("Replaces “{was}” with another kind of step: “{title}”."));
    }
    let (step, entry) = (Step { plans, old, new, title }, plans.new.entry(new));
    for name in old.input.keys().chain(new.input.keys()).collect::<BTreeSet<_>>() {
        sentences.extend(step.input(name, entry.as_ref().and_then(|entry| entry.input.get(name))));
    }
    match (&old.detail, &new.detail) {
        (Detail::Inference(_), _) => sentences.extend(step.conclusion()),
        (Detail::Wait { duration: was }, Detail::Wait { duration: is }) if was != is => {
            sentences.push(format!("Changes a wait from {} to {}.", was.in_full(), is.in_full()));
        }
        _ if step.looks_at_the_same() => step.evidence(sentences),
        _ => {}
    }
}

fn from_to(old: &Shown, new: &Shown, field: Option<&Field>) -> String {
    let said = |shown: &Shown| {
        if let Shown::Later { description } = shown {
            Some(lower(description))
        } else {
            brief_value(shown, field)
        }
    };
    said(old).zip(said(new)).map(|(old, new)| format!(" from {old} to {new}")).unwrap_or_default()
}

struct Step<'a> {
    plans: &'a Pair<'a>,
    old: &'a Node,
    new: &'a Node,
    title: String,
}

impl Step<'_> {
    /// An input's earlier and later value.
    fn values(&self, name: &str) -> [Option<&Value>; 2] {
        [self.plans.old.raw_input(self.old, name), self.plans.new.raw_input(self.new, name)]
            .map(|input| input.map(|(value, _)| value))
    }

    fn is_same(&self, name: &str) -> bool {
        let is_open = |node: &Node| matches!(node.input.get(name), Some(Term::From(_) | Term::Within(_)));
        match self.values(name) {
            _ if is_open(self.old) || is_open(self.new) => {
                self.old.input.get(name) == self.new.input.get(name)
            }
            [Some(was), Some(is)] => json::same(was, is),
            [was, is] => was.is_none() && is.is_none(),
        }
    }

    fn input(&self, name: &str, field: Option<&Field>) -> Vec<String> {
        let (earlier, template) =
            self.plans.old.template(self.old).zip(self.plans.new.template(self.new)).unzip();
        // An admin may have reworded the template between the two.
        let follows_from_slots = earlier
            .zip(template)
            .is_some_and(|(was, is)| (&was.subject, &was.body) == (&is.subject, &is.body))
            && template::RENDERED.contains(&name)
            && self.old.input.get(template::SLOTS) != self.new.input.get(template::SLOTS);
        if self.is_same(name) || follows_from_slots {
            Vec::new()
        } else if field.is_some_and(|field| field.role == Some(FieldRole::Recipient)) {
            self.recipients(name, field)
        } else if let Some(template) = template.filter(|_| name == template::SLOTS) {
            self.slots(template)
        } else {
            vec![self.value(name, field)]
        }
    }

    fn recipients(&self, name: &str, field: Option<&Field>) -> Vec<String> {
        let (was, is) = (self.plans.old.raw_input(self.old, name), self.plans.new.raw_input(self.new, name));
        let mut sentences = Vec::new();
        for (verb, to, ours, theirs) in [("Adds", "to", is, was), ("Removes", "from", was, is)] {
            let Some((value, sensitivity)) = ours else { continue };
            let others: BTreeSet<&str> =
                theirs.into_iter().flat_map(|(value, _)| json::strings(value)).collect();
            let only: Vec<&str> =
                json::strings(value).into_iter().filter(|address| !others.contains(address)).collect();
            let how_many = match only.len() {
                0 => continue,
                1 => "a recipient".to_owned(),
                several => wording::count(several, "recipient"),
            };
            let shown = only.iter().map(|address| {
                brief(&self.plans.new.show(&(*address).into(), sensitivity, None))
                    .unwrap_or_else(|| "an address that is not shown".to_owned())
            });
            let (title, label, addresses) = (&self.title, label(name, field), list(shown, 10));
            sentences.push(format!("{verb} {how_many} {to} “{title}” ({label}): {addresses}."));
        }
        sentences
    }

    fn slots(&self, template: &TemplateEntry) -> Vec<String> {
        let change = |(slot, field): (&String, &Field)| {
            let [was, is] = self.values(template::SLOTS).map(|slots| {
                let value = slots.and_then(|slots| slots.get(slot));
                value.map_or("nothing".to_owned(), |value| wording::value(value, Some(field)))
            });
            let what = lower(&label(slot, Some(field)));
            (was != is).then(|| format!("Changes the {what} in “{}” from {was} to {is}.", self.title))
        };
        template.slots.iter().filter_map(change).collect()
    }

    fn value(&self, name: &str, field: Option<&Field>) -> String {
        let Self { plans, old, new, title } = self;
        let is_prose = |node: &Node| matches!(node.input.get(name), Some(Term::Commitment(_)));
        let what = lower(&label(name, field));
        match self.values(name) {
            _ if !is_prose(old) && !is_prose(new) => {
                let change =
                    from_to(&plans.old.input(old, name, field), &plans.new.input(new, name, field), field);
                format!("Changes the {what} of “{title}”{change}.")
            }
            [Some(_), Some(_)] => format!("Rewrites the {what} of “{title}”."),
            [None, _] => format!("Fills in the {what} of “{title}”."),
            [_, None] => format!("Leaves out the {what} of “{title}”."),
        }
    }

    fn conclusion(&self) -> Option<String> {
        let Self { plans, old, new, .. } = self;
        let value = |reading: &Reading, node: &Node| match node.output.get("value") {
            Some(Term::Value(value)) => Some(value.clone()),
            _ => reading.vault.value(&Slot::output(&node.id)).cloned(),
        };
        let (was, is) = (value(&plans.old, old), value(&plans.new, new));
        // A value that steps use is reported where they use it.
        let is_used = is.as_ref().is_some_and(|value| plans.new.use_of(new, value).is_some());
        (was != is && !is_used).then(|| {
            let change = from_to(&plans.old.inferred(old), &plans.new.inferred(new), None);
            format!("Changes “{}”{change}.", label(new.id.as_str(), None))
        })
    }

    /// Otherwise what it found differs because the step does, and nothing has changed.
    fn looks_at_the_same(&self) -> bool {
        let Self { old, new, .. } = self;
        match old.effect().zip(new.effect()) {
            Some((was, is)) => {
                was.records.iter().map(|record| &record.id).eq(is.records.iter().map(|record| &record.id))
            }
            None => old.input.keys().chain(new.input.keys()).all(|name| self.is_same(name)),
        }
    }

    /// What a read found, and what an effect would overwrite. An effect's own output is no part of the plan.
    fn evidence(&self, sentences: &mut Vec<String>) {
        let (Pair { old, new }, id) = (self.plans, &self.new.id);
        let entry = new.entry(self.new);
        let found = self.new.is_pinned_read().then(|| [Slot::output(id), Slot::private_output(id)]);
        for slot in found.into_iter().flatten().chain([Slot::before(id)]) {
            let (Some(was), Some(Value::Object(is))) = (old.vault.value(&slot), new.vault.value(&slot))
            else {
                continue;
            };
            for (name, _) in
                is.iter().filter(|(name, is)| was.get(*name).is_some_and(|was| !json::same(was, is)))
            {
                let field = entry.as_ref().and_then(|entry| {
                    entry.output.as_ref().and_then(|output| output.get(name)).or(entry.input.get(name))
                });
                let shown = old.part(&slot, name, field).zip(new.part(&slot, name, field));
                let change = shown.map(|(was, is)| from_to(&was, &is, None)).unwrap_or_default();
                let what = lower(&label(name, field));
                let sentence = format!("The {what} of “{}” has since changed{change}.", self.title);
                if sentences.last() != Some(&sentence) {
                    sentences.push(sentence);
                }
            }
        }
    }
}
