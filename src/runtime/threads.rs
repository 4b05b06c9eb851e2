//! Each thread's cancellation state, and how other threads ask for its attention.
//!
//! A requester sets a bit in `attention` and then zeroes `checked`, which sends the thread's next
//! check to the slow path. The thread stores `checked` and then reads `attention`. All four
//! accesses are sequentially consistent, so one side always sees the other.

use std::mem::size_of;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64, AtomicUsize, compiler_fence};

use super::julia::{Key, State, Task};
use super::signals::Mailbox;
use super::{abandon, cancel_handlers, region, source, watchdog};
use crate::abi::{SLOT_STRIDE, Slot};

/// Why a thread's attention is wanted: a bit of [`Slot::attention`].
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Reason {
    Cancel = 1,
    Preempt = 2,
    Safepoint = 4,
}

/// All zeros until the thread first checks for cancellation.
#[repr(C, align(128))]
pub struct Thread {
    pub slot: Slot,
    state: AtomicPtr<u8>,
    /// The key that `slot.source` belongs to, cancelled or not.
    bound: AtomicUsize,
    /// The task that [`Reason::Preempt`] is meant for.
    to_preempt: AtomicUsize,
    pub(super) mailbox: Mailbox,
}

const _: () = assert!(size_of::<Thread>() == SLOT_STRIDE);

/// Julia numbers its threads with an `int16_t`. Pages that no thread uses are never touched.
#[unsafe(export_name = "rl_slots")]
static THREADS: [Thread; 1 << 15] = [const { Thread::new() }; 1 << 15];

/// One more than the highest thread number in use.
static IN_USE: AtomicUsize = AtomicUsize::new(0);

pub(super) fn all() -> &'static [Thread] {
    &THREADS[..IN_USE.load(SeqCst)]
}

/// Tells each thread whose source is cancelled. Any thread may call this.
pub fn notify_cancelled() {
    let affected = all().iter().filter(|thread| source::is_cancelled(thread.source()));
    request(affected, Reason::Cancel);
    if abandon::signal_wanted() {
        watchdog::wake();
    }
    cancel_handlers::run_cancelled();
}

/// Asks a running task to give up its thread. Returns whether it was running.
pub fn preempt(task: Task) -> bool {
    let Some(state) = task.state() else { return false };
    let thread = Thread::of(state);
    IN_USE.fetch_max(state.tid() + 1, SeqCst);
    thread.to_preempt.store(task.address(), SeqCst);
    request([thread], Reason::Preempt);
    true
}

pub(super) fn request<'a>(threads: impl IntoIterator<Item = &'a Thread>, reason: Reason) {
    let mut may_miss_it = false;
    for thread in threads {
        // A thread that has passed a check may be publishing a region that we cannot see yet.
        may_miss_it |= thread.ask(reason);
        may_miss_it |= thread.signal_if_wanted();
    }
    if may_miss_it {
        watchdog::wake();
    }
}

impl Thread {
    const fn new() -> Self {
        Self {
            slot: Slot {
                region: AtomicUsize::new(0),
                checked: AtomicUsize::new(0),
                source: AtomicU64::new(0),
                attention: AtomicU8::new(0),
            },
            state: AtomicPtr::new(std::ptr::null_mut()),
            bound: AtomicUsize::new(0),
            to_preempt: AtomicUsize::new(0),
            mailbox: Mailbox::new(),
        }
    }

    #[inline]
    pub(super) fn of(state: State) -> &'static Self {
        &THREADS[state.tid() % THREADS.len()]
    }

    /// The state of a thread that has been enrolled.
    pub(super) fn state(&self) -> Option<State> {
        NonNull::new(self.state.load(Relaxed)).map(State)
    }

    pub(super) fn enrol(&self, state: State) {
        self.state.store(state.0.as_ptr(), SeqCst);
        IN_USE.fetch_max(state.tid() + 1, SeqCst);
    }

    fn source(&self) -> u64 {
        self.slot.source.load(SeqCst)
    }

    /// Records a request. Returns whether checks were taking the fast path until now.
    pub(super) fn ask(&self, reason: Reason) -> bool {
        self.slot.attention.fetch_or(reason as u8, SeqCst);
        self.slot.checked.swap(0, SeqCst) != 0
    }

    /// Returns whether the thread has both a request and a region, and signals it if the handler
    /// could act. Any other signal would only make a system call of an asserted callee fail.
    pub(super) fn signal_if_wanted(&self) -> bool {
        let published = if self.is_wanted() { self.slot.region.load(SeqCst) } else { 0 };
        if published != 0
            && (source::is_cancelled(self.source()) || region::may_be_suspended(published))
            && self.slot.region.load(SeqCst) == published
        {
            self.mailbox.signal();
        }
        published != 0
    }

    #[inline]
    pub(super) fn is_wanted(&self) -> bool {
        self.slot.attention.load(SeqCst) != 0
    }

    pub(super) fn is_wanted_for(&self, reason: Reason) -> bool {
        self.slot.attention.load(SeqCst) & reason as u8 != 0
    }

    /// Withdraws a request, and returns whether there was one.
    pub(super) fn take(&self, reason: Reason) -> bool {
        self.is_wanted_for(reason)
            && self.slot.attention.fetch_and(!(reason as u8), SeqCst) & reason as u8 != 0
    }

    pub(super) fn is_to_be_preempted(&self, task: Task) -> bool {
        self.to_preempt.load(SeqCst) == task.address()
    }

    /// Clears the region, and returns what was published.
    #[inline]
    pub(super) fn unpublish(&self) -> usize {
        let published = self.slot.region.load(Relaxed);
        self.publish(0);
        published
    }

    /// Nothing moves across this, as the thread's own signal handler sees it.
    #[inline]
    pub(super) fn publish(&self, region: usize) {
        compiler_fence(SeqCst);
        self.slot.region.store(region, Relaxed);
        compiler_fence(SeqCst);
    }

    /// The source of `key`, if that was the last key to be bound since the last collection.
    pub(super) fn known_source(&self, key: Key) -> Option<u64> {
        (self.bound.load(Relaxed) == key.addr()).then(|| self.source())
    }

    /// Makes `key`, which stands for `source`, the thread's own. Returns whether it is cancelled.
    /// Checks of it take the fast path from now on, unless there is something to attend to.
    pub(super) fn bind(&self, key: Key, source: u64) -> bool {
        self.take(Reason::Cancel);
        self.bound.store(key.addr(), Relaxed);
        self.slot.source.store(source, SeqCst);
        self.slot.checked.store(key.addr(), SeqCst);
        let cancelled = source::is_cancelled(source);
        if cancelled || self.is_wanted() {
            self.slot.checked.store(0, Relaxed);
        }
        cancelled
    }

    /// A collection may free a key and give its address to another. The thread is stopped.
    pub(super) fn forget_keys(&self) {
        self.slot.checked.store(0, SeqCst);
        self.bound.store(0, SeqCst);
    }
}
