//! What one pass does to the IR.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use similar::{Algorithm, capture_diff_slices, group_diff_ops};

use super::{Question, Table, is_of_interest, running_class};
use crate::ir::{Function, Module, Watcher};

const CONTEXT_LINES: usize = 3;

/// Finds a row for each run of the pass: which of its places in the pipeline it ran at, on what,
/// and the hunks of a unified diff, which are empty if it changed nothing.
pub struct Diff {
    class: String,
    raw: bool,
    places: AtomicUsize,
    /// How many values have been given a name.
    names: AtomicUsize,
    runs: Mutex<Table>,
}

impl Diff {
    /// Unless `raw`, metadata and attribute groups are left out: their numbers shift all the time.
    pub fn new(pass: &str, raw: bool) -> Result<Self, String> {
        let class = running_class(pass)?;
        let (places, names, runs) = Default::default();
        Ok(Self { class, raw, places, names, runs })
    }
}

impl Question for Diff {
    fn watcher(self: Arc<Self>, class: &str) -> Option<Box<dyn Watcher>> {
        if class != self.class {
            return None;
        }
        let place = self.places.fetch_add(1, Relaxed) + 1;
        Some(Box::new(Comparer { diff: self, place, before: Vec::new() }))
    }

    fn findings(&self) -> Table {
        self.runs.lock().clone()
    }
}

struct Comparer {
    diff: Arc<Diff>,
    place: usize,
    before: Vec<String>,
}

impl Comparer {
    fn lines<'ir>(&self, module: Module<'ir>, only: Option<Function<'ir>>) -> Vec<String> {
        let mut lines = Vec::new();
        let shown = |&function: &Function<'ir>| only.is_none_or(|only| only == function);
        for function in module.functions().filter(shown).filter(|&f| is_of_interest(f)) {
            name_everything(function, &self.diff.names);
            let text = function.value().to_string();
            if self.diff.raw {
                lines.extend(text.lines().map(str::to_owned));
            } else {
                let kept = text.lines().filter(|line| !line.contains("call void @llvm.dbg."));
                lines.extend(kept.map(without_numbered_references));
            }
        }
        lines
    }
}

impl Watcher for Comparer {
    fn before<'ir>(&mut self, module: Module<'ir>, function: Option<Function<'ir>>) {
        self.before = self.lines(module, function);
    }

    fn after<'ir>(&mut self, module: Module<'ir>, function: Option<Function<'ir>>, _: bool) {
        if function.is_none_or(is_of_interest) {
            let unit =
                function.map_or_else(|| "the module".to_owned(), |f| format!("@{}", f.name()));
            let hunks = unified(&self.before, &self.lines(module, function));
            self.diff.runs.lock().push(vec![self.place.to_string(), unit, hunks]);
        }
    }
}

/// LLVM numbers unnamed values in order, so one new instruction would alter every later line. In the
/// JIT a function has no table of names, so nothing else keeps them apart.
fn name_everything(function: Function<'_>, serial: &AtomicUsize) {
    function.module().keep_value_names();
    let blocks = function.blocks().map(|block| (block.value(), "block"));
    let values = function.parameters().chain(function.insts().map(|inst| inst.value()));
    let mut taken = FxHashSet::default();
    for (value, kind) in blocks.chain(values.map(|value| (value, "v"))) {
        let name = value.name();
        if !value.ty().is_void() && (name.is_empty() || !taken.insert(name.clone())) {
            let stem = if name.is_empty() { kind } else { &name };
            value.set_name(&format!("{stem}.{}", serial.fetch_add(1, Relaxed)));
        }
    }
}

/// Drops each `!kind !12` and `#3` from the end of an instruction or a function's heading.
fn without_numbered_references(line: &str) -> String {
    let (mut rest, brace) = line.strip_suffix(" {").map_or((line, ""), |rest| (rest, " {"));
    let numbered =
        |word: &str, sigil| word.strip_prefix(sigil).is_some_and(|n| n.parse::<u32>().is_ok());
    while let Some((front, last)) = rest.rsplit_once(' ') {
        rest = match front.rsplit_once(" !") {
            Some((front, _kind)) if numbered(last, '!') => front.trim_end_matches(','),
            _ if numbered(last, '#') => front,
            _ => break,
        };
    }
    format!("{rest}{brace}")
}

fn unified(before: &[String], after: &[String]) -> String {
    let mut text = String::new();
    let edits = capture_diff_slices(Algorithm::Patience, before, after);
    for hunk in group_diff_ops(edits, CONTEXT_LINES) {
        let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
        let (old, new) = (first.old_range().start, first.new_range().start);
        let (removed, added) = (last.old_range().end - old, last.new_range().end - new);
        _ = writeln!(text, "@@ -{},{removed} +{},{added} @@", old + 1, new + 1);
        for change in hunk.iter().flat_map(|edit| edit.iter_changes(before, after)) {
            _ = writeln!(text, "{}{}", change.tag(), change.value_ref());
        }
    }
    text
}
