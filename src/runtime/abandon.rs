//! Foreign calls that a request abandons. julia/foreign/abandoning.jl is the other half.
//!
//! A task *arms* its thread inside a `try`, and names the machine code that may be left at any
//! instruction. A signal that finds the thread in that code makes it throw to the `try`. Anywhere else
//! (in the allocator, the collector, the dynamic linker) the signal is dropped, and the watchdog
//! sends another.
//!
//! A collection would halt every other thread until the call returns. So a call that *may pause* is
//! signalled for one too, comes to a safepoint where it is, and then goes on.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use super::julia::State;
use super::machine::Context;
use super::threads::{self, Reason, Thread};
use super::{attend, handlers, source, watchdog};

/// The most ranges of code that one call can name.
const MOST_RANGES: usize = 4;

/// The processor time that a call gets after the first signal, in nanoseconds. So a short call, such
/// as a match in the middle of Base's handling of a path, never throws.
const RESPITE: u64 = 1_000_000;

/// The first address of some machine code, and the one after its last.
pub type CodeRange = [usize; 2];

struct Call {
    /// Zero unless the thread is armed. It is written last.
    source: AtomicU64,
    task: AtomicUsize,
    /// The task's exception handler, which is in the frame that has armed it.
    handler: AtomicUsize,
    code: [[AtomicUsize; 2]; MOST_RANGES],
    /// The thread's processor time at the first signal, or zero.
    first_signal: AtomicU64,
    may_pause: AtomicBool,
    is_abandoned: AtomicBool,
}

/// By thread number. Pages that no thread uses are never touched.
static CALLS: [Call; 1 << 15] = [const {
    Call {
        source: AtomicU64::new(0),
        task: AtomicUsize::new(0),
        handler: AtomicUsize::new(0),
        code: [const { [const { AtomicUsize::new(0) }; 2] }; MOST_RANGES],
        first_signal: AtomicU64::new(0),
        may_pause: AtomicBool::new(false),
        is_abandoned: AtomicBool::new(false),
    }
}; 1 << 15];

/// Arms the running thread, whose state this is. Returns its number, unless it is armed already.
///
/// # Safety
/// If the call `may_pause`, all that it and its callers use is rooted from here on.
pub unsafe fn arm(state: State, source: u64, code: &[CodeRange], may_pause: bool) -> Option<usize> {
    let thread = attend::enrolled(state);
    if may_pause && thread.take(Reason::Safepoint) {
        // SAFETY: as for this function.
        unsafe { state.safepoint() };
    }
    let call = &CALLS[state.tid()];
    if call.source.load(SeqCst) != 0 {
        return None;
    }
    call.task.store(state.task().address(), Relaxed);
    call.handler.store(state.task().handler(), Relaxed);
    for (index, [start, end]) in call.code.iter().enumerate() {
        let range = code.get(index).copied().unwrap_or_default();
        start.store(range[0], Relaxed);
        end.store(range[1], Relaxed);
    }
    call.first_signal.store(0, Relaxed);
    call.may_pause.store(may_pause, Relaxed);
    call.is_abandoned.store(false, Relaxed);
    // Either a requester sees the call, or this sees the request.
    call.source.store(source, SeqCst);
    if call.is_wanted(thread) {
        watchdog::wake();
    }
    Some(state.tid())
}

/// Ends the call that [`arm`] has numbered, and returns whether it was abandoned.
pub fn disarm(number: usize) -> bool {
    CALLS.get(number).is_some_and(|call| {
        let is_abandoned = call.is_abandoned.load(Relaxed);
        call.source.store(0, Release);
        is_abandoned
    })
}

/// Signals each thread whose call is cancelled or is to pause, and returns whether there is one.
pub(super) fn signal_wanted() -> bool {
    let calls = threads::all().iter().zip(&CALLS);
    let wanted = calls.filter(|(thread, call)| call.is_wanted(thread));
    wanted.inspect(|(thread, _)| thread.mailbox.signal()).count() > 0
}

/// For the signal handler: makes the thread throw or pause, if its call may be left where it is.
pub(super) fn deliver(thread: &Thread, context: &mut Context) -> bool {
    let Some(state) = thread.state() else { return false };
    let call = &CALLS[state.tid()];
    let is_due = source::is_cancelled(call.source.load(SeqCst)) && call.has_had_respite();
    if !((is_due || call.is_to_pause(thread)) && call.may_be_left(state, context)) {
        return false;
    }
    thread.unpublish();
    if is_due {
        call.is_abandoned.store(true, Relaxed);
        context.abandon_without_trace(throw);
    } else {
        thread.take(Reason::Safepoint);
        context.inject_call(&thread.mailbox.parcel, pause, 0);
    }
    true
}

impl Call {
    fn is_wanted(&self, thread: &Thread) -> bool {
        source::is_cancelled(self.source.load(SeqCst)) || self.is_to_pause(thread)
    }

    fn is_to_pause(&self, thread: &Thread) -> bool {
        self.source.load(SeqCst) != 0
            && self.may_pause.load(Relaxed)
            && thread.is_wanted_for(Reason::Safepoint)
    }

    fn has_had_respite(&self) -> bool {
        let now = processor_time();
        if self.first_signal.load(Relaxed) == 0 {
            self.first_signal.store(now, Relaxed);
        }
        now - self.first_signal.load(Relaxed) >= RESPITE
    }

    fn may_be_left(&self, state: State, context: &Context) -> bool {
        let (task, frame) = (state.task(), self.handler.load(Relaxed));
        // Only the code that was named is known to hold nothing.
        let holds_pc = |[start, end]: &[AtomicUsize; 2]| {
            (start.load(Relaxed)..end.load(Relaxed)).contains(&context.pc())
        };
        if !self.code.iter().any(holds_pc) {
            return false;
        }
        // The exception must go straight to the `try` that cleans up.
        if task.address() != self.task.load(Relaxed) || task.handler() != frame {
            return false;
        }
        // The same code may be running for the collector, a finalizer or the compiler.
        if !state.is_gc_unsafe() || state.is_in_finalizer() || state.is_compiling() {
            return false;
        }
        // Or for another signal's handler.
        frame >= context.sp() && !handlers::may_be_running(context, frame, task)
    }
}

fn processor_time() -> u64 {
    let mut time = MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the call is async-signal-safe, and zeros are a valid time.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

unsafe extern "C" fn pause(_: usize) {
    // SAFETY: the thread was in the code of a call that may pause, and no lock is held there.
    unsafe { State::current().safepoint() }
}

/// The `try` looks at what [`disarm`] returns, and not at the exception.
unsafe extern "C" fn throw() -> ! {
    unsafe extern "C" {
        static jl_nothing: *mut c_void;
        fn ijl_throw(exception: *mut c_void) -> !;
    }
    // SAFETY: the thread was in a foreign call of Julia code, and any such call may throw.
    unsafe { ijl_throw(jl_nothing) }
}
