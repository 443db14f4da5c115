//! A large drawing's steps in runs, so that a browser styles and lays out only those near the screen.
//!
//! `content-visibility` needs a box of CSS layout, and an SVG can hold one only in a `<foreignObject>`.

use leptos::prelude::*;

use super::layout::Area;

const MOST_WITHOUT_TILES: usize = 150;
const STEPS_IN_A_TILE: usize = 40;
/// A tile clips, and halos, badges and sheaves reach beyond their step.
const OVERHANG: f32 = 14.0;

/// The shapes keep their order and their coordinates.
pub fn of(shapes: Vec<AnyView>, areas: &[Area]) -> AnyView {
    if shapes.len() <= MOST_WITHOUT_TILES {
        return shapes.into_any();
    }
    let mut shapes = shapes.into_iter();
    let tiles = areas.chunks(STEPS_IN_A_TILE).map(|areas| {
        let Area { x, y, width, height } = around(areas);
        let inside: Vec<AnyView> = shapes.by_ref().take(areas.len()).collect();
        view! {
            <foreignObject class="tile" x=x y=y width=width height=height>
                <svg width=width height=height viewBox=format!("{x} {y} {width} {height}")>{inside}</svg>
            </foreignObject>
        }
    });
    tiles.collect_view().into_any()
}

fn around(areas: &[Area]) -> Area {
    let least = |edge: fn(Area) -> f32| areas.iter().copied().map(edge).fold(f32::MAX, f32::min) - OVERHANG;
    let most = |edge: fn(Area) -> f32| areas.iter().copied().map(edge).fold(f32::MIN, f32::max) + OVERHANG;
    let (x, y) = (least(|area| area.x), least(|area| area.y));
    Area { x, y, width: most(Area::right) - x, height: most(Area::bottom) - y }
}
