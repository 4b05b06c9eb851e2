//! The signal that reaches into a region, and the faults that end one.
//!
//! The handler decides whether the thread was interrupted in its region's own code, and if so
//! rewrites the context. It takes no lock, allocates nothing and calls no Julia code.
//!
//! Julia turns a stack overflow, a division by zero or a forced interrupt into an exception by
//! rewriting the context in a handler of its own, and no emitted code runs on the way out. So each
//! of those handlers is wrapped: the region is unpublished while it runs, and stays so if it
//! redirects the thread. A published region is therefore always live.

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, fence};

use once_cell::sync::OnceCell;

use super::julia::State;
use super::machine::{self, Context};
use super::region::{self, Published};
use super::threads::Thread;
use super::{abandon, collector, halt, handlers, holding, libraries, watchdog};

type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// The signals whose handlers Julia may throw from.
const FAULTS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGUSR2];

struct Installation {
    signal: c_int,
    /// Holds each enrolled thread's [`Thread`]. Reading a `thread_local!` may allocate.
    thread_key: libc::pthread_key_t,
    runtime_code: Vec<Range<usize>>,
    /// Julia's actions for the [`FAULTS`].
    wrapped: [libc::sigaction; FAULTS.len()],
}

static INSTALLED: OnceCell<Installation> = OnceCell::new();

/// What the senders of the signal and its handler keep for one thread.
pub(super) struct Mailbox {
    kernel_id: AtomicI32,
    /// Real-time signals queue, so no second one is sent until the first has arrived.
    in_flight: AtomicBool,
    pub(super) parcel: [AtomicUsize; 4],
}

impl Mailbox {
    pub(super) const fn new() -> Self {
        Self {
            kernel_id: AtomicI32::new(0),
            in_flight: AtomicBool::new(false),
            parcel: [const { AtomicUsize::new(0) }; 4],
        }
    }

    pub(super) fn signal(&self) {
        let (Some(installed), id @ 1..) = (INSTALLED.get(), self.kernel_id.load(SeqCst)) else {
            return;
        };
        // SAFETY: tgkill takes only numbers, and reaches no thread outside this process.
        let send =
            || unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), id, installed.signal) };
        if !self.in_flight.swap(true, SeqCst) && send() != 0 {
            self.in_flight.store(false, SeqCst);
        }
    }
}

/// The calling thread, if it is enrolled. Async-signal-safe.
#[inline]
pub(super) fn current_thread() -> Option<&'static Thread> {
    // SAFETY: the key holds null or what `enrol` stored, which is static.
    unsafe { libc::pthread_getspecific(INSTALLED.get()?.thread_key).cast::<Thread>().as_ref() }
}

/// For a handler that makes system calls: the interrupted code may be about to read `errno`.
pub(super) fn keeping_errno(action: impl FnOnce()) {
    // SAFETY: this is the thread's own `errno`.
    let errno = unsafe { *libc::__errno_location() };
    action();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

/// Why no signal can be delivered here, if none can.
pub fn obstacle() -> Option<&'static str> {
    if !machine::is_supported() {
        Some("signals are delivered on Linux x86-64 only")
    } else if INSTALLED.get().is_none() && free_signal().is_none() {
        Some("every real-time signal is in use")
    } else {
        None
    }
}

fn free_signal() -> Option<c_int> {
    (libc::SIGRTMIN()..libc::SIGRTMAX()).rev().find(|&n| action(n).sa_sigaction == libc::SIG_DFL)
}

pub(super) fn action(signal: c_int) -> libc::sigaction {
    let mut action = MaybeUninit::zeroed();
    // SAFETY: this only reads the action, and zeros are a valid one.
    unsafe {
        libc::sigaction(signal, null(), action.as_mut_ptr());
        action.assume_init()
    }
}

fn set_handler(signal: c_int, handler: Handler, like: libc::sigaction) {
    let action = libc::sigaction { sa_sigaction: handler as usize, ..like };
    // SAFETY: `like` has SA_SIGINFO, which is the signature of `handler`.
    unsafe { libc::sigaction(signal, &action, null_mut()) };
}

/// Installs the handlers. Call it once, before any region is published.
pub(super) fn install() -> Result<(), String> {
    obstacle().map_or(Ok(()), Err)?;
    let signal = free_signal().ok_or("every real-time signal is in use")?;
    watchdog::start().map_err(|error| format!("cannot start a thread: {error}"))?;
    let mut thread_key = 0;
    // SAFETY: the key is written before it is used, and has no destructor.
    let error = unsafe { libc::pthread_key_create(&mut thread_key, None) };
    if error != 0 {
        return Err(io::Error::from_raw_os_error(error).to_string());
    }
    let runtime_code = libraries::runtime_code();
    let wrapped = FAULTS.map(action);
    INSTALLED.get_or_init(|| Installation { signal, thread_key, runtime_code, wrapped });
    for (fault, original) in FAULTS.into_iter().zip(wrapped) {
        // Without SA_SIGINFO it is not Julia's, and cannot redirect the thread.
        if original.sa_flags & libc::SA_SIGINFO != 0 && original.sa_sigaction > libc::SIG_IGN {
            set_handler(fault, on_fault, original);
        }
    }
    let mut ours = action(signal);
    ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
    // SAFETY: the set is a field of a local.
    unsafe { libc::sigfillset(&mut ours.sa_mask) };
    set_handler(signal, on_request, ours);
    Ok(())
}

