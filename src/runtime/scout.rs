//! Keeps collections, and the exit, from waiting for work that has a grace.
//!
//! While such work runs, the *scout*, a thread of its own, asks each busy thread of the default pool to
//! come to a safepoint. One that does not is a [straggler](super::stragglers), and collections are off
//! until it does. That takes no signal, which would cut a foreign `sleep` short.
//!
//! A collection may have begun before the straggler was found. Once some work is overdue, the scout
//! calls it off.

use std::ffi::c_int;
use std::ops::Range;
use std::thread::sleep;
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use super::julia::State;
use super::stragglers::{Outsider, is_busy};
use super::{attend, halt, source};

const PERIOD: Duration = Duration::from_millis(5);
const TIME_TO_ANSWER: Duration = Duration::from_millis(1);
const PAUSE: Duration = Duration::from_millis(1);
/// Threads that take turns at being stragglers may put a collection off for this much memory, or for
/// more if work is overdue.
const GROWTH_FOR_NEW_STRAGGLERS: usize = 256 << 20;
/// After this part of the free memory, waiting for a collection is the smaller harm.
const PART_OF_FREE_MEMORY: usize = 4;

/// How long an exit waits for a thread to release Julia's locks, and for it to be halted at all.
const TIME_TO_UNLOCK: Duration = Duration::from_millis(100);
const TIME_TO_HALT: Duration = Duration::from_secs(1);
/// A finalizer may be waiting for something that a halted thread holds.
const TIME_TO_EXIT: Duration = Duration::from_secs(30);

unsafe extern "C" {
    safe fn ijl_gc_total_hrtime() -> u64;
    safe fn uv_resident_set_memory(bytes: &mut usize) -> c_int;
    safe fn uv_get_available_memory() -> u64;
}

#[derive(Clone, Copy)]
struct Exit {
    status: c_int,
    thread: usize,
}

#[derive(Default)]
struct Orders {
    /// The source of each work that has not ended.
    works: FxHashSet<u64>,
    exit: Option<Exit>,
    has_started: bool,
    has_halted_work: bool,
}

static ORDERS: Lazy<Mutex<Orders>> = Lazy::new(Mutex::default);
static CHANGED: Condvar = Condvar::new();

/// Lets the scout see the running thread, whose state this is, and signal it.
pub fn enrol(state: State) {
    attend::enrolled(state);
}

pub fn begin_work(source: u64) {
    let mut orders = ORDERS.lock();
    orders.works.insert(source);
    if orders.works.len() == 1 {
        CHANGED.notify_all();
    }
}

pub fn end_work(source: u64) {
    ORDERS.lock().works.remove(&source);
}

pub fn works() -> usize {
    ORDERS.lock().works.len()
}

/// Blocks until [`run`] has been called.
pub fn await_start() {
    CHANGED.wait_while(&mut ORDERS.lock(), |orders| !orders.has_started);
}

/// Halts the default pool for good, if there is work, since Julia is about to run the finalizers of
/// all that it uses. `state` is the exiting thread's.
pub fn halt_for_exit(state: State, status: c_int) {
    let mut orders = ORDERS.lock();
    if !orders.works.is_empty() {
        orders.exit = Some(Exit { status, thread: state.tid() });
        CHANGED.notify_all();
        CHANGED.wait_while(&mut orders, |orders| !orders.has_halted_work);
    }
}

/// Is the scout for the threads of `pool`, until the process ends.
///
/// # Safety
/// `state` is the running thread's, which is in a `gc_safe` call and never runs Julia code again.
pub unsafe fn run(state: State, pool: Range<usize>) -> ! {
    // SAFETY: as for this function.
    let own = unsafe { Outsider::new(state) };
    let mut scout = Scout { own, pool, stragglers: Vec::new(), put_off: None };
    ORDERS.lock().has_started = true;
    CHANGED.notify_all();
    loop {
        let mut orders = ORDERS.lock();
        if scout.stragglers.is_empty() && orders.works.is_empty() {
            scout.put_off = None;
            CHANGED.wait_while(&mut orders, |all| all.works.is_empty() && all.exit.is_none());
        }
        let exit = orders.exit;
        drop(orders);
        match exit {
            Some(exit) => scout.see_out(exit),
            None => scout.make_round(),
        }
    }
}

/// The state of memory when collections were first put off, since the last one.
struct PutOff {
    time_collecting: u64,
    resident: usize,
    free: usize,
}

