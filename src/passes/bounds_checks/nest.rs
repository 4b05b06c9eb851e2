//! A loop nest as the pass sees it: its blocks in order, its checks, and what writes memory in it.
//!
//! # What may resize an array
//!
//! A store or a call can, and so can anything that runs at a safepoint: a finalizer, or another task.
//! LLVM's attributes do not show the latter, for an allocation "only touches inaccessible memory".
//! So a nest with any call that may collect is declined, whatever its attributes say. The copy of a
//! nest thus has no safepoint that it could lose, and is no longer than the original. Cancellation's
//! polls are the one exception, which `strips` deals with.
//!
//! Another thread that resizes an array without synchronising is a data race, in stock Julia too. A
//! fence, or an ordered atomic access other than a release store, counts as a write to all memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use super::casts::{ASSUME, may_cast};
use crate::analysis::cfg::Cfg;
use crate::analysis::loop_facts::may_collect;
use crate::ir::{
    Analyses, Attribute, Block, Call, Dominators, Function, Inst, Loop, Loops, Opcode, Operation,
    Place, Value,
};
use crate::passes::cancellation::polls;

const PARALLEL: [&str; 2] = ["llvm.access.group", "llvm.mem.parallel_loop_access"];

/// The most instructions in a nest that is copied.
pub const MAX_NEST: usize = 3000;

/// What all the nests of a function share.
pub struct Flow<'a, 'ir> {
    pub analyses: &'a Analyses<'ir>,
    pub loops: Loops<'a, 'ir>,
    pub dominators: Dominators<'a, 'ir>,
    cfg: Cfg<'ir>,
    throwing: Vec<bool>,
}

/// A branch that the copy would like never to take one way.
#[derive(Clone, Copy)]
pub struct Check<'ir> {
    pub branch: Inst<'ir>,
    /// The value of the condition with which the loop goes on.
    pub passes_if: bool,
    pub kind: CheckKind,
}

/// The kind decides only what is worth trying. Each check that goes is proved in the same way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckKind {
    Bounds,
    /// It throws something else.
    Other,
    /// It leads to the call that a `StepRange` makes if its length overflows.
    Detour,
}

impl<'ir> Check<'ir> {
    pub fn condition(self) -> Value<'ir> {
        self.branch.operand(0)
    }

    pub fn onward(self) -> Block<'ir> {
        successor(self.branch, self.passes_if)
    }
}

/// Where a conditional branch goes if its condition has this value.
pub fn successor<'ir>(branch: Inst<'ir>, value: bool) -> Block<'ir> {
    branch.block().successors().nth(usize::from(!value)).expect("it has two")
}

/// The comparisons and other parts of a condition that must all have the values given with them for
/// the condition to have `value`, and that are enough for it.
pub fn conjuncts(condition: Value<'_>, value: bool) -> Vec<(Value<'_>, bool)> {
    let (mut found, mut pending) = (Vec::new(), vec![(condition, value)]);
    for _ in 0..64 {
        let Some((part, value)) = pending.pop() else { break };
        match (part.operation(), value) {
            (Operation::Both(a, b), true) | (Operation::Either(a, b), false) => {
                pending.extend([(b, value), (a, value)]);
            }
            (Operation::Not(inner), _) => pending.push((inner, !value)),
            _ => found.push((part, value)),
        }
    }
    found.extend(pending.into_iter().rev());
    found
}

/// Whether the block throws a `BoundsError`, or makes one.
pub fn reports_bounds(block: Block<'_>) -> bool {
    const REPORTERS: [&str; 3] = ["throw_boundserror", "BoundsError", "bounds_error"];
    block.insts().any(|inst| is_call_to(inst, &REPORTERS))
}

fn is_call_to(inst: Inst<'_>, words: &[&str]) -> bool {
    inst.as_call().and_then(callee_name).is_some_and(|name| words.iter().any(|w| name.contains(w)))
}

/// A package's image calls code of another image through a global, which is named after that code.
pub fn callee_name(call: Call<'_>) -> Option<String> {
    let load = call.target().as_inst().filter(|inst| inst.opcode() == Opcode::Load);
    match load.map(|load| load.operand(0)) {
        Some(slot) => slot.is_global_variable().then(|| slot.name()),
        None => call.callee().filter(|callee| !callee.is_intrinsic()).map(|callee| callee.name()),
    }
}

