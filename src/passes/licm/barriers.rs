//! Hoists write barriers whose parent and children are invariant.
//!
//! A barrier looks only at the collector's bits in its operands, and puts the parent into the
//! remembered set. Only a collection ages objects or empties that set. So a barrier can run any
//! time before its store, as long as no collection can come between them: the loop must have no
//! safepoint, and the barrier is marked so that no allocation is later hoisted to just behind it.
//!
//! A barrier reads its operands' headers. If the loop might not have reached it, they must be known
//! to be objects, since the test that kept a null away from it stays behind.

use super::{Site, remark};
use crate::analysis::loop_facts::{
    EARLY_BARRIER, Validity, is_always_reached, loop_may_collect, validity,
};
use crate::ir::{Call, Place, Remark};

pub(super) fn hoist<'ir>(site: &Site<'_, 'ir>, barriers: impl Iterator<Item = Call<'ir>>) -> bool {
    let mut changed = false;
    let mut may_collect = None;
    for barrier in barriers {
        let Some(operands) = site.operands_to_hoist(barrier) else { continue };
        let obstacle = if *may_collect.get_or_insert_with(|| loop_may_collect(site.the_loop, None))
        {
            "the loop has a safepoint"
        } else if !is_always_reached(barrier.block(), site.the_loop, site.dominators)
            && barrier.arguments().any(|operand| validity(operand) != Validity::Object)
        {
            "it is conditional, and an operand may be null"
        } else {
            site.hoist(barrier, &operands, "write barrier");
            barrier.add_attribute(Place::Function, EARLY_BARRIER);
            changed = true;
            continue;
        };
        remark(barrier, Remark::Missed, "Barrier", || {
            format!("not hoisting write barrier because {obstacle}")
        });
    }
    changed
}
