//! Our own passes and their places in Julia's pipeline.

use super::registry::Entry;

/// Each pass, with whether it is enabled from the start.
pub(super) fn entries() -> Vec<(Entry, bool)> {
    let optimisations = loop_optimisation().into_iter().map(|(pass, on)| (pass.optimisation(), on));
    let required = [cancellation(), repairs(), gc_lowering(), llvm_lowering()];
    optimisations.chain(required.into_iter().flatten()).collect()
}

fn loop_optimisation() -> Vec<(Entry, bool)> {
    use super::registry::Position::{After, Before, Replace};
    use crate::passes::Pass;
    use crate::passes::alloc_reuse::AllocReuse;
    use crate::passes::bounds_checks::{BoundsChecks, NoteCasts};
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
        "gives the garbage of an iteration or a call to the allocations of the next",
        AllocReuse::create,
    )
    .step(Before, "AfterVectorizationMarkerPass", "rust-alloc-reuse");
    let bounds = Entry::new(
        "rust-bounds-checks",
        "tests the bounds of a loop nest once, and then runs a copy with no checks",
        BoundsChecks::create,
    )
    .step(After, "BeforeOptimizationMarkerPass", "rust-note-casts")
    .step(After, "LoopRotatePass", "rust-bounds-checks");
    let casts = Entry::new(
        "rust-note-casts",
        "notes the functions in which an llvmcall may give an object a type",
        |setup| setup.plain(Pass::Function(Box::new(NoteCasts))),
    );
    vec![(casts, false), (bounds, true), (licm, true), (barriers, true), (reuse, true)]
}

fn cancellation() -> Vec<(Entry, bool)> {
    use super::registry::Position::{After, Before};
    use crate::passes::Pass;
    use crate::passes::cancellation::*;

    let stages = [
        Entry::new("rust-convert-markers", "turns the macros' markers into calls", |setup| {
            setup.plain(Pass::Module(Box::new(ConvertMarkers)))
        }),
        Entry::new("rust-place-markers", "moves markers out of the optimiser's way", |setup| {
            setup.plain(Pass::Function(Box::new(PlaceMarkers)))
        }),
        Entry::new("rust-strip-mine", "takes polls out of inner loops", |setup| {
            setup.plain(Pass::Function(Box::new(StripMine)))
        })
        .optimisation(),
        Entry::new("rust-reset-safety", "derives what a region may span", ResetSafety::create),
        Entry::new("rust-check-regions", "proves that lowered regions are sound", |setup| {
            setup.plain(Pass::Function(Box::new(CheckRegions)))
        }),
    ];
    let lower = Entry::new(
        "rust-cancellation",
        "lowers cancellation points and polls, before LateLowerGC",
        Cancellation::create,
    )
    .step(After, "AlwaysInlinerPass", "rust-convert-markers")
    .step(After, "BeforeLoopOptimizationMarkerPass", "rust-place-markers")
    .step(After, "BeforeVectorizationMarkerPass", "rust-strip-mine")
    .step(After, "RemoveNIPass", "rust-reset-safety")
    .step(Before, "LateLowerGCPass", "rust-cancellation");
    let auto = Entry::new(
        "rust-autocancel",
        "makes all loops and recursion cancellable with no change to their source",
        Autocancel::create,
    )
    .step(After, "BeforeOptimizationMarkerPass", "rust-autocancel");
    stages.into_iter().map(|stage| (stage, false)).chain([(lower, true), (auto, false)]).collect()
}

/// `rust-cancellation` for a Julia that has cancellation of its own, and so needs only the lowering.
pub(super) fn cancellation_in_task_field(parameters: &str) -> Entry {
    use super::registry::Position::{Before, Replace};

    Entry::new(
        "rust-cancellation",
        "lowers cancellation points for the host's runtime, in place of CancellationLowering",
        crate::passes::cancellation::Cancellation::create,
    )
    .step(Replace, "CancellationLoweringPass", "no-op-function")
    .step(Before, "LateLowerGCPass", &format!("rust-cancellation<{parameters}>"))
}

fn repairs() -> Vec<(Entry, bool)> {
    use super::registry::Position::{After, Before};
    use crate::passes::Pass;
    use crate::passes::catch_stores::CatchStores;
    use crate::passes::initialisers::{KeepInitialisers, NoteInitialisers};

    let catch = Entry::new(
        "rust-catch-stores",
        "makes a catch see what its try stored before it threw",
        |setup| setup.plain(Pass::Function(Box::new(CatchStores))),
    )
    .step(After, "BeforeOptimizationMarkerPass", "rust-catch-stores");
    let note = Entry::new(
        "rust-note-initialisers",
        "notes where each new object is given references",
        |setup| setup.plain(Pass::Function(Box::new(NoteInitialisers))),
    );
    let keep = Entry::new(
        "rust-keep-initialisers",
        "zeroes the references of a new object whose first stores were optimised away",
        |setup| setup.plain(Pass::Function(Box::new(KeepInitialisers))),
    )
    .step(After, "BeforeOptimizationMarkerPass", "rust-note-initialisers")
    .step(Before, "LateLowerGCPass", "rust-keep-initialisers");
    vec![(catch, true), (note, false), (keep, true)]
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
    use super::registry::Position::After;
    use crate::passes::Pass;
    use crate::passes::coro_cleanup::CoroCleanup;
    use crate::passes::statepoints::{RewriteStatepoints, StripGcDeref};

    // Julia's pipeline knows nothing of coroutines, so they are split before it starts.
    let coroutines = Entry::new(
        "rust-coro-cleanup",
        "lowers llvm.coro.* intrinsics, after LLVM has split the coroutines",
        |setup| setup.plain(Pass::Module(Box::new(CoroCleanup))),
    )
    .step(After, "BeforeOptimizationMarkerPass", "coro-cond(coro-early,cgscc(coro-split))")
    .step(After, "BeforeOptimizationMarkerPass", "rust-coro-cleanup");
    let rewrite = Entry::new(
        "rust-rewrite-statepoints",
        "wraps the calls of functions that have a statepoint GC, and relocates their pointers",
        |setup| setup.plain(Pass::Module(Box::new(RewriteStatepoints))),
    )
    .step(After, "AfterOptimizationMarkerPass", "rust-rewrite-statepoints");
    // IR that has its statepoints already must be stripped before it is optimised.
    let strip = Entry::new(
        "rust-strip-gc-deref",
        "removes the promises about memory that a moving collector breaks",
        |setup| setup.plain(Pass::Module(Box::new(StripGcDeref))),
    )
    .step(After, "BeforeOptimizationMarkerPass", "rust-strip-gc-deref");
    vec![(coroutines, false), (rewrite, false), (strip, false)]
}
