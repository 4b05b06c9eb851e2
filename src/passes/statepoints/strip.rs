//! Removes the promises about memory that a moving collector breaks.
//!
//! After the rewrite a pointer is an address, and a statepoint may free, write or alias whatever it
//! points to. Any function may be inlined into one with statepoints, so the whole module is stripped.

use crate::ir::statepoint::is_call_to;
use crate::ir::{AttributeKinds, Call, Function, Inst, Module, Opcode, Place};

const POINTER_PROMISES: [&str; 7] = [
    "dereferenceable",
    "dereferenceable_or_null",
    "noalias",
    "nofree",
    "readnone",
    "readonly",
    "writeonly",
];

const FUNCTION_PROMISES: [&str; 3] = ["memory", "nofree", "nosync"];

/// The metadata that stays true of a load or a store. What is not known to is dropped.
const LASTING_METADATA: [&str; 8] =
    ["alias.scope", "align", "DIAssignID", "nonnull", "nontemporal", "range", "tbaa", "type"];

pub(super) fn strip(module: Module<'_>) {
    let of_pointers = AttributeKinds::named(&POINTER_PROMISES, &[]);
    let of_functions = AttributeKinds::named(&FUNCTION_PROMISES, &[]);
    let lasting = module.metadata_kinds(&LASTING_METADATA);
    for function in module.functions() {
        if function.is_intrinsic() {
            // Code generation depends on the attributes that an intrinsic is defined with.
            function.reset_intrinsic_attributes();
            continue;
        }
        function.drop_attributes(Place::Function, &of_functions);
        strip_prototype(function, &of_pointers);
        for inst in function.insts() {
            make_tag_mutable(inst);
            if let Some(call) = inst.as_call() {
                strip_call(call, &of_pointers);
            } else if matches!(inst.opcode(), Opcode::Load | Opcode::Store) {
                inst.keep_only_metadata(&lasting);
            }
        }
    }
}

fn strip_prototype(function: Function<'_>, promises: &AttributeKinds) {
    let places = [Place::Return].into_iter().chain((0..).map(Place::Parameter));
    for (ty, place) in function.signature().contained().into_iter().zip(places) {
        if ty.is_pointer() {
            function.drop_attributes(place, promises);
        }
    }
}

fn strip_call(call: Call<'_>, promises: &AttributeKinds) {
    if is_call_to(call, "llvm.invariant.start") {
        return call.erase();
    }
    if !call.has_any_attribute() {
        return;
    }
    let arguments = call.arguments().zip((0..).map(Place::Parameter));
    for (value, place) in arguments.chain([(call.value(), Place::Return)]) {
        if value.ty().is_pointer() {
            call.drop_attributes(place, promises);
        }
    }
}

/// A TBAA tag is a base type, an access type, an offset, in the newer format a size, and then
/// perhaps a flag that says that the memory never changes.
fn make_tag_mutable(inst: Inst<'_>) {
    let Some(tag) = inst.attached_node("tbaa").filter(|tag| tag.len() > 3) else { return };
    // A type of the newer format starts with its parent, and one of the older with its name.
    let has_size = tag[1].operands().and_then(|ty| ty.first()?.operands()).is_some();
    let flag = if has_size { 4 } else { 3 };
    if tag.get(flag).is_some_and(|immutable| immutable.as_uint() != Some(0)) {
        inst.attach_node("tbaa", &tag[..flag]);
    }
}
