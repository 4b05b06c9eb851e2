//! The counters on which it depends whether a task may be stopped. julia/tokens/hold.jl decides.
//!
//! Three of them share the word in which Julia counts `disable_sigint`, because Julia keeps that word
//! for each task and puts it back when an exception is caught. So none needs a `finally`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::julia::State;

/// One `finally` block. Lower bits count `disable_sigint` and our protected sections.
const CLEANUP: u32 = 1 << 14;
/// The runtime has called Julia code of our own, whose checks must do nothing.
const CALLBACK: u32 = 1 << 30;

/// The first world in which the package's functions exist.
pub static FIRST_WORLD: AtomicUsize = AtomicUsize::new(usize::MAX);

/// julia/library/runtime.jl mirrors this.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Situation {
    locks: u32,
    protections: u32,
    cleanups: u32,
    pub holds_runtime_lock: bool,
    pub is_in_finalizer: bool,
    /// The compiler, the parser or the loader is running. Those have worlds of their own.
    pub is_in_compiler: bool,
    /// The task's world, which a callback does not run in.
    world: usize,
}

impl Situation {
    pub fn of(state: State) -> Self {
        let deferral = state.deferral() & !CALLBACK;
        Self {
            locks: state.locks(),
            protections: deferral % CLEANUP,
            cleanups: deferral / CLEANUP,
            holds_runtime_lock: state.runtime_locks() != 0,
            is_in_finalizer: state.is_in_finalizer(),
            is_in_compiler: state.is_compiling()
                || state.task().world() < FIRST_WORLD.load(Relaxed),
            world: state.task().world(),
        }
    }
}

pub fn is_in_callback(state: State) -> bool {
    state.deferral() & CALLBACK != 0
}

/// Whether the task is in a scope, and runs a program's code, which may call the package's functions.
pub fn may_be_under_token(state: State) -> bool {
    let task = state.task();
    let has_scope = task.scope().addr() != nothing();
    has_scope && !is_in_callback(state) && !Situation::of(state).is_in_compiler
}

fn nothing() -> usize {
    unsafe extern "C" {
        static jl_nothing: usize;
    }
    // SAFETY: Julia sets it once, before any library of ours is loaded.
    unsafe { jl_nothing }
}

/// Calls Julia code of our own.
///
/// # Safety
/// The calling thread is one of Julia's, at a safepoint.
pub unsafe fn in_callback<T>(call: impl FnOnce() -> T) -> T {
    // SAFETY: as for this function. The task may have moved, so its state is looked up again.
    unsafe {
        // Emitted code does not expect a check to run other code, or other tasks.
        super::reuse::Tape::of(State::current().tid()).flush();
        let before = State::current().deferral();
        State::current().set_deferral(before | CALLBACK);
        let result = call();
        restore(State::current(), before);
        result
    }
}

/// Notes the start of a `finally` block that no exception has led to.
///
/// # Safety
/// `state` is the running thread's.
pub unsafe fn enter_cleanup(state: State) {
    if may_be_under_token(state) && state.deferral() < CALLBACK - CLEANUP {
        // SAFETY: as for this function.
        unsafe { state.set_deferral(state.deferral() + CLEANUP) }
    }
}

/// # Safety
/// `state` is the running thread's, and the caller is at a safepoint.
pub unsafe fn leave_cleanup(state: State) {
    if (CLEANUP..CALLBACK).contains(&state.deferral()) {
        // SAFETY: as for this function.
        unsafe { restore(state, state.deferral() - CLEANUP) }
    }
}

/// Lowers the word, and lets Julia throw for a SIGINT that it has deferred meanwhile.
unsafe fn restore(state: State, deferral: u32) {
    // SAFETY: the callers promise a safepoint. Julia maps the word before the safepoint's, and makes it
    // unreadable to deliver a deferred signal.
    unsafe {
        state.set_deferral(deferral);
        if deferral == 0 {
            state.safepoint_page().sub(1).read_volatile();
        }
    }
}
