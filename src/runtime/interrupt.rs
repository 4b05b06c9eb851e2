//! SIGINT as a cancellation request.
//!
//! Julia blocks SIGINT and takes it with `sigwait` on a listener thread. For the sake of debuggers,
//! that thread then raises the signal on itself, unblocked, and acts on it only if Julia's handler
//! ran. So a handler in front of Julia's decides: it passes the signal on and Julia behaves as ever,
//! or it keeps it. No thread's signal mask changes, and no system call of Julia's is interrupted.
//!
//! Cancelling takes locks, so the handler only posts a semaphore, and a native thread cancels. For a
//! second signal that thread calls Julia, which says why the first has had no effect. The handler
//! waits a moment for that before it passes the signal on, since Julia may then end the process.

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::zeroed;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::deadline::spawn_without_signals;
use super::source::{self, Cause};

/// How long a second signal waits for the report.
const REPORT_MILLISECONDS: u32 = 3000;

/// A running call of `interruptible`.
struct Scope {
    source: u64,
    /// The source of the call around it, or zero.
    outer: u64,
}

static SCOPES: Mutex<Vec<Scope>> = Mutex::new(Vec::new());
/// Whether the next SIGINT is ours.
static ARMED: AtomicBool = AtomicBool::new(false);
/// Whether a scope is open although it has been cancelled.
static IS_OVERDUE: AtomicBool = AtomicBool::new(false);
/// Whether the handler has asked for a report that is not finished yet.
static WANTS_REPORT: AtomicBool = AtomicBool::new(false);
/// A `@cfunction` that prints why requests are waiting.
static REPORT: OnceCell<extern "C" fn()> = OnceCell::new();
/// The address of the semaphore that the handler posts.
static SEMAPHORE: OnceCell<usize> = OnceCell::new();
static JULIA_ACTION: OnceCell<libc::sigaction> = OnceCell::new();
static INSTALLED: OnceCell<()> = OnceCell::new();

/// Has the next SIGINT cancel `source`, in place of `outer`.
pub fn enter(source: u64, outer: u64, report: extern "C" fn()) -> io::Result<()> {
    REPORT.get_or_init(|| report);
    INSTALLED.get_or_try_init(install)?;
    let mut scopes = SCOPES.lock();
    scopes.push(Scope { source, outer });
    rearm(&scopes);
    Ok(())
}

pub fn leave(source: u64) {
    let mut scopes = SCOPES.lock();
    scopes.retain(|scope| scope.source != source);
    rearm(&scopes);
}

/// The sources of the scopes that have no scope inside them.
fn innermost(scopes: &[Scope]) -> impl Iterator<Item = u64> {
    let outers: rustc_hash::FxHashSet<u64> = scopes.iter().map(|scope| scope.outer).collect();
    scopes.iter().map(|scope| scope.source).filter(move |source| !outers.contains(source))
}

fn rearm(scopes: &[Scope]) {
    IS_OVERDUE.store(scopes.iter().any(|scope| source::is_cancelled(scope.source)), SeqCst);
    ARMED.store(innermost(scopes).any(|source| !source::is_cancelled(source)), SeqCst);
}

fn semaphore() -> *mut libc::sem_t {
    SEMAPHORE.get().copied().unwrap_or(0) as *mut libc::sem_t
}

fn install() -> io::Result<()> {
    let check = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    // SAFETY: all zeroes is a valid value of both C structs, the semaphore is never freed, and
    // `on_sigint` has the signature that SA_SIGINFO calls for.
    unsafe {
        SEMAPHORE.get_or_try_init(|| {
            let semaphore: *mut libc::sem_t = Box::leak(Box::new(zeroed()));
            check(libc::sem_init(semaphore, 0, 0)).map(|()| semaphore as usize)
        })?;
        spawn_without_signals("rl-interrupts", cancel_on_interrupts)?;
        let mut action: libc::sigaction = zeroed();
        check(libc::sigaction(libc::SIGINT, std::ptr::null(), &mut action))?;
        JULIA_ACTION.get_or_init(|| action);
        action.sa_sigaction = on_sigint as *const () as usize;
        action.sa_flags |= libc::SA_SIGINFO;
        // A region must not be reset from inside this handler.
        libc::sigfillset(&mut action.sa_mask);
        check(libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut()))
    }
}

extern "C" fn on_sigint(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    type Plain = extern "C" fn(c_int);
    type WithInfo = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    let Some(previous) = JULIA_ACTION.get() else { return };
    // SAFETY: these calls are async-signal-safe, the semaphore was made before this handler was
    // installed, and the previous handler's flags tell its signature.
    unsafe {
        if ARMED.swap(false, SeqCst) {
            libc::sem_post(semaphore());
            return;
        }
        if IS_OVERDUE.swap(false, SeqCst) && !WANTS_REPORT.swap(true, SeqCst) {
            libc::sem_post(semaphore());
            for _ in (0..REPORT_MILLISECONDS).take_while(|_| WANTS_REPORT.load(SeqCst)) {
                libc::poll(std::ptr::null_mut(), 0, 1);
            }
        }
        match previous.sa_sigaction {
            libc::SIG_IGN => {}
            // Under `--handle-signals=no`. The signal is delivered again when this returns.
            libc::SIG_DFL => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, WithInfo>(handler)(signal, info, context);
            }
            handler => std::mem::transmute::<usize, Plain>(handler)(signal),
        }
    }
}

fn cancel_on_interrupts() {
    loop {
        // SAFETY: the semaphore was made before this thread.
        if unsafe { libc::sem_wait(semaphore()) } != 0 {
            continue;
        }
        if let Some(report) = REPORT.get().filter(|_| WANTS_REPORT.load(SeqCst)) {
            accept_faults();
            report();
            WANTS_REPORT.store(false, SeqCst);
            continue;
        }
        let scopes = SCOPES.lock();
        for source in innermost(&scopes) {
            source::cancel(source, Cause::Interrupt);
        }
        IS_OVERDUE.store(!scopes.is_empty(), SeqCst);
    }
}

/// Julia code takes SIGSEGV at a safepoint, and SIGUSR2 when it is profiled or ended.
fn accept_faults() {
    // SAFETY: the set is a local, and zeros are the empty set.
    unsafe {
        let mut faults: libc::sigset_t = zeroed();
        libc::sigaddset(&mut faults, libc::SIGSEGV);
        libc::sigaddset(&mut faults, libc::SIGUSR2);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &faults, std::ptr::null_mut());
    }
}
