//! What each instruction means to a region or a zone that is open around it.

use super::markers::{Kind, Marker};
use super::tag;
use crate::abi::Site;
use crate::analysis::escape::references;
use crate::analysis::loop_facts::QUEUE_ROOT;
use crate::ir::julia::Intrinsic;
use crate::ir::{Attribute, Call, Inst, Opcode, Place, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect<'ir> {
    /// It may be abandoned, and the thread may be suspended around it.
    Nothing,
    /// It may be abandoned, but it makes or moves a reference that need not be rooted.
    Reference,
    Safepoint,
    /// An allocation or a write barrier.
    Heap,
    /// A tagged call. The callee may clear the region.
    Call(Callee),
    /// A call into the runtime that must not be abandoned, but that leaves no trace when it is done.
    Gap,
    /// A reset could tear it.
    Unsafe,
    /// The frame ends here.
    Exit,
    Point(Option<Value<'ir>>),
    Poll(Site),
    Zone(Site),
    Cover(Site),
}

/// What is known about the callee of a tagged call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Callee {
    ResetSafe,
    Parkable,
    /// Its verdict will be at this index by the time it is called.
    Pending(usize),
}

/// The effect of an instruction, given the tags that it carries.
pub fn effect_of(inst: Inst<'_>) -> Effect<'_> {
    match inst.opcode() {
        Opcode::Ret | Opcode::Resume => Effect::Exit,
        Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
            call_effect(inst.as_call().expect("it has a call's opcode"))
        }
        // Reading a device's register may change it.
        Opcode::Load if inst.is_volatile() && !is_tagged(inst) => Effect::Unsafe,
        Opcode::Load | Opcode::IntToPtr => reference_if(inst.ty().has_gc_pointer()),
        Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw => write_effect(inst),
        Opcode::VaArg | Opcode::Funclet | Opcode::LandingPad | Opcode::Unknown => Effect::Unsafe,
        Opcode::Br
        | Opcode::Switch
        | Opcode::IndirectBr
        | Opcode::Unreachable
        | Opcode::Add
        | Opcode::Sub
        | Opcode::Mul
        | Opcode::And
        | Opcode::Or
        | Opcode::Xor
        | Opcode::Shift
        | Opcode::IntDivision
        | Opcode::FloatArithmetic
        | Opcode::Alloca
        | Opcode::GetElementPtr
        | Opcode::Fence
        | Opcode::NumericCast
        | Opcode::PtrToInt
        | Opcode::BitCast
        | Opcode::AddrSpaceCast
        | Opcode::ICmp
        | Opcode::FCmp
        | Opcode::Phi
        | Opcode::Select
        | Opcode::Freeze
        | Opcode::ExtractElement
        | Opcode::InsertElement
        | Opcode::ShuffleVector
        | Opcode::ExtractValue
        | Opcode::InsertValue => Effect::Nothing,
    }
}

pub fn is_tagged(inst: Inst<'_>) -> bool {
    inst.has_metadata(tag::RESET_SAFE)
}

fn reference_if<'ir>(condition: bool) -> Effect<'ir> {
    if condition { Effect::Reference } else { Effect::Nothing }
}

