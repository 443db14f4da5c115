//! The edges between a proposal's steps, and the one order in which a manifest lists them.

use std::collections::{BTreeSet, HashMap};

use super::{Action, Step};
use crate::{
    ids::StepId,
    manifest::Edge,
    problem::{Code, Problem, use_one_of},
    vocabulary::EdgeKind,
};

/// Far above what a plan of 1,000 steps needs, and low enough to draw.
const MAX_EDGES: usize = 10_000;

pub struct Graph<'a> {
    /// Respects every edge, and is the same however the reads were listed.
    pub order: Vec<&'a Step>,
    pub edges: BTreeSet<Edge>,
}

impl<'a> Graph<'a> {
    /// `takes_a_turn` says which steps (effects and waits) run in the order written.
    pub fn of(steps: &'a [Step], takes_a_turn: impl Fn(&Step) -> bool) -> Result<Self, Problem> {
        let by_id: HashMap<&StepId, &Step> = steps.iter().map(|step| (&step.id, step)).collect();
        let mut edges = BTreeSet::new();
        let mut latest_turns: Vec<&StepId> = Vec::new();
        for step in steps {
            if let Some((unknown, field)) = step.dependencies().find(|(id, _)| !by_id.contains_key(id)) {
                let fix = use_one_of(
                    steps.iter().filter(|other| other.id != step.id).map(|other| other.id.as_str()),
                );
                return Err(step
                    .blame(Code::UnknownStep.because(format!("There is no step `{unknown}`."), fix), field));
            }
            let edge_from = |from: &StepId, kind| Edge::new(from, &step.id, kind);
            edges.extend(step.sources().map(|source| edge_from(source, EdgeKind::DerivedFrom)));
            edges.extend(step.after.iter().map(|earlier| edge_from(earlier, EdgeKind::MustPrecede)));
            edges.extend(step.compensates.iter().map(|undone| Edge {
                plan: undone.plan.clone(),
                ..edge_from(&undone.step, EdgeKind::Compensates)
            }));
            if takes_a_turn(step) {
                if !step.independent {
                    edges.extend(
                        latest_turns.drain(..).map(|earlier| edge_from(earlier, EdgeKind::MustPrecede)),
                    );
                }
                latest_turns.push(&step.id);
            }
            if edges.len() > MAX_EDGES {
                let detail = format!("The plan has more than {MAX_EDGES} dependencies.");
                return Err(
                    step.blame(Code::LimitExceeded.because(detail, "Split it into smaller plans."), "")
                );
            }
        }
        let order = sort(&by_id, &edges, takes_a_turn)?;
        Ok(Self { order, edges })
    }
}

/// Kahn's algorithm. Among the steps that are ready, reads go first, then inferences; ids break ties.
fn sort<'a>(
    steps: &HashMap<&'a StepId, &'a Step>,
    edges: &BTreeSet<Edge>,
    takes_a_turn: impl Fn(&Step) -> bool,
) -> Result<Vec<&'a Step>, Problem> {
    let mut waiting_for: HashMap<&StepId, usize> = steps.keys().map(|id| (*id, 0)).collect();
    let mut followers: HashMap<&StepId, Vec<&'a Step>> = HashMap::new();
    for edge in edges.iter().filter(|edge| edge.plan.is_none()) {
        *waiting_for.entry(&edge.to).or_default() += 1;
        followers.entry(&edge.from).or_default().extend(steps.get(&edge.to));
    }
    let rank = |step: &'a Step| {
        let is_inference = matches!(step.action, Action::Infer { .. });
        (takes_a_turn(step), is_inference, step.id.as_str().len(), &step.id)
    };
    let mut ready: BTreeSet<_> =
        steps.values().filter(|step| waiting_for.get(&step.id) == Some(&0)).map(|step| rank(step)).collect();
    let mut order = Vec::with_capacity(steps.len());
    while let Some((.., id)) = ready.pop_first() {
        order.extend(steps.get(id));
        waiting_for.remove(id);
        for follower in followers.get(id).into_iter().flatten() {
            let left = waiting_for.entry(&follower.id).and_modify(|left| *left -= 1).or_default();
            if *left == 0 {
                ready.insert(rank(follower));
            }
        }
    }
    match waiting_for.keys().min().and_then(|stuck| steps.get(stuck)) {
        None => Ok(order),
        Some(stuck) => {
            Err(cycle(stuck, steps, edges.iter().filter(|edge| waiting_for.contains_key(&edge.from))))
        }
    }
}

/// Every step left unsorted waits for another that is, so walking backwards must come round.
fn cycle<'e>(
    stuck: &Step,
    steps: &HashMap<&StepId, &Step>,
    edges: impl Iterator<Item = &'e Edge>,
) -> Problem {
    let earlier: HashMap<&StepId, &StepId> =
        edges.filter(|edge| edge.plan.is_none()).map(|edge| (&edge.to, &edge.from)).collect();
    let mut walk = vec![&stuck.id];
    while let Some(next) = walk.last().and_then(|id| earlier.get(id)) {
        let seen_at = walk.iter().position(|id| id == next);
        walk.push(next);
        if let Some(start) = seen_at {
            walk.drain(..start);
            break;
        }
    }
    let declared = |(id, needed): (&&StepId, &&StepId)| {
        let step = *steps.get(id)?;
        step.dependencies().find(|(named, _)| named == needed).map(|(_, field)| (step, field))
    };
    let links: Vec<_> = walk.iter().zip(walk.iter().skip(1)).map(declared).collect();
    let (step, field) = links.iter().flatten().next().copied().unwrap_or((stuck, "/after"));
    let fix = if links.iter().all(Option::is_some) {
        "Remove one of these dependencies."
    } else {
        "Effects run in the order written, so write each after the effects that it depends on."
    };
    let chain: Vec<String> = walk.iter().take(12).map(|id| format!("`{id}`")).collect();
    step.blame(
        Code::Cycle.because(format!("These steps wait for each other: {}.", chain.join(" needs ")), fix),
        field,
    )
}
