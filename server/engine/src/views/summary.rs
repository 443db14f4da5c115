//! What a plan is called, and the sentence that stands for it in a list.

use contract::{
    manifest::{Node, Sealed, Term},
    vault::Vault,
    vocabulary::{NodeKind, Recovery, Role},
};
use indexmap::IndexMap;

use super::{consequences::records_changed, reading::Reading};
use crate::{
    Engine,
    plan::Summary,
    wording::{self, capital, count, label, list, lower},
};

impl Engine {
    /// Written as for the role that sees least, since every role sees it.
    pub(crate) fn summary(&self, sealed: &Sealed, vault: &Vault) -> Summary {
        let reading = Reading::new(self, sealed, vault, Role::Compliance);
        let (leaving, staying) = reading.effects_by_kind();
        let mut sentences = Vec::new();
        if !leaving.is_empty() {
            let verb = if leaving.len() == 1 { "leaves" } else { "leave" };
            let is_final = leaving.iter().all(|node| node.recovery == Recovery::Irreversible);
            sentences.push(format!(
                "{} {verb} the workspace{}.",
                reading.counted(&leaving),
                if is_final { " and cannot be recalled" } else { "" }
            ));
        }
        if !staying.is_empty() {
            let records = records_changed(&staying);
            let lasting = match staying.iter().filter(|node| node.recovery == Recovery::Irreversible).count()
            {
                0 => "",
                all if all == staying.len() => ", which cannot be undone",
                _ => ", and some of that cannot be undone",
            };
            sentences.push(format!(
                "{} {}{}.",
                count(records, "record"),
                if records == 1 { "changes" } else { "change" },
                lasting
            ));
        }
        let consequence = if sentences.is_empty() {
            "Nothing changes, and nothing leaves.".to_owned()
        } else {
            sentences.join(" ")
        };
        let title = reading.plan_title();
        let title = if reading.is_undo() { format!("Undo: {}", lower(&title)) } else { title };
        Summary { title: wording::excerpt(&title, 200), consequence, leaves: !leaving.is_empty() }
    }
}

impl Reading<'_> {
    pub fn noun(&self, node: &Node) -> String {
        let usual = if node.kind() == NodeKind::Disclosure { "outside action" } else { "change" };
        self.entry(node).and_then(|entry| entry.noun.clone()).unwrap_or_else(|| usual.to_owned())
    }

    /// "1 email and 2 changes"
    pub fn counted(&self, effects: &[&Node]) -> String {
        let mut nouns: IndexMap<String, usize> = IndexMap::new();
        effects.iter().for_each(|node| *nouns.entry(self.noun(node)).or_default() += 1);
        list(nouns.iter().map(|(noun, number)| count(*number, noun)), 4)
    }

    fn plan_title(&self) -> String {
        let (leaving, staying) = self.effects_by_kind();
        let subjects = list(self.names.subjects.values().cloned(), 2);
        let effects = [leaving, staying].concat();
        if effects.is_empty() {
            let reads = self
                .sealed
                .nodes
                .iter()
                .filter(|node| node.kind() == NodeKind::Read && !node.id.is_reserved())
                .count();
            return format!(
                "Look up {}{}",
                count(reads, "thing"),
                if subjects.is_empty() { subjects } else { format!(" about {subjects}") }
            );
        }
        let title = self.doing(&effects);
        let names_a_subject =
            subjects.is_empty() || self.names.subjects.values().any(|name| title.contains(name));
        if names_a_subject { title } else { format!("{title} for {subjects}") }
    }

    /// "Email Northwind and create 2 tasks"
    pub fn doing(&self, effects: &[&Node]) -> String {
        let mut groups: IndexMap<_, Vec<&Node>> = IndexMap::new();
        effects.iter().for_each(|node| groups.entry(&node.operation.name).or_default().push(node));
        capital(&list(groups.values().map(|group| lower(&self.phrase(group))), 3))
    }

    /// What some effects of one operation do.
    pub(super) fn phrase(&self, group: &[&Node]) -> String {
        let Some((first, entry)) = group.first().and_then(|first| Some((first, self.entry(first)?))) else {
            return "Act".to_owned();
        };
        let sentence = self.sentence(first, entry.sentence.as_ref());
        if group.len() > 1 {
            let times = wording::grouped(group.len());
            return entry.plural.as_ref().map_or_else(
                || format!("{sentence} ({times} times)"),
                |plural| plural.replace("{count}", &times),
            );
        }
        let mut changed =
            first.input.iter().filter(|(name, _)| entry.changes.as_ref().is_some_and(|id| id != *name));
        match (changed.next(), changed.next()) {
            (Some((name, Term::Value(value))), None) => {
                let field = entry.input.get(name);
                format!("Set the {} to {}", lower(&label(name, field)), wording::value(value, field))
            }
            _ => sentence,
        }
    }
}
