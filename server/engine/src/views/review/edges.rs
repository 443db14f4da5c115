//! The graph's edges, and which of them carry private evidence.

use std::collections::{HashMap, HashSet};

use contract::{
    ids::StepId,
    manifest::{Edge, Sealed},
    view::EdgeView,
    vocabulary::{EdgeKind, NodeKind},
};

pub fn edges(sealed: &Sealed) -> Vec<EdgeView> {
    // Where an edge says that private evidence flows, it has come along declared or assumed edges from a private read.
    let mut carries: HashSet<&StepId> = HashSet::new();
    let mut sources: HashMap<&StepId, Vec<&StepId>> = HashMap::new();
    sealed
        .edges
        .iter()
        .filter(|edge| edge.kind == EdgeKind::DerivedFrom)
        .for_each(|edge| sources.entry(&edge.to).or_default().push(&edge.from));
    for node in &sealed.nodes {
        if (node.kind() == NodeKind::Read && node.is_private())
            || sources.get(&node.id).into_iter().flatten().any(|source| carries.contains(source))
        {
            carries.insert(&node.id);
        }
    }
    let view = |edge: &Edge| EdgeView {
        from: edge.from.clone(),
        to: edge.to.clone(),
        kind: edge.kind,
        assumed: edge.assumed,
        private: edge.kind == EdgeKind::DerivedFrom && carries.contains(&edge.from),
    };
    sealed.edges.iter().filter(|edge| edge.plan.is_none()).map(view).collect()
}
