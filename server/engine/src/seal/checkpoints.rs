//! The nodes that the server adds: a decision before each stretch of effects, and the verification at the end.

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::{
    ids::StepId,
    manifest::{Decision, Detail, Edge, Node},
    vocabulary::{EdgeKind, NodeKind},
};

use super::nodes::Builder;

/// A stage is the number of waits on the longest way to a node. One approval covers one stage.
pub fn add_decisions(
    builder: &Builder,
    nodes: Vec<Node>,
    edges: &mut BTreeSet<Edge>,
    decision: &Decision,
) -> Vec<Node> {
    let mut earlier: HashMap<&StepId, Vec<&StepId>> = HashMap::new();
    edges
        .iter()
        .filter(|edge| edge.plan.is_none())
        .for_each(|edge| earlier.entry(&edge.to).or_default().push(&edge.from));
    // For each node: the stage of what follows it, and the wait that opens that stage.
    let mut beyond: HashMap<StepId, (u32, Option<StepId>)> = HashMap::new();
    let mut staged = Vec::with_capacity(nodes.len());
    for node in nodes {
        let before = earlier.get(&node.id).into_iter().flatten().filter_map(|id| beyond.get(*id));
        let (stage, wait) = before.max().cloned().unwrap_or_default();
        let after = if node.kind() == NodeKind::Wait {
            (stage + 1, Some(node.id.clone()))
        } else {
            (stage, wait.clone())
        };
        beyond.insert(node.id.clone(), after);
        staged.push((stage, wait, node));
    }
    // Stable, and no edge leads to an earlier stage, so the order still respects every edge.
    staged.sort_by_key(|(stage, ..)| *stage);

    let starts_with_wait = !staged.iter().any(|(stage, _, node)| *stage == 0 && node.kind().is_effect());
    let (mut ordered, mut open_stage, mut count) = (Vec::new(), None, 0);
    for (stage, wait, node) in staged {
        if node.kind().is_effect() || (starts_with_wait && stage == 0 && node.kind() == NodeKind::Wait) {
            if open_stage.replace(stage) != Some(stage) {
                count += 1;
                ordered.push(builder.built_in(StepId::decision(count), Detail::Decision(decision.clone())));
            }
            edges.insert(Edge::new(&StepId::decision(count), &node.id, EdgeKind::RequiresApproval));
            edges.extend(wait.map(|wait| Edge::new(&wait, &StepId::decision(count), EdgeKind::MustPrecede)));
        }
        ordered.push(node);
    }
    ordered
}

/// Each effect is read back before its dependants run. This node stands for all of those checks.
pub fn add_verification(builder: &Builder, nodes: &mut Vec<Node>, edges: &mut BTreeSet<Edge>) {
    let effects: HashSet<&StepId> =
        nodes.iter().filter(|node| node.kind().is_effect()).map(|node| &node.id).collect();
    let takes_a_turn: HashSet<&StepId> = nodes
        .iter()
        .filter(|node| node.kind() == NodeKind::Wait)
        .map(|node| &node.id)
        .chain(effects.clone())
        .collect();
    if effects.is_empty() {
        return;
    }
    let followed: HashSet<&StepId> = edges
        .iter()
        .filter(|edge| edge.plan.is_none() && takes_a_turn.contains(&edge.to))
        .map(|edge| &edge.from)
        .collect();
    let last: Vec<Edge> = takes_a_turn
        .difference(&followed)
        .map(|id| Edge::new(id, &StepId::verification(), EdgeKind::MustPrecede))
        .collect();
    edges.extend(last);
    nodes.push(builder.built_in(StepId::verification(), Detail::Verification));
}
