//! Decides which column each item is in, and which items stand on top of each other.

use std::collections::BTreeSet;

use super::{Family, Item, Link};

/// A chain of items drawn downwards in one column. Most hold a single item.
pub struct Stack {
    pub column: usize,
    pub members: Vec<usize>,
}

struct Graph {
    earlier: Vec<Vec<usize>>,
    later: Vec<Vec<usize>>,
}

/// As many columns as a laptop shows at full size.
const MOST_THAT_FIT: usize = 5;

/// A checkpoint has a column to itself, unless sharing one with the evidence makes a wide plan narrower.
pub fn stack(items: &[Item], links: &[Link]) -> Vec<Stack> {
    let roomy = stack_with(items, links, true);
    if count(&roomy) <= MOST_THAT_FIT {
        return roomy;
    }
    let tight = stack_with(items, links, false);
    if count(&tight) <= MOST_THAT_FIT + 1 && count(&tight) < count(&roomy) { tight } else { roomy }
}

pub fn count(stacks: &[Stack]) -> usize {
    stacks.iter().map(|stack| stack.column + 1).max().unwrap_or(0)
}

fn stack_with(items: &[Item], links: &[Link], checkpoints_apart: bool) -> Vec<Stack> {
    let mut graph = Graph { earlier: vec![Vec::new(); items.len()], later: vec![Vec::new(); items.len()] };
    links.iter().for_each(|link| graph.connect(link.from, link.to));
    for checkpoint in
        (0..items.len()).filter(|item| checkpoints_apart && items[*item].family == Family::Checkpoint)
    {
        graph.put_after_evidence(checkpoint);
    }

    let mut stacks: Vec<Stack> = Vec::new();
    let mut stack_of = vec![None::<usize>; items.len()];
    for item in graph.in_order() {
        let sources = || graph.earlier[item].iter().filter_map(|source| stack_of[*source]);
        let last_column = sources().map(|stack| stacks[stack].column).max();
        let nearest: BTreeSet<usize> =
            sources().filter(|stack| Some(stacks[*stack].column) == last_column).collect();
        let continues = |stack: &usize| {
            let family = items[item].family;
            nearest.len() == 1
                && matches!(family, Family::Conclusion | Family::Effect)
                && (stacks[*stack].members.last())
                    .is_some_and(|tail| items[*tail].family == family && graph.earlier[item].contains(tail))
        };
        let stack = nearest.first().copied().filter(continues).unwrap_or_else(|| {
            stacks.push(Stack { column: last_column.map_or(0, |column| column + 1), members: Vec::new() });
            stacks.len() - 1
        });
        stacks[stack].members.push(item);
        stack_of[item] = Some(stack);
    }

    // What rests on nothing moves up to the first thing that uses it.
    for item in (0..items.len()).filter(|item| graph.earlier[*item].is_empty()) {
        let users = graph.later[item].iter().filter_map(|user| stack_of[*user]);
        let first_use = users.map(|stack| stacks[stack].column).min();
        if let Some((stack, column)) = stack_of[item].zip(first_use) {
            stacks[stack].column = column.saturating_sub(1);
        }
    }
    stacks
}

impl Graph {
    fn connect(&mut self, from: usize, to: usize) {
        self.later[from].push(to);
        self.earlier[to].push(from);
    }

    /// Adds undrawn links to a checkpoint from everything else that its steps wait for.
    fn put_after_evidence(&mut self, checkpoint: usize) {
        let mut is_behind = vec![false; self.later.len()];
        let mut unvisited = vec![checkpoint];
        while let Some(item) = unvisited.pop() {
            if !std::mem::replace(&mut is_behind[item], true) {
                unvisited.extend(&self.later[item]);
            }
        }
        let evidence = self.later[checkpoint].iter().flat_map(|guarded| &self.earlier[*guarded]);
        for source in evidence.copied().filter(|source| !is_behind[*source]).collect::<BTreeSet<_>>() {
            self.connect(source, checkpoint);
        }
    }

    /// Every item after its sources. A plan has no cycles, but one would still be drawn.
    fn in_order(&self) -> Vec<usize> {
        let mut unmet: Vec<usize> = self.earlier.iter().map(Vec::len).collect();
        let mut ready: BTreeSet<usize> = (0..unmet.len()).filter(|item| unmet[*item] == 0).collect();
        let mut order = Vec::new();
        while let Some(item) = ready.pop_first() {
            order.push(item);
            for &next in &self.later[item] {
                unmet[next] -= 1;
                if unmet[next] == 0 {
                    ready.insert(next);
                }
            }
        }
        order.extend((0..unmet.len()).filter(|item| unmet[*item] > 0));
        order
    }
}
