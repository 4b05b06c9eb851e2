//! Finds the objects on the tape that some roots lead to.
//!
//! No object that is off the tape refers to one that is on it, and none refers to one in a later
//! scope. So a search ends at any word that is not the address of one of the entries in question.

use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::scopes::SAVING;
use super::{Entry, Tape, VACANT};
use crate::runtime::julia::{Object, Task};

/// A search that finds more objects than this gives up.
const MOST_REACHED: usize = 32;

/// The same for one that compares more addresses than this.
const MOST_STEPS: usize = 2 * super::CAPACITY;

/// This many comparisons take one unit of the tape's account.
const STEPS_A_UNIT: usize = 8;

/// Linux maps nothing below this.
const LOWEST_ADDRESS: usize = 4096;

/// Room for the indices that a search finds.
pub(super) type Reached = [MaybeUninit<u16>; MOST_REACHED];

pub(super) const NOTHING_REACHED: Reached = [MaybeUninit::uninit(); MOST_REACHED];

impl Tape {
    /// The indices of the `entries` that `roots` lead to, unless there are too many. A root may be
    /// any word.
    ///
    /// # Safety
    /// The entries are in use on this tape, which is the running thread's.
    #[inline(always)]
    pub(super) unsafe fn reach<'a>(
        &self,
        entries: &[Entry],
        roots: &[Object],
        room: &'a mut Reached,
    ) -> Option<&'a mut [u16]> {
        let mut search = Search { entries, room, count: 0, steps: 0 };
        let mut is_complete = search.visit_all(roots);
        let mut next = 0;
        while is_complete && next < search.count {
            let entry = entries[usize::from(search.found()[next])];
            // SAFETY: as for this function.
            is_complete = search.visit_all(unsafe { entry.references() });
            next += 1;
        }
        self.charge((search.count + search.steps / STEPS_A_UNIT) as isize);
        // SAFETY: this many have been written.
        is_complete
            .then(|| unsafe { from_raw_parts_mut(search.room.as_mut_ptr().cast(), search.count) })
    }
}

struct Search<'a, 'b> {
    entries: &'b [Entry],
    room: &'a mut Reached,
    count: usize,
    steps: usize,
}

impl Search<'_, '_> {
    #[inline(always)]
    fn found(&self) -> &[u16] {
        // SAFETY: this many have been written.
        unsafe { from_raw_parts(self.room.as_ptr().cast(), self.count) }
    }

    #[inline(always)]
    fn visit_all(&mut self, words: &[Object]) -> bool {
        for &word in words {
            if !self.visit(word) {
                return false;
            }
        }
        true
    }

    /// Returns whether the search goes on. What survives was mostly allocated last.
    #[inline(always)]
    fn visit(&mut self, word: Object) -> bool {
        if word.addr() < LOWEST_ADDRESS || !word.addr().is_multiple_of(16) {
            return true;
        }
        let index = last_index_of(word, self.entries);
        self.steps += self.entries.len() - index.unwrap_or(0);
        if let Some(index) = index.map(|index| index as u16)
            && !self.found().contains(&index)
        {
            let Some(place) = self.room.get_mut(self.count) else { return false };
            place.write(index);
            self.count += 1;
        }
        self.steps <= MOST_STEPS
    }
}

/// Many roots are not on the tape, so entries are ruled out several at a time, with one branch.
#[inline(always)]
fn last_index_of(object: Object, mut entries: &[Entry]) -> Option<usize> {
    while let Some((rest, last)) = entries.split_last_chunk::<8>()
        && last.iter().fold(true, |differ, entry| differ & (entry.object != object))
    {
        entries = rest;
    }
    entries.iter().rposition(|entry| entry.object == object)
}

/// Leaves `object`, and all that it leads to, to the collector.
///
/// # Safety
/// `task` is running, and its thread's tape has been on.
pub unsafe fn keep(task: Task, object: Object) {
    let tape = Tape::of(task.tid());
    let mut room = NOTHING_REACHED;
    // SAFETY: as for this function. Nothing here is a safepoint.
    unsafe {
        let entries = Tape::between(tape.entries.get(), tape.cursor());
        match tape.reach(entries, &[object], &mut room) {
            Some(reached) => {
                // The scope will count each vacant entry as a saving.
                tape.charge(SAVING * reached.len() as isize);
                reached.iter().for_each(|&index| entries[usize::from(index)] = VACANT);
            }
            None => tape.flush(),
        }
    }
}
