//! A test mode that cancels a source at the Nth check under it, so that every check of an operation
//! can be made to throw in turn. One source at a time is counted.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use super::source::{self, Cause};

static SOURCE: AtomicU64 = AtomicU64::new(0);
static REMAINING: AtomicU64 = AtomicU64::new(0);

pub fn start(source: u64, checks: u64) {
    REMAINING.store(checks, SeqCst);
    SOURCE.store(source, SeqCst);
}

/// Counts a check under `source`. Returns whether the next one must be counted too.
pub(super) fn tick(source: u64) -> bool {
    if source == 0 || SOURCE.load(SeqCst) != source {
        return false;
    }
    let is_last = REMAINING.fetch_sub(1, SeqCst) <= 1;
    if is_last {
        SOURCE.store(0, SeqCst);
        source::cancel(source, Cause::Request);
    }
    !is_last
}
