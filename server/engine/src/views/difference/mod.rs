//! How a revision differs from the plan that it replaces, in sentences that quote no prose.

mod step;

use std::collections::{BTreeSet, HashMap};

use contract::{
    ids::{PlanId, StepId},
    manifest::{Node, Sealed},
    time::{Span, Timestamp},
    vault::Slot,
    view::{Difference, StepChange},
    vocabulary::{Requirement, Role},
};
use serde_json::Value;

use super::{Reading, reading::waits_up_to};
use crate::{
    Caller, Engine, Result,
    plan::Plan,
    store::{Db, people},
    wording,
};

const MOST_SENTENCES: usize = 50;

/// Also says which of the later plan's steps are new or changed. `other` is the plan that the reader is not looking at.
pub async fn between(
    engine: &Engine,
    db: &mut Db,
    caller: &Caller,
    (old, new): (&Plan, &Plan),
    other: &PlanId,
) -> Result<(Difference, HashMap<StepId, StepChange>)> {
    let (before, after) = (old.sealed()?, new.sealed()?);
    let revision = after.revision.as_ref();
    let editor = people::named(db, revision.and_then(|revision| revision.editor.as_ref())).await?.pop();
    let mut difference = Difference {
        plan: other.clone(),
        number: revision.map_or(1, |revision| revision.number),
        by: editor.map_or_else(|| new.agent.to_string(), |editor| editor.name),
        sentences: Vec::new(),
        removed: Vec::new(),
    };
    if let Some(obstacle) = obstacle(caller, old, new) {
        difference.sentences.push(obstacle.to_owned());
        return Ok((difference, HashMap::new()));
    }
    let (old_values, new_values) =
        (super::values_for(db, caller, old).await?, super::values_for(db, caller, new).await?);
    let role = caller.role().unwrap_or(Role::Compliance);
    let pair = Pair {
        old: Reading::new(engine, &before, &old_values, role),
        new: Reading::new(engine, &after, &new_values, role),
    };
    let sentences = &mut difference.sentences;
    let changes = pair.of_steps(sentences);
    difference.removed = before
        .nodes
        .iter()
        .filter(|node| !node.id.is_reserved() && after.node(&node.id).is_none())
        .map(|node| pair.old.telling_title(node))
        .collect();
    sentences.extend(difference.removed.iter().map(|title| format!("Drops the step “{title}”.")));
    if sentences.len() > MOST_SENTENCES {
        let more = sentences.len() - MOST_SENTENCES;
        sentences.truncate(MOST_SENTENCES);
        sentences.push(format!("And {}, marked in the diagram.", wording::count(more, "more change")));
    }
    sentences.extend(pair.of_whole_plan());
    if sentences.is_empty() {
        sentences.push("The steps are the same, and the evidence was read again.".to_owned());
    }
    Ok((difference, changes))
}

/// Why two versions cannot be compared for this reader.
fn obstacle(caller: &Caller, old: &Plan, new: &Plan) -> Option<&'static str> {
    if !caller.scope().includes(old) || !caller.scope().includes(new) {
        return Some("The other version concerns another owner's account.");
    }
    (old.progress.has_erased_values || new.progress.has_erased_values)
        .then_some("Values were erased, so the two versions cannot be compared.")
}

/// For each step, the declared edges that reach it: where each comes from, and its kind.
type Dependencies<'a> = HashMap<&'a StepId, BTreeSet<(&'a StepId, &'a str)>>;

/// Losing a step, or gaining one, already explains its edges, so only those from steps of `other` count.
fn dependencies<'a>(sealed: &'a Sealed, other: &Sealed) -> Dependencies<'a> {
    let mut into: HashMap<_, BTreeSet<_>> = HashMap::new();
    for edge in sealed.edges.iter().filter(|edge| !edge.assumed && !edge.from.is_reserved()) {
        if sealed.node(&edge.from).is_some() && other.node(&edge.from).is_some() {
            into.entry(&edge.to).or_default().insert((&edge.from, edge.kind.as_str()));
        }
    }
    into
}

