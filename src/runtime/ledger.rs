//! GMP's allocations during one call, kept so that they can be undone.
//!
//! While a thread has a *ledger* open, the blocks that it allocates are listed, and older blocks are
//! neither moved nor freed. Undoing frees the new blocks, and leaves every older pointer valid.
//! Committing frees the older blocks that were given up.
//!
//! GMP has one set of allocation functions for the process. Ours stand in front of them only while
//! some ledger is open, and pass on the calls of other threads. They may collect garbage, and an
//! exception may pass through them, so they borrow nothing across a call.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::julia::{State, Task};

type Block = *mut c_void;
type Allocate = unsafe extern "C" fn(usize) -> Block;
type Reallocate = unsafe extern "C" fn(Block, usize, usize) -> Block;
type Free = unsafe extern "C" fn(Block, usize);

/// `mp_get_memory_functions` and `mp_set_memory_functions`.
#[repr(C)]
pub struct Gmp {
    get: extern "C" fn(&mut usize, &mut usize, &mut usize),
    set: extern "C" fn(usize, usize, usize),
}

/// Each block is listed with its size.
#[derive(Default)]
struct Ledger {
    task: usize,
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

fn ours() -> [usize; 3] {
    [allocate as Allocate as usize, reallocate as Reallocate as usize, free as Free as usize]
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
    *was_displaced |= *count > 0 && current != ours();
    if *was_displaced || LEDGER.with_borrow(|ledger| ledger.is_some()) {
        return false;
    }
    if current != ours() {
        UNDERLYING.iter().zip(current).for_each(|(word, function)| word.store(function, SeqCst));
        gmp.install(ours());
    }
    *count += 1;
    LEDGER.with_borrow_mut(|ledger| {
        **ledger = Some(Ledger { task: task.address(), ..Ledger::default() })
    });
    true
}

/// Closes the thread's ledger.
///
/// # Safety
/// With `undo`, nothing will use a block that was allocated since [`open`].
pub unsafe fn close(gmp: &Gmp, undo: bool) {
    let Some(ledger) = LEDGER.with_borrow_mut(|ledger| ledger.take()) else { return };
    let unused = if undo { ledger.allocated.into_iter().collect() } else { ledger.given_up };
    for (block, size) in unused {
        // SAFETY: the block is listed once, and either GMP or the caller is done with it.
        unsafe { free(block, size) };
    }
    let mut count = OPEN_LEDGERS.lock();
    // Once displaced, the count never returns to zero, which is how `open` notices.
    if gmp.functions() == ours() {
        *count -= 1;
        if *count == 0 {
            gmp.install(UNDERLYING.each_ref().map(|word| word.load(SeqCst)));
        }
    }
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

unsafe extern "C" fn allocate(size: usize) -> Block {
    // SAFETY: `open` has stored GMP's function of this type before it installed ours.
    let block = unsafe { std::mem::transmute::<usize, Allocate>(UNDERLYING[0].load(SeqCst))(size) };
    note_allocated(block, size)
}

unsafe extern "C" fn reallocate(block: Block, old_size: usize, size: usize) -> Block {
    // SAFETY: as in `allocate`. GMP passes a live block and its true size.
    unsafe {
        if !must_stay(block, old_size) {
            let underlying = std::mem::transmute::<usize, Reallocate>(UNDERLYING[1].load(SeqCst));
            return note_allocated(underlying(block, old_size, size), size);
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
        unsafe { std::mem::transmute::<usize, Free>(UNDERLYING[2].load(SeqCst))(block, size) }
    }
}
