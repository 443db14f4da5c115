//! How a revision differs from the plan that it replaces, in sentences that quote no prose.

use std::collections::{BTreeSet, HashMap};

use contract::{
    ids::{PlanId, StepId},
    json,
    manifest::{Detail, Node, Sealed, Term},
    vault::Slot,
    view::{Difference, Shown, StepChange},
    vocabulary::{Requirement, Role},
};
use serde_json::Value;

use super::reading::{Reading, brief};
use crate::{
    Caller, Engine, Result,
    catalog::{Field, FieldRole, template},
    plan::Plan,
    store::{Db, people},
    wording::{self, label, list, lower},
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
    let mut changes = HashMap::new();
    if !caller.scope().includes(old) || !caller.scope().includes(new) {
        difference.sentences.push("The other version concerns another owner's account.".to_owned());
        return Ok((difference, changes));
    }
    if old.progress.has_erased_values || new.progress.has_erased_values {
        difference.sentences.push("Values were erased, so the two versions cannot be compared.".to_owned());
        return Ok((difference, changes));
    }
    let (old_values, new_values) =
        (super::values_for(db, caller, old).await?, super::values_for(db, caller, new).await?);
    let role = caller.role().unwrap_or(Role::Compliance);
    let pair = Pair {
        old: Reading::new(engine, &before, &old_values, role),
        new: Reading::new(engine, &after, &new_values, role),
    };
    let (old_edges, new_edges) = (dependencies(&before), dependencies(&after));
    let sentences = &mut difference.sentences;
    for node in after.nodes.iter().filter(|node| !node.id.is_reserved()) {
        let said = sentences.len();
        let Some(earlier) = before.node(&node.id) else {
            sentences.push(format!("Adds the step “{}”.", pair.new.title(node)));
            changes.insert(node.id.clone(), StepChange::Added);
            continue;
        };
        pair.compare(earlier, node, sentences);
        // Losing a step, or gaining one, already explains the edges to it.
        let shared = |edges: &HashMap<&StepId, BTreeSet<(&StepId, &str)>>| -> Vec<String> {
            let in_both = edges
                .get(&node.id)
                .into_iter()
                .flatten()
                .filter(|(from, _)| before.node(from).is_some() && after.node(from).is_some());
            in_both.map(|(from, kind)| format!("{from} {kind}")).collect()
        };
        let has_same_steps = before.nodes.len() == after.nodes.len();
        let (was, is) = (shared(&old_edges), shared(&new_edges));
        if was.iter().any(|edge| !is.contains(edge))
            || (has_same_steps && was != is)
            || earlier.sources().map(|sources| sources.join) != node.sources().map(|sources| sources.join)
        {
            sentences.push(format!("Changes what “{}” waits for or rests on.", pair.new.title(node)));
        }
        changes.extend((sentences.len() > said).then(|| (node.id.clone(), StepChange::Changed)));
    }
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

fn dependencies(sealed: &Sealed) -> HashMap<&StepId, BTreeSet<(&StepId, &str)>> {
    let mut into: HashMap<_, BTreeSet<_>> = HashMap::new();
    for edge in sealed.edges.iter().filter(|edge| !edge.assumed && !edge.from.is_reserved()) {
        into.entry(&edge.to).or_default().insert((&edge.from, edge.kind.as_str()));
    }
    into
}

struct Pair<'a> {
    old: Reading<'a>,
    new: Reading<'a>,
}

fn from_to(old: &Shown, new: &Shown) -> String {
    let said = |shown: &Shown| {
        if let Shown::Later { description } = shown { Some(lower(description)) } else { brief(shown) }
    };
    said(old).zip(said(new)).map(|(old, new)| format!(" from {old} to {new}")).unwrap_or_default()
}

