//! What happens to a published region: a reset, a suspension, or a gap around a call.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::attend::{attend, serve};
use super::julia::State;
use super::threads::Thread;
use super::{signals, source, watchdog};
use crate::abi::{Region, Site};

unsafe extern "C" {
    fn siglongjmp(buffer: *mut c_void, value: c_int) -> !;
}

/// How many signals have reset a region, and how many have suspended one.
pub static DELIVERIES: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

/// What a slot's `region` word says.
pub(super) enum Published {
    Nothing,
    Zone(Site),
    Region(Live),
}

/// A region whose frame is on the running thread's stack.
#[derive(Clone, Copy)]
pub(super) struct Live(NonNull<Region>);

impl Published {
    /// # Safety
    /// `word` comes from the running thread's slot, and no frame has been left since.
    #[inline]
    pub(super) unsafe fn decode(word: usize) -> Self {
        match Site::added(word as u64) {
            Some(site) => Self::Zone(site),
            None => {
                NonNull::new(word as *mut Region).map_or(Self::Nothing, |at| Self::Region(Live(at)))
            }
        }
    }
}

impl Live {
    /// # Safety
    /// As for [`Published::decode`], and `word` is known to be a region.
    #[inline]
    pub(super) unsafe fn at(word: usize) -> Self {
        // SAFETY: a region's address is not null.
        Self(unsafe { NonNull::new_unchecked(word as *mut Region) })
    }

    #[inline]
    fn get(&self) -> &Region {
        // SAFETY: the frame is live, and its function does not run while the runtime does.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub(super) fn address(self) -> usize {
        self.0.addr().get()
    }

    pub(super) fn is_to_be_reset(self, state: State) -> bool {
        source::is_cancelled(self.get().source) && state.heeds(self.get().key)
    }

    pub(super) fn is_parkable(self) -> bool {
        self.get().parkable != 0
    }

    /// Publishes the region again, and then re-reads the request: a signal may have been dropped
    /// while it was unpublished. It does not return if the region's source is cancelled.
    ///
    /// # Safety
    /// `thread` is the running one. Nothing that a reset could tear is under way.
    #[inline]
    pub(super) unsafe fn reopen(self, thread: &Thread) {
        // SAFETY: as for this function.
        unsafe { self.reopen_and_return(thread, ()) }
    }

    /// [`Live::reopen`], for a caller that would otherwise keep `result` in a saved register.
    #[inline]
    pub(super) unsafe fn reopen_and_return<T>(self, thread: &Thread, result: T) -> T {
        thread.publish(self.address());
        // A finalizer may have checked another key, and a request zeroes this.
        if thread.slot.checked.load(Relaxed) == self.get().key.addr() {
            return result;
        }
        // SAFETY: as for this function.
        unsafe { self.reread(thread, result) }
    }

    #[cold]
    #[inline(never)]
    unsafe fn reread<T>(self, thread: &Thread, result: T) -> T {
        if thread.bind(self.get().key, self.get().source)
            && let Some(state) = thread.state().filter(|&state| self.is_to_be_reset(state))
        {
            thread.unpublish();
            // SAFETY: the caller is at a place where a reset is allowed.
            unsafe { self.reset(state) }
        }
        if thread.is_wanted() {
            watchdog::wake();
        }
        std::hint::black_box(result)
    }

    /// Drops the frames below the region's, and resumes at its `setjmp`.
    unsafe fn reset(self, state: State) -> ! {
        let task = state.task();
        // SAFETY: both chains are put back as they were when the frame saved them, and what has been
        // pushed on them since dies with the frames that the jump abandons.
        unsafe {
            task.set_gcstack(self.get().gcstack);
            task.set_handler(self.get().eh);
            siglongjmp((&raw mut (*self.0.as_ptr()).jmp_buf).cast(), 1)
        }
    }
}

/// [`Live::reopen`], after a call that may have moved the task to another thread.
///
/// # Safety
/// As for that, and `word` is what the task had published before the call.
pub unsafe fn reopen_after_call(state: State, word: usize) {
    // SAFETY: the call has returned, so the region's frame is still live.
    if let Published::Region(region) = unsafe { Published::decode(word) } {
        let thread = super::attend::enrolled(state);
        // SAFETY: the buffer is live, and the caller has promised the rest.
        unsafe {
            (*region.0.as_ptr()).slot = &thread.slot;
            region.reopen(thread);
        }
    }
}

/// Lets a collection or a preemption happen in the middle of a region.
///
/// # Safety
/// `state` is the running thread's, and the caller is at a safepoint.
#[cold]
pub unsafe fn park(state: State) {
    let thread = Thread::of(state);
    // SAFETY: the word is the running thread's, and the caller has promised the rest.
    unsafe {
        let published = Published::decode(thread.unpublish());
        serve(thread, state);
        if let Published::Region(region) = published {
            region.reopen(thread);
        }
    }
}

fn interrupted_thread() -> (&'static Thread, State) {
    let enrolled = signals::current_thread().and_then(|thread| Some((thread, thread.state()?)));
    // The handler has just found both.
    enrolled.unwrap_or_else(|| std::process::abort())
}

/// Where the handler sends a thread to be reset. `word` is what it had published.
pub(super) unsafe extern "C" fn reset_by_signal(word: usize) -> ! {
    DELIVERIES[0].fetch_add(1, Relaxed);
    // SAFETY: the handler has seen that this is a region, and that the thread was in its own code.
    unsafe { Live::at(word).reset(interrupted_thread().1) }
}

/// What the handler makes a thread call from the middle of a zone or a parkable region.
pub(super) unsafe extern "C" fn suspended(word: usize) {
    DELIVERIES[1].fetch_add(1, Relaxed);
    let (thread, state) = interrupted_thread();
    let task = state.task();
    // SAFETY: the interrupted code holds no reference that the frame of its zone or region has not
    // rooted, so this is a safepoint. A callee may be half-way through pushing a frame of its own,
    // which holds nothing that is needed, so the collector is not shown it.
    unsafe {
        match Published::decode(word) {
            Published::Nothing => {}
            Published::Zone(site) => {
                thread.publish(word);
                attend(state, task.scope(), site);
            }
            Published::Region(region) => {
                let innermost = task.gcstack();
                task.set_gcstack(region.get().gcstack);
                serve(thread, state);
                task.set_gcstack(innermost);
                region.reopen(thread);
            }
        }
    }
}
