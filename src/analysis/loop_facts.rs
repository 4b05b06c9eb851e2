//! What code motion needs to know about a loop.

use rustc_hash::FxHashSet;

use super::budget::{Budget, Exhausted};
use super::escape::uses_of;
use crate::ir::julia::Intrinsic;
use crate::ir::{Attribute, Block, Call, Dominators, Function, Inst, Loop, Place};

/// Whether a collection may run during a call. Other threads' collections wait for such a call too.
pub fn may_collect(call: Call<'_>) -> bool {
    match call.julia_intrinsic() {
        Some(
            Intrinsic::GcLoaded
            | Intrinsic::GetPgcstack
            | Intrinsic::PointerFromObjref
            | Intrinsic::PreserveBegin
            | Intrinsic::PreserveEnd
            | Intrinsic::Typeof
            | Intrinsic::WriteBarrier,
        ) => false,
        Some(_) => true,
        None => !call.callee().is_some_and(|callee| {
            callee.is_intrinsic() || callee.is_named("memcmp") || callee.is_named(QUEUE_ROOT)
        }),
    }
}

/// The slow path of a write barrier.
pub const QUEUE_ROOT: &str = "ijl_gc_queue_root";

/// Whether a collection may run inside the loop as it is. See also [`may_get_polls`].
pub fn loop_may_collect(the_loop: Loop<'_, '_>) -> bool {
    the_loop.insts().filter_map(Inst::as_call).any(may_collect)
}

/// Marks a write barrier that has moved in front of its stores. Its copies inherit the mark.
pub const EARLY_BARRIER: Attribute = Attribute::Quoted("rustlowering.early");

/// Whether a safepoint at the end of `block` could part an early barrier from its stores.
///
/// Loop rotation can copy such a barrier out of an enclosing loop and leave the stores inside. The
/// stores always come before the next safepoint, so the search ends at each one.
pub fn follows_early_barrier(block: Block<'_>) -> bool {
    /// After a longer search with no safepoint, there may be one.
    const MAX_INSTRUCTIONS: usize = 4096;
    if block.function().module().function(Intrinsic::WriteBarrier.name()).is_none() {
        return false;
    }
    let is_early = |call: Call<'_>| call.has_attribute(Place::Function, EARLY_BARRIER);
    let (mut seen, mut searched) = (FxHashSet::default(), 0);
    let mut pending = vec![block];
    while let Some(block) = pending.pop() {
        let earlier = std::iter::successors(Some(block.terminator()), |inst| inst.previous());
        let mut calls = earlier.inspect(|_| searched += 1).filter_map(Inst::as_call);
        match calls.find(|&call| is_early(call) || may_collect(call)) {
            Some(call) if is_early(call) => return true,
            Some(_) => {}
            None if searched > MAX_INSTRUCTIONS => return true,
            None => pending.extend(block.predecessors().filter(|&block| seen.insert(block))),
        }
    }
    false
}

/// Whether a path from `point` uses `value` before it is defined again.
pub fn is_used_after<'ir>(
    value: Inst<'ir>,
    point: Inst<'ir>,
    budget: &Budget<'_>,
) -> Result<bool, Exhausted> {
    let reader = |(user, index): (Inst<'ir>, u32)| {
        user.as_phi().map_or(user, |phi| phi.incoming_block(index).terminator())
    };
    let mut pending: Vec<Inst> = uses_of(value.value()).map(reader).collect();
    budget.spend(pending.len())?;
    let mut seen = FxHashSet::default();
    while let Some(needed_at) = pending.pop() {
        budget.spend(1)?;
        let block = needed_at.block();
        if block == point.block() && point.comes_before(needed_at) {
            return Ok(true);
        }
        if block != value.block() {
            let unseen = block.predecessors().filter(|&predecessor| seen.insert(predecessor));
            pending.extend(unseen.map(Block::terminator));
        }
    }
    Ok(false)
}

/// Whether cancellation may put safepoints into the function's loops, later in the pipeline.
pub fn may_get_polls(function: Function<'_>) -> bool {
    let is_marker = |callee: &Function<'_>| {
        callee.is_named(Intrinsic::CancellationPoint.name())
            || callee.name_starts_with("rustlowering.")
    };
    let mut calls = function.module().functions().filter(is_marker).flat_map(Function::call_sites);
    function.has_attribute(Place::Function, Attribute::Quoted("rustlowering.cancellation"))
        || calls.any(|call| call.function() == function)
}

/// The blocks that control cannot avoid on its way from a loop's header to any of some others.
pub struct Unavoidable<'ir>(FxHashSet<Block<'ir>>);

impl<'ir> Unavoidable<'ir> {
    /// Those that each iteration passes through if it goes round again.
    pub fn on_every_round(the_loop: Loop<'_, 'ir>, dominators: Dominators<'_, 'ir>) -> Self {
        Self::before(the_loop.latches(), the_loop, dominators)
    }

    /// Those that the first iteration passes through before it can branch out or go round again.
    pub fn on_entry(the_loop: Loop<'_, 'ir>, dominators: Dominators<'_, 'ir>) -> Self {
        let mut ends = the_loop.blocks();
        ends.retain(|from| {
            from.successors().any(|to| to == the_loop.header() || !the_loop.contains(to))
        });
        Self::before(ends, the_loop, dominators)
    }

    fn before(
        ends: Vec<Block<'ir>>,
        the_loop: Loop<'_, 'ir>,
        dominators: Dominators<'_, 'ir>,
    ) -> Self {
        let upwards = |block| {
            std::iter::successors(Some(block), |&block| dominators.immediate_dominator(block))
        };
        let common = ends.into_iter().reduce(|common, end| {
            upwards(common).find(|&block| dominators.dominates(block, end)).unwrap_or(common)
        });
        let inside = |&block: &Block<'ir>| the_loop.contains(block);
        Self(common.into_iter().flat_map(upwards).take_while(inside).collect())
    }

    pub fn contains(&self, block: Block<'ir>) -> bool {
        self.0.contains(&block)
    }
}
