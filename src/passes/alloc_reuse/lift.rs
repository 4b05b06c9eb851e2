//! Moves a site out of a loop in which its cache would always hit.
//!
//! The loop has no other safepoint, so the collector sees nothing between the preheader and the
//! site's old place, and the object stays young for as long as the loop runs.
//!
//! LateLowerGC gives no root to a reference that was read from an immutable object while that object
//! is live. One object for the whole loop stays live after its fields have changed, so the loop must
//! read no reference from it.

use super::plan::Plan;
use crate::analysis::loop_facts::{follows_early_barrier, is_on_every_round, loop_may_collect};
use crate::ir::{Analyses, Builder, Inst, Loop, Opcode};
use crate::passes::licm::invariant;

/// Returns whether the site has moved.
pub(super) fn out_of<'ir>(
    the_loop: Loop<'_, 'ir>,
    plan: &Plan<'ir>,
    analyses: &Analyses<'ir>,
) -> bool {
    let (call, length) = (plan.site.call, plan.site.length);
    let Some(preheader) = the_loop.preheader() else { return false };
    let can_run_early = if length.is_none() && plan.site.tag().is_constant() {
        is_on_every_round(call.block(), the_loop, analyses.dominators(call.function()))
    } else {
        // A `Memory` may be too large to allocate, and a computed type may depend on a test.
        let mut earlier = std::iter::successors(call.previous(), |inst| inst.previous());
        call.block() == the_loop.header() && !earlier.any(|inst| inst.has_side_effects())
    };
    let reads_reference = |user: Inst<'ir>| {
        user.opcode() == Opcode::Load
            && user.ty().has_gc_pointer()
            && the_loop.contains(user.block())
    };
    if !can_run_early
        || plan.members.iter().flat_map(|member| member.users()).any(reads_reference)
        || plan.releases.iter().any(|release| the_loop.contains(release.inst().block()))
        || loop_may_collect(the_loop, Some(call))
        || follows_early_barrier(preheader)
    {
        return false;
    }
    let operands = call.arguments().chain(length.map(|store| store.operand(0)));
    let Some(operands) = invariant::plan(the_loop, operands, |_| false) else { return false };

    // The previous object's last reads stay before this one's first writes, whatever their tags.
    Builder::before(call.inst()).signal_fence();
    invariant::hoist(&operands, preheader, analyses);
    analyses.move_to_end(call.inst(), preheader);
    if let Some(store) = length {
        let address = store.operand(1).as_inst().expect("a cast of the allocation");
        invariant::hoist(&[address], preheader, analyses);
        analyses.move_to_end(store, preheader);
    }
    true
}
