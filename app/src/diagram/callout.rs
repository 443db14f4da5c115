//! Why a plan stopped, written beside the step where it did. It takes a free spot, and moves no step.

use leptos::prelude::*;

use super::{
    layout::{Area, Layout},
    text,
};

const WIDTH: f32 = 300.0;
const PADDING: f32 = 11.0;
const LEADING: f32 = 16.0;
const CLEARANCE: f32 = 12.0;
const SEARCH_STEP: f32 = 12.0;
const SEARCH_STEPS: i8 = 28;

pub struct Callout {
    pub area: Area,
    step: Area,
    lines: Vec<String>,
}

impl Callout {
    pub fn beside(step: Area, sentence: &str, layout: &Layout) -> Self {
        let width = WIDTH.min(layout.width - 8.0);
        let lines = text::wrap(sentence, width - 2.0 * PADDING, 12.0, 6);
        let height = lines.len() as f32 * LEADING + 2.0 * PADDING - 2.0;
        let (step_x, step_y) = step.centre();
        let reach = f32::from(SEARCH_STEPS) * SEARCH_STEP + WIDTH;
        let near: Vec<Area> =
            layout.areas.iter().copied().filter(|area| (area.y - step.y).abs() < reach).collect();

        let spot = |right: i8, down: i8| {
            let x = step_x - width / 2.0 + f32::from(right) * SEARCH_STEP;
            let y = step_y - height / 2.0 + f32::from(down) * SEARCH_STEP;
            Area { x: x.min(layout.width - width - 4.0).max(4.0).round(), y: y.round(), width, height }
        };
        let is_free = |spot: &Area| {
            let with_room = Area {
                x: spot.x - CLEARANCE,
                y: spot.y - CLEARANCE,
                width: width + 2.0 * CLEARANCE,
                height: height + 2.0 * CLEARANCE,
            };
            !near.iter().any(|area| area.overlaps(with_room))
        };
        // A note on the far side of another step would seem to be about that one.
        let is_in_sight = |spot: &Area| {
            let (x, y) = spot.centre();
            (1..10_u8).map(|tenths| f32::from(tenths) / 10.0).all(|share| {
                let (x, y) = (step_x + (x - step_x) * share, step_y + (y - step_y) * share);
                let point = Area { x, y, width: 0.0, height: 0.0 };
                !near.iter().any(|area| *area != step && area.overlaps(point))
            })
        };
        let distance = |spot: &Area| ((spot.centre().0 - step_x) / 2.0).hypot(spot.centre().1 - step_y);
        let range = || -SEARCH_STEPS..=SEARCH_STEPS;
        let area = range()
            .flat_map(|right| range().map(move |down| spot(right, down)))
            .filter(|spot| is_free(spot) && is_in_sight(spot))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(Area { y: step.bottom() + CLEARANCE, ..spot(0, 0) });
        Self { area, step, lines }
    }

    /// Drawn under the steps, so that it seems to start at the border.
    pub fn leader(&self) -> AnyView {
        let ((from_x, from_y), (x, y)) = (self.step.centre(), self.area.centre());
        view! { <path id="stop-leader" class="leader" d=format!("M{from_x} {from_y} {x} {y}") /> }.into_any()
    }

    pub fn note(self) -> AnyView {
        let Area { x, y, width, height } = self.area;
        let lines = self.lines.into_iter().zip(1_u8..).map(|(line, number)| {
            view! { <text x=x + PADDING y=y + PADDING - 5.0 + LEADING * f32::from(number)>{line + " "}</text> }
        });
        view! {
            <g id="stop-callout" class="callout">
                <rect x=x y=y width=width height=height rx="8" />
                {lines.collect_view()}
            </g>
        }
        .into_any()
    }
}
