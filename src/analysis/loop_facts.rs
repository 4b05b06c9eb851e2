//! What code motion needs to know about a loop and about the values that enter it.

use rustc_hash::FxHashSet;

use super::escape::{Access, accesses_to};
use crate::ir::julia::Intrinsic;
use crate::ir::{Attribute, Block, Call, Dominators, Function, Inst, Loop, Opcode, Place, Value};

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

/// Whether a collection may run inside the loop, other than in the call `except`.
pub fn loop_may_collect<'ir>(the_loop: Loop<'_, 'ir>, except: Option<Call<'ir>>) -> bool {
    let mut calls = the_loop.insts().filter_map(Inst::as_call);
    calls.any(|call| Some(call) != except && may_collect(call))
        || may_get_polls(the_loop.header().function())
}

/// Marks a write barrier that has moved in front of its stores. Its copies inherit the mark.
pub const EARLY_BARRIER: Attribute = Attribute::Quoted("rustlowering.early");

/// Whether a safepoint at the end of `block` could part an early barrier from its stores.
///
/// Loop rotation can copy such a barrier out of an enclosing loop and leave the stores inside. The
/// stores always come before the next safepoint, so the search ends at each one.
pub fn follows_early_barrier(block: Block<'_>) -> bool {
    let is_early = |call: Call<'_>| call.has_attribute(Place::Function, EARLY_BARRIER);
    let ends =
        |inst: Inst<'_>| inst.as_call().is_some_and(|call| is_early(call) || may_collect(call));
    latest_matches(block.terminator(), ends).filter_map(Inst::as_call).any(is_early)
}

/// On each path that leads to `end`, the last instruction that `matches`, which may be `end` itself.
pub fn latest_matches<'ir>(
    end: Inst<'ir>,
    matches: impl Fn(Inst<'ir>) -> bool,
) -> impl Iterator<Item = Inst<'ir>> {
    let mut seen = FxHashSet::default();
    let mut pending = vec![end];
    std::iter::from_fn(move || {
        while let Some(last) = pending.pop() {
            let mut earlier = std::iter::successors(Some(last), |inst| inst.previous());
            if let Some(found) = earlier.find(|&inst| matches(inst)) {
                return Some(found);
            }
            let unseen = last.block().predecessors().filter(|&block| seen.insert(block));
            pending.extend(unseen.map(Block::terminator));
        }
        None
    })
}

/// Whether cancellation may put safepoints into the function's loops, later in the pipeline.
pub fn may_get_polls(function: Function<'_>) -> bool {
    function.has_attribute(Place::Function, Attribute::Quoted("rustlowering.cancellation"))
        || function.calls().filter_map(Call::callee).any(|callee| {
            callee.is_named(Intrinsic::CancellationPoint.name())
                || callee.name_starts_with("rustlowering.")
        })
}

/// Whether each iteration that goes round again passes through `block`.
pub fn is_on_every_round<'ir>(
    block: Block<'ir>,
    the_loop: Loop<'_, 'ir>,
    dominators: Dominators<'_, 'ir>,
) -> bool {
    the_loop.latches().into_iter().all(|latch| dominators.dominates(block, latch))
}

/// Whether the first iteration passes through `block` before it can branch out or go round again.
pub fn is_always_reached<'ir>(
    block: Block<'ir>,
    the_loop: Loop<'_, 'ir>,
    dominators: Dominators<'_, 'ir>,
) -> bool {
    let ends_round = |from: &Block<'ir>| {
        from.successors().any(|to| to == the_loop.header() || !the_loop.contains(to))
    };
    the_loop.blocks().into_iter().filter(ends_round).all(|end| dominators.dominates(block, end))
}

/// What is known of a reference wherever it is available, whatever guards its uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Validity {
    /// It may be undefined, or have been read from an object of another type.
    Unknown,
    ObjectOrNull,
    Object,
}

pub fn validity(reference: Value<'_>) -> Validity {
    let mut least = Validity::Object;
    let mut seen = FxHashSet::from_iter([reference]);
    let mut pending = vec![reference];
    while let Some(value) = pending.pop() {
        let skipped = match value.as_inst().map(Inst::opcode) {
            Some(Opcode::Phi | Opcode::AddrSpaceCast | Opcode::BitCast) => 0,
            Some(Opcode::Select) => 1,
            _ => {
                least = least.min(validity_of_source(value));
                continue;
            }
        };
        pending.extend(value.operands().skip(skipped).filter(|&operand| seen.insert(operand)));
    }
    least
}

fn validity_of_source(value: Value<'_>) -> Validity {
    const NONNULL: Attribute = Attribute::Builtin("nonnull");
    let is_nonnull = if value.is_undefined() {
        return Validity::Unknown;
    } else if value.is_constant() {
        !value.is_zero()
    } else if let Some(call) = value.as_inst().and_then(Inst::as_call) {
        call.promises(Place::Return, NONNULL)
    } else if let Some(inst) = value.as_inst() {
        if inst.opcode() != Opcode::Load || may_be_mistyped(inst) {
            return Validity::Unknown;
        }
        inst.has_metadata("nonnull")
    } else {
        is_nonnull_parameter(value)
    };
    if is_nonnull { Validity::Object } else { Validity::ObjectOrNull }
}

fn is_nonnull_parameter(parameter: Value<'_>) -> bool {
    parameter.users().next().is_some_and(|user| {
        let function = user.function();
        function.parameters().zip(0..).any(|(candidate, index)| {
            candidate == parameter
                && function.has_attribute(Place::Parameter(index), Attribute::Builtin("nonnull"))
        })
    })
}

/// LLVM may lift a load above the test that makes it valid. When it does, it drops the metadata that
/// promises dereferenceable bytes.
fn may_be_mistyped(load: Inst<'_>) -> bool {
    !load.has_metadata("dereferenceable")
        && !load.has_metadata("dereferenceable_or_null")
        && may_rely_on_a_test(load)
}

/// Whether a load's type and metadata may hold only behind some test of its object.
///
/// A phi or a select may give objects of several types. LLVM may put one of them in its place and
/// still not know that the test always fails. And the fields of an inline struct are null while it
/// is undefined, which Julia tests on only one of them.
pub fn may_rely_on_a_test<'ir>(load: Inst<'ir>) -> bool {
    let object = load.operand(0).underlying_pointer();
    let is_merged =
        object.as_inst().is_some_and(|inst| matches!(inst.opcode(), Opcode::Phi | Opcode::Select));
    let tests = |(user, access): (Inst<'ir>, Access<'ir>)| match access {
        Access::Loads => {
            user != load
                && user.ty().has_gc_pointer()
                && accesses_to(user.value()).into_iter().any(|(test, _)| is_null_test(test))
        }
        // A `typeof`, a `===`, or a callee's `isa`.
        Access::Inspects | Access::Passed(_) | Access::Captured => {
            user.is_used() && !is_null_test(user)
        }
        _ => false,
    };
    is_merged || (!object.is_constant() && accesses_to(object).into_iter().any(tests))
}

fn is_null_test(inst: Inst<'_>) -> bool {
    inst.opcode() == Opcode::ICmp && inst.operands().any(Value::is_zero)
}
