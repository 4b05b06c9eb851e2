//! Entry points for julia/transform, and for the statements that it puts into methods. They may throw
//! a Julia exception, and none of them can panic.

use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::abi::Site;
use crate::runtime::julia::{Object, State, Task};
use crate::runtime::stand_in::{self, Code, Withdraw};
use crate::runtime::{attend, situation};

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_loop_check() {
    // SAFETY: the caller is Julia code, and no region spans a call that is not known to be safe.
    unsafe { attend::poll(Task::current().scope(), Site::Auto) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_recursion_check() {
    // SAFETY: as for `rl_loop_check`.
    unsafe { attend::poll(Task::current().scope(), Site::Recursion) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_enter_cleanup() {
    // SAFETY: the caller is Julia code.
    unsafe { situation::enter_cleanup(State::current()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_leave_cleanup() {
    // SAFETY: the caller is Julia code, and a foreign call is a safepoint.
    unsafe { situation::leave_cleanup(State::current()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_may_be_under_token() -> bool {
    // SAFETY: the caller is Julia code.
    situation::may_be_under_token(unsafe { State::current() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_stand_in(
    f: Object,
    arguments: *mut Object,
    count: u32,
    own: Code,
) -> Object {
    // SAFETY: only a stand-in has this entry point.
    unsafe { stand_in::call(f, arguments, count, own, false) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_stand_in_entering_scope(
    f: Object,
    arguments: *mut Object,
    count: u32,
    own: Code,
) -> Object {
    // SAFETY: only a stand-in has this entry point.
    unsafe { stand_in::call(f, arguments, count, own, true) }
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_set_withdraw(withdraw: Withdraw) {
    stand_in::WITHDRAW.get_or_init(|| withdraw);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_set_always_needed(needed: bool) {
    stand_in::IS_ALWAYS_NEEDED.store(needed, Release);
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_set_first_world(world: usize) {
    situation::FIRST_WORLD.store(world, Relaxed);
}
