//! Verdicts across the JIT's modules, whatever order they are compiled in.
//!
//! A caller that is compiled before its callee gets an index into [`VERDICTS`], and tests that
//! entry before each call. The JIT links a function only once all that it calls is compiled, so the
//! entry is final by then. It stays `Unsafe` for a callee that never passes through here.

use std::sync::atomic::Ordering::Release;

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::Callee;
use crate::abi::{VERDICTS, Verdict};
use crate::analysis::summaries;

#[derive(Default)]
struct Waiting {
    /// The index of each function that was called before it had a final verdict.
    indices: FxHashMap<String, usize>,
    /// Each function that is parkable if all these callees turn out to be.
    conditions: FxHashMap<String, Vec<String>>,
    /// For a function that has not arrived, those whose condition was last stuck on it.
    stuck_on: FxHashMap<String, Vec<String>>,
}

static WAITING: Lazy<Mutex<Waiting>> = Lazy::new(Mutex::default);

/// What a call to the function `name` of another module may rely on, if it may stay in a region.
pub fn of_callee(name: &str) -> Option<Callee> {
    let mut waiting = WAITING.lock();
    match summaries::of(name).verdict.filter(|_| !waiting.conditions.contains_key(name)) {
        Some(Verdict::Unsafe) => None,
        Some(Verdict::ResetSafe) => Some(Callee::ResetSafe),
        Some(Verdict::Parkable) => Some(Callee::Parkable),
        None => waiting.index_of(name).map(Callee::Pending),
    }
}

/// Records a verdict. `Parkable` holds only if it does for each of `pending_callees` too.
pub fn record(name: &str, verdict: Verdict, pending_callees: Vec<String>) {
    let mut waiting = WAITING.lock();
    if verdict == Verdict::Parkable && !pending_callees.is_empty() {
        waiting.publish(name, Verdict::ResetSafe);
        waiting.conditions.insert(name.to_owned(), pending_callees);
        waiting.settle(name.to_owned());
    } else {
        waiting.publish(name, verdict);
    }
    for caller in waiting.stuck_on.remove(name).unwrap_or_default() {
        waiting.settle(caller);
    }
}

impl Waiting {
    fn index_of(&mut self, name: &str) -> Option<usize> {
        let next = self.indices.len();
        if next == VERDICTS.len() {
            return self.indices.get(name).copied();
        }
        let index = *self.indices.entry(name.to_owned()).or_insert(next);
        VERDICTS[index]
            .store(summaries::of(name).verdict.unwrap_or(Verdict::Unsafe) as u8, Release);
        Some(index)
    }

    fn publish(&self, name: &str, verdict: Verdict) {
        summaries::record(name, |summary| summary.verdict = Some(verdict));
        if let Some(&index) = self.indices.get(name) {
            VERDICTS[index].store(verdict as u8, Release);
        }
    }

    /// Decides whether `name` is parkable, if everything that it can reach has arrived.
    fn settle(&mut self, name: String) {
        let mut reached = FxHashSet::from_iter([name.clone()]);
        let mut pending = vec![name.clone()];
        while let Some(next) = pending.pop() {
            match (self.conditions.get(&next), summaries::of(&next).verdict) {
                (Some(callees), _) => {
                    pending.extend(callees.iter().filter(|&c| reached.insert(c.clone())).cloned());
                }
                (None, Some(Verdict::Parkable)) => {}
                (None, Some(_)) => return drop(self.conditions.remove(&name)),
                (None, None) => return self.stuck_on.entry(next).or_default().push(name),
            }
        }
        for parkable in reached {
            self.conditions.remove(&parkable);
            self.publish(&parkable, Verdict::Parkable);
        }
    }
}
