//! A plan as an SVG drawing, complete as the server sends it.

mod callout;
mod edge;
mod fold;
pub mod layout;
mod step;
mod text;

use std::collections::{HashMap, HashSet};

use contract::{
    ids::StepId,
    view::{Review, StepView},
    vocabulary::Requirement,
};
use leptos::prelude::*;

use self::{
    callout::Callout,
    edge::{Arrowheads, Legend},
    layout::{Link, MARGIN_DOWN},
};
use crate::{islands::Viewport, links::PlanLinks, upstream, words};

/// A wider drawing scrolls, since shrinking it to fit would make it hard to read.
const WIDEST_THAT_SHRINKS: f32 = 1300.0;
/// A browser works out every dash of a line, on screen or not, and a thousand long ones freeze it.
const LONGEST_DASHED: f32 = 3000.0;

pub fn diagram(review: &Review, selected: Option<&StepId>) -> AnyView {
    let folded = fold::Folded::new(review);
    let selected = selected.map(|step| folded.drawn_as(step));
    let steps: HashMap<&StepId, (usize, &StepView)> =
        folded.steps.iter().enumerate().map(|(place, step)| (&step.id, (place, step))).collect();
    let (edges, links): (Vec<_>, Vec<_>) = edge::worth_drawing(&folded.edges)
        .filter_map(|edge| {
            let (from, to) = (steps.get(&edge.from)?, steps.get(&edge.to)?);
            Some((
                (edge, from.1, to.1),
                Link { from: from.0, to: to.0, look: edge::look(edge), is_slack: edge.assumed },
            ))
        })
        .unzip();
    let layout = layout::lay_out(&folded.steps.iter().map(step::measure).collect::<Vec<_>>(), &links);

    let ends = || edges.iter().map(|(edge, ..)| (edge.from.as_str(), edge.to.as_str()));
    let lit = selected.map(|step| upstream::of(step.as_str(), ends()));
    let lighting = |step: &StepId| match &lit {
        Some(lit) if lit.contains(step.as_str()) => "lit",
        Some(_) => "dim",
        None => "",
    };
    let trail: HashSet<_> =
        verdict_trail(review).map(|(from, to)| (folded.drawn_as(from), folded.drawn_as(to))).collect();
    let on_trail: HashSet<&StepId> = trail.iter().flat_map(|(from, to)| [*from, *to]).collect();

    let (mut glows, mut arrows) = (Vec::new(), Vec::new());
    for (((edge, from, to), path), link) in edges.iter().zip(&layout.paths).zip(&links) {
        if trail.contains(&(&edge.from, &edge.to)) {
            glows.push(view! { <path class="edge trail" d=path.clone() /> });
        }
        let meaning = format!("“{}” {} “{}”", to.title, words::reliance(edge).to_lowercase(), from.title);
        let far = if layout.span(*link) > LONGEST_DASHED { " far" } else { "" };
        arrows.push(edge::arrow(edge, path.clone(), &format!("{}{far}", lighting(&edge.to)), meaning));
    }

    let plan = PlanLinks::to(&review.plan);
    let placed = || folded.steps.iter().zip(layout.areas.iter().copied());
    let shapes = placed()
        .map(|(step, area)| {
            let trail = if on_trail.contains(&step.id) { " on-trail" } else { "" };
            let (emphasis, is_selected) =
                (format!("{}{trail}", lighting(&step.id)), selected == Some(&step.id));
            let is_fold = review.folds.iter().any(|fold| fold.id == step.id);
            step::shape(step, area, plan.step(&step.id), &emphasis, is_selected, is_fold)
        })
        .collect_view();
    let callout = placed().find_map(|(step, area)| Some(Callout::beside(area, step.stop.as_ref()?, &layout)));
    let width = layout.width;
    let top = callout.as_ref().map_or(0.0, |note| note.area.y - MARGIN_DOWN / 2.0).min(0.0);
    let bottom =
        callout.as_ref().map_or(0.0, |note| note.area.bottom() + MARGIN_DOWN / 2.0).max(layout.height);
    let height = bottom - top;
    let (leader, note) = callout.map(|callout| (callout.leader(), callout.note())).unzip();
    let has_verdict_path = !trail.is_empty();

    let drawing = view! {
        <svg
            id="drawing"
            class=if width <= WIDEST_THAT_SHRINKS { "drawing shrinks" } else { "drawing" }
            width=width.ceil()
            height=height.ceil()
            viewBox=format!("0 {top} {} {}", width.ceil(), height.ceil())
            role="group"
            aria-label="The plan’s steps. Arrow keys move between them, and Enter selects one."
        >
            <Arrowheads />
            <g id="trail">{glows}</g>
            {leader}
            <g id="shapes">{shapes}</g>
            <g id="arrows" aria-hidden="true">{arrows}</g>
            {note}
        </svg>
    }
    .into_any();
    view! {
        <div id="diagram"><Viewport>{drawing}</Viewport></div>
        <Legend has_verdict_path />
    }
    .into_any()
}

/// The hops of the chains for which the rules ask more than the owner's approval.
fn verdict_trail(review: &Review) -> impl Iterator<Item = (&StepId, &StepId)> {
    let rules = review.plan.verdict.iter().flat_map(|verdict| &verdict.rules);
    rules
        .filter(|rule| rule.requirement > Requirement::Owner)
        .flat_map(|rule| rule.path.iter().zip(rule.path.iter().skip(1)))
}
