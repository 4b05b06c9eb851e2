//! Entry points that code from `rust-alloc-reuse` calls, and those that julia/temporaries calls.
//! `abi::symbol` describes the former. They may throw a Julia exception.

use std::slice::from_raw_parts;

use crate::abi::{Gate, Native, Scope};
use crate::passes::alloc_reuse;
use crate::runtime::julia::{Object, State, Task};
use crate::runtime::reuse::{self, Copier};

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reuse_object(task: Task, bytes: usize, tag: usize) -> Object {
    // SAFETY: the pass emits this call in place of an allocation, if the tape is on.
    unsafe { reuse::take_object(task, bytes, tag) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reuse_memory(state: State, bytes: usize, tag: usize) -> Object {
    // SAFETY: the pass emits this call in place of an allocation, if the tape is on.
    unsafe { reuse::take_memory(state, bytes, tag) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reuse_keep(task: Task, object: Object) {
    // SAFETY: the pass emits this call, if the tape is on.
    unsafe { reuse::keep(task, object) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reuse_open(task: Task, scope: &mut Scope) {
    // SAFETY: the pass emits this call, as a safepoint.
    unsafe { reuse::open(task, scope) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reuse_turn(
    task: Task,
    outer: &mut Scope,
    gate: &Gate,
    own: &mut Scope,
    roots: *const Object,
    count: usize,
) {
    // SAFETY: the pass emits this call at the top of a loop, with a buffer of all its roots.
    unsafe { reuse::turn(task, outer, gate, own, from_raw_parts(roots, count)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reuse_close(
    task: Task,
    scope: &mut Scope,
    gate: &Gate,
    roots: *const Object,
    count: isize,
) {
    // SAFETY: the pass emits this call before a return, with a buffer of all that it returns.
    unsafe {
        let roots = usize::try_from(count).ok().map(|count| from_raw_parts(roots, count));
        reuse::close(task, scope, gate, roots)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reuse_find_copy(
    task: Task,
    native: &Native,
    entry: usize,
    flushes: usize,
    arguments: *const Object,
    count: usize,
) -> usize {
    // SAFETY: the pass emits this call as a safepoint, just before the call that has these arguments.
    // No region spans it.
    unsafe { reuse::find_copy(task, native, entry, flushes != 0, from_raw_parts(arguments, count)) }
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_start_reuse(poisons: bool, copier: Copier) {
    reuse::start(poisons, copier);
}

/// See [`alloc_reuse::stand_in`]. Zero if there is none.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_stand_in(original: usize, copy: usize) -> usize {
    alloc_reuse::stand_in(original, copy).unwrap_or(0)
}
