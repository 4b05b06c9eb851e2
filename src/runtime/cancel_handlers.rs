//! C functions that tell a foreign call to return. The thread that cancels the call's source runs
//! them, under a lock, so none is running once it has been removed.

use std::ffi::c_void;

use parking_lot::Mutex;

use super::source;

pub type Handler = extern "C" fn(*mut c_void);

struct Entry {
    number: u64,
    source: u64,
    handler: Handler,
    state: usize,
    has_run: bool,
}

struct Registry {
    entries: Vec<Entry>,
    last_number: u64,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { entries: Vec::new(), last_number: 0 });

/// Has `handler(state)` called once when `source` is cancelled, which may be at once.
pub fn add(source: u64, handler: Handler, state: usize) -> u64 {
    let mut registry = REGISTRY.lock();
    registry.last_number += 1;
    let mut entry = Entry { number: registry.last_number, source, handler, state, has_run: false };
    entry.run_if_due();
    registry.entries.push(entry);
    registry.last_number
}

/// Forgets the handler that [`add`] has numbered, and returns whether it has run.
pub fn remove(number: u64) -> bool {
    let entries = &mut REGISTRY.lock().entries;
    let position = entries.iter().position(|entry| entry.number == number);
    position.is_some_and(|position| entries.swap_remove(position).has_run)
}

pub(super) fn run_cancelled() {
    REGISTRY.lock().entries.iter_mut().for_each(Entry::run_if_due);
}

impl Entry {
    fn run_if_due(&mut self) {
        if !self.has_run && source::is_cancelled(self.source) {
            self.has_run = true;
            (self.handler)(self.state as *mut c_void);
        }
    }
}