fn write_effect(inst: Inst<'_>) -> Effect<'_> {
    if is_tagged(inst) { reference_if(may_write_reference(inst)) } else { Effect::Unsafe }
}

/// The address that a store, an atomic update or a memory intrinsic writes to.
pub fn written_pointer(inst: Inst<'_>) -> Option<Value<'_>> {
    match inst.as_call() {
        Some(call) => written_argument(call),
        None => inst.accessed_pointer().filter(|_| inst.opcode() != Opcode::Load),
    }
}

/// The vectoriser makes masked intrinsics of conditional stores.
fn written_argument(call: Call<'_>) -> Option<Value<'_>> {
    const WRITERS: [(&str, u32); 4] = [
        ("llvm.mem", 0),
        ("llvm.masked.store.", 1),
        ("llvm.masked.scatter.", 1),
        ("llvm.masked.compressstore.", 1),
    ];
    let callee = call.callee().filter(|callee| callee.is_intrinsic())?;
    let &(_, index) = WRITERS.iter().find(|(prefix, _)| callee.name_starts_with(prefix))?;
    call.argument(index)
}

/// Whether a write may store or overwrite a reference. Only an alloca's type rules that out for a
/// copy.
pub fn may_write_reference(write: Inst<'_>) -> bool {
    match write.opcode() {
        Opcode::Store => write.operand(0).ty().has_gc_pointer() || may_be_disguised(write),
        Opcode::Call => {
            let base = written_pointer(write).and_then(|to| to.underlying_pointer().as_inst());
            base.and_then(Inst::allocated_type).is_none_or(|contents| contents.has_gc_pointer())
        }
        _ => write.ty().has_gc_pointer() || may_be_disguised(write),
    }
}

/// Whether a write may store a reference as an integer: an inline struct that is written atomically,
/// and so has a barrier, or that is copied into a box.
fn may_be_disguised(write: Inst<'_>) -> bool {
    let Some(object) = write.accessed_pointer().map(Value::underlying_pointer) else {
        return false;
    };
    if !object.ty().has_gc_pointer() {
        return false;
    }
    let intrinsic = |inst: Inst<'_>| inst.as_call().and_then(Call::julia_intrinsic);
    if write.is_atomic() {
        return object.users().any(|user| intrinsic(user) == Some(Intrinsic::WriteBarrier));
    }
    object.as_inst().and_then(intrinsic) == Some(Intrinsic::AllocObject)
        && references::may_write(write, write.operand(0))
}

fn call_effect(call: Call<'_>) -> Effect<'_> {
    if call.is_musttail() {
        return Effect::Exit;
    }
    if call.callee().is_some_and(|callee| callee.is_intrinsic()) {
        return intrinsic_effect(call);
    }
    match Marker::of(call.inst()) {
        Some(Marker::Point(token)) => return Effect::Point(token),
        Some(Marker::Added(Kind::Entry | Kind::Loop | Kind::Pinned, site)) => {
            return Effect::Poll(site);
        }
        Some(Marker::Added(Kind::Zone, site)) => return Effect::Zone(site),
        Some(Marker::Added(Kind::Cover, site)) => return Effect::Cover(site),
        Some(Marker::AssertedCallee) => return Effect::Nothing,
        None => {}
    }
    match call.julia_intrinsic() {
        Some(
            Intrinsic::GetPgcstack
            | Intrinsic::GcLoaded
            | Intrinsic::GcrootFlush
            | Intrinsic::PointerFromObjref
            | Intrinsic::PreserveBegin
            | Intrinsic::PreserveEnd
            | Intrinsic::Typeof,
        ) => Effect::Nothing,
        Some(Intrinsic::Safepoint) => Effect::Safepoint,
        Some(Intrinsic::AllocObject | Intrinsic::WriteBarrier) => Effect::Heap,
        Some(_) => Effect::Unsafe,
        None if is_gap(call) => Effect::Gap,
        // A tag describes the source statement, not the runtime's frames that implement it.
        None if is_tagged(call.inst()) && !is_into_runtime(call) => Effect::Call(callee_of(call)),
        None => Effect::Unsafe,
    }
}

fn intrinsic_effect(call: Call<'_>) -> Effect<'_> {
    // LLVM says that these write memory only to keep them in place.
    const HINTS: [&str; 7] = [
        "llvm.assume",
        "llvm.lifetime.",
        "llvm.invariant.",
        "llvm.prefetch",
        "llvm.experimental.noalias.scope.decl",
        "llvm.sideeffect",
        "llvm.pseudoprobe",
    ];
    if !call.may_write_memory() {
        reference_if(call.may_read_memory() && call.ty().has_gc_pointer())
    } else if written_argument(call).is_some() {
        write_effect(call.inst())
    } else if HINTS.iter().any(|hint| call.target().name_starts_with(hint)) {
        Effect::Nothing
    } else if is_tagged(call.inst()) {
        Effect::Reference
    } else {
        Effect::Unsafe
    }
}

pub fn is_into_runtime(call: Call<'_>) -> bool {
    call.callee().is_some_and(|callee| {
        ["ijl_", "jl_", "julia.call"].iter().any(|prefix| callee.name_starts_with(prefix))
    })
}

fn is_gap(call: Call<'_>) -> bool {
    let is_box = call.target().name_starts_with("ijl_box_");
    call.opcode() == Opcode::Call && (is_box || call.calls(QUEUE_ROOT) || is_lookup(call))
}

/// Whether a call resolves a symbol of a shared library.
pub fn is_lookup(call: Call<'_>) -> bool {
    call.calls("ijl_load_and_lookup") || call.calls("ijl_lazy_load_and_lookup")
}

fn callee_of(call: Call<'_>) -> Callee {
    if call.has_attribute(Place::Function, Attribute::Quoted(tag::PARKABLE)) {
        return Callee::Parkable;
    }
    let index = call.quoted_attribute(Place::Function, tag::PENDING);
    index.and_then(|index| index.parse().ok()).map_or(Callee::ResetSafe, Callee::Pending)
}

/// Whether the instruction calls code that may run for long or switch tasks.
pub fn is_real_call(inst: Inst<'_>) -> bool {
    inst.as_call().is_some_and(|call| {
        !call.callee().is_some_and(|callee| callee.is_intrinsic())
            && matches!(
                call_effect(call),
                Effect::Call(_) | Effect::Gap | Effect::Unsafe | Effect::Exit
            )
    })
}
