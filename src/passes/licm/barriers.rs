//! Hoists write barriers whose parent and children are invariant.
//!
//! A barrier looks only at the collector's bits in its operands, and puts the parent into the
//! remembered set. Only a collection ages objects or empties that set. So a barrier can run any
//! time before its store, as long as no collection can come between them: the loop must have no
//! safepoint, and the barrier is marked so that no allocation is later hoisted to just behind it.
//!
//! A barrier reads its operands' headers. If the loop might not have reached it, they must be known
//! to be objects, since the test that kept a null away from it stays behind.

use std::cell::LazyCell;

use super::{Site, remark};
use crate::analysis::budget::Exhausted;
use crate::analysis::loop_facts::{EARLY_BARRIER, loop_may_collect, may_get_polls};
use crate::analysis::validity::Validity;
use crate::ir::{Call, Place, Remark};

pub(super) fn hoist<'ir>(
    site: &Site<'_, 'ir>,
    barriers: impl Iterator<Item = Call<'ir>>,
) -> Result<(), Exhausted> {
    let may_collect = LazyCell::new(|| {
        loop_may_collect(site.the_loop) || may_get_polls(site.preheader.function())
    });
    let references = site.references();
    let least_validity = |barrier: Call<'ir>| {
        let mut operands = barrier.arguments();
        operands.try_fold(Validity::Object, |least, at| Ok(least.min(references.validity(at)?)))
    };
    for barrier in barriers {
        let Some(operands) = site.operands_to_hoist(barrier) else { continue };
        let obstacle = if *may_collect {
            "the loop has a safepoint"
        } else if !site.is_always_reached(barrier) && least_validity(barrier)? != Validity::Object {
            "it is conditional, and an operand may be null"
        } else {
            site.hoist(barrier, &operands, "write barrier");
            barrier.add_attribute(Place::Function, EARLY_BARRIER);
            continue;
        };
        remark(barrier, Remark::Missed, "Barrier", || {
            format!("not hoisting write barrier because {obstacle}")
        });
    }
    Ok(())
}