/// Lets the calling thread, whose state `thread` is, receive the signal.
pub(super) fn enrol(thread: &'static Thread) {
    let Some(installed) = INSTALLED.get() else { return };
    let mut ours = MaybeUninit::zeroed();
    // SAFETY: the set is a local, and zeros are the empty set.
    let id = unsafe {
        libc::pthread_setspecific(installed.thread_key, std::ptr::from_ref(thread).cast());
        libc::sigaddset(ours.as_mut_ptr(), installed.signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, ours.as_ptr(), null_mut());
        libc::gettid()
    };
    thread.mailbox.kernel_id.store(id, SeqCst);
}

enum Delivery {
    /// The thread's next check, or the watchdog's next signal, will find the request.
    Drop,
    /// Jump back to the point, which throws.
    Reset,
    /// Call the slow path from the interrupted instruction, and go on afterwards.
    Suspend,
}

/// Whether the interrupted instruction belongs to the region: Julia code or an asserted callee.
fn is_in_own_code(published: usize, state: State, context: &Context) -> bool {
    // A collection may be under way.
    if !state.is_gc_unsafe() || collector::is_world_stopped() {
        return false;
    }
    // A lazy binding, or one of our entry points on its way in or out.
    let pc = context.pc();
    if INSTALLED.get().is_none_or(|own| own.runtime_code.iter().any(|code| code.contains(&pc))) {
        return false;
    }
    let Some(frame) = region::frame_of(published, context.sp()) else { return false };
    // Another signal's handler is not ours to abandon, or to run Julia code in.
    !handlers::may_be_running(context, frame, state.task())
}

fn classify(thread: &Thread, context: &Context) -> Delivery {
    let Some(state) = thread.state() else { return Delivery::Drop };
    let word = thread.slot.region.load(Relaxed);
    if word == 0 || !thread.is_wanted() || !is_in_own_code(word, state, context) {
        return Delivery::Drop;
    }
    // SAFETY: this is the slot of the running thread.
    match unsafe { Published::decode(word) } {
        Published::Nothing => Delivery::Drop,
        Published::Zone(_) => Delivery::Suspend,
        Published::Region(region) if region.is_to_be_reset(state) => Delivery::Reset,
        Published::Region(region) if region.is_parkable() => Delivery::Suspend,
        Published::Region(_) => Delivery::Drop,
    }
}

unsafe extern "C" fn on_request(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(thread) = current_thread() else { return };
    thread.mailbox.in_flight.store(false, SeqCst);
    // SAFETY: this handler is installed with SA_SIGINFO.
    let context = unsafe { Context::from_raw(context) };
    if let Some(state) = thread.state() {
        halt::deliver(state, context);
    }
    if abandon::deliver(thread, context) {
        return;
    }
    match classify(thread, context) {
        Delivery::Drop => {}
        Delivery::Reset => context.abandon_for(region::reset_by_signal, thread.unpublish()),
        Delivery::Suspend => {
            context.inject_call(&thread.mailbox.parcel, region::suspended, thread.unpublish());
        }
    }
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let wrapped = INSTALLED.get().zip(FAULTS.iter().position(|&fault| fault == signal));
    let Some((installed, index)) = wrapped else { return };
    // SAFETY: `install` wraps only handlers that have this signature.
    let original: Handler = unsafe { std::mem::transmute(installed.wrapped[index].sa_sigaction) };
    // SAFETY: the wrapped action has SA_SIGINFO, and no reference outlives the call.
    let place = || unsafe { (Context::from_raw(context).pc(), Context::from_raw(context).sp()) };
    let (thread, before) = (current_thread(), place());
    let published = thread.map_or(0, Thread::unpublish);
    // SAFETY: these are the arguments that the kernel would have passed to it.
    unsafe { original(signal, info, context) };
    let Some(thread) = thread.filter(|_| place() == before) else { return };
    if let (libc::SIGSEGV, Some(state)) = (signal, thread.state()) {
        // SAFETY: the fault has an address, and the instruction that met it is the next to run.
        unsafe { holding::after_fault(state, (*info).si_addr().addr()) };
    }
    if published != 0 {
        thread.publish(published);
        // Either a requester sees the region, or this sees the request.
        fence(SeqCst);
        if thread.is_wanted() {
            watchdog::wake();
        }
    }
}
