//! Allocation and write barriers inside a region.
//!
//! Julia's allocator may collect, take locks and run finalizers, so a reset must not land in it.
//! Each function here unpublishes the region, does the work, republishes and then re-reads the
//! request. If the work throws, the region stays cleared.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

use super::julia::State;
use super::region::{self, Published};
use super::signals;
use super::threads::Thread;

pub type Object = *mut c_void;

unsafe extern "C" {
    pub fn ijl_gc_small_alloc(state: State, pool: c_int, size: c_int, tag: usize) -> Object;
    pub fn ijl_gc_big_alloc(state: State, size: usize, tag: usize) -> Object;
    pub fn ijl_gc_alloc_typed(state: State, size: usize, tag: usize) -> Object;
    fn ijl_gc_queue_root(parent: Object);
}

/// Runs `allocate`, which makes an object of type `tag`.
///
/// # Safety
/// `state` is the running thread's, and the caller is at a safepoint.
#[inline(always)]
pub unsafe fn across_region(state: State, tag: usize, allocate: impl Fn() -> Object) -> Object {
    let thread = Thread::of(state);
    // SAFETY: the word is the running thread's.
    let Published::Region(region) =
        (unsafe { Published::decode(thread.slot.region.load(Relaxed)) })
    else {
        return allocate();
    };
    // The new object is not rooted, so other tasks and collections get their turn first.
    if thread.is_wanted() {
        // SAFETY: as for this function.
        unsafe { region::park(state) };
    }
    thread.publish(0);
    let object = allocate();
    // SAFETY: the word before an object is its header. With it set, a reset abandons an object that
    // nothing refers to and that a sweep can read. Finalizers have finished, on this thread.
    unsafe {
        object.cast::<usize>().sub(1).write(tag);
        region.reopen(thread, state);
    }
    object
}

/// Remembers that the old object `parent` refers to a young one.
///
/// # Safety
/// The caller is Julia code, and `parent` is an object.
pub unsafe fn queue_root(parent: Object) {
    let enrolled = signals::current_thread().and_then(|thread| Some((thread, thread.state()?)));
    let word = enrolled.map_or(0, |(thread, _)| thread.unpublish());
    // SAFETY: as for this function. The barrier is complete before a reset can happen.
    unsafe {
        ijl_gc_queue_root(parent);
        if let (Some((thread, state)), Published::Region(region)) =
            (enrolled, Published::decode(word))
        {
            region.reopen(thread, state);
        }
    }
}
