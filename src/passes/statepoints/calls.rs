//! Which calls are safepoints, and which of those a statepoint can wrap.

use super::holds_gc_pointer;
use super::intrinsics::is_intrinsic;
use crate::ir::statepoint::{DEOPT_BUNDLE, Directives, Flags, TRANSITION_BUNDLE, is_call_to};
use crate::ir::{Analyses, Attribute, Call, Function, Place, Use};
use crate::passes::Refusal;

pub(super) const DEOPTIMIZE: &str = "llvm.experimental.deoptimize";
pub(super) const ATOMIC_MEMCPY: &str = "llvm.memcpy.element.unordered.atomic";
pub(super) const ATOMIC_MEMMOVE: &str = "llvm.memmove.element.unordered.atomic";

const DEOPT_LOWERING: &str = "deopt-lowering";

/// Whether objects may move during a call that is not a statepoint already.
pub(super) fn is_safepoint<'ir>(call: Call<'ir>, analyses: &Analyses<'ir>) -> bool {
    if call.promises(Place::Function, Attribute::Quoted("gc-leaf-function")) {
        return false;
    }
    match call.callee() {
        Some(callee) if callee.name_starts_with("llvm.") => {
            [DEOPTIMIZE, ATOMIC_MEMCPY, ATOMIC_MEMMOVE].iter().any(|name| is_call_to(call, name))
        }
        // Optimisations make calls to the C library, and cannot mark them as leaves.
        Some(callee) => !analyses.calls_c_library(call) || may_run_collected_code(callee),
        None => !call.target().is_inline_asm(),
    }
}

/// Whether a function with a name from the C library is the program's own, or calls back into it.
fn may_run_collected_code(callee: Function<'_>) -> bool {
    callee.has_body()
        || callee.gc_strategy().is_some()
        || holds_gc_pointer(callee.signature())
        || callee.is_named("qsort")
}

/// Refuses a safepoint whose statepoint would be invalid, or would lose some of its meaning.
pub(super) fn check(call: Call<'_>) -> Result<(), Refusal> {
    let is_foreign =
        |tag: &[u8]| ![DEOPT_BUNDLE, TRANSITION_BUNDLE].map(str::as_bytes).contains(&tag);
    let obstacle = if call.is_musttail() {
        "it is a musttail call".to_owned()
    } else if call.signature().takes_varargs() && !call.ty().is_void() && !is_intrinsic(call) {
        "it is variadic and returns a value".to_owned()
    } else if let Some(bundle) = call.bundles().find(|bundle| is_foreign(bundle.tag)) {
        format!("it has a {:?} operand bundle", String::from_utf8_lossy(bundle.tag))
    } else if i32::try_from(Directives::of(call).patch_bytes_or_default()).is_err() {
        format!("its \"{}\" does not fit in an i32", Directives::PATCH_BYTES)
    } else {
        match deopt_lowering(call).as_deref() {
            None | Some("live-in" | "live-through") => return Ok(()),
            Some(other) => format!("its \"{DEOPT_LOWERING}\" is the unknown {other:?}"),
        }
    };
    Err(format!(
        "no statepoint can wrap `{}`: {obstacle}. Mark it \"gc-leaf-function\" if it never collects",
        call.value()
    ))
}

/// The call whose deopt state this use is a part of.
pub(super) fn deopt_holder(edge: Use<'_>) -> Option<Call<'_>> {
    let call = edge.user.as_inst()?.as_call()?;
    call.bundle(DEOPT_BUNDLE)?.contains(&edge.index).then_some(call)
}

pub(super) fn flags(call: Call<'_>) -> Flags {
    Flags {
        gc_transition: call.bundle(TRANSITION_BUNDLE).is_some(),
        deopt_live_in: deopt_lowering(call).is_some_and(|lowering| lowering == "live-in"),
    }
}

fn deopt_lowering(call: Call<'_>) -> Option<String> {
    call.quoted_attribute(Place::Function, DEOPT_LOWERING)
        .or_else(|| call.callee()?.quoted_attribute(Place::Function, DEOPT_LOWERING))
}
