//! A function's control flow, cut at its safepoints, and the liveness of values in it.
//!
//! A *stretch* is a run of instructions in one block that a safepoint can only end. A *resumption*
//! is a stretch that control enters from a safepoint: the rest of the block after a call, or the
//! start of either target of an invoke. A pointer keeps its address throughout a stretch, and must
//! be relocated at just those resumptions that it is live into.
//!
//! Liveness is found for one value at a time, by walking back from its uses to its definition, so
//! it costs as much as the live ranges are long, and not blocks times values.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::{Block, Call, Function, Inst, Use, Value};

/// A stretch, numbered in layout order. The function starts in stretch 0.
pub type Stretch = u32;

/// Where an instruction is. Positions are ordered as the instructions are laid out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Position {
    pub stretch: Stretch,
    order: u32,
}

/// A call at which objects may move.
#[derive(Clone, Copy)]
pub struct Safepoint<'ir> {
    pub call: Call<'ir>,
    /// The stretch that the call ends.
    pub before: Stretch,
    /// The resumption that it returns to.
    pub after: Stretch,
    /// The resumption that an invoke unwinds to.
    pub unwind: Option<Stretch>,
}

struct Facts<'ir> {
    block: Block<'ir>,
    /// A range of `Stretches::predecessors`.
    predecessors: Range<u32>,
    is_resumption: bool,
    /// An index into `Stretches::safepoints`.
    ended_by: Option<u32>,
}

/// The stretches of a function.
pub struct Stretches<'ir> {
    facts: Vec<Facts<'ir>>,
    predecessors: Vec<Stretch>,
    safepoints: Vec<Safepoint<'ir>>,
    positions: FxHashMap<Inst<'ir>, Position>,
}

