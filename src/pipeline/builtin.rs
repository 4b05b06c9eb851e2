//! Our own passes and their places in Julia's pipeline.

use super::registry::Entry;

/// Each pass, with whether it is enabled from the start.
pub(super) fn entries() -> Vec<(Entry, bool)> {
    [loop_optimisation(), cancellation(), gc_lowering(), llvm_lowering()]
        .into_iter()
        .flatten()
        .collect()
}

fn loop_optimisation() -> Vec<(Entry, bool)> {
    use super::registry::Position::{Before, Replace};
    use crate::passes::Pass;
    use crate::passes::alloc_reuse::AllocReuse;
    use crate::passes::licm::Licm;
    use crate::passes::loop_barriers::LoopBarriers;

    let licm = Entry::new(
        "rust-licm",
        "moves allocations, preserves and barriers out of loops, in place of JuliaLICM",
        Licm::create,
    )
    .step(Replace, "JuliaLICMPass", "rust-licm");
    let barriers = Entry::new(
        "rust-loop-barriers",
        "gives a loop with no safepoint one write barrier for each parent",
        |setup| setup.plain(Pass::Function(Box::new(LoopBarriers))),
    )
    .step(Before, "BeforeVectorizationMarkerPass", "rust-loop-barriers");
    let reuse = Entry::new(
        "rust-alloc-reuse",
        "lets an allocation in a loop use its previous object again, if that is dead",
        AllocReuse::create,
    )
    .step(Before, "AfterVectorizationMarkerPass", "rust-alloc-reuse");
    vec![(licm, true), (barriers, true), (reuse, true)]
}

fn cancellation() -> Vec<(Entry, bool)> {
    vec![]
}

fn gc_lowering() -> Vec<(Entry, bool)> {
    use super::registry::Position::{Before, Replace};
    use crate::passes::Pass;
    use crate::passes::final_lower_gc::{CarryResetSites, FinalLowerGc};

    let carry = Entry::new(
        "rust-carry-reset-sites",
        "carries the marks of rust-cancellation across LateLowerGC",
        |setup| setup.plain(Pass::Function(Box::new(CarryResetSites))),
    );
    let lower = Entry::new(
        "rust-final-lower-gc",
        "lowers GC frames, allocation, barriers and safepoints, in place of FinalLowerGC",
        FinalLowerGc::create,
    )
    .step(Before, "LateLowerGCPass", "rust-carry-reset-sites")
    .step(Replace, "FinalLowerGCPass", "rust-final-lower-gc");
    vec![(carry, false), (lower, true)]
}

fn llvm_lowering() -> Vec<(Entry, bool)> {
    vec![]
}
