//! `rust-final-lower-gc`: turns the GC intrinsics that LateLowerGC leaves into plain code.
//!
//! GC frames become stack slots that are linked into the task's chain, a safepoint becomes a load
//! from the safepoint page, and allocations and write barriers become calls into Julia's runtime.
//! The output is the same as FinalLowerGC's, to the name of each value, with two exceptions. In a
//! function with roots, the allocators lose their false promise not to read the heap. And *reset
//! sites*, the allocations and barriers that may run inside a cancellation region, call our own
//! entry points, which close the region while they work.

mod effects;
mod frame;
mod heap;
mod reset_sites;
mod site;

pub use reset_sites::CarryResetSites;

use self::frame::Frames;
use self::heap::Heap;
use self::site::{Operation, Site};
use super::cancellation::{Emitter, Layout};
use super::{Destination, FunctionPass, Outcome, Pass, Refusal, Setup};
use crate::ir::{Analyses, AtomicOrdering, Builder, Change, Function, Pools};

pub struct FinalLowerGc {
    pools: Option<Pools>,
    destination: Destination,
}

impl FinalLowerGc {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        let pools = Pools::of_running_julia();
        setup.plain(Pass::Function(Box::new(Self { pools, destination: setup.destination })))
    }
}

impl FunctionPass for FinalLowerGc {
    fn run<'ir>(&mut self, function: Function<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        // A function that cannot reach its task has no frame, and cannot allocate.
        let Some(pgcstack) = function.pgcstack() else {
            return Ok(Change::Nothing);
        };
        let sites = site::find(function)?;
        reset_sites::remove_carriers(function);
        let module = function.module();
        let in_jit = self.destination == Destination::Jit;
        let regions = in_jit.then_some(Emitter { layout: Layout::STOCK, module, pgcstack });
        let heap = Heap::new(module, self.pools, regions);
        if self.destination == Destination::Standalone {
            // Unused declarations show in IR text, but make no machine code.
            heap.declare_julia_entry_points();
        }
        let frames = Frames::new(module, pgcstack);
        let has_roots =
            sites.iter().any(|site| matches!(site.operation, Operation::NewFrame { .. }));
        for site in sites {
            lower(site, &frames, &heap);
        }
        if has_roots {
            effects::let_allocators_read(function);
        }
        Ok(Change::Instructions)
    }
}

/// Operands are read only now, because lowering an earlier site may have replaced them.
fn lower<'ir>(site: Site<'ir>, frames: &Frames<'ir>, heap: &Heap<'ir>) {
    let Site { call, operation, is_reset_site } = site;
    let at = Builder::before(call.inst());
    let first = call.operand(0);
    let result = match operation {
        Operation::NewFrame { roots } => return frames.create(&at, call, roots),
        Operation::FrameSlot => Some(frames.slot(&at, first, call.operand(1))),
        Operation::Allocate => Some(heap.allocate(&at, call, is_reset_site).value()),
        Operation::QueueRoot => return heap.queue_root(call, is_reset_site),
        Operation::PushFrame { roots } => {
            frames.push(&at, first, roots);
            None
        }
        Operation::PopFrame => {
            frames.pop(&at, first);
            None
        }
        Operation::Safepoint => {
            at.volatile_load(at.module().size_type(), first, AtomicOrdering::NotAtomic);
            None
        }
    };
    match result {
        Some(value) => {
            value.take_name(call.value());
            call.replace_with(value);
        }
        None => call.erase(),
    }
}
