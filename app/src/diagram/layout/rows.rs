//! Orders each column and sets its heights, so that links are short and seldom cross.

use std::collections::HashMap;

use super::{
    Area, Bundle, Item, Link, MARGIN_DOWN, ROW_GAP, STEP_WIDTH, column_x,
    columns::{self, Stack},
    untangle,
};

const SWEEPS: usize = 4;
const LANE_GAP: f32 = 9.0;
const LANE_CLEARANCE: f32 = ROW_GAP / 2.0;
/// Where a lane and a step want the same place, the lane gives way.
const LANE_WEIGHT: f32 = 0.001;
/// Bounds the work on a hostile graph. Links beyond it pass behind the steps.
const MOST_LANE_CROSSINGS: usize = 50_000;
/// A step with a tall fan of neighbours stays near its top, where reading starts.
const NEIGHBOURS_HEEDED: usize = 4;

pub struct Rows {
    pub areas: Vec<Area>,
    /// For each link, where it enters each column that it passes through.
    pub waypoints: Vec<Vec<(f32, f32)>>,
    pub bottom: f32,
}

/// A stack, or a lane that links take through a column.
#[derive(Default)]
pub struct Block {
    column: usize,
    y: f32,
    height: f32,
    is_lane: bool,
    pub left: Vec<Tie>,
    pub right: Vec<Tie>,
}

/// A height within a block.
#[derive(Clone, Copy)]
pub struct Port {
    pub block: usize,
    pub offset: f32,
}

pub struct Tie {
    offset: f32,
    pub other: Port,
    pub is_slack: bool,
}

/// Neighbours in a column that touch.
struct Run {
    shift: f32,
    weight: f32,
    blocks: usize,
}

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

/// Whether blocks may pass each other.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Free,
    Kept,
}

pub fn arrange(items: &[Item], links: &[Link], bundles: &[Bundle], stacks: &[Stack]) -> Rows {
    let mut blocks = Vec::new();
    let mut ports = vec![Port { block: 0, offset: 0.0 }; items.len()];
    for stack in stacks {
        let mut top = 0.0;
        for &member in &stack.members {
            ports[member] = Port { block: blocks.len(), offset: top + items[member].height / 2.0 };
            top += items[member].height + ROW_GAP;
        }
        blocks.push(Block { column: stack.column, height: top - ROW_GAP, ..Block::default() });
    }
    let lanes = thread(links, bundles, &ports, &mut blocks);
    let columns = columns::count(stacks);
    settle(&mut blocks, columns);

    let shift = MARGIN_DOWN - blocks.iter().map(|block| block.y).reduce(f32::min).unwrap_or(0.0);
    let corner = |block: usize| (column_x(blocks[block].column, columns), (blocks[block].y + shift).round());
    let area = |(item, port): (&Item, &Port)| {
        let (x, top) = corner(port.block);
        Area { x, y: top + port.offset - item.height / 2.0, width: STEP_WIDTH, height: item.height }
    };
    Rows {
        areas: items.iter().zip(&ports).map(area).collect(),
        waypoints: lanes.into_iter().map(|lanes| lanes.into_iter().map(corner).collect()).collect(),
        bottom: blocks.iter().map(|block| (block.y + shift + block.height).round()).fold(0.0, f32::max),
    }
}

/// Leads each link through the columns between its ends, and gives the lanes that it takes.
fn thread(links: &[Link], bundles: &[Bundle], ports: &[Port], blocks: &mut Vec<Block>) -> Vec<Vec<usize>> {
    let mut shared = HashMap::new();
    let mut crossings = 0;
    let mut lead = |(link, bundle): (&Link, &Bundle)| {
        let (from, to) = (ports[link.from], ports[link.to]);
        let between = blocks[from.block].column + 1..blocks[to.block].column;
        if from.block == to.block || crossings + between.len() > MOST_LANE_CROSSINGS {
            return Vec::new();
        }
        crossings += between.len();
        let lanes: Vec<usize> = between
            .map(|column| {
                *shared.entry((*bundle, link.look, column)).or_insert_with(|| {
                    blocks.push(Block { column, is_lane: true, ..Block::default() });
                    blocks.len() - 1
                })
            })
            .collect();
        let mut left = from;
        for right in lanes.iter().map(|&block| Port { block, offset: 0.0 }).chain([to]) {
            blocks[left.block].right.push(Tie { offset: left.offset, other: right, is_slack: link.is_slack });
            blocks[right.block].left.push(Tie { offset: right.offset, other: left, is_slack: link.is_slack });
            left = right;
        }
        lanes
    };
    links.iter().zip(bundles).map(&mut lead).collect()
}

