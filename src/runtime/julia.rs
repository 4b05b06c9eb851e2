//! The fields of Julia's tasks and thread states that the runtime reads, and its calls into Julia.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use once_cell::sync::OnceCell;

use super::situation::Situation;
use crate::abi::Site;
use crate::abi::julia::*;

/// A `gc_state`.
const WAITING: i8 = 1;

/// A scope or a token: what a check is made against.
pub type Key = *mut c_void;

/// A Julia object.
pub type Object = *mut c_void;

/// The `@cfunction`s of julia/checks/slow_path.jl. Each may collect, and may throw past the Rust
/// frames above it, which therefore hold nothing that needs dropping. Each returns on the thread
/// that called it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Callbacks {
    /// The handle of the source that a key stands for.
    pub source_of: unsafe extern "C" fn(Key) -> u64,
    /// Throws the request for a key, unless the task is in a situation that holds it back.
    pub throw_request: unsafe extern "C" fn(Key, Site, &Situation),
    /// Lets other tasks run, unless the situation forbids that. Returns whether it did.
    pub give_up_thread: unsafe extern "C" fn(&Situation) -> bool,
}

pub static CALLBACKS: OnceCell<Callbacks> = OnceCell::new();

/// A `jl_task_t` that is alive for as long as this value is used.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Task(NonNull<u8>);

/// A thread's `jl_tls_states_t`, which Julia never frees.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct State(pub(super) NonNull<u8>);

/// Reads a field afresh each time, as a signal handler must.
macro_rules! field {
    ($base:expr, $offset:expr, $type:ty) => {{
        // SAFETY: the struct is alive, and deps/layout.c has checked the field's place and size.
        unsafe { $base.0.add($offset).cast::<$type>().read_volatile() }
    }};
}

impl Task {
    /// # Safety
    /// The calling thread is one of Julia's.
    pub unsafe fn current() -> Self {
        unsafe extern "C" {
            fn ijl_get_current_task() -> Task;
        }
        // SAFETY: such a thread always has a task.
        unsafe { ijl_get_current_task() }
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    /// The state of the thread that is running it, if one is.
    pub fn state(self) -> Option<State> {
        field!(self, TASK_PTLS, Option<State>)
    }

    /// The number of the thread that is running it.
    pub fn tid(self) -> usize {
        field!(self, TASK_TID, u16).into()
    }

    pub fn scope(self) -> Key {
        field!(self, TASK_SCOPE, Key)
    }

    pub fn world(self) -> usize {
        field!(self, TASK_WORLD_AGE, usize)
    }

    pub fn gcstack(self) -> *mut c_void {
        field!(self, TASK_GCSTACK, *mut c_void)
    }

    /// The address of its innermost exception handler.
    pub fn handler(self) -> usize {
        field!(self, TASK_EH, usize)
    }

    /// # Safety
    /// The task is running on this thread, and `frame` heads a whole chain of its GC frames.
    pub unsafe fn set_gcstack(self, frame: *mut c_void) {
        // SAFETY: only the task's own thread writes this field.
        unsafe { self.0.add(TASK_GCSTACK).cast::<*mut c_void>().write_volatile(frame) }
    }

    /// # Safety
    /// The task is running on this thread, and `handler` is in one of its live frames.
    pub unsafe fn set_handler(self, handler: *mut c_void) {
        // SAFETY: only the task's own thread writes this field.
        unsafe { self.0.add(TASK_EH).cast::<*mut c_void>().write_volatile(handler) }
    }
}

impl State {
    /// # Safety
    /// The calling thread is one of Julia's.
    pub unsafe fn current() -> Self {
        // SAFETY: such a thread has a task, and a running task has a state.
        unsafe { Task::current().state().unwrap_unchecked() }
    }

    /// The thread's number, from zero.
    pub fn tid(self) -> usize {
        field!(self, PTLS_TID, i16) as usize
    }

    pub fn task(self) -> Task {
        field!(self, PTLS_CURRENT_TASK, Task)
    }

    /// Whether the collector would wait for this thread, as it does while Julia code runs.
    pub fn is_gc_unsafe(self) -> bool {
        field!(self, PTLS_GC_STATE, i8) == 0
    }

    /// Whether it collects, or waits at a safepoint.
    pub fn is_waiting(self) -> bool {
        field!(self, PTLS_GC_STATE, i8) == WAITING
    }

