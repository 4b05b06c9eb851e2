//! A numbered snapshot of a function's control flow, for dataflow over plain vectors.
//!
//! Only reachable blocks are numbered, in reverse post-order, so the entry is block 0 and a block
//! comes before its successors except along back edges.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Function, Opcode};

/// The reachable blocks of a function and the edges between them.
pub struct Cfg<'ir> {
    blocks: Vec<Block<'ir>>,
    numbers: FxHashMap<Block<'ir>, usize>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

impl<'ir> Cfg<'ir> {
    /// Numbers the blocks of a function that has a body.
    pub fn of(function: Function<'ir>) -> Self {
        let mut blocks = post_order(function.entry());
        blocks.reverse();
        let numbers: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let successors: Vec<Vec<usize>> = blocks
            .iter()
            .map(|block| block.successors().map(|successor| numbers[&successor]).collect())
            .collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        Self { blocks, numbers, successors, predecessors }
    }

    /// The blocks, in the order of their numbers.
    pub fn blocks(&self) -> &[Block<'ir>] {
        &self.blocks
    }

    /// The number of a block, or `None` if it is unreachable.
    pub fn number(&self, block: Block<'ir>) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    /// One entry for each outgoing edge.
    pub fn successors(&self, number: usize) -> &[usize] {
        &self.successors[number]
    }

    /// One entry for each incoming edge from a reachable block.
    pub fn predecessors(&self, number: usize) -> &[usize] {
        &self.predecessors[number]
    }

    /// For each block, whether every path from it ends in `unreachable`, as after a throw. In a
    /// function that always ends so, no block is singled out.
    pub fn throwing(&self) -> Vec<bool> {
        let mut doomed = vec![false; self.blocks.len()];
        // A block's successors are decided before it, except along back edges, which doom nothing.
        for (number, block) in self.blocks.iter().enumerate().rev() {
            doomed[number] = match self.successors(number) {
                [] => block.terminator().opcode() == Opcode::Unreachable,
                successors => successors.iter().all(|&successor| doomed[successor]),
            };
        }
        if doomed[0] {
            doomed.fill(false);
        }
        doomed
    }

    /// The blocks that are not [`Cfg::throwing`].
    pub fn ordinary_blocks(&self) -> impl Iterator<Item = Block<'ir>> {
        let marked = self.blocks.iter().zip(self.throwing());
        marked.filter(|&(_, throws)| !throws).map(|(&block, _)| block)
    }
}

fn post_order(entry: Block<'_>) -> Vec<Block<'_>> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([entry]);
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.find(|&successor| seen.insert(successor)) {
            Some(next) => path.push((next, next.successors())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order
}
