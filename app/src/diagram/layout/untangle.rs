//! Sifting: each block in turn moves to the place in its column where the fewest links cross.

use super::rows::{Block, Tie};

/// Bounds the work, which grows with the square of a column's links.
const MOST_COMPARISONS: usize = 4_000_000;
const MOST_ROUNDS: usize = 8;

/// Where a block's links end on the left and on the right: a place in that column, and a height within it.
type Ends = [Vec<(usize, f32)>; 2];

/// Returns whether any block has moved.
pub fn sift(columns: &mut [Vec<usize>], blocks: &[Block]) -> bool {
    let mut places = vec![0; blocks.len()];
    columns.iter().for_each(|column| note_places(column, &mut places));
    let (mut comparisons_left, mut has_moved) = (MOST_COMPARISONS, false);
    for _ in 0..MOST_ROUNDS {
        let mut is_settled = true;
        for column in columns.iter_mut() {
            let links: usize =
                column.iter().map(|block| blocks[*block].left.len() + blocks[*block].right.len()).sum();
            let Some(left) = comparisons_left.checked_sub(links.max(column.len()).pow(2)) else { continue };
            comparisons_left = left;
            is_settled &= !sift_column(column, blocks, &places);
            note_places(column, &mut places);
        }
        if is_settled {
            break;
        }
        has_moved = true;
    }
    has_moved
}

fn note_places(column: &[usize], places: &mut [usize]) {
    column.iter().enumerate().for_each(|(place, block)| places[*block] = place);
}

fn sift_column(column: &mut Vec<usize>, blocks: &[Block], places: &[usize]) -> bool {
    let ends_of = |ties: &[Tie]| {
        let taut = ties.iter().filter(|tie| !tie.is_slack);
        taut.map(|tie| (places[tie.other.block], tie.other.offset)).collect()
    };
    let ends: Vec<Ends> =
        column.iter().map(|block| [&*blocks[*block].left, &blocks[*block].right].map(ends_of)).collect();
    let before = column.clone();
    for moving in &before {
        let Some(from) = column.iter().position(|block| block == moving) else { continue };
        column.remove(from);
        // Crossings at each place, beyond those at the top. Of equal places, the nearest wins.
        let (mut crossings, mut best) = (0, (0, from, 0));
        for (place, passed) in (1..).zip(column.iter()) {
            crossings += gain_below(&ends[places[*moving]], &ends[places[*passed]]);
            best = best.min((crossings, from.abs_diff(place), place));
        }
        column.insert(best.2, *moving);
    }
    *column != before
}

/// How many crossings are added when a block moves from just above another to just below it.
fn gain_below(moving: &Ends, passed: &Ends) -> isize {
    let pairs = moving.iter().zip(passed).flat_map(|(ours, theirs)| {
        ours.iter().flat_map(move |ours| theirs.iter().filter_map(move |theirs| theirs.partial_cmp(ours)))
    });
    pairs.map(|order| order as isize).sum()
}
