//! Deadlines, kept by a native thread.
//!
//! A Julia `Timer` needs the event loop, which a hot loop starves. The thread starts with the
//! first deadline. It is not one of Julia's and takes none of the process's signals.

use std::collections::BTreeSet;
use std::io;
use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use once_cell::sync::{Lazy, OnceCell};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::source::{self, Cause};

/// Nanoseconds since [`EPOCH`].
pub type Time = u64;

struct Schedule {
    /// Each deadline, with the source that it cancels.
    pending: BTreeSet<(Time, u64)>,
    /// When the thread next looks at `pending` unprompted.
    next_look: Time,
}

static EPOCH: Lazy<Instant> = Lazy::new(Instant::now);
static SCHEDULE: Mutex<Schedule> = Mutex::new(Schedule { pending: BTreeSet::new(), next_look: 0 });
static EARLIER_DEADLINE: Condvar = Condvar::new();
static THREAD: OnceCell<()> = OnceCell::new();

/// Has `source` cancelled after `nanoseconds`. Returns the time that [`disarm`] needs.
pub fn arm(source: u64, nanoseconds: u64) -> io::Result<Time> {
    THREAD.get_or_try_init(|| spawn_without_signals("rl-deadlines", keep_deadlines))?;
    let time = now().saturating_add(nanoseconds);
    let mut schedule = SCHEDULE.lock();
    schedule.pending.insert((time, source));
    if time < schedule.next_look {
        schedule.next_look = time;
        EARLIER_DEADLINE.notify_one();
    }
    Ok(time)
}

/// Forgets a deadline. One that has passed cancels its source even if the thread is behind.
pub fn disarm(source: u64, time: Time) {
    SCHEDULE.lock().pending.remove(&(time, source));
    if time <= now() {
        source::cancel(source, Cause::Timeout);
    }
}

fn now() -> Time {
    EPOCH.elapsed().as_nanos() as Time
}

fn keep_deadlines() {
    const LONGEST_WAIT: Time = 3600 * 1_000_000_000;
    let mut schedule = SCHEDULE.lock();
    loop {
        let now = now();
        match schedule.pending.first().copied() {
            Some((time, source)) if time <= now => {
                schedule.pending.pop_first();
                MutexGuard::unlocked(&mut schedule, || source::cancel(source, Cause::Timeout));
            }
            first => {
                let wait = first.map_or(Time::MAX, |(time, _)| time - now).min(LONGEST_WAIT);
                schedule.next_look = now + wait;
                EARLIER_DEADLINE.wait_for(&mut schedule, Duration::from_nanos(wait));
            }
        }
    }
}

/// Starts a detached thread that has every signal blocked from its first instruction.
pub fn spawn_without_signals(name: &str, work: fn()) -> io::Result<()> {
    let (mut all, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled in before it is read. A new thread inherits its creator's mask.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), previous.as_mut_ptr());
    }
    let thread = std::thread::Builder::new().name(name.into()).spawn(work);
    // SAFETY: `previous` was filled in above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), std::ptr::null_mut()) };
    thread.map(drop)
}
