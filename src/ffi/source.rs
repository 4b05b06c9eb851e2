//! Entry points for cancellation sources and their deadlines.

use std::ffi::{c_int, c_void};

use crate::runtime::deadline::{self, Time};
use crate::runtime::source::{self, Cause, Waker};

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_source_create(parents: *const u64, count: usize) -> u64 {
    // SAFETY: the caller passes a Julia array, whose pointer is never null, and its length.
    source::create(unsafe { std::slice::from_raw_parts(parents, count) })
}

/// The finalizer of a `CancellationTokenSource`, whose first field is its handle.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_finalize(source: &u64) {
    source::release(*source);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_cause(source: u64) -> u8 {
    source::cause_code(source)
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_cancel(source: u64, cause: Cause) -> bool {
    source::cancel(source, cause)
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_seconds_cancelled(source: u64) -> f64 {
    source::time_cancelled(source).unwrap_or_default().as_secs_f64()
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_set_watched(source: u64, watched: bool) {
    source::set_watched(source, watched);
}

/// Zero when there is none.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_next_fired() -> u64 {
    source::next_fired().unwrap_or(0)
}

/// `send` is `uv_async_send`, or null to remove the waker.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_set_waker(
    send: Option<extern "C" fn(*mut c_void) -> c_int>,
    handle: usize,
) {
    source::set_waker(send.map(|send| Box::new(move || _ = send(handle as *mut c_void)) as Waker));
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_wake() {
    source::wake();
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_source_census(counts: &mut [usize; 2]) {
    *counts = source::census();
}

/// Returns zero, or the `errno` of a failure to start the thread.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_deadline_arm(source: u64, nanoseconds: u64, time: &mut Time) -> c_int {
    match deadline::arm(source, nanoseconds) {
        Ok(armed) => {
            *time = armed;
            0
        }
        Err(error) => error.raw_os_error().unwrap_or(libc::EAGAIN),
    }
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_deadline_disarm(source: u64, time: Time) {
    deadline::disarm(source, time);
}
