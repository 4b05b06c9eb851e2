//! What the stages ask about a loop.

use super::effects::{Effect, effect_of, is_real_call, may_write_reference};
use super::markers::{Added, Kind};
use super::stores::writes_own_frame;
use crate::abi::Site;
use crate::analysis::cfg::Cfg;
use crate::ir::{Analyses, Attribute, Block, Function, Inst, Loop, Place};

/// A nest of loops that runs at most this many iterations in all needs no check of its own.
const SHORT: u64 = 1024;

/// Whether a throw after the instruction leaves the program as a throw before it would.
pub fn leaves_no_trace(inst: Inst<'_>) -> bool {
    match effect_of(inst) {
        Effect::Nothing | Effect::Reference | Effect::Safepoint => true,
        Effect::Poll(_) | Effect::Zone(_) | Effect::Cover(_) => true,
        Effect::Unsafe => writes_own_frame(inst),
        Effect::Heap | Effect::Call(_) | Effect::Gap | Effect::Exit | Effect::Point(_) => false,
    }
}

pub fn is_pure(the_loop: Loop<'_, '_>) -> bool {
    the_loop.insts().all(leaves_no_trace)
}

/// Whether the thread may be suspended at any instruction of the loop.
pub fn can_be_a_zone(the_loop: Loop<'_, '_>) -> bool {
    the_loop.insts().all(|inst| match effect_of(inst) {
        Effect::Nothing | Effect::Cover(_) => true,
        Effect::Unsafe => is_plain_local_write(inst),
        _ => false,
    })
}

pub fn is_plain_local_write(inst: Inst<'_>) -> bool {
    writes_own_frame(inst) && !may_write_reference(inst)
}

/// Whether signals will reach the function's zones. A sanitizer adds calls to them later.
pub fn receives_signals(function: Function<'_>) -> bool {
    let target = function.module().target_triple();
    (target.is_empty() || (target.starts_with("x86_64") && target.contains("linux")))
        && !function.has_attribute(Place::Function, Attribute::Builtin("sanitize_thread"))
}

pub fn has_calls(the_loop: Loop<'_, '_>) -> bool {
    the_loop.insts().any(is_real_call)
}

pub fn is_short<'ir>(the_loop: Loop<'_, 'ir>, analyses: &Analyses<'ir>) -> bool {
    !has_calls(the_loop) && iterations(the_loop, analyses, SHORT).is_some()
}

/// A bound on the iterations of a nest, if there is one within `limit`.
fn iterations<'ir>(the_loop: Loop<'_, 'ir>, analyses: &Analyses<'ir>, limit: u64) -> Option<u64> {
    let own = u64::from(analyses.max_trip_count(the_loop)?);
    let inner_limit = Some(limit / own).filter(|&left| left > 0)?;
    let children = the_loop.children().into_iter();
    let inner: u64 =
        children.map(|child| iterations(child, analyses, inner_limit)).sum::<Option<u64>>()?;
    Some(own * inner.max(1)).filter(|&total| total <= limit)
}

/// Where a throw is as good as one at a marker, because every path from a marker is free of side
/// effects. That is what makes a late throw agree with Julia's inference, which saw only the marker.
pub struct Leave<'ir> {
    cfg: Cfg<'ir>,
    at_end: Vec<Option<Site>>,
}

impl<'ir> Leave<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        let cfg = Cfg::of(function);
        let decisions: Vec<_> = cfg.blocks().iter().map(|&block| decided_by(block)).collect();
        let mut at_end = vec![Some(Site::Added); decisions.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (number, decision) in decisions.iter().enumerate() {
                let incoming = cfg.predecessors(number).iter().map(|&from| at_end[from]);
                let weakest = incoming.reduce(|a, b| a.zip(b).map(|(a, b)| a.max(b))).flatten();
                let leave = decision.unwrap_or(weakest);
                changed |= std::mem::replace(&mut at_end[number], leave) != leave;
            }
        }
        Self { cfg, at_end }
    }

    /// The kind of check that may be put into a pure loop.
    pub fn for_loop(&self, the_loop: Loop<'_, 'ir>) -> Option<Site> {
        self.at_end[self.cfg.number(the_loop.header())?].filter(|_| is_pure(the_loop))
    }
}

/// The leave at the end of a block, unless that is the same as at its start.
fn decided_by(block: Block<'_>) -> Option<Option<Site>> {
    let backwards = std::iter::successors(Some(block.terminator()), |inst| inst.previous());
    backwards.into_iter().find_map(|inst| match Added::of(inst) {
        Some(Added { kind: Kind::Entry | Kind::Cover | Kind::Zone, site, .. }) => Some(Some(site)),
        _ => (!leaves_no_trace(inst)).then_some(None),
    })
}

/// Splits each back edge that starts inside an inner loop, so that a poll has a place on it.
pub fn separate_latches<'ir>(function: Function<'ir>, analyses: &Analyses<'ir>) {
    for the_loop in analyses.loops(function).all() {
        let latches = the_loop.latches();
        let holds_latch = |child: &Loop<'_, 'ir>| latches.iter().any(|&at| child.contains(at));
        for child in the_loop.children().into_iter().filter(holds_latch) {
            analyses.dedicate_exits(child);
        }
    }
}

/// A place for a poll on each way round the loop. None is in an inner loop, which may be someone
/// else's. Call [`separate_latches`] first.
pub fn poll_positions<'ir>(the_loop: Loop<'_, 'ir>) -> Vec<Inst<'ir>> {
    let latches = the_loop.latches().into_iter().filter(|&latch| is_own_block(the_loop, latch));
    latches.map(|latch| poll_position(the_loop, latch)).collect()
}

/// Whether nothing that leaves a trace lies between the instruction and the loop's back edges, so
/// that a poll may as well be at those.
pub fn is_between_rounds<'ir>(the_loop: Loop<'_, 'ir>, inst: Inst<'ir>) -> bool {
    let mut earlier = std::iter::successors(inst.previous(), |inst| inst.previous());
    if inst.block() == the_loop.header() && earlier.all(leaves_no_trace) {
        return true;
    }
    let mut seen = rustc_hash::FxHashSet::from_iter([the_loop.header()]);
    let mut pending = vec![inst];
    while let Some(start) = pending.pop() {
        if !std::iter::successors(Some(start), |inst| inst.next()).all(leaves_no_trace) {
            return false;
        }
        let onward =
            start.block().successors().filter(|&to| the_loop.contains(to) && seen.insert(to));
        pending.extend(onward.filter_map(|block| block.insts().next()));
    }
    true
}

/// Whether a block of the loop is in none of its inner loops.
pub fn is_own_block<'ir>(the_loop: Loop<'_, 'ir>, block: Block<'ir>) -> bool {
    !the_loop.children().iter().any(|child| child.contains(block))
}

/// It is before the last exit test if nothing follows that, so that the loop keeps its rotated form.
fn poll_position<'ir>(the_loop: Loop<'_, 'ir>, latch: Block<'ir>) -> Inst<'ir> {
    let mut block = latch;
    while block != the_loop.header()
        && !block.terminator().is_conditional_branch()
        && block.insts().all(leaves_no_trace)
        && let [only] = block.predecessors().collect::<Vec<_>>()[..]
        && is_own_block(the_loop, only)
    {
        block = only;
    }
    block.terminator()
}
