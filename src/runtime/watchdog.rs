//! Repeats the signal to threads that did not act on it.
//!
//! The handler drops a signal that finds the thread outside its region's own code, and a requester
//! cannot see a region whose publication is still in a store buffer. Neither may lose a request, so
//! a native thread looks again, at growing intervals, until no thread has both a request and a
//! region. A thread that publishes after that re-reads the request itself.

use std::cell::UnsafeCell;
use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use super::deadline::spawn_without_signals;
use super::{abandon, threads};

const FIRST_LOOK: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// A semaphore, since a signal handler may post one.
struct Bell(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: the semaphore is only ever passed to the C library, which synchronises it.
unsafe impl Sync for Bell {}

static BELL: Bell = Bell(UnsafeCell::new(MaybeUninit::zeroed()));
static ASLEEP: AtomicBool = AtomicBool::new(false);
static HAS_NEWS: AtomicBool = AtomicBool::new(false);

fn bell() -> *mut libc::sem_t {
    BELL.0.get().cast()
}

/// Starts the thread. Call it once.
pub(super) fn start() -> io::Result<()> {
    // SAFETY: nothing posts the semaphore before the thread has gone to sleep on it.
    unsafe { libc::sem_init(bell(), 0, 0) };
    spawn_without_signals("rl-watchdog", watch)
}

/// Has every thread looked at again soon. Async-signal-safe. A reset may abandon it inside the C
/// library, so it changes nothing that would keep the next call from posting.
pub(super) fn wake() {
    HAS_NEWS.store(true, SeqCst);
    if ASLEEP.load(SeqCst) {
        // SAFETY: `start` has initialised the semaphore, or the thread could not be asleep.
        unsafe { libc::sem_post(bell()) };
    }
}

/// Publishes a zone, or nothing, and has the thread looked at again if a request waits for it. The
/// zone is closed during each call to the C library, where a signal must not suspend the thread.
pub(super) fn publish_and_wake(thread: &threads::Thread, zone: usize) {
    loop {
        thread.publish(zone);
        if zone == 0 || !thread.is_wanted() {
            return;
        }
        HAS_NEWS.store(true, SeqCst);
        if !ASLEEP.load(SeqCst) {
            return;
        }
        thread.publish(0);
        wake();
        std::thread::yield_now();
    }
}

fn watch() {
    let mut pause = FIRST_LOOK;
    loop {
        if HAS_NEWS.swap(false, SeqCst) {
            pause = FIRST_LOOK;
        }
        std::thread::sleep(pause);
        pause = (pause + pause / 4).min(LONGEST_PAUSE);
        let wanted = threads::all().iter().filter(|thread| thread.signal_if_wanted()).count();
        if !abandon::signal_wanted() && wanted == 0 {
            sleep_until_news();
        }
    }
}

fn sleep_until_news() {
    ASLEEP.store(true, SeqCst);
    if !HAS_NEWS.load(SeqCst) {
        // SAFETY: `start` has initialised the semaphore. A post left over only causes one more look.
        unsafe { libc::sem_wait(bell()) };
    }
    ASLEEP.store(false, SeqCst);
}
