//! Allocation while the tape is on.

use super::objects::Shape;
use super::scopes::MISS;
use super::{Entry, Tape};
use crate::runtime::allocation::{Allocator, Typed, allocate};
use crate::runtime::julia::{Object, State, Task};

unsafe extern "C" {
    fn jl_alloc_genericmemory_unchecked(state: State, bytes: usize, tag: usize) -> Object;
}

/// How many entries past the cursor are searched for one that fits.
const LOOKAHEAD: usize = 32;

impl Allocator for Shape {
    #[inline(always)]
    unsafe fn allocate(self, state: State, tag: usize) -> Object {
        // SAFETY: as for this function. A finalizer may run meanwhile, so no entry is held.
        unsafe {
            let object = if self.is_memory() {
                jl_alloc_genericmemory_unchecked(state, self.bytes(), tag)
            } else {
                Typed(self.bytes()).allocate(state, tag)
            };
            Tape::of(state.tid()).insert(Entry { shape: self, object });
            object
        }
    }
}

/// # Safety
/// `task` is running, the caller is at a safepoint, and `tag` is the type of an object of this size.
#[inline]
pub unsafe fn take_object(task: Task, bytes: usize, tag: usize) -> Object {
    // SAFETY: as for this function. A running task has a state.
    unsafe { take(task.state().unwrap_unchecked(), task.tid(), Shape::of_object(bytes), tag) }
}

/// # Safety
/// `state` is the running thread's, the caller is at a safepoint, and `tag` is a type of `Memory`.
#[inline]
pub unsafe fn take_memory(state: State, bytes: usize, tag: usize) -> Object {
    // SAFETY: as for this function.
    unsafe { take(state, state.tid(), Shape::of_memory(bytes), tag) }
}

#[inline(always)]
unsafe fn take(state: State, tid: usize, shape: Shape, tag: usize) -> Object {
    let tape = Tape::of(tid);
    // SAFETY: the callers promise a safepoint, which a loop keeps though it allocates nothing. The
    // tape has been on, so its cursor points to an entry.
    unsafe {
        state.safepoint();
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
        if (*tape.cursor()).fits(shape, tag) {
            tape.advance(shape)
        } else {
            take_elsewhere(state, shape, tag)
        }
    }
}

#[inline(never)]
unsafe fn take_elsewhere(state: State, shape: Shape, tag: usize) -> Object {
    let tape = Tape::of(state.tid());
    // SAFETY: as for `take`. The slice is given up before the allocator may collect.
    unsafe {
        let ahead = tape.ahead();
        let fits = |entry: &Entry| entry.fits(shape, tag);
        // A vacancy that moved only to the next entry would be met again at once.
        let found = match ahead.first() {
            Some(first) if first.shape == Shape::NONE => ahead.iter().rposition(fits),
            _ => ahead.iter().position(fits),
        };
        let Some(found) = found else { return allocate(state, shape, tag) };
        // The object is never listed twice, wherever a reset lands.
        let (wanted, displaced) = (ahead[found], ahead[0]);
        vacate(&mut ahead[found]);
        vacate(&mut ahead[0]);
        fill(&mut ahead[found], displaced);
        fill(&mut ahead[0], wanted);
        tape.advance(shape)
    }
}

fn vacate(entry: &mut Entry) {
    // SAFETY: the reference is valid. The write is volatile to keep its place among the others.
    unsafe { (&raw mut entry.shape).write_volatile(Shape::NONE) }
}

fn fill(vacant: &mut Entry, with: Entry) {
    // SAFETY: as for `vacate`.
    unsafe {
        (&raw mut vacant.object).write_volatile(with.object);
        (&raw mut vacant.shape).write_volatile(with.shape);
    }
}

impl Tape {
    /// Uses the object at the cursor, which has this shape. It is garbage even if the tape is off.
    #[inline(always)]
    unsafe fn advance(&self, shape: Shape) -> Object {
        let cursor = self.cursor();
        self.move_cursor(cursor.wrapping_add(1));
        if shape.is_large() {
            // It also spares page faults.
            self.charge(-((shape.bytes() >> 7) as isize));
            self.is_heavy.set(true);
        }
        // SAFETY: the entry is not vacant, and so is not the last.
        unsafe { (*cursor).object }
    }

    /// The garbage that comes next.
    unsafe fn ahead<'a>(&self) -> &'a mut [Entry] {
        let cursor = self.cursor();
        // SAFETY: the callers hold no other slice, and reach no safepoint with this one.
        unsafe { Self::between(cursor, cursor.wrapping_add(LOOKAHEAD).min(self.end())) }
    }

    /// Lists a new object as in use. No reset lands here.
    unsafe fn insert(&self, entry: Entry) {
        self.charge(MISS);
        self.is_heavy.set(self.is_heavy.get() || entry.shape.is_large());
        if self.generation() == 0 {
            return;
        }
        // SAFETY: nothing here is a safepoint.
        let Some((next, rest)) = unsafe { self.ahead() }.split_first_mut() else {
            return self.flush();
        };
        let displaced = std::mem::replace(next, entry);
        if displaced.shape != Shape::NONE
            && let Some(vacant) = rest.iter_mut().find(|other| other.shape == Shape::NONE)
        {
            *vacant = displaced;
        }
        self.move_cursor(self.cursor().wrapping_add(1));
    }
}