/// The proposal as it was stated. The moments that follow from its time limits move at each sealing.
fn stated<'a>(reading: &'a Reading, key: &str) -> Option<&'a Value> {
    reading.vault.value(&Slot::proposal())?.get(key)
}

/// A length or a moment, however it was spelt.
type Limit = (Option<Span>, Option<Timestamp>);

fn limit(stated: &Value) -> Option<Limit> {
    stated.as_str().map(|text| (text.parse().ok(), text.trim().parse().ok()))
}

fn freshness_limits<'a>(reading: &'a Reading) -> HashMap<&'a str, Limit> {
    let steps = stated(reading, "steps").and_then(Value::as_array).into_iter().flatten();
    steps.filter_map(|step| step.get("id")?.as_str().zip(limit(step.get("fresh_for")?))).collect()
}

struct Pair<'a> {
    old: Reading<'a>,
    new: Reading<'a>,
}

impl Pair<'_> {
    /// Describes the later plan's new and changed steps, and says which they are.
    fn of_steps(&self, sentences: &mut Vec<String>) -> HashMap<StepId, StepChange> {
        let (before, after) = (self.old.sealed, self.new.sealed);
        let (old_edges, new_edges) = (dependencies(before, after), dependencies(after, before));
        let is_rewired = |earlier: &Node, node: &Node| {
            let [was, is] =
                [&old_edges, &new_edges].map(|edges| edges.get(&node.id).cloned().unwrap_or_default());
            !was.is_subset(&is)
                || (before.nodes.len() == after.nodes.len() && was != is)
                || earlier.sources().map(|sources| sources.join) != node.sources().map(|sources| sources.join)
        };
        let (old_waits, new_waits) = (waits_up_to(before), waits_up_to(after));
        let (old_limits, new_limits) = (freshness_limits(&self.old), freshness_limits(&self.new));
        let mut changes = HashMap::new();
        for node in after.nodes.iter().filter(|node| !node.id.is_reserved()) {
            let Some(earlier) = before.node(&node.id) else {
                sentences.push(format!("Adds the step “{}”.", self.new.title(node)));
                changes.insert(node.id.clone(), StepChange::Added);
                continue;
            };
            let said = sentences.len();
            step::compare(self, earlier, node, sentences);
            let title = || self.new.title(node);
            match old_waits.get(&node.id).zip(new_waits.get(&node.id)) {
                Some((was, is)) if is < was => {
                    sentences.push(format!("Takes “{}” out from behind a wait.", title()))
                }
                Some((was, is)) if is > was => sentences.push(format!("Puts “{}” behind a wait.", title())),
                _ if is_rewired(earlier, node) => {
                    sentences.push(format!("Changes what “{}” waits for or rests on.", title()))
                }
                _ => {}
            }
            if old_limits.get(node.id.as_str()) != new_limits.get(node.id.as_str()) {
                sentences.push(format!("Changes for how long “{}” may be relied on.", title()));
            }
            changes.extend((sentences.len() > said).then(|| (node.id.clone(), StepChange::Changed)));
        }
        changes
    }

    fn of_whole_plan(&self) -> Vec<String> {
        let (old, new) = (self.old.sealed, self.new.sealed);
        let now_needs = match new.verdict.requirement {
            Requirement::Allow => "It now needs no approval.",
            Requirement::Owner => "It now needs the owner's approval alone.",
            Requirement::OwnerAndManager => "It now needs the owner and a manager.",
            Requirement::Forbidden => "The workspace's rules do not allow it.",
        };
        let changes = [
            (
                self.old.vault.value(&Slot::purpose()) != self.new.vault.value(&Slot::purpose()),
                "Changes the stated purpose.",
            ),
            (
                stated(&self.old, "deadline").and_then(limit)
                    != stated(&self.new, "deadline").and_then(limit),
                "Changes the deadline.",
            ),
            (old.driver != new.driver, "Changes whether the agent or the server takes each step."),
            (old.verdict.requirement != new.verdict.requirement, now_needs),
        ];
        changes
            .into_iter()
            .filter(|(has_changed, _)| *has_changed)
            .map(|(_, sentence)| sentence.to_owned())
            .collect()
    }
}
