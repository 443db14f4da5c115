//! Which of a plan's values concern one person.

use std::collections::BTreeSet;

use contract::{
    address::Address,
    ids::StepId,
    json,
    manifest::Node,
    vault::{Sensitivity, Slot, Vault},
};
use serde_json::{Value, json};

use crate::{Result, plan::Plan, seal::Names};

pub struct Footprint<'a> {
    address: &'a Address,
    plan: &'a Plan,
    values: &'a Vault,
    labels: Names,
    /// Their records, as `kind/id`.
    records: BTreeSet<String>,
    /// The names on those records.
    pub names: BTreeSet<String>,
}

fn records_of(node: &Node) -> impl Iterator<Item = String> {
    let accessed =
        node.reads.iter().chain(&node.writes).filter_map(|access| Some((&access.kind, access.id.as_ref()?)));
    let touched =
        node.effect().into_iter().flat_map(|effect| &effect.records).map(|record| (&record.kind, &record.id));
    accessed.chain(touched).map(|(kind, id)| format!("{kind}/{id}"))
}

/// Not as part of a longer word, though a full name may take an ending. Scripts without capitals may have no
/// spaces either, so there it counts anywhere.
fn stands_in(name: &str, lower_case_text: &str) -> bool {
    let (name, text) = (name.trim().to_lowercase(), lower_case_text);
    let starts_a_word = name.starts_with(char::is_lowercase);
    let ends_a_word = name.ends_with(char::is_lowercase) && !name.contains(' ');
    text.match_indices(&name).any(|(at, _)| {
        let (before, after) = (text.split_at(at).0, text.split_at(at + name.len()).1);
        let runs_in = starts_a_word && before.ends_with(char::is_lowercase);
        let runs_on = ends_a_word && after.starts_with(char::is_lowercase);
        !runs_in && !runs_on
    })
}

impl<'a> Footprint<'a> {
    pub fn of(address: &'a Address, plan: &'a Plan, values: &'a Vault) -> Self {
        let labels = Names::kept_in(values);
        let theirs =
            labels.addresses.iter().filter(|(_, text)| Address::in_text(text).any(|found| found == *address));
        let records: BTreeSet<String> = theirs.map(|(record, _)| record.clone()).collect();
        let names = records.iter().filter_map(|record| labels.records.get(record).cloned());
        Self {
            names: names.filter(|name| !name.trim().is_empty()).collect(),
            address,
            plan,
            values,
            labels,
            records,
        }
    }

    fn is_in(&self, value: &Value) -> bool {
        let has_name = |text: String| self.names.iter().any(|name| stands_in(name, &text));
        Address::in_value(value).contains(self.address)
            || json::strings(value).into_iter().map(str::to_lowercase).any(has_name)
    }

    /// Whether a step's input has their address, or names their record.
    pub fn is_theirs(&self, node: &Node) -> bool {
        let mut input =
            node.input.keys().filter_map(|field| self.values.value(&Slot::input(&node.id, field)));
        records_of(node).any(|record| self.records.contains(&record))
            || input.any(|value| Address::in_value(value).contains(self.address))
    }

    fn is_somebody_elses(&self, node: &Node) -> bool {
        let has_recipients = node.effect().is_some_and(|effect| !effect.recipients.is_empty());
        !self.is_theirs(node)
            && (has_recipients || records_of(node).any(|record| self.labels.addresses.contains_key(&record)))
    }

    /// Text about a person seldom has their address in it. So where a step is theirs, all of the plan goes but
    /// the steps that are about somebody else. Otherwise, only the values that mention them.
    pub fn slots(&self) -> Vec<Slot> {
        let nodes = || self.plan.steps().map(|(node, _)| node);
        let is_about_them = self.plan.manifest.is_none() || nodes().any(|node| self.is_theirs(node));
        let spared: BTreeSet<&StepId> =
            nodes().filter(|node| self.is_somebody_elses(node)).map(|node| &node.id).collect();
        let goes = |slot: &Slot, value: &Value| {
            self.is_in(value) || (is_about_them && slot.step().is_none_or(|step| !spared.contains(&step)))
        };
        let entries =
            self.values.entries().filter(|(slot, entry)| **slot != Slot::names() && goes(slot, &entry.value));
        entries.map(|(slot, _)| slot.clone()).collect()
    }

    /// The plan's values without theirs. Nothing commits to the names, so those are rewritten, not dropped.
    pub fn remainder(mut self) -> Result<Vault> {
        let gone: BTreeSet<Slot> = self.slots().into_iter().collect();
        let mut labels = std::mem::take(&mut self.labels);
        labels.addresses.retain(|record, _| !self.records.contains(record) && !self.is_in(&json!(record)));
        labels
            .records
            .retain(|record, name| !self.records.contains(record) && !self.is_in(&json!([record, name])));
        labels.subjects.retain(|id, name| !self.is_in(&json!([id, name])));
        labels.templates.retain(|_, template| !self.is_in(&json!(template)));
        let labels = serde_json::to_value(labels)?;
        let kept = self.values.entries().filter(|(slot, _)| !gone.contains(*slot)).map(|(slot, entry)| {
            let mut entry = entry.clone();
            if *slot == Slot::names() {
                entry.value = labels.clone();
            }
            (slot.clone(), entry)
        });
        let (mut kept, seed): (Vault, _) = (kept.collect(), crate::random()?);
        for (node, _) in self.plan.steps() {
            let others = self.other_recipients(node, &gone);
            if !others.is_empty() {
                kept.put(&seed, Slot::other_recipients(&node.id), Sensitivity::Identity, json!(others));
            }
        }
        Ok(kept)
    }

    /// A list of recipients goes whole, but it stays on record that the others were written to.
    fn other_recipients(&self, node: &Node, gone: &BTreeSet<Slot>) -> BTreeSet<&'a str> {
        let lists = node.effect().into_iter().flat_map(|effect| &effect.recipients);
        let earlier = Slot::other_recipients(&node.id);
        let slots = lists.map(|list| Slot::input(&node.id, &list.field)).filter(|slot| gone.contains(slot));
        let entries = slots.chain([earlier]).filter_map(|slot| self.values.entry(&slot));
        let shown = entries.filter(|entry| entry.sensitivity == Sensitivity::Identity);
        let addresses = shown.flat_map(|entry| json::strings(&entry.value));
        addresses.filter(|address| Address::in_text(address).all(|found| found != *self.address)).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_not_found_inside_another_word() {
        for (name, text) in [
            ("Ann", "Ask ANN's team"),
            ("Ann", "annual: ann"),
            ("Al ", "(Al)"),
            ("王芳", "请联系CEO王芳VIP"),
            ("Anna Weber", "Anna Webers Vertrag"),
        ] {
            assert!(super::stands_in(name, &text.to_lowercase()), "{name} in {text}");
        }
        for (name, text) in
            [("Ann", "the annual plan"), ("Al", "Renewal"), ("Ann", "Annäherung"), ("Иван", "диван")]
        {
            assert!(!super::stands_in(name, &text.to_lowercase()), "{name} in {text}");
        }
    }
}
