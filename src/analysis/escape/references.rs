//! Which reads and writes of an object may move a reference.
//!
//! The type does not always tell. An inline struct that holds references travels as an integer in
//! an atomic access, and in a short `memcpy`, which LLVM turns into a load and a store.

use rustc_hash::FxHashSet;

use crate::ir::julia::Intrinsic;
use crate::ir::{Inst, Opcode, Value};

/// Whether a load or an exchange of `value` may give a reference as an integer.
pub fn may_read_as_integer<'ir>(read: Inst<'ir>, value: Value<'ir>) -> bool {
    let moves = |user: Inst| matches!(user.opcode(), Opcode::Store | Opcode::Phi | Opcode::Select);
    value.ty().scalar().int_width().is_some_and(|bits| bits >= 64)
        && (read.is_atomic() || read.users().all(moves))
}

/// Only the copy into a box counts. Julia gives a write into a mutable object the reference's own
/// type, unless it is atomic, and then it has a barrier.
fn may_copy_as_integer<'ir>(write: Inst<'ir>, value: Value<'ir>) -> bool {
    if write.is_atomic() || is_into_mutable_object(write) {
        return false;
    }
    let mut seen = FxHashSet::from_iter([value]);
    let mut pending: Vec<Inst> = value.as_inst().into_iter().collect();
    while let Some(inst) = pending.pop() {
        match inst.opcode() {
            Opcode::Load if may_read_as_integer(inst, inst.value()) => return true,
            Opcode::Phi | Opcode::Select => {
                let unseen = inst.operands().filter(|&operand| seen.insert(operand));
                pending.extend(unseen.filter_map(Value::as_inst));
            }
            _ => {}
        }
    }
    false
}

/// A TBAA tag starts with its class, and a class with its name.
fn is_into_mutable_object(write: Inst<'_>) -> bool {
    let class = write.attached_node("tbaa").and_then(|tag| tag.first()?.operands());
    class.is_some_and(|class| class.first().is_some_and(|name| name.is_text("jtbaa_mutab")))
}

/// Whether a write of `value` may store a reference, by its type or as copied bytes.
pub fn may_write<'ir>(write: Inst<'ir>, value: Value<'ir>) -> bool {
    value.ty().has_gc_pointer() || may_copy_as_integer(write, value)
}

/// Whether a write of `child` is directly followed by its barrier.
pub fn has_barrier<'ir>(write: Inst<'ir>, child: Value<'ir>) -> bool {
    write.next().and_then(Inst::as_call).is_some_and(|call| {
        call.julia_intrinsic() == Some(Intrinsic::WriteBarrier)
            && call.argument(0) == write.accessed_pointer().map(Value::underlying_pointer)
            && call.arguments().skip(1).any(|operand| operand == child)
    })
}
