//! The wait of the thread that reports stuck test sets (julia/limits/stuck_sets.jl).

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::julia::State;
use super::stragglers::Outsider;

static DUE: Mutex<Option<Instant>> = Mutex::new(None);
static CHANGED: Condvar = Condvar::new();

/// Has [`wait`] return after `seconds`, which may be infinite.
pub fn set_due(seconds: f64) {
    let delay = Duration::try_from_secs_f64(seconds.max(0.0)).ok();
    *DUE.lock() = delay.and_then(|delay| Instant::now().checked_add(delay));
    CHANGED.notify_all();
}

/// Returns when a set is due, with collections off, so that Julia code can run whatever is stuck.
///
/// # Safety
/// `state` is the running thread's, which has collections on and is in a `gc_safe` call.
pub unsafe fn wait(state: State) {
    let mut due = DUE.lock();
    loop {
        match *due {
            None => CHANGED.wait(&mut due),
            Some(time) if time <= Instant::now() => break,
            Some(time) => _ = CHANGED.wait_until(&mut due, time),
        }
    }
    drop(due);
    // SAFETY: as for this function.
    unsafe { Outsider::new(state) }.call_off(|| false);
}
