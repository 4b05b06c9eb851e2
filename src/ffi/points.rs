//! Entry points that lowered code calls, and those that julia/checks calls. `abi::symbol`
//! describes the former. They may throw a Julia exception, and none of them can panic.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

use jlrs::data::managed::string::StringRet;

use super::reply::reply;
use crate::abi::Site;
use crate::passes::cancellation;
use crate::runtime::allocation::{self, Big, Object, Small, Typed, allocate};
use crate::runtime::julia::{CALLBACKS, Callbacks, Key, State, Task};
use crate::runtime::situation::Situation;
use crate::runtime::{attend, countdown, frames, region, signals, threads, unwinder};

/// Keeps all the general registers but `r11`, so that a loop need not spill them around its poll.
// SAFETY: it passes its arguments on, with an aligned stack, and restores what it has pushed.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn rl_attend(state: State, key: Key, site: Site) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset rbp, 0",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10",
        "push \\register",
        ".endr",
        "call {attend}",
        ".irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
        "pop \\register",
        ".endr",
        "pop rbp",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        attend = sym attend_as_in_c,
    )
}

#[cfg_attr(not(target_arch = "x86_64"), unsafe(export_name = "rl_attend"))]
unsafe extern "C" fn attend_as_in_c(state: State, key: Key, site: Site) {
    // SAFETY: rust-cancellation emits this call, with its own thread's state and no region.
    unsafe { attend::attend(state, key, site) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_park(state: State) {
    // SAFETY: rust-cancellation emits this call, as a safepoint.
    unsafe { region::park(state) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_reopen(state: State, published: usize) {
    // SAFETY: rust-cancellation emits this call, with a region that it has found or just made.
    unsafe { region::reopen_after_call(state, published) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_throw_request(key: Key) -> ! {
    // SAFETY: rust-cancellation emits this call, and keeps the key alive.
    unsafe { attend::throw_request(key) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_gc_small_alloc_reset_safe(
    state: State,
    pool: c_int,
    size: c_int,
    tag: usize,
) -> Object {
    // SAFETY: rust-final-lower-gc emits this call in place of the one that it makes.
    unsafe { allocate(state, Small(pool as isize, size as isize), tag) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_gc_big_alloc_reset_safe(state: State, size: usize, tag: usize) -> Object {
    // SAFETY: rust-final-lower-gc emits this call in place of the one that it makes.
    unsafe { allocate(state, Big(size), tag) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_gc_alloc_typed_reset_safe(state: State, size: usize, tag: usize) -> Object {
    // SAFETY: rust-final-lower-gc emits this call in place of the one that it makes.
    unsafe { allocate(state, Typed(size), tag) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_gc_queue_root_reset_safe(parent: Object) {
    // SAFETY: rust-final-lower-gc emits this call in place of the one that it makes.
    unsafe { allocation::queue_root(parent) }
}

/// What a point is if no pass has lowered it: a plain poll.
#[unsafe(export_name = "julia.cancellation_point")]
unsafe extern "C" fn unlowered_point() -> i32 {
    // SAFETY: the caller is Julia code, and no region spans a call that is not known to be safe.
    unsafe { rl_jl_poll(Task::current().scope(), Site::Explicit) };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_poll(key: Key, site: Site) {
    // SAFETY: as for `unlowered_point`. `ccall` keeps the key alive.
    unsafe { attend::poll(key, site) }
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_set_callbacks(callbacks: &Callbacks) {
    CALLBACKS.get_or_init(|| {
        unwinder::install();
        *callbacks
    });
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_preempt(task: Task) -> bool {
    threads::preempt(task)
}

/// The number of resets and of suspensions that signals have caused.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_deliveries(counts: &mut [u64; 2]) {
    *counts = region::DELIVERIES.each_ref().map(|count| count.load(Relaxed));
}

/// Has `source` cancelled at the `count`th check that runs under it.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_cancel_at_check(source: u64, count: u64) {
    countdown::start(source, count);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_situation(situation: &mut Situation) {
    // SAFETY: the caller is Julia code.
    *situation = Situation::of(unsafe { State::current() });
}

/// The address of the caller's frame, near enough to tell which frames are inside it.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_frame_address() -> usize {
    frames::here()
}

/// Whether foreign code lies between the caller and the Julia code further out, up to `limit`.
#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_is_called_by_foreign_code(
    addresses: *const usize,
    count: usize,
) -> bool {
    // SAFETY: the caller passes a Julia array, whose pointer is never null, and its length.
    frames::is_called_by_foreign_code(unsafe { std::slice::from_raw_parts(addresses, count) })
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_is_foreign(address: usize) -> bool {
    frames::Owner::of(address) == frames::Owner::Foreign
}

/// Starts to collect reports on what this thread compiles.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_start_report(failed: &mut bool) -> StringRet {
    cancellation::report::start();
    reply(failed, || Ok(String::new()))
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_finish_report(failed: &mut bool) -> StringRet {
    reply(failed, || Ok(cancellation::report::finish()))
}

/// Why signals cannot be delivered here, or nothing if they can.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_signal_obstacle(failed: &mut bool) -> StringRet {
    reply(failed, || Ok(signals::obstacle().unwrap_or_default().to_owned()))
}