impl<'a, 'ir> Flow<'a, 'ir> {
    pub fn of(function: Function<'ir>, analyses: &'a Analyses<'ir>) -> Self {
        let (loops, dominators) = (analyses.loops(function), analyses.dominators(function));
        let cfg = Cfg::of(function);
        Self { analyses, loops, dominators, throwing: cfg.throwing(), cfg }
    }

    /// Grows along every edge of a nest but the back edges.
    pub fn order(&self, block: Block<'ir>) -> usize {
        self.cfg.number(block).unwrap_or(usize::MAX)
    }

    /// The check that ends a block of a loop.
    pub fn check_of(&self, block: Block<'ir>) -> Option<Check<'ir>> {
        let branch = Some(block.terminator()).filter(|end| end.is_conditional_branch())?;
        let throws = |to: Block<'ir>| self.cfg.number(to).is_some_and(|at| self.throwing[at]);
        let kind_of = |to: Block<'ir>| {
            let mut path = std::iter::successors(Some(to), |at| at.successors().next()).take(4);
            if throws(to) {
                Some(if path.any(reports_bounds) { CheckKind::Bounds } else { CheckKind::Other })
            } else {
                let is_detour = to.insts().any(|inst| is_call_to(inst, &["overflow_case"]));
                is_detour.then_some(CheckKind::Detour)
            }
        };
        match (kind_of(successor(branch, true)), kind_of(successor(branch, false))) {
            (None, Some(kind)) => Some(Check { branch, passes_if: true, kind }),
            (Some(kind), None) => Some(Check { branch, passes_if: false, kind }),
            _ => None,
        }
    }

    /// Whether the block is in no loop that `inner` is not in, so that its values may be used there.
    pub fn encloses(&self, block: Block<'ir>, inner: Block<'ir>) -> bool {
        self.loops.innermost_of(block).is_none_or(|the_loop| the_loop.contains(inner))
    }
}

pub struct Nest<'a, 'ir> {
    pub flow: &'a Flow<'a, 'ir>,
    pub root: Loop<'a, 'ir>,
    pub preheader: Block<'ir>,
    /// The blocks that run if no detour is taken, in order.
    pub blocks: Vec<Block<'ir>>,
    pub checks: FxHashMap<Block<'ir>, Check<'ir>>,
    pub writers: Vec<Inst<'ir>>,
    /// Cancellation's markers.
    pub polls: Vec<Inst<'ir>>,
    pub size: usize,
    live: FxHashSet<Block<'ir>>,
    /// Whether a cast or an `llvm.assume` may stand where a type test would be.
    pub has_unchecked_types: bool,
}

