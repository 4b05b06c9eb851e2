//! Entry points for julia/foreign, which stops foreign calls.

use crate::runtime::abandon::{self, CodeRange};
use crate::runtime::cancel_handlers::{self, Handler};
use crate::runtime::frames::Owner;
use crate::runtime::julia::{State, Task};
use crate::runtime::ledger::{self, Gmp};
use crate::runtime::libraries::{self, Extent};

/// Returns the number for `rl_jl_disarm_call`, or -1 if the thread is armed already.
#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_arm_call(
    source: u64,
    code: *const CodeRange,
    count: usize,
    may_pause: bool,
) -> isize {
    // SAFETY: the caller is Julia code, and passes a tuple of that many ranges.
    let (state, code) = unsafe { (State::current(), std::slice::from_raw_parts(code, count)) };
    // SAFETY: julia/foreign lets only those calls pause whose arguments are kept alive.
    unsafe { abandon::arm(state, source, code, may_pause) }.map_or(-1, |number| number as isize)
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_disarm_call(number: isize) -> bool {
    abandon::disarm(number as usize)
}

/// Returns whether `address` is in a library that a signal may abandon.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_library_extent(address: usize, extent: &mut Extent) -> bool {
    let found = libraries::extent(address).filter(|_| Owner::of(address) == Owner::Foreign);
    found.map(|found| *extent = found).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_is_foreign_code(address: usize) -> bool {
    Owner::of(address) == Owner::Foreign
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_add_cancel_handler(source: u64, handler: Handler, state: usize) -> u64 {
    cancel_handlers::add(source, handler, state)
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_remove_cancel_handler(number: u64) -> bool {
    cancel_handlers::remove(number)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_open_ledger(gmp: &Gmp) -> bool {
    // SAFETY: the caller is Julia code.
    ledger::open(gmp, unsafe { Task::current() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_close_ledger(gmp: &Gmp, undo: bool) -> usize {
    // SAFETY: julia/foreign/ledger.jl puts back whatever could point to a new block.
    unsafe { ledger::close(gmp, undo) }
}
