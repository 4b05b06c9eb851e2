//! Whether our signal has interrupted the handler of another.
//!
//! The signal mask cannot tell: a thread may block any signal outside a handler, and a handler need
//! not block one. But a handler runs on another stack, or else below a frame that the kernel has
//! pushed, which is then between the stack pointer and the frame of the region or zone. All of this
//! is async-signal-safe.

use std::ffi::c_int;
use std::ops::Range;

use super::julia::Task;
use super::machine::{self, Context};
use super::signals::action;

/// Whether a handler may have been entered since the code whose frame is at `frame` last ran.
pub(super) fn may_be_running(context: &Context, frame: usize, task: Task) -> bool {
    if context.is_on_alternate_stack() {
        return true;
    }
    if frame - context.sp() < machine::SMALLEST_SIGNAL_FRAME {
        return false;
    }
    let stack = stack_of(task);
    if !stack.contains(&context.sp()) || !stack.contains(&frame) {
        return true;
    }
    // SAFETY: all between two addresses in use on one stack is readable.
    let mut masks = unsafe { context.masks_saved_below(frame) };
    masks.any(|before| a_handler_explains(before, context.blocked_signals()))
}

/// A handler that has returned leaves the kernel's frame behind, perhaps in a buffer that no one has
/// written since. The frame can be live only if entering some handler makes the one mask the other.
fn a_handler_explains(blocked_before: u64, blocked_now: u64) -> bool {
    let is_in = |mask: u64, signal: c_int| mask & 1 << (signal - 1) != 0;
    (1..=64).filter(|&signal| !is_in(blocked_before, signal)).any(|signal| {
        let action = action(signal);
        let has = |flag| action.sa_flags & flag != 0;
        let is_handled = action.sa_sigaction > libc::SIG_IGN || has(libc::SA_RESETHAND);
        is_handled
            && !has(libc::SA_ONSTACK)
            && (is_in(blocked_now, signal) || has(libc::SA_NODEFER))
    })
}

fn stack_of(task: Task) -> Range<usize> {
    unsafe extern "C" {
        /// The two ends of the part in use, and those of the whole.
        safe fn ijl_active_task_stack(
            task: Task,
            active_start: &mut usize,
            active_end: &mut usize,
            start: &mut usize,
            end: &mut usize,
        );
    }
    let mut stack = 0..0;
    ijl_active_task_stack(task, &mut 0, &mut 0, &mut stack.start, &mut stack.end);
    stack
}