fn settle(blocks: &mut [Block], columns: usize) {
    let mut columns = vec![Vec::new(); columns];
    for (index, block) in blocks.iter().enumerate() {
        columns[block.column].push(index);
    }
    sweep(&mut columns, Order::Free, blocks);
    let mut order = Order::Free;
    if untangle::sift(&mut columns, blocks) {
        order = Order::Kept;
        sweep(&mut columns, order, blocks);
    }
    // The tallest column has the least room to give, so the others finish by lining up with it.
    let height = |column: &[usize]| column.iter().map(|block| blocks[*block].height).sum::<f32>() as u32;
    let tallest = (0..columns.len()).max_by_key(|column| height(&columns[*column])).unwrap_or(0);
    columns.iter_mut().skip(tallest + 1).for_each(|column| align(column, Side::Left, order, blocks));
    columns.iter().for_each(|column| straighten_lanes(column, blocks));
}

fn sweep(columns: &mut [Vec<usize>], order: Order, blocks: &mut [Block]) {
    for _ in 0..SWEEPS {
        columns.iter_mut().for_each(|column| align(column, Side::Left, order, blocks));
        columns.iter_mut().rev().for_each(|column| align(column, Side::Right, order, blocks));
    }
}

/// Keeps a lane at the height that it had in the last column, where nothing is in the way.
fn straighten_lanes(column: &[usize], blocks: &mut [Block]) {
    for (place, &lane) in column.iter().enumerate().rev() {
        let Some(tie) = blocks[lane].left.first().filter(|_| blocks[lane].is_lane) else { continue };
        let y = blocks[tie.other.block].y + tie.other.offset;
        let above = place.checked_sub(1).map(|above| &blocks[column[above]]);
        let below = column.get(place + 1).map(|below| &blocks[*below]);
        if above.is_none_or(|above| above.y + above.height + gap(above, &blocks[lane]) <= y)
            && below.is_none_or(|below| y + gap(&blocks[lane], below) <= below.y)
        {
            blocks[lane].y = y;
        }
    }
}

/// Moves a column as near to its neighbours on one side as there is room.
fn align(column: &mut Vec<usize>, side: Side, order: Order, blocks: &mut [Block]) {
    let mut wishes: Vec<(usize, f32)> =
        column.iter().map(|&block| (block, wish(block, side, blocks))).collect();
    let middle = |(block, top): &(usize, f32)| top + blocks[*block].height / 2.0;
    if order == Order::Free {
        wishes.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
        *column = wishes.iter().map(|(block, _)| *block).collect();
    }

    // Blocks that would collide move as one run, to the mean of their wishes.
    let mut packed = Vec::new();
    let mut runs: Vec<Run> = Vec::new();
    let mut above: Option<(&Block, f32)> = None;
    for &(block, wish) in &wishes {
        let block = &blocks[block];
        let top = above.map_or(0.0, |(above, top)| top + above.height + gap(above, block));
        above = Some((block, top));
        packed.push(top);
        let mut run =
            Run { shift: wish - top, weight: if block.is_lane { LANE_WEIGHT } else { 1.0 }, blocks: 1 };
        while let Some(earlier) = runs.pop_if(|earlier| earlier.shift > run.shift) {
            let weight = earlier.weight + run.weight;
            let shift = (earlier.shift * earlier.weight + run.shift * run.weight) / weight;
            run = Run { shift, weight, blocks: earlier.blocks + run.blocks };
        }
        runs.push(run);
    }
    let shifts = runs.into_iter().flat_map(|run| std::iter::repeat_n(run.shift, run.blocks));
    for ((block, top), shift) in column.iter().zip(packed).zip(shifts) {
        blocks[*block].y = top + shift;
    }
}

fn wish(block: usize, side: Side, blocks: &[Block]) -> f32 {
    let block = &blocks[block];
    let ties = match side {
        Side::Left => &block.left,
        Side::Right => &block.right,
    };
    let are_all_slack = ties.iter().all(|tie| tie.is_slack);
    let heeded = ties.iter().filter(|tie| are_all_slack || !tie.is_slack);
    let mut ends: Vec<(f32, f32)> =
        heeded.map(|tie| (blocks[tie.other.block].y + tie.other.offset, tie.offset)).collect();
    ends.sort_by(|a, b| (a.0 + a.1).total_cmp(&(b.0 + b.1)));
    ends.dedup();
    if ends.len() > 2 * NEIGHBOURS_HEEDED {
        ends.truncate(NEIGHBOURS_HEEDED);
    }
    match ends.len() {
        0 => block.y,
        count => ends.iter().map(|(theirs, ours)| theirs - ours).sum::<f32>() / count as f32,
    }
}

fn gap(above: &Block, below: &Block) -> f32 {
    match (above.is_lane, below.is_lane) {
        (true, true) => LANE_GAP,
        (false, false) => ROW_GAP,
        _ => LANE_CLEARANCE,
    }
}
