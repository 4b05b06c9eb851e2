//! The layouts and symbol names that emitted code and the runtime agree on.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64, AtomicUsize};

/// Offsets into Julia's structs, read from its installed headers at build time.
#[cfg(feature = "julia")]
pub mod julia {
    include!(concat!(env!("OUT_DIR"), "/julia_layout.rs"));
}

/// The symbols that emitted code refers to.
pub mod symbol {
    pub const SMALL_ALLOC: &str = "rl_gc_small_alloc_reset_safe";
    pub const BIG_ALLOC: &str = "rl_gc_big_alloc_reset_safe";
    pub const ALLOC_TYPED: &str = "rl_gc_alloc_typed_reset_safe";
    pub const QUEUE_ROOT: &str = "rl_gc_queue_root_reset_safe";
    /// One [`Slot`](super::Slot) for each thread, [`SLOT_STRIDE`](super::SLOT_STRIDE) bytes apart.
    pub const SLOTS: &str = "rl_slots";
    /// [`VERDICTS`](super::VERDICTS).
    pub const VERDICTS: &str = "rl_verdicts";
    /// A word that is 1 until collections are counted, and from then on grows by 2 from 2 with each.
    pub const COLLECTIONS: &str = "rl_collections";
    /// One [`TapeHead`](super::TapeHead) for each thread, [`SLOT_STRIDE`](super::SLOT_STRIDE) bytes apart.
    pub const TAPES: &str = "rl_tapes";
    /// How the names of the tape's functions start. None of them writes to an object that is in use.
    pub const REUSE_PREFIX: &str = "rl_reuse_";
    /// `object (task, bytes, type)`: an allocation from the tape.
    pub const TAKE_OBJECT: &str = "rl_reuse_object";
    /// `memory (ptls, bytes, type)`: the same for a `Memory`, whose length is left to the caller.
    pub const TAKE_MEMORY: &str = "rl_reuse_memory";
    /// `void (task, object)`: takes an object off the tape, with all that it leads to.
    pub const KEEP: &str = "rl_reuse_keep";
    /// `void (task, scope)`: opens a function's scope, unless it is open.
    pub const OPEN: &str = "rl_reuse_open";
    /// `void (task, scope, gate, loop's scope, roots, count)`: starts an iteration.
    pub const TURN: &str = "rl_reuse_turn";
    /// `void (task, scope, gate, roots, count)`: ends a function's scope. With a negative count,
    /// the roots are not known.
    pub const CLOSE: &str = "rl_reuse_close";
    /// `entry (task, native, its entry, flushes, arguments, count)`: finds a copy for one call, or
    /// else gives zero. The arguments are listed only if they are all boxed.
    pub const FIND_COPY: &str = "rl_reuse_find_copy";
    /// `void (ptls, key, site)`: the slow path of a poll or a point. On x86-64 it is `preserve_most`.
    pub const ATTEND: &str = "rl_attend";
    /// `void (ptls)`: lets a collection or a preemption happen inside a region.
    pub const PARK: &str = "rl_park";
    /// `void (ptls, region)`: publishes a region again after a call that it could not span.
    pub const REOPEN: &str = "rl_reopen";
    /// `void ()`: autocancel's checks of a loop and of a function, until a pass has lowered them.
    pub const LOOP_CHECK: &str = "rl_loop_check";
    pub const RECURSION_CHECK: &str = "rl_recursion_check";
    /// `noreturn (key)`: throws the request after a reset.
    pub const THROW: &str = "rl_throw_request";
}

/// The part of a thread's state that emitted code touches. `task->tid` picks the slot.
#[repr(C)]
pub struct Slot {
    /// Zero, the address of the published [`Region`], or the stack pointer of an open zone plus its
    /// [`Site`]. Only its own thread writes it.
    pub region: AtomicUsize,
    /// The key, a scope or a token, that is known not to be cancelled. Anyone may zero it.
    pub checked: AtomicUsize,
    /// The source that the last key to be checked stands for.
    pub source: AtomicU64,
    /// Non-zero while a request waits for the thread.
    pub attention: AtomicU8,
}

