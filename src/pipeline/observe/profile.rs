//! The time that each pass takes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Question, Table};
use crate::ir::{Function, Module, Watcher};
use crate::pipeline::registry::Statistics;
use crate::pipeline::survey::name_of;

/// Finds a row for each pass that ran: its name, runs, changes and nanoseconds.
#[derive(Default)]
pub struct Profile(Mutex<BTreeMap<String, Arc<Statistics>>>);

impl Question for Profile {
    fn watcher(self: Arc<Self>, class: &str) -> Option<Box<dyn Watcher>> {
        if class.ends_with("MarkerPass") {
            return None;
        }
        let totals = self.0.lock().entry(class.to_owned()).or_default().clone();
        Some(Box::new(Stopwatch { totals, started: Instant::now() }))
    }

    fn findings(&self) -> Table {
        let passes = self.0.lock();
        let rows = passes.iter().filter(|(_, totals)| totals.runs() > 0).map(|(class, totals)| {
            let numbers = [totals.runs(), totals.changed(), totals.time().as_nanos() as u64];
            [name_of(class)].into_iter().chain(numbers.map(|number| number.to_string())).collect()
        });
        rows.collect()
    }
}

struct Stopwatch {
    totals: Arc<Statistics>,
    started: Instant,
}

impl Watcher for Stopwatch {
    fn before(&mut self, _: Module<'_>, _: Option<Function<'_>>) {
        self.started = Instant::now();
    }

    fn after(&mut self, _: Module<'_>, _: Option<Function<'_>>, changed: bool) {
        self.totals.record(changed, self.started.elapsed());
    }
}
