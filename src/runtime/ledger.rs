//! GMP's allocations during one call, kept so that they can be undone.
//!
//! While a thread has a *ledger* open, the blocks that it allocates are listed, and older blocks are
//! neither moved nor freed. Undoing frees the new blocks, and leaves every older pointer valid.
//! Committing frees the older blocks that were given up.
//!
//! Julia's functions for GMP are the C library's, with a count that starts collections. No request is
//! heard during one, and none could free a block in use. So listed blocks are counted only if they are
//! committed.
//!
//! GMP has one set of allocation functions for the process. Ours stand in front of them only while
//! some ledger is open, and pass on the calls of other threads. They may wait for a collection, and an
//! exception may pass through them, so they borrow nothing across a call.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::julia::{State, Task};

type Block = *mut c_void;

/// julia/foreign/ledger.jl mirrors this.
#[repr(C)]
pub struct Gmp {
    /// `mp_get_memory_functions` and `mp_set_memory_functions`.
    get: extern "C" fn(&mut usize, &mut usize, &mut usize),
    set: extern "C" fn(usize, usize, usize),
    /// The functions that Julia has given it.
    julias: [usize; 3],
}

/// Each block is listed with its size.
#[derive(Default)]
struct Ledger {
    task: usize,
    /// Whether the underlying functions are Julia's, which the listed blocks then go round.
    is_uncounted: bool,
    allocated: FxHashMap<Block, usize>,
    given_up: Vec<(Block, usize)>,
}

thread_local! {
    /// Without a destructor, since other destructors may free numbers while a thread ends.
    static LEDGER: RefCell<std::mem::ManuallyDrop<Option<Ledger>>> =
        const { RefCell::new(std::mem::ManuallyDrop::new(None)) };
}

static OPEN_LEDGERS: Mutex<usize> = Mutex::new(0);
/// The functions that ours stand in front of.
static UNDERLYING: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

/// GMP's three memory functions.
#[repr(C)]
#[derive(Clone, Copy)]
struct Functions {
    allocate: unsafe extern "C" fn(usize) -> Block,
    reallocate: unsafe extern "C" fn(Block, usize, usize) -> Block,
    free: unsafe extern "C" fn(Block, usize),
}

const OURS: Functions = Functions { allocate, reallocate, free };

const UNCOUNTED: Functions = {
    unsafe extern "C" fn allocate(size: usize) -> Block {
        // SAFETY: GMP's caller has rooted its numbers, as Julia's own function assumes.
        unsafe {
            State::current().safepoint();
            libc::malloc(size)
        }
    }
    unsafe extern "C" fn reallocate(block: Block, _: usize, size: usize) -> Block {
        // SAFETY: GMP passes a live block.
        unsafe { libc::realloc(block, size) }
    }
    unsafe extern "C" fn free(block: Block, _: usize) {
        // SAFETY: as above.
        unsafe { libc::free(block) }
    }
    Functions { allocate, reallocate, free }
};

impl Functions {
    fn addresses(self) -> [usize; 3] {
        [self.allocate as usize, self.reallocate as usize, self.free as usize]
    }

    fn underlying() -> Self {
        let addresses = UNDERLYING.each_ref().map(|word| word.load(SeqCst));
        // SAFETY: `open` has stored GMP's functions, before it installed ours or opened a ledger.
        unsafe { std::mem::transmute::<[usize; 3], Self>(addresses) }
    }
}

impl Ledger {
    /// Those for the blocks that it lists.
    fn functions(&self) -> Functions {
        if self.is_uncounted { UNCOUNTED } else { Functions::underlying() }
    }
}

impl Gmp {
    fn functions(&self) -> [usize; 3] {
        let [mut allocate, mut reallocate, mut free] = [0; 3];
        (self.get)(&mut allocate, &mut reallocate, &mut free);
        [allocate, reallocate, free]
    }

    fn install(&self, [allocate, reallocate, free]: [usize; 3]) {
        (self.set)(allocate, reallocate, free);
    }
}

