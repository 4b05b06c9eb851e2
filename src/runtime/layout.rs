//! Checks that the running Julia is the one whose headers gave us [`crate::abi::julia`].
//!
//! The same version can be configured with other layouts, so we also read fields whose values Julia
//! can tell us. Among them are late fields of both structs, which move if any earlier field does.

use std::ffi::{CStr, c_char, c_int};

use crate::abi::julia::*;

unsafe extern "C" {
    safe fn jl_ver_string() -> *const c_char;
    fn jl_get_current_task() -> *const u8;
    fn jl_get_pgcstack() -> *const u8;
    fn jl_get_ptls_states() -> *const u8;
    fn jl_threadid() -> i16;
    fn jl_gc_get_finalizers_inhibited(thread: *const u8) -> c_int;
}

/// Says what differs, if anything does.
///
/// # Safety
/// The caller must be on a Julia thread.
pub unsafe fn check() -> Result<(), String> {
    // SAFETY: Julia returns a static, terminated string.
    let running = unsafe { CStr::from_ptr(jl_ver_string()) }.to_string_lossy();
    if running != VERSION {
        return Err(format!("it was built for Julia {VERSION}, but this is Julia {running}"));
    }
    // SAFETY: a Julia thread has a task and a thread state.
    match unsafe { misplaced_field() } {
        Some(field) => Err(format!("this Julia does not keep {field} where its build expects")),
        None => Ok(()),
    }
}

/// # Safety
/// As for [`check`].
unsafe fn misplaced_field() -> Option<&'static str> {
    // SAFETY: in one version of Julia the structs have much the same size, so each read stays in the
    // struct or in the heap just after it. Values are only compared, never followed.
    unsafe {
        let (task, thread) = (jl_get_current_task(), jl_get_ptls_states());
        let probes = [
            ("jl_task_t.gcstack", task.wrapping_add(TASK_GCSTACK) == jl_get_pgcstack()),
            ("jl_task_t.ptls", field::<*const u8>(task, TASK_PTLS) == thread),
            ("jl_task_t.tid", field::<i16>(task, TASK_TID) == jl_threadid()),
            ("jl_tls_states_t.tid", field::<i16>(thread, PTLS_TID) == jl_threadid()),
            ("jl_tls_states_t.current_task", field::<*const u8>(thread, PTLS_CURRENT_TASK) == task),
            (
                "jl_tls_states_t.finalizers_inhibited",
                field::<c_int>(thread, PTLS_FINALIZERS_INHIBITED)
                    == jl_gc_get_finalizers_inhibited(thread),
            ),
        ];
        probes.into_iter().find(|&(_, holds)| !holds).map(|(name, _)| name)
    }
}

/// # Safety
/// The bytes must be readable.
unsafe fn field<T>(base: *const u8, offset: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { base.add(offset).cast::<T>().read_unaligned() }
}
