//! Entry points for scouting.jl and stuck_sets.jl of julia/limits. Each is called by Julia code.

use std::ffi::c_int;

use crate::runtime::julia::State;
use crate::runtime::{guard, scout};

/// The threads of the default pool are numbered from zero.
#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_scout_run(first: usize, count: usize) -> ! {
    // SAFETY: the caller is a Julia thread of its own, and its call is `gc_safe`.
    unsafe { scout::run(State::current(), first..first + count) }
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_scout_await_start() {
    scout::await_start();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_scout_enrol() {
    // SAFETY: the caller is Julia code.
    scout::enrol(unsafe { State::current() });
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_scout_begin_work(source: u64) {
    scout::begin_work(source);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_scout_end_work(source: u64) {
    scout::end_work(source);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_scout_works() -> usize {
    scout::works()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_scout_halt_for_exit(status: c_int) {
    // SAFETY: the caller is Julia code.
    scout::halt_for_exit(unsafe { State::current() }, status);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_guard_set_due(seconds: f64) {
    guard::set_due(seconds);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_guard_wait() {
    // SAFETY: the caller is a Julia thread of its own, and its call is `gc_safe`.
    unsafe { guard::wait(State::current()) }
}
