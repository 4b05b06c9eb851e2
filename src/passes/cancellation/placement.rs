//! `rust-place-markers`: moves each marker to where it hinders loop optimisation least.
//!
//! A loop without side effects keeps no marker. It gets a *cover* in front of it, and a zone or a
//! poll later. Any other loop keeps one marker at each latch. That one may throw, so no store is
//! deferred past the end of its iteration, while loads can still be hoisted from before it.
//!
//! A marker moves only within code that has no `try` and no volatile store. Those are how a `catch`
//! block gets its variables, so it finds them as they were at a marker that inference saw. Nor does
//! it move past a side effect: that may be `iterate` taking an item, which must reach the body.

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::is_real_call;
use super::loops::{
    has_calls, is_between_rounds, is_pure, is_short, poll_positions, separate_latches,
};
use super::markers::{Added, Kind, is_marked};
use super::{budget, tag};
use crate::analysis::cfg::Cfg;
use crate::analysis::handlers::may_return_twice;
use crate::ir::{Analyses, Block, Change, Function, Inst, Loop};
use crate::passes::{FunctionPass, Outcome};

pub struct PlaceMarkers;

type Owned<'a, 'ir> = FxHashMap<Loop<'a, 'ir>, Vec<Added<'ir>>>;

impl FunctionPass for PlaceMarkers {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        if !is_marked(function) {
            return Ok(Change::Nothing);
        }
        if budget::is_exceeded(function, analyses, c"rust-place-markers", "no check is moved") {
            pin(function.insts().filter_map(Added::of).collect());
            return Ok(Change::Instructions);
        }
        separate_latches(function, analyses);
        pin_in_irreducible_cycles(function, analyses);
        let loops = analyses.loops(function);
        let mut owned = Owned::default();
        let mut outside = Vec::new();
        let markers: Vec<_> = function.insts().filter_map(Added::of).collect();
        for &marker in &markers {
            match (marker.kind, loops.innermost_of(marker.inst.block())) {
                (Kind::Entry | Kind::Loop, Some(owner)) => {
                    owned.entry(owner).or_default().push(marker)
                }
                (Kind::Entry | Kind::Loop, None) => outside.push(marker),
                _ => {}
            }
        }
        let has_handlers = function.calls().any(may_return_twice);
        let mut pending = loops.outermost();
        let is_leaf = pending.is_empty() && !makes_calls(function);
        while let Some(the_loop) = pending.pop() {
            if !cover(the_loop, &owned, has_handlers, analyses) {
                mark_latches(the_loop, owned.get(&the_loop).map_or(&[], Vec::as_slice), analyses);
                pending.extend(the_loop.children());
            }
        }
        for marker in outside {
            match marker.kind {
                // Its loop never goes round.
                Kind::Loop => marker.turn_into(Kind::Pinned),
                _ if is_leaf => marker.inst.erase(),
                _ => {}
            }
        }
        Ok(Change::ControlFlow)
    }
}

/// A cycle that has two entries is no loop to LLVM, so its markers would be taken for those of the
/// loop around it, and moved to that one's latches.
fn pin_in_irreducible_cycles<'ir>(function: Function<'ir>, analyses: &Analyses<'ir>) {
    let cfg = Cfg::of(function);
    let (loops, dominators) = (analyses.loops(function), analyses.dominators(function));
    let mut hosts = FxHashSet::default();
    for (number, &from) in cfg.blocks().iter().enumerate() {
        let earlier = cfg.successors(number).iter().filter(|&&to| to < number);
        for to in earlier.map(|&to| cfg.blocks()[to]).filter(|&to| !dominators.dominates(to, from))
        {
            let mut around =
                std::iter::successors(loops.innermost_of(from), |inner| inner.parent());
            hosts.extend(around.find(|host| host.contains(to)));
        }
    }
    for host in hosts {
        let own =
            host.blocks().into_iter().filter(|&block| loops.innermost_of(block) == Some(host));
        pin(own.flat_map(Block::insts).filter_map(Added::of).collect());
    }
}

/// Keeps the later stages from moving the markers of loops.
fn pin(markers: Vec<Added<'_>>) {
    let of_loops = markers.into_iter().filter(|marker| marker.kind == Kind::Loop);
    of_loops.for_each(|marker| marker.turn_into(Kind::Pinned));
}

/// Whether the function calls anything, other than to throw.
fn makes_calls(function: Function<'_>) -> bool {
    Cfg::of(function).ordinary_blocks().any(|block| block.insts().any(is_real_call))
}

/// Replaces the markers of a pure nest by one cover. Returns whether it did.
fn cover<'a, 'ir>(
    nest: Loop<'a, 'ir>,
    owned: &Owned<'a, 'ir>,
    has_handlers: bool,
    analyses: &Analyses<'ir>,
) -> bool {
    if !is_pure(nest) {
        return false;
    }
    let is_movable = |marker: &Added<'_>| matches!(marker.kind, Kind::Entry | Kind::Loop);
    let markers: Vec<_> = nest.insts().filter_map(Added::of).filter(is_movable).collect();
    let own = owned.get(&nest).into_iter().flatten().filter(|marker| marker.kind == Kind::Loop);
    // Without a marker of its own, the loop may be entered in a state that inference never saw at a
    // throw. Only a `catch` in this very function could tell.
    let model = own
        .min_by_key(|marker| marker.site)
        .or_else(|| markers.iter().max_by_key(|marker| marker.site).filter(|_| !has_handlers));
    let Some(model) = model else { return false };
    let Some(preheader) = analyses.ensure_preheader(nest) else { return false };
    model.copy_before(preheader.terminator(), Kind::Cover);
    markers.iter().for_each(|marker| marker.inst.erase());
    true
}

fn mark_latches<'ir>(the_loop: Loop<'_, 'ir>, markers: &[Added<'ir>], analyses: &Analyses<'ir>) {
    let own = markers.iter().filter(|marker| marker.kind == Kind::Loop);
    let Some(model) = own.min_by_key(|marker| marker.site) else {
        // The loop is someone else's, and a small function was inlined into it.
        if !markers.is_empty() && the_loop.children().is_empty() && !has_calls(the_loop) {
            markers.iter().for_each(|marker| marker.inst.erase());
        }
        return;
    };
    let takes_next = |marker: &Added<'ir>| {
        marker.kind == Kind::Loop
            && marker.site == model.site
            && !marker.inst.has_metadata(tag::ELEMENT)
            && !is_between_rounds(the_loop, marker.inst)
    };
    if the_loop.insts().any(feeds_a_handler) || markers.iter().any(takes_next) {
        let is_wanted =
            |marker: &&Added<'_>| marker.kind == Kind::Loop && marker.site == model.site;
        for marker in markers.iter().filter(is_wanted) {
            marker.copy_before(marker.inst, Kind::Pinned);
        }
    } else if !is_short(the_loop, analyses) {
        for position in poll_positions(the_loop) {
            model.copy_before(position, Kind::Loop);
        }
    }
    markers.iter().for_each(|marker| marker.inst.erase());
}

fn feeds_a_handler(inst: Inst<'_>) -> bool {
    inst.is_volatile() || inst.as_call().is_some_and(may_return_twice)
}
