//! The graph as it is drawn: each fold is one step, with the arrows of all its members.

use std::collections::{HashMap, HashSet};

use contract::{
    ids::StepId,
    view::{EdgeView, Fold, Review, StepView},
    vocabulary::{EdgeKind, StepStatus},
};

use crate::{upstream, words::grouped};

pub struct Folded<'a> {
    pub steps: Vec<StepView>,
    pub edges: Vec<EdgeView>,
    folds: HashMap<&'a StepId, &'a Fold>,
}

impl<'a> Folded<'a> {
    pub fn new(review: &'a Review) -> Self {
        let folds = review.folds_by_step();
        let mut folded = Self { steps: Vec::new(), edges: Vec::new(), folds };
        let members = |fold: &Fold| -> Vec<&StepView> {
            review.steps.iter().filter(|step| *folded.drawn_as(&step.id) == fold.id).collect()
        };
        let steps = review.steps.iter().filter_map(|step| match folded.folds.get(&step.id) {
            Some(fold) => {
                (fold.steps.first() == Some(&step.id)).then(|| standing_for(fold, step, &members(fold)))
            }
            None => Some(step.clone()),
        });
        folded.steps = steps.collect();
        folded.join(&review.edges);
        folded
    }

    pub fn drawn_as<'s>(&'s self, step: &'s StepId) -> &'s StepId {
        self.folds.get(step).map_or(step, |fold| &fold.id)
    }

    /// Where folded steps take turns with others, an arrow would lead back. The fold says so instead.
    fn join(&mut self, edges: &[EdgeView]) {
        let mut seen = HashSet::new();
        let mut joined: Vec<EdgeView> = (edges.iter())
            .map(|edge| EdgeView {
                from: self.drawn_as(&edge.from).clone(),
                to: self.drawn_as(&edge.to).clone(),
                ..*edge
            })
            .filter(|edge| edge.from != edge.to)
            .filter(|edge| {
                seen.insert((edge.from.clone(), edge.to.clone(), edge.kind, edge.assumed, edge.private))
            })
            .collect();
        let places: HashMap<StepId, usize> =
            self.steps.iter().enumerate().map(|(at, step)| (step.id.clone(), at)).collect();
        let mut backward: Vec<_> =
            joined.extract_if(.., |edge| places.get(&edge.from) > places.get(&edge.to)).collect();
        backward.sort_by_key(|edge| edge.kind == EdgeKind::MustPrecede);
        for edge in backward {
            let ends = joined.iter().map(|edge| (edge.from.as_str(), edge.to.as_str()));
            if !upstream::of(edge.from.as_str(), ends).contains(edge.to.as_str()) {
                joined.push(edge);
            } else if let Some(fold) = self.steps.iter_mut().find(|step| step.id == edge.to) {
                "Takes turns with other steps".clone_into(&mut fold.caption);
            }
        }
        self.edges = joined;
    }
}

/// The status that most needs to be seen comes first.
const BY_CONCERN: [StepStatus; 11] = {
    use StepStatus::*;
    [
        Mismatch,
        Failed,
        Unconfirmed,
        Abandoned,
        Running,
        Checking,
        Blocked,
        Pending,
        Unverifiable,
        Done,
        Verified,
    ]
};

fn standing_for(fold: &Fold, first: &StepView, members: &[&StepView]) -> StepView {
    let worst = BY_CONCERN.into_iter().find(|status| members.iter().any(|step| step.status == *status));
    let done = members.iter().filter(|step| step.status.has_succeeded()).count();
    let is_partial = (1..members.len()).contains(&done);
    let status = match worst.unwrap_or(first.status) {
        StepStatus::Pending | StepStatus::Checking if is_partial => StepStatus::Running,
        status => status,
    };
    let caption = match members.iter().all(|step| step.caption == first.caption) {
        _ if is_partial => format!("{done} of {} done", grouped(members.len())),
        true => first.caption.clone(),
        false => "Select it to see each".to_owned(),
    };
    StepView {
        id: fold.id.clone(),
        title: fold.title.clone(),
        status,
        caption,
        fields: Vec::new(),
        stop: members.iter().find_map(|step| step.stop.clone()),
        change: members.iter().find_map(|step| step.change),
        ..first.clone()
    }
}