struct Scout {
    own: Outsider,
    pool: Range<usize>,
    stragglers: Vec<usize>,
    put_off: Option<PutOff>,
}

impl Scout {
    fn make_round(&mut self) {
        sleep(if self.stragglers.is_empty() { PERIOD } else { PAUSE });
        self.put_off.take_if(|put_off| put_off.time_collecting != ijl_gc_total_hrtime());
        let (growth, most) = self.put_off.as_ref().map_or((0, usize::MAX), |put_off| {
            (resident().saturating_sub(put_off.resident), put_off.free / PART_OF_FREE_MEMORY)
        });
        let is_urgent = self.own.has_collection_begun() && is_work_overdue();
        if growth < GROWTH_FOR_NEW_STRAGGLERS || is_urgent {
            self.find_stragglers();
        }
        if self.stragglers.is_empty() {
            return;
        }
        self.turn_collections_off(growth < most);
        if growth < most && is_urgent {
            self.own.call_off(|| ORDERS.lock().exit.is_some());
            if ORDERS.lock().exit.is_some() {
                return;
            }
        }
        sleep(PAUSE);
        self.await_stragglers();
    }

    /// Julia has one protected page for all the threads that are held, and none that has touched it goes
    /// on until all are released. So stragglers are held apart from the others, with a pause between.
    fn find_stragglers(&mut self) {
        let is_new = |number: &usize| !self.stragglers.contains(number) && is_busy(*number);
        let busy: Vec<_> = self.pool.clone().filter(is_new).collect();
        self.own.holding(&busy, |_| {
            let started = Instant::now();
            while busy.iter().copied().any(is_busy) && started.elapsed() < TIME_TO_ANSWER {
                // A thread that answers waits for the scout, and most answer at once.
                if started.elapsed() > Duration::from_micros(30) {
                    sleep(Duration::from_micros(50));
                }
            }
            self.stragglers.extend(busy.iter().copied().filter(|&number| is_busy(number)));
        });
    }

    fn await_stragglers(&mut self) {
        self.own.holding(&self.stragglers.clone(), |own| {
            let started = Instant::now();
            while self.stragglers.iter().copied().all(is_busy) && started.elapsed() < 2 * PERIOD {
                sleep(PAUSE);
            }
            self.stragglers.retain(|&number| is_busy(number));
            // Before the last one goes on to its next foreign call, so that it can collect first.
            if self.stragglers.is_empty() {
                own.turn_collections_off(false);
            }
        });
    }

    fn turn_collections_off(&mut self, off: bool) {
        if off {
            self.put_off.get_or_insert_with(|| PutOff {
                time_collecting: ijl_gc_total_hrtime(),
                resident: resident(),
                free: uv_get_available_memory() as usize,
            });
        }
        self.own.turn_collections_off(off);
    }

    fn see_out(&mut self, exit: Exit) -> ! {
        const ROUNDS_FOR_GC_SAFE_CALLS: usize = 10;
        self.turn_collections_off(true);
        let (started, page) = (Instant::now(), self.own.safepoint_page());
        // SAFETY: collections stay off.
        unsafe { halt::for_good() };
        // The last thing that an exiting Julia does is to hold each thread, the scout after the pools.
        for round in (0..).take_while(|_| self.own.safepoint_page() == page) {
            let is_to_halt = |number| number != exit.thread && self.pool.contains(&number);
            self.own.signal(is_to_halt);
            let is_over = round >= ROUNDS_FOR_GC_SAFE_CALLS
                && !self.pool.clone().any(|number| is_to_halt(number) && is_busy(number));
            let waited = started.elapsed();
            if waited > TIME_TO_UNLOCK {
                halt::also_under_locks();
            }
            if is_over || waited > TIME_TO_HALT {
                ORDERS.lock().has_halted_work = true;
                CHANGED.notify_all();
            }
            if waited > TIME_TO_EXIT {
                eprintln!("RustLowering: abandoned work holds up the exit, so it is cut short");
                halt::end_process(exit.status);
            }
        }
        loop {
            std::thread::park();
        }
    }
}

fn is_work_overdue() -> bool {
    ORDERS.lock().works.iter().copied().any(source::is_cancelled)
}

fn resident() -> usize {
    let mut bytes = 0;
    uv_resident_set_memory(&mut bytes);
    bytes
}
