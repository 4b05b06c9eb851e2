//! Expands the intrinsics that ask for a base, and those that become calls to the runtime, and says
//! where the others get their GC pointers from.

use super::bases::{Bases, Role};
use super::calls::{ATOMIC_MEMCPY, ATOMIC_MEMMOVE, DEOPTIMIZE};
use super::is_gc_pointer;
use crate::ir::statepoint::{RELOCATE, RESULT, is_call_to};
use crate::ir::{AttributeKinds, Builder, Call, Place, Value};
use crate::passes::Refusal;

const GET_BASE: &str = "llvm.experimental.gc.get.pointer.base";
const GET_OFFSET: &str = "llvm.experimental.gc.get.pointer.offset";

/// Their last two arguments are a mask, and the values of the lanes that are not loaded.
const MASKED_LOADS: [&str; 3] =
    ["llvm.masked.load", "llvm.masked.gather", "llvm.masked.expandload"];

/// How the result of an intrinsic relates to its first argument, or for lanes to all of them.
const ROLES: [(Role, &[&str]); 5] = [
    (Role::Object, &[RELOCATE, RESULT]),
    (Role::BaseOf, &[GET_BASE]),
    (
        Role::Same,
        &[
            "llvm.launder.invariant.group",
            "llvm.strip.invariant.group",
            "llvm.ptr.annotation",
            "llvm.ssa.copy",
        ],
    ),
    (
        Role::Offset,
        &[
            "llvm.ptrmask",
            "llvm.threadlocal.address",
            "llvm.preserve.array.access.index",
            "llvm.preserve.struct.access.index",
            "llvm.preserve.union.access.index",
        ],
    ),
    (
        Role::Lanes,
        &[
            "llvm.vector.extract",
            "llvm.vector.insert",
            "llvm.vector.interleave2",
            "llvm.vector.reverse",
            "llvm.vector.splice",
            "llvm.experimental.vector.interleave2",
            "llvm.experimental.vector.reverse",
            "llvm.experimental.vector.splice",
        ],
    ),
];

pub(super) fn is_intrinsic(call: Call<'_>) -> bool {
    call.target().name_starts_with("llvm.")
}

/// The role of the result of a call to an intrinsic, if it is known.
pub(super) fn role_of(call: Call<'_>) -> Option<Role> {
    if is_masked_load(call) {
        return Some(Role::Object);
    }
    let calls_one = |names: &[&str]| names.iter().any(|name| is_call_to(call, name));
    let &(role, _) = ROLES.iter().find(|(_, names)| calls_one(names))?;
    (matches!(role, Role::Object | Role::Lanes) || call.operand(0).ty() == call.ty())
        .then_some(role)
}

/// Whether the call is to an intrinsic that hands no argument on to a place that the collector sees.
pub(super) fn only_reads_arguments(call: Call<'_>) -> bool {
    is_intrinsic(call) && !is_gc_pointer(call.ty())
}

/// Whether the call loads some lanes of a vector of GC pointers.
pub(super) fn is_masked_load(call: Call<'_>) -> bool {
    is_gc_pointer(call.ty()) && MASKED_LOADS.iter().any(|name| is_call_to(call, name))
}

/// Has a select bring in the lanes that are not loaded, so that the load gives only bases.
pub(super) fn separate_pass_through(load: Call<'_>) {
    let last = load.argument_count() - 1;
    let (mask, others) = (load.operand(last - 1), load.operand(last));
    if !others.is_zero() {
        let at = Builder::before(load.inst());
        let bases = at.copy_of(load.inst());
        bases.set_operand(last, others.ty().zero());
        let merged = at.select(mask, bases.value(), others);
        merged.take_name(load.value());
        load.replace_with(merged);
    }
}

/// Whether a call asks for the base of a pointer, or for its offset from it.
pub(super) fn is_base_query(call: Call<'_>) -> bool {
    is_call_to(call, GET_BASE) || is_call_to(call, GET_OFFSET)
}

