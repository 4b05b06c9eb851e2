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

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::{Site, remark};
use crate::analysis::budget::Exhausted;
use crate::ir::{Block, Builder, Call, Inst, Remark};

/// A new `end` updates MemorySSA, and is one more instruction for all later passes.
const STEPS_PER_END: usize = 32;

pub(super) fn widen<'ir>(
    site: &Site<'_, 'ir>,
    begins: impl Iterator<Item = Call<'ir>>,
    ends: impl Iterator<Item = Call<'ir>>,
) -> Result<(), Exhausted> {
    let all_exits = LazyCell::new(|| site.the_loop.exit_blocks());
    for begin in begins {
        if begin.arguments().all(|object| site.the_loop.is_invariant(object)) {
            let exits = closed_exits(site, begin.inst(), begin.inst(), &all_exits)?;
            site.hoist(begin, &[], "preserve begin");
            sink_ends(site, begin.inst(), exits);
        }
    }
    for end in ends.filter(|end| !end.is_erased()) {
        let begin = end.argument(0).and_then(|token| token.as_inst());
        if let Some(begin) = begin.filter(|begin| !site.the_loop.contains(begin.block())) {
            let start = site.the_loop.header().insts().next().expect("a block is never empty");
            sink_ends(site, begin, closed_exits(site, begin, start, &all_exits)?);
        }
    }
    Ok(())
}

/// Those of `exits` that control cannot reach from `start` without passing an `end` of `begin`.
fn closed_exits<'ir>(
    site: &Site<'_, 'ir>,
    begin: Inst<'ir>,
    start: Inst<'ir>,
    exits: &[Block<'ir>],
) -> Result<Vec<Block<'ir>>, Exhausted> {
    let ends: FxHashSet<Block> = begin.users().map(Inst::block).collect();
    let closes_start = |end: Inst<'ir>| end.block() == start.block() && !end.comes_before(start);
    let mut seen = FxHashSet::default();
    let mut pending = Vec::from_iter((!begin.users().any(closes_start)).then(|| start.block()));
    while let Some(block) = pending.pop() {
        let unseen = block.successors().filter(|&block| seen.insert(block));
        pending
            .extend(unseen.filter(|block| site.the_loop.contains(*block) && !ends.contains(block)));
    }
    site.budget.spend(ends.len() + seen.len() + exits.len() * STEPS_PER_END)?;
    Ok(exits.iter().copied().filter(|exit| !seen.contains(exit)).collect())
}

/// Replaces the `end`s inside the loop by one at each of `exits` that can take one.
fn sink_ends<'ir>(site: &Site<'_, 'ir>, begin: Inst<'ir>, mut exits: Vec<Block<'ir>>) {
    let inside = begin.users().filter(|end| site.the_loop.contains(end.block()));
    let ends: Vec<Call> = inside.filter_map(Inst::as_call).collect();
    let Some(&model) = ends.first() else { return };
    let home = site.analyses.loops(begin.function()).innermost_of(begin.block());
    exits.retain(|&exit| home.is_none_or(|home| home.contains(exit)));
    site.changed.set(true);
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
