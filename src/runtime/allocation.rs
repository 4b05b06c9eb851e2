//! Allocation and write barriers inside a region.
//!
//! Julia's allocator may collect, take locks and run finalizers, so a reset must not land in it.
//! Each function here unpublishes the region, does the work, republishes and then re-reads the
//! request. If the work throws, the region stays cleared.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

use super::julia::State;
use super::region::{self, Live, Published};
use super::signals;
use super::threads::Thread;

pub type Object = *mut c_void;

unsafe extern "C" {
    fn ijl_gc_small_alloc(state: State, pool: c_int, size: c_int, tag: usize) -> Object;
    fn ijl_gc_big_alloc(state: State, size: usize, tag: usize) -> Object;
    fn ijl_gc_alloc_typed(state: State, size: usize, tag: usize) -> Object;
    fn ijl_gc_queue_root(parent: Object);
}

/// One of Julia's allocators. Its arguments stay in their registers on the way through this file.
pub trait Allocator: Copy {
    /// # Safety
    /// `state` is the running thread's, and the caller is at a safepoint.
    unsafe fn allocate(self, state: State, tag: usize) -> Object;
}

/// From a pool: its offset in the thread's state, and the size of its cells.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Small(pub isize, pub isize);
/// The size, with the tag.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Big(pub usize);
/// The size.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Typed(pub usize);

impl Allocator for Small {
    #[inline(always)]
    unsafe fn allocate(self, state: State, tag: usize) -> Object {
        // SAFETY: as for this function.
        unsafe { ijl_gc_small_alloc(state, self.0 as c_int, self.1 as c_int, tag) }
    }
}

impl Allocator for Big {
    #[inline(always)]
    unsafe fn allocate(self, state: State, tag: usize) -> Object {
        // SAFETY: as for this function.
        unsafe { ijl_gc_big_alloc(state, self.0, tag) }
    }
}

impl Allocator for Typed {
    #[inline(always)]
    unsafe fn allocate(self, state: State, tag: usize) -> Object {
        // SAFETY: as for this function.
        unsafe { ijl_gc_alloc_typed(state, self.0, tag) }
    }
}

/// Makes an object of type `tag`. Most callers have no region, and pay only for the test.
///
/// # Safety
/// `state` is the running thread's, and the caller is at a safepoint outside any zone.
#[inline(always)]
pub unsafe fn allocate(state: State, allocator: impl Allocator, tag: usize) -> Object {
    let thread = Thread::of(state);
    // SAFETY: as for this function.
    unsafe {
        match thread.slot.region.load(Relaxed) {
            0 => allocator.allocate(state, tag),
            _ if thread.is_wanted() => after_parking(state, allocator, tag),
            _ => across_region(state, allocator, tag, thread),
        }
    }
}

/// A new object is not rooted, so other tasks and collections get their turn first.
#[cold]
#[inline(never)]
unsafe extern "C" fn after_parking(state: State, allocator: impl Allocator, tag: usize) -> Object {
    // SAFETY: as for `allocate`. The task comes back on this thread, with its region published.
    unsafe {
        region::park(state);
        across_region(state, allocator, tag, Thread::of(state))
    }
}

/// As a C function it cannot unwind, so the entry point can jump to it and needs no frame.
#[inline(never)]
unsafe extern "C" fn across_region(
    state: State,
    allocator: impl Allocator,
    tag: usize,
    thread: &Thread,
) -> Object {
    // SAFETY: as for `allocate`, and the word is a region. The word before an object is its header.
    // With it set, a reset abandons an object that nothing refers to and that a sweep can read.
    // Finalizers have finished by then, on this thread.
    unsafe {
        let region = Live::at(thread.unpublish());
        let object = allocator.allocate(state, tag);
        object.cast::<usize>().sub(1).write(tag);
        region.reopen_and_return(thread, object)
    }
}

/// Runs `work`, which a reset must not land in, with no region published.
///
/// # Safety
/// As for [`allocate`], and `work` returns on the same thread.
pub(super) unsafe fn outside_region(state: State, work: impl FnOnce()) {
    let thread = Thread::of(state);
    let word = thread.unpublish();
    work();
    // SAFETY: the word is the running thread's, and the work is complete.
    unsafe {
        if let Published::Region(region) = Published::decode(word) {
            region.reopen(thread);
        }
    }
}

/// Remembers that the old object `parent` refers to a young one.
///
/// # Safety
/// The caller is Julia code, and `parent` is an object.
pub unsafe fn queue_root(parent: Object) {
    let enrolled = signals::current_thread();
    let word = enrolled.map_or(0, Thread::unpublish);
    // SAFETY: as for this function. The barrier is complete before a reset can happen.
    unsafe {
        ijl_gc_queue_root(parent);
        if let (Some(thread), Published::Region(region)) = (enrolled, Published::decode(word)) {
            region.reopen(thread);
        }
    }
}