/// Opens the thread's ledger for its running task. Returns false if it is open already, or if other code has replaced
/// GMP's functions while ours were there: it may be calling ours, so they cannot call it.
pub fn open(gmp: &Gmp, task: Task) -> bool {
    static WAS_DISPLACED: Mutex<bool> = Mutex::new(false);
    let (mut count, mut was_displaced) = (OPEN_LEDGERS.lock(), WAS_DISPLACED.lock());
    let current = gmp.functions();
    *was_displaced |= *count > 0 && current != OURS.addresses();
    if *was_displaced || LEDGER.with_borrow(|ledger| ledger.is_some()) {
        return false;
    }
    if current != OURS.addresses() {
        UNDERLYING.iter().zip(current).for_each(|(word, function)| word.store(function, SeqCst));
        gmp.install(OURS.addresses());
    }
    *count += 1;
    let is_uncounted = Functions::underlying().addresses() == gmp.julias;
    LEDGER.with_borrow_mut(|ledger| {
        **ledger = Some(Ledger { task: task.address(), is_uncounted, ..Ledger::default() })
    });
    true
}

/// Closes the thread's ledger, and returns the bytes that Julia has still to count.
///
/// # Safety
/// With `undo`, nothing will use a block that was allocated since [`open`].
pub unsafe fn close(gmp: &Gmp, undo: bool) -> usize {
    let Some(ledger) = LEDGER.with_borrow_mut(|ledger| ledger.take()) else { return 0 };
    let kept = if ledger.is_uncounted && !undo { ledger.allocated.values().sum() } else { 0 };
    let (free, unused) = match undo {
        true => (ledger.functions().free, ledger.allocated.into_iter().collect()),
        false => (Functions::underlying().free, ledger.given_up),
    };
    for (block, size) in unused {
        // SAFETY: the block is listed once, and either GMP or the caller is done with it.
        unsafe { free(block, size) };
    }
    let mut count = OPEN_LEDGERS.lock();
    // Once displaced, the count never returns to zero, which is how `open` notices.
    if gmp.functions() == OURS.addresses() {
        *count -= 1;
        if *count == 0 {
            gmp.install(Functions::underlying().addresses());
        }
    }
    kept
}

fn with_ledger<T>(change: impl FnOnce(&mut Ledger) -> T) -> Option<T> {
    let is_in_use = |ledger: &&mut Ledger| {
        // SAFETY: only Julia's threads open ledgers.
        let state = unsafe { State::current() };
        // The numbers of the compiler and of other tasks outlive the call.
        ledger.task == state.task().address() && !state.is_compiling()
    };
    LEDGER.with_borrow_mut(|ledger| ledger.as_mut().filter(is_in_use).map(change))
}

fn note_allocated(block: Block, size: usize) -> Block {
    with_ledger(|ledger| ledger.allocated.insert(block, size));
    block
}

/// Takes the block off the ledger. Returns whether it is older than that, and must stay for now.
fn must_stay(block: Block, size: usize) -> bool {
    let give_up = |ledger: &mut Ledger| {
        let is_older = ledger.allocated.remove(&block).is_none();
        ledger.given_up.extend(is_older.then_some((block, size)));
        is_older
    };
    with_ledger(give_up).unwrap_or(false)
}

/// Those of the thread's ledger, if it is in use.
fn functions_here() -> Functions {
    with_ledger(|ledger| ledger.functions()).unwrap_or_else(Functions::underlying)
}

unsafe extern "C" fn allocate(size: usize) -> Block {
    // SAFETY: this is the call that GMP meant to make.
    note_allocated(unsafe { (functions_here().allocate)(size) }, size)
}

unsafe extern "C" fn reallocate(block: Block, old_size: usize, size: usize) -> Block {
    // SAFETY: GMP passes a live block and its true size.
    unsafe {
        if !must_stay(block, old_size) {
            return note_allocated((functions_here().reallocate)(block, old_size, size), size);
        }
        let copy = allocate(size);
        if !copy.is_null() && !block.is_null() {
            copy.copy_from_nonoverlapping(block, old_size.min(size));
        }
        copy
    }
}

unsafe extern "C" fn free(block: Block, size: usize) {
    if !must_stay(block, size) {
        // SAFETY: as in `reallocate`.
        unsafe { (functions_here().free)(block, size) }
    }
}
