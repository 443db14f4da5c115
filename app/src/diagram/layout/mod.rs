//! A layered layout from left to right, which depends on the graph alone and so never moves as a plan runs.
//!
//! A general layout (`dagre`) took 9 s for 1,000 steps, and draws a chain of effects as one endless row.
//! This one stacks such chains in a column and lets long edges share lanes.

#![expect(clippy::indexing_slicing, reason = "every index is a position in a list that this module made")]

mod columns;
mod routes;
mod rows;
#[cfg(test)]
mod tests;
mod untangle;

pub const STEP_WIDTH: f32 = 180.0;
const ROW_GAP: f32 = 32.0;
const MARGIN_ACROSS: f32 = 14.0;
pub const MARGIN_DOWN: f32 = 22.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Family {
    /// Stands directly before the steps that it points at, and after all that they rest on.
    Checkpoint,
    /// Conclusions in a row stack up in one column.
    Conclusion,
    /// So do effects and waits in a row.
    Effect,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Item {
    pub height: f32,
    pub family: Family,
}

#[derive(Debug, Clone, Copy)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    /// Only links that look alike share a lane.
    pub look: u8,
    /// It goes round, instead of pulling its ends level.
    pub is_slack: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Area {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    pub fn right(self) -> f32 {
        self.x + self.width
    }

    pub fn bottom(self) -> f32 {
        self.y + self.height
    }

    pub fn centre(self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }
}

#[derive(Debug, PartialEq)]
pub struct Layout {
    pub width: f32,
    pub height: f32,
    /// One for each item.
    pub areas: Vec<Area>,
    /// An SVG path for each link.
    pub paths: Vec<String>,
}

impl Layout {
    /// Roughly how long a link's path is.
    pub fn span(&self, link: Link) -> f32 {
        let (from, to) = (self.areas[link.from], self.areas[link.to]);
        (to.x - from.x).abs() + (to.y - from.y).abs()
    }
}

pub fn lay_out(items: &[Item], links: &[Link]) -> Layout {
    let stacks = columns::stack(items, links);
    let bundles = bundle(items.len(), links);
    let rows = rows::arrange(items, links, &bundles, &stacks);
    let right = rows.areas.iter().map(|area| area.right()).fold(0.0, f32::max);
    Layout {
        width: right + MARGIN_ACROSS,
        height: rows.bottom + MARGIN_DOWN,
        paths: routes::draw(links, &bundles, &rows),
        areas: rows.areas,
    }
}

/// Links run together only with others from the same step, or to the same step, so that none is ambiguous.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bundle {
    From(usize),
    To(usize),
}

fn bundle(items: usize, links: &[Link]) -> Vec<Bundle> {
    let (mut leaving, mut arriving) = (vec![0; items], vec![0; items]);
    for link in links {
        leaving[link.from] += 1;
        arriving[link.to] += 1;
    }
    let choose = |link: &Link| match arriving[link.to] > 2 * leaving[link.from] {
        true => Bundle::To(link.to),
        false => Bundle::From(link.from),
    };
    links.iter().map(choose).collect()
}

/// Five or six columns stand close, so that the usual plan fits a laptop. Others can give their arrows room.
fn column_x(column: usize, columns: usize) -> f32 {
    let gap = if matches!(columns, 5 | 6) { 38.0 } else { 72.0 };
    MARGIN_ACROSS + column as f32 * (STEP_WIDTH + gap)
}
