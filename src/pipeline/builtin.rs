//! Our own passes and their places in Julia's pipeline.

use super::registry::Entry;

/// Each pass, with whether it is enabled from the start.
pub(super) fn entries() -> Vec<(Entry, bool)> {
    [loop_optimisation(), cancellation(), gc_lowering(), llvm_lowering()]
        .into_iter()
        .flatten()
        .collect()
}

fn loop_optimisation() -> Vec<(Entry, bool)> {
    vec![]
}

fn cancellation() -> Vec<(Entry, bool)> {
    vec![]
}

fn gc_lowering() -> Vec<(Entry, bool)> {
    vec![]
}

fn llvm_lowering() -> Vec<(Entry, bool)> {
    vec![]
}