/// Wide enough that no two threads' slots share a pair of cache lines.
pub const SLOT_STRIDE: usize = 128;

/// The stack buffer of a function that has points.
#[repr(C, align(16))]
pub struct Region {
    /// The slot of the thread that last published it.
    pub slot: *const Slot,
    /// The scope or the token that the point checked.
    pub key: *mut c_void,
    /// The source that the key stands for.
    pub source: u64,
    /// The head of the task's chain of GC frames at the point.
    pub gcstack: *mut c_void,
    /// The task's innermost exception handler at the point.
    pub eh: *mut c_void,
    /// Non-zero while every reference that the thread holds is rooted in this frame or above it.
    pub parkable: usize,
    /// A `jl_jmp_buf`, whose size depends on the platform.
    pub jmp_buf: [u64; 0],
}

/// Who asked for a check, which decides where it may throw.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Site {
    /// The user wrote it, with `@cancel_check`.
    Explicit = 1,
    /// `@cancellable` added it.
    Added = 2,
    /// Autocancel added it to a loop.
    Auto = 3,
    /// Autocancel added it to a function that may recurse.
    Recursion = 4,
}

impl Site {
    /// The site of an added check that has this number.
    pub fn added(number: u64) -> Option<Self> {
        [Self::Added, Self::Auto, Self::Recursion].into_iter().find(|&site| site as u64 == number)
    }
}

/// How a function behaves when it is called inside a region.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Verdict {
    /// The caller must clear the region first.
    Unsafe = 0,
    /// It clears the region itself before anything that a reset could tear.
    ResetSafe = 1,
    /// Besides, it holds no reference of its own while the region is published.
    Parkable = 2,
}

/// The verdicts on functions that the JIT compiled after one of their callers, which reads its
/// callee's entry before each call.
#[unsafe(export_name = "rl_verdicts")]
pub static VERDICTS: [AtomicU8; 1 << 20] = [const { AtomicU8::new(0) }; 1 << 20];

/// The part of a thread's tape that emitted code touches. `task->tid` picks it.
#[repr(C)]
pub struct TapeHead {
    /// Zero while the tape is off. Anyone may zero it, which is a *flush*.
    pub generation: AtomicU64,
    /// The first entry that is not in use.
    pub cursor: AtomicPtr<c_void>,
    /// Takes the zero when a conditional flush does not happen.
    pub scratch: AtomicU64,
}

/// The stack buffer of a function or a loop that gives its garbage back.
#[repr(C)]
pub struct Scope {
    /// [`Scope::UNOPENED`], or the tape's at the opening. The scope is valid while they agree.
    pub generation: u64,
    /// The first entry that it may give back.
    pub start: *mut c_void,
    /// Non-zero if it switched the tape on.
    pub is_outermost: usize,
}

impl Scope {
    pub const UNOPENED: u64 = 0;
    /// No tape has this generation.
    pub const ABANDONED: u64 = 1;
}

/// The value of [`symbol::COLLECTIONS`] from which a function's scopes open.
#[repr(transparent)]
pub struct Gate(pub AtomicUsize);

impl Gate {
    pub const OPEN: usize = 2;
    /// Until all that the function calls is known to follow the tape's rules.
    pub const SHUT: usize = usize::MAX;
}

/// A callee that is not known to follow the tape's rules, but that may have a copy which does.
#[repr(C)]
pub struct Native {
    /// Zero, or the entry point of such a copy.
    pub copy: AtomicUsize,
    /// Its calls with the tape on, of those that followed some allocation.
    pub calls: AtomicUsize,
    /// What the thread had allocated at the last of them.
    pub allocated: AtomicUsize,
    /// Null, or the runtime's record of a copy that is only for some types of arguments.
    pub special: AtomicPtr<c_void>,
    /// The method's.
    pub name: std::ffi::CString,
}
