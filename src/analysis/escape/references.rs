//! Which reads and writes of an object may move a reference.
//!
//! The type does not always tell. An inline struct that holds references travels as an integer in
//! an atomic access, and in a short `memcpy`, which LLVM turns into a load and a store.

use rustc_hash::FxHashSet;

use super::{Access, access, uses_of};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Inst, Opcode, Span, Type, Value};

/// A value that is merged from more than this many others may be anything.
const MAX_MERGED: usize = 256;

/// Some of an object's words, one bit for each. The last bit stands for all that follow it too.
pub type Words = u64;

/// The words that an instruction may access through operand `index`.
pub fn words(access: Inst<'_>, index: u32) -> Words {
    let from_start =
        |span: &Span<'_>| span.base.ty().address_space() == Some(address_space::TRACKED);
    let Some(Span { bytes, .. }) = access.span(index).filter(from_start) else { return Words::MAX };
    let size = access.function().module().size_type().int_width().expect("an integer type") / 8;
    let [first, last] =
        [bytes.start, bytes.end.saturating_sub(1)].map(|byte| (byte / u64::from(size)).min(63));
    (Words::MAX << first) & (Words::MAX >> (63 - last))
}

/// Whether a load of `value` from an object's fields may give a reference, or a part
/// of one, as anything but a pointer.
///
/// Julia tags each access to a field. One with no tag comes from `llvmcall` or has been moved, and
/// may read anything.
pub fn may_read_reference_as_bits<'ir>(read: Inst<'ir>, value: Value<'ir>) -> bool {
    fn has_bits(ty: Type<'_>) -> bool {
        let parts = ty.contained();
        !ty.is_pointer() && (parts.is_empty() || parts.into_iter().any(has_bits))
    }
    let is_words = value.ty().is_vector() && value.ty().scalar().int_width() == Some(64);
    has_bits(value.ty())
        && (!read.has_metadata("tbaa") || is_words || may_read_as_integer(read, value))
}

/// The same, for an access that Julia has emitted. It never computes with a reference's bits.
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
