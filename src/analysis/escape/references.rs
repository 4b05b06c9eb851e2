//! Which reads and writes of an object may move a reference.
//!
//! The type does not always tell. An inline struct that holds references travels as an integer in
//! an atomic access, and in a short `memcpy`, which LLVM turns into a load and a store.

use rustc_hash::FxHashSet;

use super::{Access, access, uses_of};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Attribute, Call, Inst, Opcode, Value};

/// A value that is merged from more than this many others may be anything.
const MAX_MERGED: usize = 256;

/// On a function: it may store a reference as plain bytes, with no write barrier to show for it.
pub const HIDES_STORES: Attribute = Attribute::Quoted("rustlowering.hides_stores");

/// Whether a load that Julia has emitted may give a reference as an integer. Julia never computes
/// with a reference's bits.
fn may_read_as_integer<'ir>(read: Inst<'ir>, value: Value<'ir>) -> bool {
    let moves = |user: Inst| {
        use Opcode::*;
        matches!(
            user.opcode(),
            Store | Phi | Select | Freeze | IntToPtr | InsertValue | InsertElement
        )
    };
    value.ty().scalar().int_width().is_some_and(|bits| bits >= 64)
        && (read.is_atomic() || read.users().all(moves))
}

/// Whether `object` is a new `Memory` of a fixed length. Its elements follow its header, and Julia
/// stores their address there.
pub fn is_inline_memory(object: Value<'_>) -> bool {
    let is_new = object.as_inst().and_then(Inst::as_call).and_then(|call| call.julia_intrinsic());
    let mut pending = Vec::from_iter((is_new == Some(Intrinsic::AllocObject)).then_some(object));
    while let Some(pointer) = pending.pop() {
        for (user, index) in uses_of(pointer) {
            match access(user, index) {
                Access::Derives if user.value().underlying_pointer() == object => {
                    pending.push(user.value());
                }
                Access::Stores(_) if has_class(user, "jtbaa_memoryptr") => return true,
                _ => {}
            }
        }
    }
    false
}

/// Only the copy into a box counts. Julia gives a write into a mutable object the reference's own
/// type, unless it is atomic, and then it has a barrier.
fn may_copy_as_integer<'ir>(write: Inst<'ir>, value: Value<'ir>) -> bool {
    if write.is_atomic() || has_class(write, "jtbaa_mutab") {
        return false;
    }
    let mut seen = FxHashSet::from_iter([value]);
    let mut pending: Vec<Inst> = value.as_inst().into_iter().collect();
    while let Some(inst) = pending.pop() {
        match inst.opcode() {
            _ if seen.len() > MAX_MERGED => return true,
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
fn has_class(access: Inst<'_>, name: &str) -> bool {
    let class = access.attached_node("tbaa").and_then(|tag| tag.first()?.operands());
    class.is_some_and(|class| class.first().is_some_and(|own| own.is_text(name)))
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

/// Whether each child of a barrier has just been stored into its parent, as a reference.
pub fn follows_typed_stores(barrier: Call<'_>) -> bool {
    const MOST_INSTRUCTIONS: usize = 32;
    let earlier = std::iter::successors(barrier.previous(), |inst| inst.previous());
    let writes = earlier.take(MOST_INSTRUCTIONS).filter(|inst| inst.may_write_memory());
    let is_into_parent = |write: &Inst<'_>| {
        let to = write.accessed_pointer().filter(|_| write.opcode() == Opcode::Store);
        to.is_some_and(|to| {
            to.ty().address_space() == Some(address_space::LOADED)
                || Some(to.underlying_pointer()) == barrier.argument(0)
        })
    };
    let stored: Vec<_> = writes.take_while(is_into_parent).map(|store| store.operand(0)).collect();
    barrier.arguments().skip(1).all(|child| child.is_constant() || stored.contains(&child))
}