impl<'ir> Stretches<'ir> {
    /// Cuts a function at `calls`, which are in layout order. Every block must be reachable, and
    /// each target of an invoke among them must have no other predecessor.
    pub fn of(function: Function<'ir>, calls: &[Call<'ir>]) -> Self {
        let mut stretches = Self {
            facts: Vec::new(),
            predecessors: Vec::new(),
            safepoints: Vec::with_capacity(calls.len()),
            positions: FxHashMap::default(),
        };
        let (mut starts, mut jumps) = (FxHashMap::default(), Vec::new());
        for block in function.blocks() {
            starts.insert(block, stretches.count() as Stretch);
            let last = stretches.cut(block, calls);
            jumps.extend(block.successors().map(|target| (last, target)));
        }
        assert!(stretches.safepoints.len() == calls.len());
        let jumps = jumps.into_iter().map(|(from, target)| (from, starts[&target]));
        stretches.link(jumps.collect());
        stretches
    }

    /// Adds the stretches of one block, and returns the last.
    fn cut(&mut self, block: Block<'ir>, calls: &[Call<'ir>]) -> Stretch {
        let mut stretch = self.open(block);
        for (inst, order) in block.insts().zip(0..) {
            self.positions.insert(inst, Position { stretch, order });
            let index = self.safepoints.len();
            let Some(&call) = calls.get(index).filter(|call| call.inst() == inst) else { continue };
            self.facts[stretch as usize].ended_by = Some(index as u32);
            let before = stretch;
            if !inst.is_terminator() {
                stretch = self.open(block);
            }
            self.safepoints.push(Safepoint { call, before, after: stretch, unwind: None });
        }
        stretch
    }

    fn open(&mut self, block: Block<'ir>) -> Stretch {
        self.facts.push(Facts { block, predecessors: 0..0, is_resumption: false, ended_by: None });
        self.facts.len() as Stretch - 1
    }

    /// Adds the edges and marks the resumptions. `edges` has those between blocks, in order.
    fn link(&mut self, mut edges: Vec<(Stretch, Stretch)>) {
        for targets in edges.chunk_by(|a, b| a.0 == b.0) {
            if let Some(index) = self.facts[targets[0].0 as usize].ended_by {
                let invoke = &mut self.safepoints[index as usize];
                (invoke.after, invoke.unwind) = (targets[0].1, Some(targets[1].1));
            }
        }
        let calls = self.safepoints.iter().filter(|safepoint| safepoint.unwind.is_none());
        edges.extend(calls.map(|call| (call.before, call.after)));
        edges.sort_by_key(|&(_, to)| to);
        for entries in edges.chunk_by(|a, b| a.1 == b.1) {
            let start = self.predecessors.len() as u32;
            self.predecessors.extend(entries.iter().map(|&(from, _)| from));
            self.facts[entries[0].1 as usize].predecessors = start..self.predecessors.len() as u32;
        }
        for safepoint in &self.safepoints {
            for stretch in std::iter::once(safepoint.after).chain(safepoint.unwind) {
                let facts = &mut self.facts[stretch as usize];
                assert!(facts.predecessors.len() == 1, "an invoke shares its target");
                facts.is_resumption = true;
            }
        }
    }

    pub fn count(&self) -> usize {
        self.facts.len()
    }

    pub fn inst_count(&self) -> usize {
        self.positions.len()
    }

    pub fn safepoints(&self) -> &[Safepoint<'ir>] {
        &self.safepoints
    }

    pub fn block(&self, stretch: Stretch) -> Block<'ir> {
        self.facts[stretch as usize].block
    }

    /// One entry for each incoming edge.
    pub fn predecessors(&self, stretch: Stretch) -> &[Stretch] {
        let range = &self.facts[stretch as usize].predecessors;
        &self.predecessors[range.start as usize..range.end as usize]
    }

    pub fn is_resumption(&self, stretch: Stretch) -> bool {
        self.facts[stretch as usize].is_resumption
    }

    pub fn position(&self, inst: Inst<'ir>) -> Position {
        self.positions[&inst]
    }

    /// Records an instruction that was inserted just before `neighbour`.
    pub fn record(&mut self, inserted: Inst<'ir>, neighbour: Inst<'ir>) {
        self.positions.insert(inserted, self.position(neighbour));
    }

    /// The safepoint that `inst` is, if it is one.
    pub fn as_safepoint(&self, inst: Inst<'ir>) -> Option<&Safepoint<'ir>> {
        inst.as_call()?;
        let index = self.facts[self.position(inst).stretch as usize].ended_by?;
        Some(&self.safepoints[index as usize]).filter(|safepoint| safepoint.call.inst() == inst)
    }

    /// Where an instruction or a parameter gets its value. A safepoint's result comes after it.
    pub fn definition(&self, value: Value<'ir>) -> Stretch {
        let Some(inst) = value.as_inst() else { return 0 };
        self.as_safepoint(inst).map_or_else(|| self.position(inst).stretch, |found| found.after)
    }
}

/// The instruction at which an operand is read. A phi reads at the end of its predecessor.
pub fn reader(edge: Use<'_>) -> Inst<'_> {
    let user = edge.user.as_inst().expect("only instructions use a local value");
    user.as_phi().map_or(user, |phi| phi.incoming_block(edge.index).terminator())
}

/// Finds the resumptions that values are live into.
pub struct Liveness<'a, 'ir> {
    stretches: &'a Stretches<'ir>,
    /// For each stretch, the last query that visited it.
    visited: Vec<u32>,
    query: u32,
    pending: Vec<Stretch>,
    steps: usize,
}

impl<'a, 'ir> Liveness<'a, 'ir> {
    pub fn new(stretches: &'a Stretches<'ir>) -> Self {
        Self {
            stretches,
            visited: vec![0; stretches.count()],
            query: 0,
            pending: Vec::new(),
            steps: 0,
        }
    }

    /// How many edges and uses all the queries have followed.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The resumptions on the paths from the definition of a value to the stretches that need it.
    pub fn resumptions(
        &mut self,
        definition: Stretch,
        needed_in: impl IntoIterator<Item = Stretch>,
    ) -> Vec<Stretch> {
        self.query += 1;
        self.visited[definition as usize] = self.query;
        self.pending.extend(needed_in);
        let mut found = Vec::new();
        while let Some(stretch) = self.pending.pop() {
            self.steps += 1;
            if std::mem::replace(&mut self.visited[stretch as usize], self.query) != self.query {
                found.extend(self.stretches.is_resumption(stretch).then_some(stretch));
                self.pending.extend(self.stretches.predecessors(stretch));
            }
        }
        found
    }
}
