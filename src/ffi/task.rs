//! Entry points that look into tasks. Each caller is a `ccall` that keeps the collector waiting.

use crate::runtime::task::{self, Object, StillTask};

/// Null if the lock cannot be told. `stack` is the start and the end of the task's stack.
#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_task_lock_of(
    task: Object,
    stack: &[usize; 2],
    queue: Object,
    lock_type: Object,
) -> Object {
    // SAFETY: the caller has claimed the task.
    let task = unsafe { StillTask::new(task, stack[0]..stack[1]) };
    task.lock_of(queue, lock_type).unwrap_or(0)
}

/// Null if there are not that many.
#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_task_runtime_root(
    current_task: Object,
    of_type: Object,
    index: usize,
) -> Object {
    // SAFETY: it is the current task, so every frame of its chain is in place.
    let task = unsafe { StillTask::new(current_task, 1..usize::MAX) };
    task.runtime_roots(of_type).nth(index).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rl_jl_task_unclaim(task: Object) {
    // SAFETY: the caller has claimed the task.
    unsafe { task::unclaim(task) }
}

#[unsafe(no_mangle)]
extern "C" fn rl_jl_is_injected(address: usize) -> bool {
    crate::runtime::is_injected(address)
}