    pub fn is_in_finalizer(self) -> bool {
        field!(self, PTLS_IN_FINALIZER, i16) != 0
    }

    /// Whether an explicit check of `key` may throw. A finalizer runs under the scope of whichever
    /// task it interrupts, which is not its own.
    pub fn heeds(self, key: Key) -> bool {
        !(self.is_in_finalizer() && key == self.task().scope())
    }

    /// How many of Julia's own locks the task holds. Each inhibits finalizers.
    pub fn locks(self) -> u32 {
        field!(self, PTLS_FINALIZERS_INHIBITED, u32)
    }

    /// How many locks of the C runtime it holds, such as the event loop's.
    pub fn runtime_locks(self) -> usize {
        field!(self, PTLS_LOCKS_LEN, usize)
    }

    pub fn is_compiling(self) -> bool {
        field!(self, PTLS_IN_PURE_CALLBACK, i16) != 0
            || field!(self.task(), TASK_REENTRANT_TIMING, u8) != 0
    }

    /// The counter of `disable_sigint`. Julia keeps it for each task, and a `catch` restores it.
    pub fn deferral(self) -> u32 {
        field!(self, PTLS_DEFER_SIGNAL, u32)
    }

    /// # Safety
    /// This is the running thread's state.
    pub unsafe fn set_deferral(self, value: u32) {
        // SAFETY: only its own thread writes this field.
        unsafe { self.0.add(PTLS_DEFER_SIGNAL).cast::<u32>().write_volatile(value) }
    }

    /// A count of bytes that changes whenever the thread allocates.
    pub fn allocated(self) -> usize {
        field!(self, PTLS_ALLOCATED, usize)
    }

    /// The word that the thread reads at a safepoint. It is unreadable while the thread must stop.
    pub fn safepoint_page(self) -> *const usize {
        field!(self, PTLS_SAFEPOINT, *const usize)
    }

    /// Has the thread read `to` at its safepoints, if it reads `from` now.
    ///
    /// # Safety
    /// `to` is in one of Julia's safepoint pages, and is unreadable during any collection.
    pub unsafe fn replace_safepoint(self, from: *const usize, to: *const usize) {
        // SAFETY: Julia treats the field as an atomic pointer, which other threads write.
        let field = unsafe { AtomicPtr::from_ptr(self.0.add(PTLS_SAFEPOINT).cast().as_ptr()) };
        _ = field.compare_exchange(from.cast_mut(), to.cast_mut(), SeqCst, SeqCst);
    }

    /// Runs `action`, in which no safepoint stops the thread.
    ///
    /// # Safety
    /// This is the running thread's state, and it uses no Julia object.
    pub unsafe fn without_safepoint<T>(self, action: impl FnOnce() -> T) -> T {
        // Julia also reads the word before the safepoint's.
        static READABLE: [usize; 2] = [0; 2];
        // SAFETY: as for this function.
        unsafe { self.with_field(PTLS_SAFEPOINT, READABLE.as_ptr().add(1), action) }
    }

    /// Runs `action`, during which Julia takes the thread to be waiting at a safepoint.
    ///
    /// # Safety
    /// This is the running thread's state, and it uses no Julia object until any collection that
    /// runs meanwhile is over. Unless it is at a safepoint, none may run.
    pub unsafe fn as_if_at_safepoint<T>(self, action: impl FnOnce() -> T) -> T {
        // SAFETY: as for this function.
        unsafe { self.with_field(PTLS_GC_STATE, WAITING, action) }
    }

    unsafe fn with_field<F, T>(self, offset: usize, value: F, action: impl FnOnce() -> T) -> T {
        // SAFETY: the callers name a field of that type, in their own thread's state.
        unsafe {
            let field = self.0.add(offset).cast::<F>();
            let before = field.read_volatile();
            field.write_volatile(value);
            let result = action();
            field.write_volatile(before);
            result
        }
    }

    /// Waits for a collection, if one has begun. It throws if Julia has a SIGINT to deliver.
    ///
    /// # Safety
    /// This is the thread's own state, and every reference that the thread holds is rooted.
    pub unsafe fn safepoint(self) {
        // SAFETY: Julia's handler takes the fault, and resumes this read afterwards.
        unsafe { self.safepoint_page().read_volatile() };
    }
}
