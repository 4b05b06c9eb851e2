//! Halting a thread that is at no safepoint, inside the signal's handler.
//!
//! A *halted* thread tells Julia that it waits at a safepoint. Its references are not where a collection
//! would find them, so this is sound only while collections are off. Whoever sends the signals sees
//! to that.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::sleep;
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::julia::State;
use super::libraries;
use super::machine::Context;
use super::signals::keeping_errno;

/// The thread may hold a lock that the collector or the scout needs, so it goes on after this.
const LONGEST_BRIEF_HALT: Duration = Duration::from_millis(20);
const BETWEEN_LOOKS: Duration = Duration::from_micros(100);

static IS_STOP_FEIGNED: AtomicBool = AtomicBool::new(false);
static IS_COLLECTING_OVER: AtomicBool = AtomicBool::new(false);
static IS_BRIEF_HALT: AtomicBool = AtomicBool::new(false);
/// How many handlers may have seen that flag set, and have not returned.
static BRIEFLY_HALTED: AtomicUsize = AtomicUsize::new(0);

/// Set once the process is exiting: the code that may hold a lock which the exit needs.
static LOCKING_CODE: OnceCell<Vec<Range<usize>>> = OnceCell::new();
static IGNORES_LOCKS: AtomicBool = AtomicBool::new(false);
static HAS_HALTED_FOR_GOOD: AtomicBool = AtomicBool::new(false);

/// Whether a collection that thinks the world stopped may have met a halted thread. That may be at any
/// instruction, or running again. Such a collection calls its callbacks, and does nothing else.
pub(super) fn is_stop_feigned() -> bool {
    IS_STOP_FEIGNED.load(SeqCst) || IS_COLLECTING_OVER.load(SeqCst)
}

/// # Safety
/// Collections are off, and stay so.
pub(super) unsafe fn feign_for_good() {
    IS_COLLECTING_OVER.store(true, SeqCst);
}

/// Repeats `action` while a collection `is_under_way`. Meanwhile a signal halts each thread that the
/// collection would wait for.
///
/// # Safety
/// Collections are off, and stay so until this returns. `is_under_way` denies one that has begun only
/// after [`feign_for_good`].
pub(super) unsafe fn briefly(is_under_way: impl Fn() -> bool, action: impl Fn()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    // A collection may begin just after a look, and still see a flag. So another look follows each.
    while is_under_way() {
        IS_STOP_FEIGNED.store(true, SeqCst);
        while is_under_way() {
            IS_BRIEF_HALT.store(true, SeqCst);
            while is_under_way() {
                action();
            }
            IS_BRIEF_HALT.store(false, SeqCst);
            while BRIEFLY_HALTED.load(SeqCst) != 0 {
                sleep(BETWEEN_LOOKS);
            }
        }
        IS_STOP_FEIGNED.store(false, SeqCst);
    }
}

/// From now on, a signal halts each thread that works and holds nothing that the exit needs.
///
/// # Safety
/// Collections are off, and stay so.
pub(super) unsafe fn for_good() {
    unsafe extern "C" {
        safe fn on_exit(handler: extern "C" fn(c_int, *mut c_void), state: *mut c_void) -> c_int;
    }
    /// A library's destructors would wait for its halted call, or free what its own threads still use.
    extern "C" fn skip_destructors(status: c_int, _: *mut c_void) {
        if HAS_HALTED_FOR_GOOD.load(SeqCst) {
            end_process(status);
        }
    }
    // SAFETY: as for this function.
    unsafe { feign_for_good() };
    on_exit(skip_destructors, std::ptr::null_mut());
    LOCKING_CODE.get_or_init(|| [libraries::runtime_code(), libraries::c_library_code()].concat());
}

/// A thread that still has a lock of Julia's is taken never to release it.
pub(super) fn also_under_locks() {
    IGNORES_LOCKS.store(true, SeqCst);
}

/// Ends the process with C's streams flushed. `fcloseall` takes no stream's lock, unlike `fflush`.
pub(super) fn end_process(status: c_int) -> ! {
    unsafe extern "C" {
        fn fcloseall() -> c_int;
    }
    // SAFETY: `exit` does the same to the streams, and none is used afterwards.
    unsafe {
        fcloseall();
        libc::_exit(status)
    }
}

/// For the signal handler, on the thread whose state this is.
pub(super) fn deliver(state: State, context: &Context) {
    if LOCKING_CODE.get().is_some_and(|code| may_halt_for_good(state, context, code)) {
        HAS_HALTED_FOR_GOOD.store(true, SeqCst);
        // SAFETY: the caller of `for_good` keeps collections off.
        unsafe {
            state.as_if_at_safepoint(|| {
                loop {
                    sleep(Duration::MAX)
                }
            })
        }
    }
    if !IS_BRIEF_HALT.load(SeqCst) {
        return;
    }
    BRIEFLY_HALTED.fetch_add(1, SeqCst);
    if IS_BRIEF_HALT.load(SeqCst) && state.is_gc_unsafe() {
        // SAFETY: `briefly` does not return, and so collections stay off, until the count is zero again.
        unsafe { state.as_if_at_safepoint(await_end_of_brief_halt) };
    }
    BRIEFLY_HALTED.fetch_sub(1, SeqCst);
}

fn await_end_of_brief_halt() {
    keeping_errno(|| {
        let started = Instant::now();
        while IS_BRIEF_HALT.load(SeqCst) && started.elapsed() < LONGEST_BRIEF_HALT {
            sleep(BETWEEN_LOOKS);
        }
    });
}

fn may_halt_for_good(state: State, context: &Context, locking_code: &[Range<usize>]) -> bool {
    // Finalizers may need the event loop and the compiler.
    if state.runtime_locks() != 0 || state.is_compiling() || context.is_on_alternate_stack() {
        return false;
    }
    // The exiting thread waits for a collection that has begun.
    if state.is_waiting() {
        return false;
    }
    if state.locks() != 0 && !IGNORES_LOCKS.load(SeqCst) {
        return false;
    }
    // The allocator does not block while it holds its lock. An idle thread blocks, but is `gc_safe`.
    let is_stuck = state.is_gc_unsafe() && context.is_blocked_in_system_call();
    is_stuck || !locking_code.iter().any(|code| code.contains(&context.pc()))
}
