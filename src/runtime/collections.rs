//! Counts collections, so that emitted code can tell whether one has run since it made an object.

use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::collector::set_pre_gc_callback;

/// See [`crate::abi::symbol::COLLECTIONS`]. It changes only while the world is stopped, or at [`start`].
#[unsafe(export_name = "rl_collections")]
static COLLECTIONS: AtomicUsize = AtomicUsize::new(1);

/// The caller runs Julia code, so no collection is under way.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        set_pre_gc_callback(count, 1);
        COLLECTIONS.fetch_add(1, Relaxed);
    });
}

extern "C" fn count(_full: c_int) {
    COLLECTIONS.fetch_add(2, Relaxed);
}
