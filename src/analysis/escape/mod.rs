//! Escape analysis: what becomes of a pointer to an object.
//!
//! [`access`] says what one use does. Anything that it does not recognise captures the pointer.
//! [`references`] tells which reads and writes of an object may move a reference.

pub mod references;

use rustc_hash::FxHashSet;

use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Call, Inst, Opcode, Use, Value};

/// The runtime's function that makes a `Memory` of any length, and leaves the length to its caller.
pub const ALLOCATE_MEMORY: &str = "jl_alloc_genericmemory_unchecked";

/// Marks the call by which `rust-alloc-reuse` takes an object from the tape. Nothing else can reach
/// the object, just as if it were new.
pub const REUSED_OBJECT: &str = "rustlowering.reused";

/// What one use does with a pointer to, or into, an object.
#[derive(Clone, Copy, Debug)]
pub enum Access<'ir> {
    /// The result points into the same object.
    Derives,
    /// The result is the address, as a raw pointer or a number.
    Exposes,
    /// The result of a phi or a select may be this pointer.
    Merges,
    /// It looks at the pointer or sets plain bytes, and keeps nothing.
    Inspects,
    /// The result is the distance between two addresses, as for an index into a `Memory`.
    Measures,
    /// It keeps the object alive over a region.
    Preserves,
    /// The result is read from the object.
    Loads,
    /// It writes this value into the object.
    Stores(Value<'ir>),
    /// It atomically reads the object and writes this value into it.
    Exchanges(Value<'ir>),
    /// It copies bytes, which may be references, out of the object.
    CopiesOut,
    /// It copies bytes, which may be references, into the object.
    CopiesIn,
    /// It writes the pointer itself to this address.
    StoredAt(Value<'ir>),
    /// It is an argument of an ordinary call.
    Passed(Call<'ir>),
    Returned,
    Captured,
}

/// Classifies a use by an instruction.
///
/// A cancellation point is an ordinary call. It must capture its token, since the runtime knows a
/// token that it has checked by its address, until the next collection.
pub fn access<'ir>(user: Inst<'ir>, index: u32) -> Access<'ir> {
    match user.opcode() {
        Opcode::GetElementPtr if index == 0 && user.ty().is_pointer() => Access::Derives,
        Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Freeze | Opcode::InsertValue => {
            Access::Derives
        }
        Opcode::ExtractValue => Access::Derives,
        Opcode::PtrToInt => Access::Exposes,
        Opcode::Phi => Access::Merges,
        Opcode::Select if index != 0 => Access::Merges,
        Opcode::ICmp => Access::Inspects,
        Opcode::Sub if user.operands().all(is_address) => Access::Measures,
        Opcode::Load => Access::Loads,
        Opcode::Store if index == 1 => Access::Stores(user.operand(0)),
        Opcode::Store => Access::StoredAt(user.operand(1)),
        Opcode::CmpXchg | Opcode::AtomicRmw if index == 0 => {
            Access::Exchanges(user.operand(user.operand_count() - 1))
        }
        Opcode::Ret => Access::Returned,
        Opcode::Call => user.as_call().map_or(Access::Captured, |call| by_call(call, index)),
        _ => Access::Captured,
    }
}

fn is_address(value: Value<'_>) -> bool {
    value.as_inst().is_some_and(|inst| inst.opcode() == Opcode::PtrToInt)
}

fn by_call(call: Call<'_>, index: u32) -> Access<'_> {
    if index >= call.argument_count() {
        let only_roots = call.is_in_bundle(index, "jl_roots");
        return if only_roots { Access::Inspects } else { Access::Captured };
    }
    match call.julia_intrinsic() {
        Some(Intrinsic::GcLoaded) => return Access::Derives,
        Some(Intrinsic::PointerFromObjref) => return Access::Exposes,
        Some(Intrinsic::Typeof | Intrinsic::WriteBarrier) => return Access::Inspects,
        Some(Intrinsic::PreserveBegin) => return Access::Preserves,
        Some(_) => return Access::Captured,
        None => {}
    }
    let Some(callee) = call.callee() else { return Access::Captured };
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| callee.name_starts_with(prefix));
    if is(&["llvm.memcpy.", "llvm.memmove."]) && index < 2 {
        if index == 0 { Access::CopiesIn } else { Access::CopiesOut }
    } else if (is(&["llvm.memset."]) && index == 0)
        || is(&["llvm.lifetime.", "llvm.prefetch."])
        || callee.is_named("memcmp")
    {
        Access::Inspects
    } else {
        Access::Passed(call)
    }
}

/// What is done with `object` through offsets, casts, phis and selects, apart from its elements.
pub fn accesses_to(object: Value<'_>) -> Vec<(Inst<'_>, Access<'_>)> {
    let mut found = Vec::new();
    let mut seen = FxHashSet::from_iter([object]);
    let mut pending = vec![object];
    while let Some(pointer) = pending.pop() {
        for (user, index) in uses_of(pointer) {
            match access(user, index) {
                Access::Derives if user.ty().address_space() == Some(address_space::LOADED) => {}
                Access::Derives | Access::Merges => {
                    pending.extend(seen.insert(user.value()).then_some(user.value()));
                }
                other => found.push((user, other)),
            }
        }
    }
    found
}

/// The uses of `value`, each as its instruction and operand index. Only constants have other users.
pub fn uses_of<'ir>(value: Value<'ir>) -> impl Iterator<Item = (Inst<'ir>, u32)> {
    let by_inst = |Use { user, index }: Use<'ir>| Some((user.as_inst()?, index));
    value.uses().into_iter().filter_map(by_inst)
}
