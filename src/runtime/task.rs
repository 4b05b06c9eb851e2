//! Looking into a task whose stack holds still: the current one, or one that this thread has
//! claimed with `jl_set_task_tid`, so that no thread can resume it.
//!
//! Only the roots that the collector itself would follow are read.

use std::ops::Range;
use std::sync::atomic::{AtomicI16, Ordering};

use crate::abi::julia::{SMALL_TAG_LIMIT, TASK_GCSTACK, TASK_TID};

/// The address of a Julia object.
pub type Object = usize;

pub struct StillTask {
    task: Object,
    /// Where its frames may be. A task whose stack was copied away has none there.
    stack: Range<usize>,
}

/// `jl_gcframe_t`, which its slots follow.
#[repr(C)]
struct Frame {
    /// The number of slots, times four, plus their kind.
    header: usize,
    previous: *const Frame,
}

/// The slots hold objects. Compiled Julia code makes these.
const DIRECT: usize = 0;
/// The slots hold the addresses of variables. Julia's runtime makes these.
const INDIRECT: usize = 1;

impl StillTask {
    /// # Safety
    /// `task` is the current task or is claimed by this thread, `stack` is readable, and no
    /// collection runs while the result is in use.
    pub unsafe fn new(task: Object, stack: Range<usize>) -> Self {
        Self { task, stack }
    }

    /// The lock of the condition whose wait queue is `queue`, for a task that is parked in
    /// `wait(::GenericCondition)`. That function's frame is the innermost that holds both the
    /// queue and the task, and it handles no other lock.
    pub fn lock_of(&self, queue: Object, lock_type: Object) -> Option<Object> {
        let roots = self.frames(DIRECT).map(|frame| self.roots(frame).collect::<Vec<_>>());
        let mut roots = roots.filter(|roots| roots.contains(&queue) && roots.contains(&self.task));
        let mut locks = roots.next()?.into_iter().filter(|&root| self.type_of(root) == lock_type);
        let lock = locks.next()?;
        locks.all(|other| other == lock).then_some(lock)
    }

    /// The objects of one type that Julia's runtime holds in variables, innermost first.
    pub fn runtime_roots(&self, of_type: Object) -> impl Iterator<Item = Object> {
        let roots = self.frames(INDIRECT).flat_map(|frame| self.roots(frame));
        roots.filter(move |&root| self.type_of(root) == of_type)
    }

    fn frames(&self, kind: usize) -> impl Iterator<Item = *const Frame> {
        let on_stack = |frame: *const Frame| self.stack.contains(&frame.addr()).then_some(frame);
        // SAFETY: the chain holds still (see `new`), and only frames on the stack are read.
        unsafe {
            let first = *((self.task + TASK_GCSTACK) as *const *const Frame);
            std::iter::successors(on_stack(first), move |&frame| on_stack((*frame).previous))
                .filter(move |&frame| (*frame).header & 3 == kind)
        }
    }

    fn roots(&self, frame: *const Frame) -> impl Iterator<Item = Object> {
        // SAFETY: `frame` comes from `frames`, and these are the words that the collector reads.
        unsafe {
            let header = (*frame).header;
            std::slice::from_raw_parts(frame.add(1).cast::<usize>(), header >> 2)
                .iter()
                .map(move |&slot| if header & 3 == DIRECT { slot } else { *(slot as *const usize) })
                .filter(|&root| root >= SMALL_TAG_LIMIT && root % 8 == 0)
        }
    }

    fn type_of(&self, root: Object) -> Object {
        // SAFETY: a root is a live object, which its type tag precedes.
        unsafe { *(root as *const usize).sub(1) & !15 }
    }
}

/// Lets any thread resume `task` again, as Julia does after it switches away from a task.
///
/// # Safety
/// This thread claimed `task` while it belonged to no thread, and is not running it.
pub unsafe fn unclaim(task: Object) {
    // SAFETY: the field is an atomic `int16_t` of a live task.
    unsafe { AtomicI16::from_ptr((task + TASK_TID) as *mut i16) }.store(-1, Ordering::Release);
}