fn atomic_copy_name(call: Call<'_>) -> Option<&'static str> {
    let kinds = [(ATOMIC_MEMCPY, "memcpy"), (ATOMIC_MEMMOVE, "memmove")];
    kinds.into_iter().find(|(intrinsic, _)| is_call_to(call, intrinsic)).map(|(_, name)| name)
}

/// Answers the `queries`, and replaces each intrinsic among `safepoints` with an ordinary call,
/// since a statepoint cannot take the address of an intrinsic.
pub(super) fn expand<'ir>(
    queries: &[Call<'ir>],
    safepoints: &mut [Call<'ir>],
    bases: &mut Bases<'ir>,
) -> Result<(), Refusal> {
    let copies = safepoints.iter().filter(|&&call| atomic_copy_name(call).is_some());
    let copied = copies.flat_map(|call| call.arguments().take(2));
    bases.find(queries.iter().map(|query| query.operand(0)).chain(copied))?;

    // One query may be the argument of another, so none is replaced until all are answered.
    let answers: Vec<_> = queries.iter().map(|&query| answer(query, bases)).collect();
    for call in safepoints {
        if let Some(name) = atomic_copy_name(*call) {
            *call = expand_atomic_copy(*call, name, bases)?;
        } else if is_call_to(*call, DEOPTIMIZE) {
            *call = expand_deoptimize(*call);
        }
    }
    queries.iter().zip(answers).for_each(|(query, answer)| query.replace_with(answer));
    Ok(())
}

fn answer<'ir>(query: Call<'ir>, bases: &Bases<'ir>) -> Value<'ir> {
    let builder = Builder::before(query.inst());
    if is_call_to(query, GET_BASE) {
        return bases.of(query.operand(0)).value;
    }
    let [_, offset] = base_and_offset(&builder, query.operand(0), bases);
    builder.resize_signed(offset, query.ty())
}

fn base_and_offset<'ir>(
    builder: &Builder<'ir>,
    pointer: Value<'ir>,
    bases: &Bases<'ir>,
) -> [Value<'ir>; 2] {
    let base = bases.of(pointer).value;
    let integer = builder.module().address_type(pointer.ty());
    let [from, to] = [base, pointer].map(|end| builder.cast_pointer(end, integer));
    [base, builder.sub(to, from)]
}

/// Both objects may move during the copy, so the runtime is given a base and an offset for each.
fn expand_atomic_copy<'ir>(
    call: Call<'ir>,
    name: &str,
    bases: &Bases<'ir>,
) -> Result<Call<'ir>, Refusal> {
    let size = call.operand(3).as_uint().filter(|size| [1, 2, 4, 8, 16].contains(size));
    let size = size.ok_or_else(|| format!("`{}` has elements of over 16 bytes", call.value()))?;
    let builder = Builder::before(call.inst());
    let ends = [0, 1].map(|index| base_and_offset(&builder, call.operand(index), bases));
    let arguments = [ends.as_flattened(), &[call.operand(2)]].concat();
    let name = format!("__llvm_{name}_element_unordered_atomic_safepoint_{size}");
    let replacement = runtime_call(call, &name, &arguments, &[Place::Function]);
    call.erase();
    Ok(replacement)
}

/// The runtime never returns to the frame that it deoptimises.
fn expand_deoptimize(call: Call<'_>) -> Call<'_> {
    let arguments: Vec<_> = call.arguments().collect();
    let parameters = (0..call.argument_count()).map(Place::Parameter);
    let places: Vec<_> = parameters.chain([Place::Function]).collect();
    let replacement = runtime_call(call, "__llvm_deoptimize", &arguments, &places);
    let exit = call.block().terminator();
    Builder::before(exit).unreachable();
    exit.erase();
    call.erase();
    replacement
}

/// Inserts a call to a void function before `model`, with its bundles and its attributes at `places`.
fn runtime_call<'ir>(
    model: Call<'ir>,
    name: &str,
    arguments: &[Value<'ir>],
    places: &[Place],
) -> Call<'ir> {
    let builder = Builder::before(model.inst());
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let signature = builder.module().void_type().function(&types, false);
    let callee = builder.module().declare_function(name, signature).value();
    let call = builder.call_like(model, (signature, callee), arguments, &model.copied_bundles());
    for &place in places {
        call.inherit_attributes(place, (model, place), &AttributeKinds::named(&["returned"], &[]));
    }
    call
}
