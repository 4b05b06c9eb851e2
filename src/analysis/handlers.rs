//! The extent of `try` blocks.
//!
//! Julia enters a handler with a setjmp. An exception comes back to it by a longjmp, which is no
//! edge of the control-flow graph: a block that ends in `unreachable` can lead back into a loop.

use rustc_hash::FxHashMap;

use crate::ir::julia::Intrinsic;
use crate::ir::{Block, Call, Inst};

/// Deeper nesting than this counts as never being left.
const MAX_DEPTH: i64 = 64;

/// The code from which control may jump back to one call that returns twice.
pub struct Extent<'ir> {
    enter: Call<'ir>,
    /// How many handlers may be open at the start of a block, from this one inwards.
    depths: FxHashMap<Block<'ir>, i64>,
}

impl<'ir> Extent<'ir> {
    pub fn of(enter: Call<'ir>) -> Self {
        // Nothing tells when a bare setjmp is finished with.
        let depth = if is_handler(enter) { 1 } else { MAX_DEPTH };
        let mut depths = FxHashMap::default();
        let mut pending = vec![(enter.block(), enter.next(), depth)];
        while let Some((block, first, depth)) = pending.pop() {
            let mut rest = std::iter::successors(first, |inst| inst.next());
            let Some(depth) = rest.try_fold(depth, depth_after) else { continue };
            for successor in block.successors() {
                let known = depths.entry(successor).or_insert(0);
                if *known < depth {
                    *known = depth;
                    pending.push((successor, successor.insts().next(), depth));
                }
            }
        }
        Self { enter, depths }
    }

    pub fn enter(&self) -> Call<'ir> {
        self.enter
    }

    /// It may be true for an instruction in the block that closes the handler.
    pub fn may_contain(&self, inst: Inst<'ir>) -> bool {
        self.depths.contains_key(&inst.block())
            || (inst.block() == self.enter.block() && self.enter.comes_before(inst))
    }
}

/// Whether a call opens one of Julia's exception handlers.
pub fn is_handler(call: Call<'_>) -> bool {
    call.julia_intrinsic() == Some(Intrinsic::ExceptEnter)
}

/// Whether control may come back to a call from anywhere after it.
pub fn may_return_twice(call: Call<'_>) -> bool {
    is_handler(call) || call.returns_twice()
}

/// The number of open handlers after `inst`, or `None` once the outermost has been closed.
fn depth_after(depth: i64, inst: Inst<'_>) -> Option<i64> {
    let Some(call) = inst.as_call().filter(|_| depth < MAX_DEPTH) else { return Some(depth) };
    let change = if is_handler(call) {
        1
    } else if call.calls("ijl_pop_handler") || call.calls("ijl_pop_handler_noexcept") {
        -call.argument(1).and_then(|count| count.as_int()).unwrap_or(0).clamp(0, MAX_DEPTH)
    } else {
        0
    };
    Some(depth + change).filter(|&depth| depth > 0)
}
