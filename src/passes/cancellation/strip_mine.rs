//! `rust-strip-mine`: decides how each marked loop is stopped, just before the vectoriser.
//!
//! - A short nest is not stopped at all.
//! - A pure loop becomes a zone. If it loads references it polls, since a collection could not
//!   find them in its registers.
//! - A counted inner loop runs in strips, with a poll between them and none inside.
//! - Any other loop, which the vectoriser would refuse anyway, polls once an iteration.

use super::effects::is_real_call;
use super::loops::{
    Leave, can_be_a_zone, is_between_rounds, is_short, poll_positions, receives_signals,
    separate_latches,
};
use super::markers::{Added, Kind, is_marked};
use super::strips;
use crate::abi::Site;
use crate::ir::{Analyses, Block, Builder, Change, Function, Loop};
use crate::passes::{FunctionPass, Outcome};

pub struct StripMine;

impl FunctionPass for StripMine {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        if !is_marked(function) {
            return Ok(Change::Nothing);
        }
        separate_latches(function, analyses);
        stop_pure_loops(function, analyses);
        strips::cut_loops_of(thin_out_polls(function, analyses), analyses);
        Ok(Change::ControlFlow)
    }
}

fn stop_pure_loops<'ir>(function: Function<'ir>, analyses: &Analyses<'ir>) {
    let leave = Leave::of(function);
    let mut pending = analyses.loops(function).outermost();
    while let Some(the_loop) = pending.pop() {
        match leave.for_loop(the_loop) {
            None => {}
            Some(_) if is_short(the_loop, analyses) => continue,
            Some(site) if open_zone(the_loop, site, analyses) => continue,
            Some(site) => add_polls(the_loop, site),
        }
        pending.extend(the_loop.children());
    }
    let covers = function.insts().filter_map(Added::of).filter(|marker| marker.kind == Kind::Cover);
    covers.for_each(|cover| cover.inst.erase());
}

fn open_zone<'ir>(the_loop: Loop<'_, 'ir>, site: Site, analyses: &Analyses<'ir>) -> bool {
    let is_possible = receives_signals(the_loop.header().function()) && can_be_a_zone(the_loop);
    let Some(preheader) = is_possible.then(|| analyses.ensure_preheader(the_loop)).flatten() else {
        return false;
    };
    let back_edge = the_loop.latches()[0].terminator();
    Added::insert(&Builder::before(preheader.terminator()).located_at(back_edge), Kind::Zone, site);
    true
}

pub fn add_polls(the_loop: Loop<'_, '_>, site: Site) {
    for position in poll_positions(the_loop) {
        Added::insert(&Builder::before(position), Kind::Loop, site);
    }
}

/// Removes the polls of short loops, and the copies that unrolling made. Returns the polls that
/// are the only one of their loop, and may move to its end.
fn thin_out_polls<'ir>(function: Function<'ir>, analyses: &Analyses<'ir>) -> Vec<Added<'ir>> {
    let (loops, dominators) = (analyses.loops(function), analyses.dominators(function));
    let polls_of = |blocks: Vec<Block<'ir>>, owner: Option<Loop<'_, 'ir>>| -> Vec<Added<'ir>> {
        let own = blocks.into_iter().filter(|&block| loops.innermost_of(block) == owner);
        own.flat_map(Block::insts)
            .filter_map(Added::of)
            .filter(|poll| poll.kind == Kind::Loop)
            .collect()
    };
    let drop_unless_after_call = |poll: &Added<'ir>| {
        let earlier = std::iter::successors(poll.inst.previous(), |inst| inst.previous());
        if !earlier.take_while(|&inst| Added::of(inst).is_none()).any(is_real_call) {
            poll.inst.erase();
        }
    };
    polls_of(function.blocks().collect(), None).iter().for_each(drop_unless_after_call);
    let mut kept = Vec::new();
    for the_loop in loops.all() {
        let polls = polls_of(the_loop.blocks(), Some(the_loop));
        if !polls.is_empty() && is_short(the_loop, analyses) {
            polls.iter().for_each(|poll| poll.inst.erase());
            continue;
        }
        let latches = the_loop.latches();
        let is_always_run = |poll: &&Added<'ir>| {
            latches.iter().all(|&latch| dominators.dominates(poll.inst.block(), latch))
        };
        let later = |a: &'_ Added<'ir>, b: &'_ Added<'ir>| {
            dominators.is_available_at(a.inst.value(), b.inst)
        };
        let last =
            polls.iter().filter(is_always_run).reduce(|a, b| if later(a, b) { b } else { a });
        if let Some(&last) = last {
            polls.iter().filter(|poll| poll.inst != last.inst).for_each(drop_unless_after_call);
            kept.extend(is_between_rounds(the_loop, last.inst).then_some(last));
        }
    }
    kept
}
