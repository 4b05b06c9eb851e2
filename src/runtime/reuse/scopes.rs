//! Opens scopes, gives their garbage back, and shuts those that do not pay.
//!
//! A tape keeps an account in units of a few nanoseconds. When its loss passes a limit, the function
//! whose scope notices that *rests*: its gate shuts for some collections, and it runs as in stock
//! Julia. So a program whose objects all survive pays for one short trial now and then.

use std::sync::atomic::Ordering::Relaxed;

use super::trace::NOTHING_REACHED;
use super::{CAPACITY, COLLECTIONS, Entry, POISONS, Position, Tape};
use crate::abi::{Gate, Scope};
use crate::runtime::allocation::outside_region;
use crate::runtime::julia::{Object, Task};

/// An object that is given back, and so is expected to be reused.
pub(super) const SAVING: isize = 3;

/// An allocation that finds nothing to reuse. It also takes back the saving that was expected.
pub(super) const MISS: isize = 2 + SAVING;

/// An iteration or a call that has nothing to give back.
const IDLE: isize = 1;

/// Twice the cost of filling the tape.
const MOST_LOSS: isize = 2 * MISS * CAPACITY as isize;

const COLLECTIONS_OF_REST: usize = 8;

/// To follow roots takes longer than to allocate, so small objects wait until there are this many.
const BATCH: usize = 64;

/// # Safety
/// `task` is running, and the caller is at a safepoint.
#[inline]
pub unsafe fn open(task: Task, scope: &mut Scope) {
    if scope.generation == Scope::UNOPENED {
        // SAFETY: as for this function.
        unsafe { begin(task, scope) }
    }
}

/// Starts an iteration of the loop that has the scope `own`, in a function that has `outer`.
///
/// # Safety
/// As for [`open`]. Of the objects allocated in the loop, the program can reach only those that
/// `roots` lead to.
#[inline]
pub unsafe fn turn(task: Task, outer: &mut Scope, gate: &Gate, own: &mut Scope, roots: &[Object]) {
    let tape = Tape::of(task.tid());
    if tape.is_valid(own) && tape.give_back_untraced(own, roots, true) {
        tape.settle(gate);
    } else {
        // SAFETY: as for this function.
        unsafe { turn_slowly(task, outer, gate, own, roots) }
    }
}

/// Apart from [`turn`], so that most iterations save no registers.
#[inline(never)]
unsafe fn turn_slowly(
    task: Task,
    outer: &mut Scope,
    gate: &Gate,
    own: &mut Scope,
    roots: &[Object],
) {
    let tape = Tape::of(task.tid());
    // SAFETY: as for `turn`.
    unsafe {
        if tape.is_valid(own) {
            tape.compact(own, roots);
        } else {
            tape.charge(IDLE);
            open(task, outer);
            begin(task, own);
        }
    }
    tape.settle(gate);
}

/// # Safety
/// As for [`turn`], for the function's objects. Without `roots` nothing is given back.
#[inline]
pub unsafe fn close(task: Task, scope: &mut Scope, gate: &Gate, roots: Option<&[Object]>) {
    let tape = Tape::of(task.tid());
    if !tape.is_valid(scope) {
        // The callers' scopes are void too, but one of the function's loops may have restarted it.
        tape.flush();
        tape.charge(IDLE);
    } else {
        if let Some(roots) = roots
            && !tape.give_back_untraced(scope, roots, scope.is_outermost == 0)
        {
            // SAFETY: as for this function.
            unsafe { tape.compact(scope, roots) };
        }
        if scope.is_outermost != 0 {
            tape.flush();
        }
    }
    tape.settle(gate);
}

#[inline]
unsafe fn begin(task: Task, scope: &mut Scope) {
    let tape = Tape::of(task.tid());
    let mut generation = tape.generation();
    scope.is_outermost = usize::from(generation == 0);
    if generation == 0 {
        if !tape.has_entries() {
            // SAFETY: the callers promise a running task and a safepoint.
            unsafe { prepare(task) };
        }
        generation = tape.switch_on(task.tid());
    }
    scope.start = tape.cursor().cast();
    scope.generation = generation;
}

#[cold]
unsafe fn prepare(task: Task) {
    let allocate = || Tape::of(task.tid()).allocate_entries(task.tid());
    // SAFETY: as for `begin`.
    unsafe { outside_region(task.state().unwrap_unchecked(), allocate) }
}

impl Tape {
    /// Another task may have moved the cursor back while this one had nothing on the tape.
    #[inline]
    fn is_valid(&self, scope: &Scope) -> bool {
        scope.generation == self.generation()
            && scope.generation != 0
            && scope.start.cast() <= self.cursor()
    }

    /// Does what needs no search in a valid scope, and returns whether that was enough.
    #[inline(always)]
    fn give_back_untraced(&self, scope: &Scope, roots: &[Object], may_wait: bool) -> bool {
        let count = (self.cursor().addr() - scope.start.addr()) / size_of::<Entry>();
        let poisons = POISONS.load(Relaxed);
        if count == 0 {
            self.charge(IDLE);
        } else if roots.is_empty() && !poisons {
            self.charge(-SAVING * count as isize);
            self.move_cursor(scope.start.cast());
        } else if count >= BATCH || self.is_heavy.get() || poisons || !may_wait {
            return false;
        }
        true
    }

    /// Moves the survivors to the start of the scope, in their order, and the cursor behind them.
    #[inline(never)]
    unsafe fn compact(&self, scope: &mut Scope, roots: &[Object]) {
        let start: Position = scope.start.cast();
        let mut room = NOTHING_REACHED;
        // SAFETY: the callers promise a valid scope and complete roots. Nothing here is a safepoint.
        unsafe {
            let entries = Self::between(start, self.cursor());
            let Some(survivors) = self.reach(entries, roots, &mut room) else {
                scope.start = self.cursor().cast();
                return;
            };
            // An inner scope leaves its large survivor for the one around it to look at.
            self.is_heavy
                .set(survivors.iter().any(|&at| entries[usize::from(at)].shape.is_large()));
            self.charge(-SAVING * (entries.len() - survivors.len()) as isize);
            survivors.sort_unstable();
            for (to, &from) in survivors.iter().enumerate() {
                entries.swap(to, from.into());
            }
            if POISONS.load(Relaxed) {
                entries[survivors.len()..].iter().for_each(|entry| entry.poison());
            }
            self.move_cursor(start.add(survivors.len()));
        }
    }

    #[inline]
    fn settle(&self, gate: &Gate) {
        let loss = self.loss.get();
        if loss < -MOST_LOSS {
            self.loss.set(0);
        } else if loss > MOST_LOSS && !POISONS.load(Relaxed) {
            gate.0.store(COLLECTIONS.load(Relaxed) + 2 * COLLECTIONS_OF_REST, Relaxed);
            self.loss.set(0);
            self.flush();
        }
    }
}
