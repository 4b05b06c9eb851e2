//! The extent of `try` blocks.
//!
//! Julia enters a handler with a setjmp. An exception comes back to it by a longjmp, which is no
//! edge of the control-flow graph: a block that ends in `unreachable` can lead back into a loop.

use rustc_hash::FxHashMap;

use super::budget::{Budget, Exhausted};
use crate::ir::julia::Intrinsic;
use crate::ir::{Block, Call, Inst};

/// Deeper nesting than this counts as never being left.
const MAX_DEPTH: i64 = 64;

/// For some calls that return twice, the code from which control may jump back to each.
#[derive(Default)]
pub struct Handlers<'ir> {
    /// The calls whose handlers may be open at the start of a block.
    open_at: FxHashMap<Block<'ir>, Vec<Call<'ir>>>,
    opened_in: FxHashMap<Block<'ir>, Vec<Call<'ir>>>,
}

impl<'ir> Handlers<'ir> {
    pub fn of(
        enters: impl Iterator<Item = Call<'ir>>,
        budget: &Budget<'_>,
    ) -> Result<Self, Exhausted> {
        let mut handlers = Self::default();
        for enter in enters {
            handlers.opened_in.entry(enter.block()).or_default().push(enter);
            for block in extent(enter, budget)? {
                handlers.open_at.entry(block).or_default().push(enter);
            }
        }
        Ok(handlers)
    }

    /// The calls that control may jump back to from `inst`. In the block that closes a handler,
    /// that handler is among them throughout.
    pub fn around(&self, inst: Inst<'ir>) -> impl Iterator<Item = Call<'ir>> {
        let [outer, own] = [&self.open_at, &self.opened_in]
            .map(|calls| calls.get(&inst.block()).into_iter().flatten().copied());
        outer.chain(own.filter(move |enter| enter.comes_before(inst)))
    }
}

/// The blocks at whose start the handler of `enter` may be open.
fn extent<'ir>(
    enter: Call<'ir>,
    budget: &Budget<'_>,
) -> Result<impl Iterator<Item = Block<'ir>>, Exhausted> {
    // Nothing tells when a bare setjmp is finished with.
    let depth = if is_handler(enter) { 1 } else { MAX_DEPTH };
    // How many handlers may be open at the start of a block, from this one inwards.
    let mut depths = FxHashMap::default();
    let mut pending = vec![(enter.block(), enter.next(), depth)];
    while let Some((block, first, depth)) = pending.pop() {
        let mut steps = 0;
        let mut rest = std::iter::successors(first, |inst| inst.next()).inspect(|_| steps += 1);
        let depth = rest.try_fold(depth, depth_after);
        budget.spend(steps)?;
        let Some(depth) = depth else { continue };
        for successor in block.successors() {
            let known = depths.entry(successor).or_insert(0);
            if *known < depth {
                *known = depth;
                pending.push((successor, successor.insts().next(), depth));
            }
        }
    }
    Ok(depths.into_keys())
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
