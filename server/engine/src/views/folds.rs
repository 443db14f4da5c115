//! Which steps are of one sort, so that a large plan can be shown as a few nodes and tables.

use contract::{ids::StepId, manifest::Node, view::Fold, vocabulary::NodeKind};
use indexmap::IndexMap;

use super::reading::{Reading, brief_value, waits_up_to};
use crate::wording::{count, grouped};

const FEWEST_EFFECTS: usize = 4;
/// Evidence takes less room than an effect, and is worth seeing one by one for longer.
const FEWEST_SOURCES: usize = 6;

impl Reading<'_> {
    /// Steps fold only if they agree in all that bears on risk, and no wait stands between them.
    pub fn folds(&self) -> Vec<Fold> {
        let waits = waits_up_to(self.sealed);
        let mut sorts: IndexMap<_, Vec<&Node>> = IndexMap::new();
        for node in &self.sealed.nodes {
            if !node.id.is_reserved() && node.kind() != NodeKind::Wait {
                let risk = (&node.effects, node.recovery, node.is_private());
                sorts
                    .entry((waits.get(&node.id), &node.operation.name, risk, node.is_deferred_read()))
                    .or_default()
                    .push(node);
            }
        }
        let fold = |nodes: Vec<&Node>| {
            let first = nodes.first()?;
            let title = match first.kind() {
                kind if kind.is_effect() => (nodes.len() >= FEWEST_EFFECTS).then(|| self.phrase(&nodes))?,
                _ if nodes.len() < FEWEST_SOURCES => return None,
                NodeKind::Inference => count(nodes.len(), "conclusion"),
                _ => format!("{}, {} times", self.plain_title(first), grouped(nodes.len())),
            };
            let steps = nodes.iter().map(|node| node.id.clone()).collect();
            Some(Fold { id: StepId::fold(self.sealed.position(&first.id)?), title, steps })
        };
        sorts.into_values().filter_map(fold).collect()
    }

    /// A title that tells a step from others of its operation: "Delete a contact: Bea Okafor".
    pub fn telling_title(&self, node: &Node) -> String {
        let title = self.title(node);
        let has_twin =
            self.sealed.effects().any(|other| other.id != node.id && other.operation == node.operation);
        let Some(entry) = self.entry(node).filter(|_| has_twin) else { return title };
        let is_written = |name: &str| entry.written_record() == Some(name);
        let mut values = (entry.input.iter())
            .filter(|(name, field)| {
                node.input.contains_key(*name) && (field.record.is_none() || is_written(name))
            })
            .filter_map(|(name, field)| brief_value(&self.input(node, name, Some(field)), Some(field)));
        values
            .find(|value| !title.contains(value))
            .map_or_else(|| title.clone(), |value| format!("{title}: {value}"))
    }
}
