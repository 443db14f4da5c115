//! Draws each link as an SVG path.

use std::fmt::Write;

use super::{Area, Bundle, Link, ROW_GAP, STEP_WIDTH, rows::Rows};

/// Room for the arrowhead, which is drawn beyond the path's end.
const ARROW: f32 = 7.0;
const PORT_GAP: f32 = 11.0;
/// More arrows than this into one step meet in one head.
const MOST_PORTS: usize = 5;
/// A steeper link runs along the gap between the columns, where many merge into one tidy trunk.
const STEEP: f32 = 84.0;
const CORNER: f32 = 10.0;
/// Where trunks may run, from -1 at the left of the gap to 1 at its right.
const TRACKS: [f32; 5] = [0.2, 0.8, -0.4, 0.5, -0.1];

type Point = (f32, f32);

pub fn draw(links: &[Link], bundles: &[Bundle], rows: &Rows) -> Vec<String> {
    let offsets = arrival_offsets(links, rows);
    let draw = |(index, link): (usize, &Link)| {
        let (from, to) = (rows.areas[link.from], rows.areas[link.to]);
        if from.x == to.x {
            return downwards(from, to, offsets[index]);
        }
        // Slack links keep a trunk of their own, where a solid one would hide their dashes.
        let (Bundle::From(step) | Bundle::To(step)) = bundles[index];
        let track = if link.is_slack { -1.0 } else { TRACKS[step % TRACKS.len()] };
        across(from, &rows.waypoints[index], to, offsets[index], track)
    };
    links.iter().enumerate().map(draw).collect()
}

/// Spreads the arrows that reach one side of a step, in the order in which they come.
fn arrival_offsets(links: &[Link], rows: &Rows) -> Vec<f32> {
    let mut sides = vec![[Vec::new(), Vec::new()]; rows.areas.len()];
    for (index, link) in links.iter().enumerate() {
        let (from, to) = (rows.areas[link.from], rows.areas[link.to]);
        let height = rows.waypoints[index].last().map_or(from.centre().1, |(_, y)| *y);
        sides[link.to][usize::from(from.x == to.x)].push((height, index));
    }
    let mut offsets = vec![0.0; links.len()];
    for side in sides.iter_mut().flatten().filter(|side| side.len() <= MOST_PORTS) {
        side.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (place, (_, link)) in side.iter().enumerate() {
            offsets[*link] = (place as f32 - (side.len() - 1) as f32 / 2.0) * PORT_GAP;
        }
    }
    offsets
}

fn downwards(from: Area, to: Area, offset: f32) -> String {
    if (to.y - from.bottom() - ROW_GAP).abs() < 1.0 {
        let x = from.x + STEP_WIDTH / 3.0 + offset;
        return format!("M{x:.0} {:.0}V{:.0}", from.bottom(), to.y - ARROW);
    }
    let (x, start, end) = (from.right(), from.centre().1 + PORT_GAP, to.centre().1 - 2.0 * PORT_GAP);
    format!("M{x:.0} {start:.0}h8q6 0 6 6V{:.0}q0 6 -6 6h-1", end - 6.0)
}

fn across(from: Area, waypoints: &[Point], to: Area, offset: f32, track: f32) -> String {
    let mut at = (from.right(), from.centre().1);
    let mut path = format!("M{:.0} {:.0}", at.0, at.1);
    for &(x, y) in waypoints {
        if y != at.1 {
            _ = write!(path, "H{:.0}", at.0);
            bend(&mut path, at, (x, y), track);
        }
        at = (x + STEP_WIDTH, y);
    }
    _ = write!(path, "H{:.0}", at.0);
    bend(&mut path, at, (to.x - ARROW - 1.0, to.centre().1 + offset), track);
    path + "h1"
}

fn bend(path: &mut String, (from_x, from_y): Point, (x, y): Point, track: f32) {
    let middle = from_x.midpoint(x);
    _ = if (y - from_y).abs() > STEEP {
        let turn = CORNER.copysign(y - from_y);
        let (before, last) = (middle - CORNER + track * (middle - CORNER - from_x), y - turn);
        write!(path, "H{before:.0}q{CORNER} 0 {CORNER} {turn}V{last:.0}q0 {turn} {CORNER} {turn}H{x:.0}")
    } else {
        write!(path, "C{middle:.0} {from_y:.0} {middle:.0} {y:.0} {x:.0} {y:.0}")
    };
}
