//! The runtime side of `rust-alloc-reuse`, whose header has the rules that emitted code follows.
//!
//! Each thread has a *tape*: a list of objects that no collection has seen. Those before the
//! *cursor* are in use, and the rest are garbage. While the tape is on, an allocation takes the
//! object at the cursor if that has the right type and size. Iterations tend to allocate the same in
//! the same order, so it usually has. A *scope* remembers a place on the tape, and moves the cursor
//! back there, past all that its roots do not lead to.
//!
//! A *flush* switches the tape off. Every open scope is then void, and the objects in use are left
//! to the collector. The tape is no root, and each collection flushes and empties it.
//!
//! A dead slot of a GC frame may still name an object that was given back, so the collector may mark
//! one at any time, even if a reset has cut its next initialisation short. That is why an object
//! never changes its type or its size: any mixture of its old and new fields can be marked.
//!
//! A reset may land in any function here, except where it calls out. Each moves the cursor last, and
//! the `catch` that follows a reset flushes, so entries that were half rewritten are never used.

mod natives;
mod objects;
mod scopes;
mod take;
mod trace;

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, compiler_fence};

pub use natives::{Copier, find_copy};
use objects::Shape;
pub use scopes::{close, open, turn};
pub use take::{take_memory, take_object};
pub use trace::keep;

use super::collector::set_pre_gc_callback;
use super::halt;
use super::julia::Object;
use crate::abi::{SLOT_STRIDE, TapeHead};

/// When this many objects are in use, the tape is flushed.
const CAPACITY: usize = 4096;

#[derive(Clone, Copy)]
struct Entry {
    shape: Shape,
    object: Object,
}

const VACANT: Entry = Entry { shape: Shape::NONE, object: std::ptr::null_mut() };

/// A place on a tape.
type Position = *mut Entry;

/// All zeros until its thread first opens a scope.
#[repr(C, align(128))]
pub struct Tape {
    head: TapeHead,
    /// [`CAPACITY`] entries, and one more that stays vacant.
    entries: Cell<Position>,
    /// The number of generations so far.
    starts: Cell<u64>,
    /// What the tape has cost less what it has saved, lately. See [`scopes`].
    loss: Cell<isize>,
    /// Whether a large object has been taken since garbage was last told from survivors.
    is_heavy: Cell<bool>,
}

// SAFETY: other threads only flush a tape, which is atomic, or empty it while its thread is stopped.
unsafe impl Sync for Tape {}

const _: () = assert!(size_of::<Tape>() == SLOT_STRIDE);

#[unsafe(export_name = "rl_tapes")]
static TAPES: [Tape; 1 << 15] = [const { Tape::new() }; 1 << 15];

/// One more than the highest number of a thread whose tape has entries.
static IN_USE: AtomicUsize = AtomicUsize::new(0);

/// See [`crate::abi::symbol::COLLECTIONS`].
#[unsafe(export_name = "rl_collections")]
static COLLECTIONS: AtomicUsize = AtomicUsize::new(1);

/// Whether each object is overwritten when it is given back.
static POISONS: AtomicBool = AtomicBool::new(false);

/// Lets scopes open from now on. The caller runs Julia code, so no collection is under way.
pub fn start(poisons: bool, copier: Copier) {
    static STARTED: Once = Once::new();
    POISONS.store(poisons, Relaxed);
    STARTED.call_once(|| {
        natives::COPIER.get_or_init(|| copier);
        set_pre_gc_callback(empty_tapes, 1);
        COLLECTIONS.fetch_add(1, Relaxed);
    });
}

extern "C" fn empty_tapes(_full: c_int) {
    if halt::is_stop_feigned() {
        return;
    }
    COLLECTIONS.fetch_add(2, Relaxed);
    for tape in TAPES[..IN_USE.load(SeqCst)].iter().filter(|tape| tape.has_entries()) {
        tape.flush();
        tape.vacate_up_to(tape.end());
    }
}

impl Tape {
    const fn new() -> Self {
        Self {
            head: TapeHead {
                generation: AtomicU64::new(0),
                cursor: AtomicPtr::new(std::ptr::null_mut()),
                scratch: AtomicU64::new(0),
            },
            entries: Cell::new(std::ptr::null_mut()),
            starts: Cell::new(0),
            loss: Cell::new(0),
            is_heavy: Cell::new(false),
        }
    }

    #[inline]
    pub fn of(tid: usize) -> &'static Self {
        &TAPES[tid % TAPES.len()]
    }

    #[inline]
    pub fn flush(&self) {
        self.head.generation.store(0, Relaxed);
    }

    /// Zero while the tape is off.
    #[inline]
    fn generation(&self) -> u64 {
        self.head.generation.load(Relaxed)
    }

    #[inline]
    fn cursor(&self) -> Position {
        self.head.cursor.load(Relaxed).cast()
    }

    #[inline]
    fn move_cursor(&self, to: Position) {
        compiler_fence(SeqCst);
        self.head.cursor.store(to.cast(), Relaxed);
    }

    #[inline]
    fn charge(&self, loss: isize) {
        self.loss.set(self.loss.get().wrapping_add(loss));
    }

    fn has_entries(&self) -> bool {
        !self.entries.get().is_null()
    }

    fn end(&self) -> Position {
        self.entries.get().wrapping_add(CAPACITY)
    }

    /// The entries between two of its positions.
    ///
    /// # Safety
    /// No other such slice is in use, and the caller reaches no safepoint while it uses this one.
    #[inline]
    unsafe fn between<'a>(from: Position, to: Position) -> &'a mut [Entry] {
        // SAFETY: a tape's entries are never freed, and the caller has promised the rest.
        unsafe { std::slice::from_raw_parts_mut(from, to.offset_from_unsigned(from)) }
    }

    fn vacate_up_to(&self, end: Position) {
        // SAFETY: the tape's thread is here or is stopped, and has no slice.
        unsafe { Self::between(self.entries.get(), end) }.fill(VACANT);
        self.move_cursor(self.entries.get());
    }

    fn allocate_entries(&self, tid: usize) {
        let entries = vec![VACANT; CAPACITY + 1].leak().as_mut_ptr();
        self.entries.set(entries);
        self.move_cursor(entries);
        IN_USE.fetch_max(tid + 1, SeqCst);
    }

    /// Starts a generation that no scope of any thread has seen.
    #[inline]
    fn switch_on(&self, tid: usize) -> u64 {
        if self.cursor() != self.entries.get() {
            self.vacate_up_to(self.cursor());
        }
        self.starts.set(self.starts.get() + 1);
        let generation = self.starts.get() << 15 | tid as u64;
        compiler_fence(SeqCst);
        self.head.generation.store(generation, Relaxed);
        generation
    }
}
