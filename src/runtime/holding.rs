//! *Holding* threads at their next safepoint, which takes no signal.
//!
//! Julia has a safepoint page for this, but only holds threads to exit. One that it lets go does not look
//! whether a collection has begun meanwhile, and runs beside it. So only the holder is held by Julia,
//! which makes the page unreadable. The others are pointed to that page, and wait in the fault's handler.
//! Each then reads the page again, which stays unreadable for as long as a collection lasts.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::julia::State;
use super::signals::keeping_errno;
use super::threads::{self, Thread};

unsafe extern "C" {
    safe fn ijl_safepoint_suspend_thread(thread: c_int, wait: c_int) -> c_int;
    safe fn ijl_safepoint_resume_thread(thread: c_int) -> c_int;
}

/// Julia's safepoint pages are adjacent. These are the numbers of the last two.
pub(super) const COLLECTION_PAGE: usize = 2;
const HOLD_PAGE: usize = 3;

/// The address of the first, or zero if Julia's calls of `mprotect` are not seen.
static PAGES: AtomicUsize = AtomicUsize::new(0);

// Julia changes the pages under one lock, which orders the uses of these.
static IS_COLLECTING: AtomicBool = AtomicBool::new(false);
static IS_HELD: AtomicBool = AtomicBool::new(false);
static WAS_EVER_HELD: AtomicBool = AtomicBool::new(false);

/// One during a hold. It is a futex.
static IS_HOLDING: AtomicU32 = AtomicU32::new(0);

fn page_size() -> usize {
    unsafe extern "C" {
        static jl_page_size: usize;
    }
    // SAFETY: Julia sets it once, before any library of ours is loaded.
    unsafe { jl_page_size }
}

/// Call it once Julia's calls of `mprotect` reach [`protect`]. Nothing has been held yet.
pub(super) fn install(state: State) {
    let page = state.safepoint_page().addr() / page_size();
    PAGES.store((page - state.tid().min(1) - 1) * page_size(), SeqCst);
}

/// Which of the safepoint pages `address` is in.
pub(super) fn page_of(address: usize) -> Option<usize> {
    let first = Some(PAGES.load(SeqCst)).filter(|&first| first != 0)?;
    Some(address.checked_sub(first)? / page_size()).filter(|&page| page <= HOLD_PAGE)
}

/// For the collecting thread: whether its collection was seen to begin, as its end then will be.
pub(super) fn is_collection_seen() -> bool {
    IS_COLLECTING.load(Relaxed)
}

/// Makes Julia's call of `mprotect`, and keeps the page for holds unreadable during a collection.
///
/// # Safety
/// The arguments are Julia's.
pub(super) unsafe fn protect(address: *mut c_void, length: usize, protection: c_int) -> c_int {
    let (page, is_shut) = (page_of(address.addr()), protection == libc::PROT_NONE);
    // SAFETY: this is the call that Julia meant to make, or the same for the next of its pages.
    let apply = |offset| unsafe { libc::mprotect(address.byte_add(offset), length, protection) };
    if page == Some(COLLECTION_PAGE) {
        IS_COLLECTING.store(is_shut, Relaxed);
        if WAS_EVER_HELD.load(Relaxed) && !IS_HELD.load(Relaxed) {
            apply(page_size());
        }
    } else if page == Some(HOLD_PAGE) {
        IS_HELD.store(is_shut, Relaxed);
        WAS_EVER_HELD.store(true, Relaxed);
        if !is_shut && IS_COLLECTING.load(Relaxed) {
            return 0;
        }
    }
    apply(0)
}

/// Has whatever waits for a safepoint look again. `own` is the running thread's.
pub(super) fn wake_collector(own: State) {
    holding_self(own, || {});
}

fn holding_self(own: State, action: impl FnOnce()) {
    ijl_safepoint_suspend_thread(own.tid() as c_int, 0);
    action();
    ijl_safepoint_resume_thread(own.tid() as c_int);
}

/// Has each of these threads wait at its next safepoint until `action` has returned. Only one thread
/// calls this, whose state is `own`, from a `gc_safe` call.
pub(super) fn holding(own: State, numbers: &[usize], action: impl FnOnce()) {
    if numbers.is_empty() || PAGES.load(SeqCst) == 0 {
        return action();
    }
    holding_self(own, || {
        // Not Julia's own word, so that a hold for its exit is neither replaced nor undone.
        let word = own.safepoint_page().wrapping_add(1);
        let states =
            numbers.iter().filter_map(|&at| threads::all().get(at).and_then(Thread::state));
        let usual = states.map(|state| (state, state.safepoint_page()));
        let held: Vec<_> =
            usual.filter(|(_, usual)| page_of(usual.addr()) != Some(HOLD_PAGE)).collect();
        IS_HOLDING.store(1, SeqCst);
        // SAFETY: both words are unreadable during any collection.
        let redirect = |state: State, from, to| unsafe { state.replace_safepoint(from, to) };
        held.iter().for_each(|&(state, usual)| redirect(state, usual, word));
        action();
        held.iter().for_each(|&(state, usual)| redirect(state, word, usual));
    });
    IS_HOLDING.store(0, SeqCst);
    futex(libc::FUTEX_WAKE, c_int::MAX);
}

/// Waits for the end of a hold, if that is why `address` could not be read. Async-signal-safe.
///
/// # Safety
/// `state` is the running thread's, which is in the fault's handler and will read `address` again.
pub(super) unsafe fn after_fault(state: State, address: usize) {
    if page_of(address) != Some(HOLD_PAGE) {
        return;
    }
    // SAFETY: the thread is at a safepoint, and passes it only when no collection is under way.
    keeping_errno(|| unsafe {
        state.as_if_at_safepoint(|| {
            while IS_HOLDING.load(SeqCst) == 1 {
                futex(libc::FUTEX_WAIT, 1);
            }
        });
    });
}

fn futex(operation: c_int, value: c_int) {
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word is static, and a wait has no time limit to read.
    unsafe { libc::syscall(libc::SYS_futex, IS_HOLDING.as_ptr(), operation, value, 0usize) };
}
