//! What a thread outside the pools can do about a *straggler*: a thread that comes to no safepoint,
//! because it is in a foreign call or in a loop without checks.
//!
//! A collection stops every thread, and then waits for the last, so no Julia code runs until the
//! straggler is back. One that has begun can be *called off*: Julia looks again whether collections are
//! on when all threads have stopped, and [`halt`] makes the stragglers look stopped.

use std::ffi::c_int;
use std::thread::sleep;
use std::time::Duration;

use super::julia::State;
use super::threads::{self, Thread};
use super::{halt, holding};

const BETWEEN_SIGNALS: Duration = Duration::from_micros(200);

unsafe extern "C" {
    fn ijl_gc_enable(on: c_int) -> c_int;
}

/// The running thread, which is in a `gc_safe` call and so goes on during a collection.
pub(super) struct Outsider {
    state: State,
    has_collections_off: bool,
}

impl Outsider {
    /// # Safety
    /// `state` is the running thread's. It has collections on, and runs no Julia code while this lives.
    pub(super) unsafe fn new(state: State) -> Self {
        Self { state, has_collections_off: false }
    }

    pub(super) fn safepoint_page(&self) -> *const usize {
        self.state.safepoint_page()
    }

    pub(super) fn turn_collections_off(&mut self, off: bool) {
        if std::mem::replace(&mut self.has_collections_off, off) != off {
            // SAFETY: this is the thread's own state. It touches no Julia object, so it need not wait
            // for a collection that has begun, as the call would.
            unsafe { self.state.without_safepoint(|| ijl_gc_enable(c_int::from(!off))) };
        }
    }

    pub(super) fn has_collection_begun(&self) -> bool {
        // SAFETY: the kernel reads the address as a path, and reports a page that is protected.
        let status = unsafe { libc::access(self.safepoint_page().cast(), libc::F_OK) };
        status != 0 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
    }

    /// Turns collections off, and returns when none is under way, or when it `gives_up`.
    pub(super) fn call_off(&mut self, gives_up: impl Fn() -> bool) {
        self.turn_collections_off(true);
        let goes_on = || {
            let is_given_up = gives_up();
            if is_given_up {
                // SAFETY: collections are off. Whoever gives up leaves them so.
                unsafe { halt::feign_for_good() };
            }
            !is_given_up && self.has_collection_begun()
        };
        // SAFETY: as above.
        unsafe { halt::briefly(goes_on, || self.signal(is_busy)) };
    }

    /// Signals some threads, and has whatever waits for a safepoint look again.
    pub(super) fn signal(&self, is_chosen: impl Fn(usize) -> bool) {
        let numbered = threads::all().iter().enumerate();
        numbered.filter(|&(number, _)| is_chosen(number)).for_each(|(_, one)| one.mailbox.signal());
        sleep(BETWEEN_SIGNALS);
        holding::wake_collector(self.state);
    }

    /// Has each of these threads wait at its next safepoint until `action` has returned.
    pub(super) fn holding(&mut self, numbers: &[usize], action: impl FnOnce(&mut Self)) {
        holding::holding(self.state, numbers, || action(self));
    }
}

/// Whether a collection would have to wait for the thread.
pub(super) fn is_busy(number: usize) -> bool {
    threads::all().get(number).and_then(Thread::state).is_some_and(State::is_gc_unsafe)
}
