//! The slow path of every check: learn the key's source, serve requests, and throw if that is due.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::julia::{CALLBACKS, Callbacks, Key, State, Task};
use super::situation::{self, Situation};
use super::threads::{Reason, Thread};
use super::{collector, countdown, signals, watchdog};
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
    // Code in a system image may run before the package has been initialised.
    let Some(callbacks) = CALLBACKS.get().filter(|_| !situation::is_in_callback(state)) else {
        // SAFETY: the caller is at a safepoint.
        unsafe { state.safepoint() };
        return thread.publish(zone);
    };
    // SAFETY: the caller is at a safepoint. The callbacks return on the thread that called them.
    unsafe {
        serve(thread, state);
        let learn = || situation::in_callback(|| (callbacks.source_of)(key));
        let source = thread.known_source(key).unwrap_or_else(learn);
        let is_counting = countdown::tick(source);
        if thread.bind(key, source) {
            offer_request(callbacks, state, key, site);
            // A zone has no next poll, and what holds the request back may end with time.
            if zone != 0 {
                thread.ask(Reason::Cancel);
            }
        } else if is_counting {
            thread.slot.checked.store(0, Relaxed);
        }
    }
    watchdog::publish_and_wake(thread, zone);
}

/// Has Julia throw the request, if the task may be stopped here.
///
/// The answer depends only on the situation, on time and on foreign frames, so a refusal stands for a
/// moment unless the situation changes or the task returns from where it was. Code that cannot be
/// stopped then spends at most a fifth of its time on asking.
unsafe fn offer_request(callbacks: &Callbacks, state: State, key: Key, site: Site) {
    const LONGEST_PAUSE: Duration = Duration::from_millis(2);
    type Place = (usize, Key, Site, Situation);
    thread_local! {
        /// The place, its stack pointer, and the end of the pause.
        static REFUSED: Cell<Option<(Place, usize, Instant)>> = const { Cell::new(None) };
    }
    let (situation, started) = (Situation::of(state), Instant::now());
    let (place, depth) =
        ((state.task().address(), key, site, situation), (&raw const started).addr());
    let is_paused = |(refused, at, until)| refused == place && depth <= at && started < until;
    if !REFUSED.get().is_some_and(is_paused) {
        // SAFETY: as for `attend`.
        unsafe { situation::in_callback(|| (callbacks.throw_request)(key, site, &situation)) };
        let pause = (4 * started.elapsed()).min(LONGEST_PAUSE);
        REFUSED.set(Some((place, depth, Instant::now() + pause)));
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
    } else if let Some(callbacks) = CALLBACKS.get().filter(|_| !situation::is_in_callback(state)) {
        let (task, situation) = (state.task(), Situation::of(state));
        thread.take(Reason::Preempt);
        // SAFETY: as for this function. The task comes back on this thread.
        if !unsafe { situation::in_callback(|| (callbacks.give_up_thread)(&situation)) }
            && thread.is_to_be_preempted(task)
        {
            thread.ask(Reason::Preempt);
        }
    }
}

/// Throws the request for `key`, whose region has just been reset.
///
/// # Safety
/// The caller is Julia code at a safepoint, and `key` is alive.
pub unsafe fn throw_request(key: Key) -> ! {
    if let Some(callbacks) = CALLBACKS.get() {
        // SAFETY: as for this function.
        unsafe {
            // The region is gone, so there is no way on, in a finalizer either.
            let mut situation = Situation::of(State::current());
            situation.is_in_finalizer = false;
            situation::in_callback(|| (callbacks.throw_request)(key, Site::Explicit, &situation));
        }
    }
    // A region has no source without the callbacks, and that one does not return.
    std::process::abort()
}