impl Pair<'_> {
    fn compare(&self, old: &Node, new: &Node, sentences: &mut Vec<String>) {
        let name = if new.kind().is_effect() {
            self.new.record_of(new).filter(|_| new.writes.iter().any(|write| write.id.is_some()))
        } else {
            None
        };
        let title = name.unwrap_or_else(|| self.new.title(new));
        if old.operation.name != new.operation.name {
            return sentences
                .push(format!("Replaces “{}” with another kind of step: “{title}”.", self.old.title(old)));
        }
        let entry = self.new.entry(new);
        for name in old.input.keys().chain(new.input.keys()).collect::<BTreeSet<_>>() {
            self.compare_input(
                (old, new),
                name,
                entry.as_ref().and_then(|entry| entry.input.get(name)),
                &title,
                sentences,
            );
        }
        let slots = [Slot::output(&new.id), Slot::private_output(&new.id), Slot::before(&new.id)];
        match (&old.detail, &new.detail) {
            (Detail::Inference(_), _) => {
                let value = |reading: &Reading, node: &Node| match node.output.get("value") {
                    Some(Term::Value(value)) => Some(value.clone()),
                    _ => reading.vault.value(&Slot::output(&node.id)).cloned(),
                };
                // A value that steps use is reported where they use it.
                let is_used =
                    value(&self.new, new).is_some_and(|value| self.new.use_of(new, &value).is_some());
                if value(&self.old, old) != value(&self.new, new) && !is_used {
                    sentences.push(format!(
                        "Changes “{}”{}.",
                        label(new.id.as_str(), None),
                        from_to(&self.old.inferred(old), &self.new.inferred(new))
                    ));
                }
            }
            (Detail::Wait { duration: was }, Detail::Wait { duration: is }) if was != is => {
                sentences.push(format!("Changes a wait from {was} to {is}."))
            }
            // Evidence, and what an effect would overwrite. An effect's own output is no part of the plan.
            _ => {
                for slot in slots.iter().skip(if new.is_pinned_read() { 0 } else { 2 }) {
                    let (Some(was), Some(is)) =
                        (self.old.vault.value(slot), self.new.vault.value(slot).and_then(Value::as_object))
                    else {
                        continue;
                    };
                    for (name, _) in is
                        .iter()
                        .filter(|(name, value)| was.get(*name).is_some_and(|was| !json::same(was, value)))
                    {
                        let field = entry.as_ref().and_then(|entry| {
                            entry
                                .output
                                .as_ref()
                                .and_then(|output| output.get(name))
                                .or(entry.input.get(name))
                        });
                        let change = self
                            .old
                            .part(slot, name, field)
                            .zip(self.new.part(slot, name, field))
                            .map(|(old, new)| from_to(&old, &new));
                        let sentence = format!(
                            "The {} of “{title}” has since changed{}.",
                            lower(&label(name, field)),
                            change.unwrap_or_default()
                        );
                        if sentences.last() != Some(&sentence) {
                            sentences.push(sentence);
                        }
                    }
                }
            }
        }
    }

    fn compare_input(
        &self,
        (old, new): (&Node, &Node),
        name: &str,
        field: Option<&Field>,
        title: &str,
        sentences: &mut Vec<String>,
    ) {
        let (was, is) = (self.old.raw_input(old, name), self.new.raw_input(new, name));
        let is_open = |node: &Node| matches!(node.input.get(name), Some(Term::From(_) | Term::Within(_)));
        let is_same = match (was, is) {
            _ if is_open(old) || is_open(new) => old.input.get(name) == new.input.get(name),
            (Some((was, _)), Some((is, _))) => json::same(was, is),
            (was, is) => was.is_none() && is.is_none(),
        };
        let template = self.new.template(new).filter(|_| self.old.template(old).is_some());
        if is_same
            || (template.is_some()
                && template::RENDERED.contains(&name)
                && old.input.get(template::SLOTS) != new.input.get(template::SLOTS))
        {
            return;
        }
        if field.is_some_and(|field| field.role == Some(FieldRole::Recipient)) {
            for (verb, to, ours, theirs) in [("Adds", "to", is, was), ("Removes", "from", was, is)] {
                let others: BTreeSet<&str> =
                    theirs.into_iter().flat_map(|(value, _)| json::strings(value)).collect();
                let Some((value, sensitivity)) = ours else { continue };
                let only: Vec<&str> =
                    json::strings(value).into_iter().filter(|address| !others.contains(address)).collect();
                let shown = only.iter().map(|address| {
                    brief(&self.new.show(&(*address).into(), sensitivity, None))
                        .unwrap_or_else(|| "an address that is not shown".to_owned())
                });
                let how_many = if only.len() == 1 {
                    "a recipient".to_owned()
                } else {
                    wording::count(only.len(), "recipient")
                };
                sentences.extend((!only.is_empty()).then(|| {
                    format!("{verb} {how_many} {to} “{title}” ({}): {}.", label(name, field), list(shown, 10))
                }));
            }
        } else if let Some(template) = template.filter(|_| name == template::SLOTS) {
            for (slot, field) in &template.slots {
                let [was, is] = [was, is].map(|slots| {
                    slots
                        .and_then(|(slots, _)| slots.get(slot))
                        .map_or("nothing".to_owned(), |value| wording::value(value, Some(field)))
                });
                sentences.extend((was != is).then(|| {
                    format!(
                        "Changes the {} in “{title}” from {was} to {is}.",
                        lower(&label(slot, Some(field)))
                    )
                }));
            }
        } else {
            let is_prose = |node: &Node| matches!(node.input.get(name), Some(Term::Commitment(_)));
            let what = lower(&label(name, field));
            sentences.push(match (is_prose(old) || is_prose(new), was.is_some(), is.is_some()) {
                (true, true, true) => format!("Rewrites the {what} of “{title}”."),
                (true, false, _) => format!("Fills in the {what} of “{title}”."),
                (true, _, false) => format!("Leaves out the {what} of “{title}”."),
                _ => format!(
                    "Changes the {what} of “{title}”{}.",
                    from_to(&self.old.input(old, name, field), &self.new.input(new, name, field))
                ),
            });
        }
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
