//! Entry points for `interruptible`.

use std::ffi::c_int;

use crate::runtime::interrupt;

/// Returns zero, or the `errno` of a failure to install the handler.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_interrupt_enter(source: u64, outer: u64, report: extern "C" fn()) -> c_int {
    let errno = |error: std::io::Error| error.raw_os_error().unwrap_or(libc::EAGAIN);
    interrupt::enter(source, outer, report).map_or_else(errno, |()| 0)
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_interrupt_leave(source: u64) {
    interrupt::leave(source);
}
