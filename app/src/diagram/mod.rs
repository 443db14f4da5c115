//! A plan as an SVG drawing, complete as the server sends it.

mod callout;
mod edge;
mod fold;
pub mod layout;
mod step;
mod text;
mod tiles;

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::{
    ids::StepId,
    view::{EdgeView, Review, StepView},
    vocabulary::Requirement,
};
use leptos::prelude::*;

use self::{
    callout::Callout,
    edge::{Arrowheads, Legend},
    fold::Folded,
    layout::{Area, Layout, Link, MARGIN_DOWN},
};
use crate::{islands::Viewport, links::PlanLinks, upstream, words};

/// A wider drawing scrolls, since shrinking it to fit would make it hard to read.
const WIDEST_THAT_SHRINKS: f32 = 1300.0;
/// A browser works out every dash of a line, on screen or not, and a thousand long ones freeze it.
const LONGEST_DASHED: f32 = 3000.0;

pub fn diagram(review: &Review, selected: Option<&StepId>) -> AnyView {
    let folded = Folded::new(review);
    let scene = Scene::new(review, &folded, selected.map(|step| folded.drawn_as(step)));
    let (drawing, has_verdict_path) = (scene.drawing(), !scene.trail.is_empty());
    view! {
        <div id="diagram"><Viewport>{drawing}</Viewport></div>
        <Legend has_verdict_path />
    }
    .into_any()
}

struct Arrow<'a> {
    edge: &'a EdgeView,
    from: &'a StepView,
    to: &'a StepView,
    link: Link,
}

/// What is drawn, where, and what stands out.
struct Scene<'a> {
    review: &'a Review,
    steps: &'a [StepView],
    arrows: Vec<Arrow<'a>>,
    layout: Layout,
    selected: Option<&'a StepId>,
    /// The selected step, and all that feeds it.
    lit: Option<BTreeSet<&'a str>>,
    trail: HashSet<(&'a StepId, &'a StepId)>,
}

impl<'a> Scene<'a> {
    fn new(review: &'a Review, folded: &'a Folded<'a>, selected: Option<&'a StepId>) -> Self {
        let steps = &folded.steps;
        let places: HashMap<&StepId, (usize, &StepView)> =
            steps.iter().enumerate().map(|(place, step)| (&step.id, (place, step))).collect();
        let arrow = |edge: &'a EdgeView| {
            let (&(start, from), &(end, to)) = (places.get(&edge.from)?, places.get(&edge.to)?);
            let link = Link { from: start, to: end, look: edge::look(edge), is_slack: edge.assumed };
            Some(Arrow { edge, from, to, link })
        };
        let arrows: Vec<Arrow> = edge::worth_drawing(&folded.edges).filter_map(arrow).collect();
        let links: Vec<Link> = arrows.iter().map(|arrow| arrow.link).collect();
        let layout = layout::lay_out(&steps.iter().map(step::measure).collect::<Vec<_>>(), &links);
        let ends = arrows.iter().map(|arrow| (arrow.edge.from.as_str(), arrow.edge.to.as_str()));
        let lit = selected.map(|step| upstream::of(step.as_str(), ends));
        let trail =
            verdict_trail(review).map(|(from, to)| (folded.drawn_as(from), folded.drawn_as(to))).collect();
        Self { review, steps, arrows, layout, selected, lit, trail }
    }

    fn lighting(&self, step: &StepId) -> &'static str {
        match &self.lit {
            Some(lit) if lit.contains(step.as_str()) => "lit",
            Some(_) => "dim",
            None => "",
        }
    }

    fn placed(&self) -> impl Iterator<Item = (&StepView, Area)> {
        self.steps.iter().zip(self.layout.areas.iter().copied())
    }

    fn shapes(&self) -> AnyView {
        let plan = PlanLinks::to(&self.review.plan);
        let on_trail: HashSet<&StepId> = self.trail.iter().flat_map(|(from, to)| [*from, *to]).collect();
        let shapes = self.placed().map(|(step, area)| {
            let trail = if on_trail.contains(&step.id) { " on-trail" } else { "" };
            let emphasis = format!("{}{trail}", self.lighting(&step.id));
            let is_selected = self.selected == Some(&step.id);
            let is_fold = self.review.folds.iter().any(|fold| fold.id == step.id);
            step::shape(step, area, plan.step(&step.id), &emphasis, is_selected, is_fold)
        });
        tiles::of(shapes.collect(), &self.layout.areas)
    }

    /// The glows under the arrows of the verdict's trail, and the arrows.
    fn lines(&self) -> (Vec<AnyView>, Vec<AnyView>) {
        let (mut glows, mut arrows) = (Vec::new(), Vec::new());
        for (Arrow { edge, from, to, link }, path) in self.arrows.iter().zip(&self.layout.paths) {
            if self.trail.contains(&(&edge.from, &edge.to)) {
                glows.push(view! { <path class="edge trail" d=path.clone() /> }.into_any());
            }
            let meaning = format!("“{}” {} “{}”", to.title, words::reliance(edge).to_lowercase(), from.title);
            let far = if self.layout.span(*link) > LONGEST_DASHED { " far" } else { "" };
            arrows.push(edge::arrow(
                edge,
                path.clone(),
                &format!("{}{far}", self.lighting(&edge.to)),
                meaning,
            ));
        }
        (glows, arrows)
    }

    fn drawing(&self) -> AnyView {
        let layout = &self.layout;
        let callout =
            self.placed().find_map(|(step, area)| Some(Callout::beside(area, step.stop.as_ref()?, layout)));
        let top = callout.as_ref().map_or(0.0, |note| note.area.y - MARGIN_DOWN / 2.0).min(0.0);
        let bottom =
            callout.as_ref().map_or(0.0, |note| note.area.bottom() + MARGIN_DOWN / 2.0).max(layout.height);
        let (width, height) = (layout.width.ceil(), (bottom - top).ceil());
        let (leader, note) = callout.map(|callout| (callout.leader(), callout.note())).unzip();
        let (glows, arrows) = self.lines();
        view! {
            <svg
                id="drawing"
                class=if width <= WIDEST_THAT_SHRINKS { "drawing shrinks" } else { "drawing" }
                width=width
                height=height
                viewBox=format!("0 {top} {width} {height}")
                role="group"
                aria-label="The plan’s steps. Arrow keys move between them, and Enter selects one."
            >
                <Arrowheads />
                <g id="trail">{glows}</g>
                {leader}
                <g id="shapes">{self.shapes()}</g>
                <g id="arrows" aria-hidden="true">{arrows}</g>
                {note}
            </svg>
        }
        .into_any()
    }
}

/// The hops of the chains for which the rules ask more than the owner's approval.
fn verdict_trail(review: &Review) -> impl Iterator<Item = (&StepId, &StepId)> {
    let rules = review.plan.verdict.iter().flat_map(|verdict| &verdict.rules);
    rules
        .filter(|rule| rule.requirement > Requirement::Owner)
        .flat_map(|rule| rule.path.iter().zip(rule.path.iter().skip(1)))
}
