//! The slow path of every check: learn the key's source, serve requests, and throw if that is due.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::julia::{CALLBACKS, Key, State, Task};
use super::threads::{Reason, Thread};
use super::{collector, signals, watchdog};
use crate::abi::Site;

/// The running thread, made ready for signals. The first call in the process installs the handlers.
pub(super) fn enrolled(state: State) -> &'static Thread {
    static INSTALL: Once = Once::new();
    let thread = Thread::of(state);
    if thread.state().is_none() {
        INSTALL.call_once(|| {
            if let Err(reason) = signals::install() {
                eprintln!(
                    "RustLowering: cancellation is noticed only where it is polled: {reason}"
                );
            }
            if let Err(reason) = collector::install(state) {
                eprintln!("RustLowering: collections will wait for cancellable loops: {reason}");
            }
        });
        signals::enrol(thread);
        thread.enrol(state);
    }
    thread
}

/// Checks `key`, and throws if it is cancelled and a check at `site` may throw now. A zone that is
/// open stays so.
///
/// # Safety
/// `state` is the running thread's, `key` is alive, the caller is at a safepoint, and no
/// [`Region`](crate::abi::Region) is published.
pub unsafe fn attend(state: State, key: Key, site: Site) {
    let zone = Thread::of(state).unpublish();
    let thread = enrolled(state);
    // SAFETY: the caller is at a safepoint.
    unsafe { serve(thread, state) };
    // Code in a system image may run before the package has been initialised.
    let Some(callbacks) = CALLBACKS.get() else { return thread.publish(zone) };
    // SAFETY: the caller is at a safepoint. The callbacks return on the thread that called them.
    unsafe {
        let source = thread.known_source(key).unwrap_or_else(|| (callbacks.source_of)(key));
        if thread.bind(key, source) && may_throw(state, key, site) {
            if site == Site::Explicit {
                (callbacks.throw_request)(key, site);
            } else {
                with_backoff(state.task(), || (callbacks.throw_request)(key, site));
                // A zone has no next poll, and an audit may succeed at another of its instructions.
                if zone != 0 {
                    thread.ask(Reason::Cancel);
                }
            }
        }
    }
    thread.publish(zone);
    if zone != 0 && thread.is_wanted() {
        watchdog::wake();
    }
}

/// A whole check, for code that no pass has lowered.
///
/// # Safety
/// As for [`attend`], on one of Julia's threads.
pub unsafe fn poll(key: Key, site: Site) {
    // SAFETY: as for this function.
    if let Some(state) = unsafe { Task::current() }.state()
        && Thread::of(state).slot.checked.load(Relaxed) != key.addr()
    {
        // SAFETY: as for this function.
        unsafe { attend(state, key, site) }
    }
}

fn may_throw(state: State, key: Key, site: Site) -> bool {
    match site {
        Site::Explicit => state.heeds(key),
        Site::Added | Site::Unseen => state.may_be_interrupted(),
    }
}

/// Waits for a collection and gives up the thread, if either has been asked for.
///
/// # Safety
/// `state` is the running thread's, the caller is at a safepoint, and nothing is published.
pub(super) unsafe fn serve(thread: &Thread, state: State) {
    thread.take(Reason::Safepoint);
    // SAFETY: as for this function.
    unsafe { state.safepoint() };
    if !thread.is_wanted_for(Reason::Preempt) {
        return;
    }
    if !thread.is_to_be_preempted(state.task()) {
        thread.take(Reason::Preempt);
    } else if state.may_be_interrupted()
        && let Some(callbacks) = CALLBACKS.get()
    {
        thread.take(Reason::Preempt);
        // SAFETY: as for this function. The task comes back on this thread.
        unsafe { (callbacks.give_up_thread)() };
    }
}

/// Tries to throw, unless an attempt was refused a moment ago and the task has not returned from
/// there since. Code that cannot be stopped then spends about a fifth of its time on attempts.
fn with_backoff(task: Task, attempt: impl FnOnce()) {
    const LONGEST_PAUSE: Duration = Duration::from_millis(2);
    thread_local! {
        /// The task, its stack pointer, and the end of the pause.
        static REFUSED: Cell<Option<(usize, usize, Instant)>> = const { Cell::new(None) };
    }
    let started = Instant::now();
    let (task, depth) = (task.address(), (&raw const started).addr());
    let is_paused = |(refused, at, until)| refused == task && depth <= at && started < until;
    if !REFUSED.get().is_some_and(is_paused) {
        attempt();
        let pause = (4 * started.elapsed()).min(LONGEST_PAUSE);
        REFUSED.set(Some((task, depth, Instant::now() + pause)));
    }
}

/// Throws the request for `key`, whose region has just been reset.
///
/// # Safety
/// The caller is Julia code at a safepoint, and `key` is alive.
pub unsafe fn throw_request(key: Key) -> ! {
    if let Some(callbacks) = CALLBACKS.get() {
        // SAFETY: as for this function.
        unsafe { (callbacks.throw_request)(key, Site::Explicit) };
    }
    // A region has no source without the callbacks, and that one does not return.
    std::process::abort()
}