impl<'a, 'ir> Nest<'a, 'ir> {
    pub fn of(flow: &'a Flow<'a, 'ir>, root: Loop<'a, 'ir>) -> Result<Self, Obstacle<'ir>> {
        let size = root.insts().take(MAX_NEST + 1).count();
        if size > MAX_NEST {
            return Err(Obstacle::Budget);
        }
        let mut nest = Self {
            flow,
            root,
            preheader: root.preheader().ok_or(Obstacle::Shape)?,
            blocks: Vec::new(),
            checks: FxHashMap::default(),
            writers: Vec::new(),
            polls: Vec::new(),
            size,
            live: FxHashSet::from_iter([root.header()]),
            has_unchecked_types: may_cast(root.header().function()),
        };
        let mut blocks = root.blocks();
        blocks.sort_by_cached_key(|&block| flow.order(block));
        for block in blocks {
            nest.ensure_copyable(block)?;
            if nest.live.contains(&block) {
                nest.add(block)?;
            }
        }
        Ok(nest)
    }

    /// A token cannot pass through the phi that would join the nest and its copy. And the proofs take
    /// each cycle to be a loop with a header.
    fn ensure_copyable(&self, block: Block<'ir>) -> Result<(), Obstacle<'ir>> {
        let leaves = |inst: Inst<'ir>| inst.users().any(|user| !self.root.contains(user.block()));
        if block.insts().any(|inst| inst.ty().is_token() && leaves(inst)) {
            return Err(Obstacle::Token);
        }
        let is_regular = |to: Block<'ir>| {
            self.flow.order(to) > self.flow.order(block)
                || self.flow.dominators.dominates(to, block)
        };
        let is_branch = matches!(block.terminator().opcode(), Opcode::Br | Opcode::Switch);
        let mut inside = block.successors().filter(|&to| self.root.contains(to));
        if is_branch && inside.all(is_regular) { Ok(()) } else { Err(Obstacle::Shape) }
    }

    fn add(&mut self, block: Block<'ir>) -> Result<(), Obstacle<'ir>> {
        block.insts().try_for_each(|inst| self.classify(inst))?;
        self.blocks.push(block);
        self.checks.extend(self.flow.check_of(block).map(|check| (block, check)));
        let onward = self.successors(block).into_iter().filter(|&to| self.root.contains(to));
        self.live.extend(onward.collect::<Vec<_>>());
        Ok(())
    }

    fn classify(&mut self, inst: Inst<'ir>) -> Result<(), Obstacle<'ir>> {
        let must_stay_single = |call: Call<'ir>| {
            ["noduplicate", "convergent", "returns_twice"]
                .iter()
                .any(|name| call.promises(Place::Function, Attribute::Builtin(name)))
        };
        match inst.as_call() {
            Some(_) if polls::is_movable(inst) => self.polls.push(inst),
            Some(call) if may_collect(call) => return Err(Obstacle::Call(call)),
            // Barriers and preserves change nothing that the program can read.
            Some(call) if call.julia_intrinsic().is_some() => {}
            Some(call) if must_stay_single(call) => return Err(Obstacle::Shape),
            _ if inst.opcode() == Opcode::Alloca => return Err(Obstacle::Shape),
            // Without the checks, LLVM may hoist or share half of a `muladd`, and then not fuse it.
            _ if inst.may_reassociate() || inst.is_fusible_product() => {
                return Err(Obstacle::Rounding);
            }
            // `@simd ivdep` would be taken at its word, with no test for overlap.
            _ if PARALLEL.iter().any(|name| inst.has_metadata(name)) => {
                return Err(Obstacle::Rounding);
            }
            Some(call) if call.target().is_named(ASSUME) => self.has_unchecked_types = true,
            _ if inst.may_write_memory() => self.writers.push(inst),
            _ => {}
        }
        Ok(())
    }

    /// Where a block can go, but for detours and the wrong side of a constant condition.
    pub fn successors(&self, block: Block<'ir>) -> Vec<Block<'ir>> {
        let end = block.terminator();
        let constant = end.is_conditional_branch().then(|| end.operand(0).as_uint()).flatten();
        match (constant, self.checks.get(&block)) {
            (Some(value), _) => vec![successor(end, value != 0)],
            (_, Some(check)) if check.kind == CheckKind::Detour => vec![check.onward()],
            _ => block.successors().collect(),
        }
    }

    /// Its loops, each before those inside it.
    pub fn loops(&self) -> impl Iterator<Item = Loop<'a, 'ir>> {
        self.blocks.iter().filter(|&&block| self.is_header(block)).map(|&block| self.loop_of(block))
    }

    pub fn innermost_loops(&self) -> impl Iterator<Item = Loop<'a, 'ir>> {
        self.loops().filter(|the_loop| the_loop.children().is_empty())
    }

    pub fn is_live(&self, block: Block<'ir>) -> bool {
        self.live.contains(&block)
    }

    pub fn is_live_edge(&self, from: Block<'ir>, to: Block<'ir>) -> bool {
        self.is_live(from) && self.successors(from).contains(&to)
    }

    /// The instruction, if the value is computed in the nest.
    pub fn inside(&self, value: Value<'ir>) -> Option<Inst<'ir>> {
        value.as_inst().filter(|inst| self.root.contains(inst.block()))
    }

    /// The innermost loop around a block of the nest.
    pub fn loop_of(&self, block: Block<'ir>) -> Loop<'a, 'ir> {
        self.flow.loops.innermost_of(block).expect("it is in the nest")
    }

    pub fn is_header(&self, block: Block<'ir>) -> bool {
        self.flow.loops.innermost_of(block).is_some_and(|the_loop| the_loop.header() == block)
    }

    /// Whether the block does nothing but enter a loop.
    pub fn is_preheader(&self, block: Block<'ir>) -> bool {
        let mut onward = block.successors();
        onward.next().is_some_and(|to| self.is_header(to) && !self.loop_of(to).contains(block))
            && onward.next().is_none()
    }
}
