//! Cancellation, for threads that are not Julia's.

use crate::runtime::source::{self, Cause};

/// Cancels a source, from any thread. Returns whether this call was the one that cancelled it.
/// Only the library that is built for Julia has this function and the next.
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_cancel(source: u64) -> bool {
    source::cancel(source, Cause::Request)
}

/// Whether a source is cancelled. Any thread and any signal handler may ask.
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_is_cancelled(source: u64) -> bool {
    source::is_cancelled(source)
}
