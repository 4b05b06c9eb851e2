//! Widens `GC.@preserve` regions so that they enclose the loop.
//!
//! A region is the code that its `begin` dominates and none of its `end`s does. To widen it is
//! always sound, so a `begin` with invariant operands goes to the preheader, and the `end`s go to
//! the loop's exits. Two kinds of exit get no `end`:
//!
//! - One that can be taken from inside the region. The code behind it still needs the objects, and
//!   has its own `end` if it ever leaves the region.
//! - One that also leaves the loop that holds the `begin`. A token cannot pass through a phi, so
//!   LLVM would break the IR when it clones that loop.

use rustc_hash::FxHashSet;

use super::{Site, remark};
use crate::ir::{Block, Builder, Call, Inst, Remark};

pub(super) fn widen<'ir>(
    site: &Site<'_, 'ir>,
    begins: impl Iterator<Item = Call<'ir>>,
    ends: impl Iterator<Item = Call<'ir>>,
) -> bool {
    let mut changed = false;
    for begin in begins {
        if begin.arguments().all(|object| site.the_loop.is_invariant(object)) {
            let open = open_exits(site, begin.inst(), begin.inst());
            site.hoist(begin, &[], "preserve begin");
            sink_ends(site, begin.inst(), &open);
            changed = true;
        }
    }
    for end in ends.filter(|end| !end.is_erased()) {
        let begin = end.argument(0).and_then(|token| token.as_inst());
        if let Some(begin) = begin.filter(|begin| !site.the_loop.contains(begin.block())) {
            let start = site.the_loop.header().insts().next().expect("a block is never empty");
            sink_ends(site, begin, &open_exits(site, begin, start));
            changed = true;
        }
    }
    changed
}

/// The exits that control can reach from `start` without passing an `end` of `begin`.
fn open_exits<'ir>(site: &Site<'_, 'ir>, begin: Inst<'ir>, start: Inst<'ir>) -> Vec<Block<'ir>> {
    let ends: Vec<Inst> = begin.users().collect();
    let is_closed_after = |first: Inst<'ir>| {
        ends.iter().any(|&end| end.block() == first.block() && !end.comes_before(first))
    };
    let mut exits = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![start];
    while let Some(first) = pending.pop() {
        if is_closed_after(first) {
            continue;
        }
        for block in first.block().successors().filter(|&block| seen.insert(block)) {
            if site.the_loop.contains(block) {
                pending.extend(block.insts().next());
            } else {
                exits.push(block);
            }
        }
    }
    exits
}

/// Replaces the `end`s inside the loop by one at each exit that can take one.
fn sink_ends<'ir>(site: &Site<'_, 'ir>, begin: Inst<'ir>, open_exits: &[Block<'ir>]) {
    let inside = begin.users().filter(|end| site.the_loop.contains(end.block()));
    let ends: Vec<Call> = inside.filter_map(Inst::as_call).collect();
    let Some(&model) = ends.first() else { return };
    let home = site.analyses.loops(begin.function()).innermost_of(begin.block());
    let mut exits = site.the_loop.exit_blocks();
    exits.retain(|exit| !open_exits.contains(exit) && home.is_none_or(|home| home.contains(*exit)));
    for start in exits.iter().filter_map(|exit| exit.first_insertion_point()) {
        site.analyses
            .inserted(Builder::before(start).located_at(model.inst()).copy_of(model.inst()));
    }
    for end in ends {
        remark(end, Remark::Passed, "Sunk", || match exits.len() {
            0 => "erasing preserve end".to_owned(),
            1 => "sinking preserve end".to_owned(),
            _ => "cloning and sinking preserve end".to_owned(),
        });
        site.analyses.erase(end.inst());
    }
}
