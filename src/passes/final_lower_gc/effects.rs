//! Tells LLVM that an allocation reads the heap.
//!
//! It may collect, and the collector reads every root and all that a root leads to. Julia declares
//! its allocators to read only their arguments. DSE, which runs after this pass, then removes the
//! stores that fill in a rooted object if the program does not read them, and garbage is marked.

use crate::ir::{Attribute, Function, Place};

const MEMORY: Attribute = Attribute::Builtin("memory");

/// Widens the effects of each call to Julia's runtime that gives an object.
pub fn let_allocators_read(function: Function<'_>) {
    for call in function.calls().filter(|call| call.ty().has_gc_pointer()) {
        let is_runtime = |callee: &Function<'_>| {
            !callee.has_body()
                && (callee.name_starts_with("ijl_") || callee.name_starts_with("jl_"))
        };
        if let Some(callee) = call.callee().filter(is_runtime) {
            // A finalizer may also write to anything, so no promise about memory is left.
            call.remove_attribute(Place::Function, MEMORY);
            callee.remove_attribute(Place::Function, MEMORY);
        }
    }
}
