//! A pass that makes compiled code count the objects that it allocates inside loops.
//!
//! ```julia
//! library = RustLowering.load_passes("libcount_allocations.so")
//! count = Ptr{UInt64}(Libdl.dlsym(library, :ALLOCATIONS_IN_LOOPS))
//! ```

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustlowering::extension::{Position, register};
use rustlowering::ir::julia::Intrinsic;
use rustlowering::ir::{Analyses, Builder, Change, Function};
use rustlowering::passes::{Destination, FunctionPass, Outcome, Pass};

#[unsafe(no_mangle)]
static ALLOCATIONS_IN_LOOPS: AtomicU64 = AtomicU64::new(0);

/// What the instrumented code calls.
extern "C" fn count_allocation() {
    ALLOCATIONS_IN_LOOPS.fetch_add(1, Relaxed);
}

struct CountAllocations(Destination);

impl FunctionPass for CountAllocations {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        // Other processes load an image, and this library is not in them.
        if self.0 == Destination::Image {
            return Ok(Change::Nothing);
        }
        let loops = analyses.loops(function);
        let sites: Vec<_> = function
            .calls()
            .filter(|call| call.julia_intrinsic() == Some(Intrinsic::AllocObject))
            .filter(|call| loops.innermost_of(call.block()).is_some())
            .collect();
        let module = function.module();
        let signature = module.void_type().function(&[], false);
        let address = module.size_type().const_int(count_allocation as *const () as i64);
        for site in &sites {
            let builder = Builder::before(site.inst());
            builder.call_as(
                signature,
                builder.int_to_pointer(address, module.pointer_type(0)),
                &[],
            );
        }
        Ok(if sites.is_empty() { Change::Nothing } else { Change::Instructions })
    }
}

rustlowering::extension!(|| register(
    "count-allocations",
    "counts the allocations that are left in loops",
    Position::After,
    "AfterVectorization",
    |destination| Pass::Function(Box::new(CountAllocations(destination))),
));
