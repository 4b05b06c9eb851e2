//! The fields of Julia's tasks and thread states that the runtime reads, and its calls into Julia.

use std::ffi::c_void;
use std::ptr::NonNull;

use once_cell::sync::OnceCell;

use crate::abi::Site;
use crate::abi::julia::*;

/// A scope or a token: what a check is made against.
pub type Key = *mut c_void;

/// The `@cfunction`s of julia/points.jl. Each may collect, and may throw past the Rust frames
/// above it, which therefore hold nothing that needs dropping. Each returns on the thread that called it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Callbacks {
    /// The handle of the source that a key stands for.
    pub source_of: unsafe extern "C" fn(Key) -> u64,
    /// Throws the request for a key. For a check that the user did not write, it returns if the
    /// stack shows that this is no place for a throw.
    pub throw_request: unsafe extern "C" fn(Key, Site),
    /// Lets other tasks run.
    pub give_up_thread: unsafe extern "C" fn(),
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

    pub fn scope(self) -> Key {
        field!(self, TASK_SCOPE, Key)
    }

    pub fn gcstack(self) -> *mut c_void {
        field!(self, TASK_GCSTACK, *mut c_void)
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

    fn is_in_finalizer(self) -> bool {
        field!(self, PTLS_IN_FINALIZER, i16) != 0
    }

    /// Whether an explicit check of `key` may throw. A finalizer runs under the scope of whichever
    /// task it interrupts, which is not its own.
    pub fn heeds(self, key: Key) -> bool {
        !(self.is_in_finalizer() && key == self.task().scope())
    }

    /// Whether a throw or a task switch that the user did not write is allowed now.
    pub fn may_be_interrupted(self) -> bool {
        let holds_lock = field!(self, PTLS_FINALIZERS_INHIBITED, i32) != 0
            || field!(self, PTLS_LOCKS_LEN, usize) != 0;
        let defers_signals = field!(self, PTLS_DEFER_SIGNAL, i32) != 0;
        let is_compiling = field!(self, PTLS_IN_PURE_CALLBACK, i16) != 0
            || field!(self.task(), TASK_REENTRANT_TIMING, u8) != 0;
        !(holds_lock || defers_signals || is_compiling || self.is_in_finalizer())
    }

    /// The word that the thread reads at a safepoint. It is unreadable while the thread must stop.
    pub fn safepoint_page(self) -> *const usize {
        field!(self, PTLS_SAFEPOINT, *const usize)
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
