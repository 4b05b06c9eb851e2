//! Julia's pipeline, with our changes marked.

use similar::{Algorithm, ChangeTag, capture_diff_slices};

use super::Table;
use crate::ir::{Level, PassList};
use crate::passes::Destination;
use crate::pipeline::driver::Driver;
use crate::pipeline::{edit, survey};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Line {
    depth: usize,
    kind: &'static str,
    name: String,
}

/// A row for each pass and adaptor: `kept`, `added` or `removed`, its depth, its kind and its name.
pub fn outline(level: u8, image: bool) -> Result<Table, String> {
    let driver = Driver::new(if image { Destination::Image } else { Destination::Jit });
    let mut pipeline = survey::stock(level, image, &driver)?;
    let (mut stock, mut edited) = (Vec::new(), Vec::new());
    flatten(&mut pipeline.list(), 0, &mut stock);
    edit::apply(&mut pipeline.list(), &driver)?;
    flatten(&mut pipeline.list(), 0, &mut edited);
    let edits = capture_diff_slices(Algorithm::Myers, &stock, &edited);
    let rows = edits.iter().flat_map(|edit| edit.iter_changes(&stock, &edited)).map(|change| {
        let state = match change.tag() {
            ChangeTag::Equal => "kept",
            ChangeTag::Insert => "added",
            ChangeTag::Delete => "removed",
        };
        let Line { depth, kind, name } = change.value();
        vec![state.to_owned(), depth.to_string(), kind.to_owned(), name]
    });
    Ok(rows.collect())
}

fn flatten(list: &mut PassList<'_>, depth: usize, lines: &mut Vec<Line>) {
    for index in 0..list.len() {
        let memory_ssa = list.uses_memory_ssa(index);
        if let Some(mut inner) = list.nested(index) {
            let name = match inner.level() {
                Level::Module => "module",
                Level::Cgscc => "cgscc",
                Level::Function => "function",
                Level::Loop if memory_ssa => "loop-mssa",
                Level::Loop => "loop",
            };
            lines.push(Line { depth, kind: "adaptor", name: name.to_owned() });
            flatten(&mut inner, depth + 1, lines);
        } else {
            let class = String::from_utf8_lossy(list.name(index));
            let kind = if class.ends_with("MarkerPass") { "marker" } else { "pass" };
            lines.push(Line { depth, kind, name: survey::name_of(&class) });
        }
    }
}
