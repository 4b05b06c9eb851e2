//! The layouts and symbol names that emitted code and the runtime agree on.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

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
    /// `void (ptls, key, site)`: the slow path of a poll or a point.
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
