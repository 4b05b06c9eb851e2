//! `rust-strip-mine`: decides how each marked loop is stopped, just before the vectoriser.
//!
//! - A short nest is not stopped at all.
//! - A pure loop becomes a zone. If it loads references it polls, since a collection could not
//!   find them in its registers.
//! - A counted inner loop runs in strips, with a poll between them and none inside.
//! - Any other loop, which the vectoriser would refuse anyway, polls once an iteration.

use super::effects::is_real_call;
use super::loops::{Leave, can_be_a_zone, has_calls, is_short, poll_position, receives_signals};
use super::markers::{Added, Kind, is_marked};
use super::tag;
use crate::abi::Site;
use crate::ir::{
    Analyses, Block, Builder, Change, Function, Inst, IntPredicate, Loop, Opcode, Value,
};
use crate::passes::{FunctionPass, Outcome};

/// The iterations in a strip: enough that entering a vectorised loop anew costs about 1%, and few
/// enough that a strip takes well under a millisecond.
const STRIP: i64 = 16384;
/// For a loop that may miss the cache in every iteration.
const STRIP_WITH_INDIRECTION: i64 = 2048;

pub struct StripMine;

impl FunctionPass for StripMine {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        if !is_marked(function) {
            return Ok(Change::Nothing);
        }
        stop_pure_loops(function, analyses);
        let kept = thin_out_polls(function, analyses);
        // Every trip count is computed while the analyses still hold.
        let strips: Vec<Strip<'ir>> =
            kept.into_iter().filter_map(|poll| Strip::plan(poll, analyses)).collect();
        strips.into_iter().for_each(Strip::cut);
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
    for latch in the_loop.latches() {
        Added::insert(&Builder::before(poll_position(the_loop, latch)), Kind::Loop, site);
    }
}

/// Removes the polls of short loops, and the copies that unrolling made. Returns the polls that
/// are the only one of their loop.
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
            kept.push(last);
        }
    }
    kept
}

/// A counted inner loop that is about to be cut into strips.
struct Strip<'ir> {
    poll: Added<'ir>,
    /// The branch into the loop.
    entry: Inst<'ir>,
    header: Block<'ir>,
    latch: Block<'ir>,
    /// How often the back edge is taken, unless another exit comes first.
    rounds: Value<'ir>,
    length: i64,
}

impl<'ir> Strip<'ir> {
    fn plan(poll: Added<'ir>, analyses: &Analyses<'ir>) -> Option<Self> {
        let the_loop = analyses.loops(poll.inst.function()).innermost_of(poll.inst.block())?;
        let [latch] = the_loop.latches()[..] else { return None };
        let leaves = latch.successors().filter(|&to| !the_loop.contains(to)).count() == 1;
        let is_only_check = the_loop.insts().filter_map(Added::of).count() == 1;
        let is_simple = the_loop.children().is_empty() && !has_calls(the_loop) && is_only_check;
        if !(is_simple && latch.terminator().is_conditional_branch() && leaves) {
            return None;
        }
        let entry = analyses.ensure_preheader(the_loop)?.terminator();
        let rounds = analyses.expand_exit_count(the_loop, latch, entry)?;
        let word = entry.function().module().int_type(64);
        rounds.ty().int_width().filter(|&bits| bits <= 64)?;
        let rounds = Builder::before(entry).resize_unsigned(rounds, word);
        let length = if has_indirection(the_loop) { STRIP_WITH_INDIRECTION } else { STRIP };
        Some(Self { poll, entry, header: the_loop.header(), latch, rounds, length })
    }

    /// ```text
    /// strip:   left = phi(rounds, left - length); last = min(left, length - 1)
    /// header:  round = phi(0, round + 1)
    /// latch:   round == last ? done : header
    /// done:    left < length ? exit : next
    /// next:    poll; go to strip
    /// ```
    fn cut(self) {
        let Self { poll, entry, header, latch, rounds, length } = self;
        let (function, branch, word) = (entry.function(), latch.terminator(), rounds.ty());
        let preheader = entry.block();
        let strip = entry.split_block_before("strip");
        let (done, next) =
            (function.append_block("strip.done"), function.append_block("strip.next"));
        let at = Builder::before(entry);
        for phi in header.phis() {
            let index_of =
                |from| phi.incoming().position(|(_, own)| own == from).expect("an edge") as u32;
            let (first, again) = (index_of(strip), index_of(latch));
            let resumed =
                at.phi(phi.ty(), &[(phi.operand(first), preheader), (phi.operand(again), next)]);
            phi.set_operand(first, resumed.value());
        }
        let left = at.phi(word, &[(rounds, preheader)]);
        let is_last = at.compare(IntPredicate::ULT, left.value(), word.const_int(length));
        let last = at.select(is_last, left.value(), word.const_int(length - 1));

        let first = header.first_insertion_point().expect("a loop's header is no catchswitch");
        let round = Builder::before(first).phi(word, &[(word.zero(), strip)]);
        let at = Builder::before(branch);
        round.add_incoming(at.add(round.value(), word.const_int(1)), latch);
        let (side, exit) =
            latch.successors().enumerate().find(|&(_, to)| to != header).expect("an exit");
        let predicate = if side == 0 { IntPredicate::EQ } else { IntPredicate::NE };
        branch.set_operand(0, at.compare(predicate, round.value(), last));
        latch.set_successor(side, done);
        exit.replace_phi_predecessor(latch, done);
        Builder::at_end(done).located_at(branch).branch(is_last, exit, next);

        let at = Builder::at_end(next).located_at(branch);
        left.add_incoming(at.sub(left.value(), word.const_int(length)), next);
        let again = at.jump(strip);
        poll.copy_before(again, Kind::Pinned).inst.set_flag_metadata(tag::STRIP);
        poll.inst.erase();
    }
}

/// Whether the loop, or what the vectoriser has made of it, runs one strip of a longer loop.
pub fn is_strip<'ir>(the_loop: Loop<'_, 'ir>) -> bool {
    the_loop.parent().is_some_and(|parent| {
        let children = parent.children();
        let is_own = |block: &Block<'ir>| !children.iter().any(|child| child.contains(*block));
        parent
            .blocks()
            .into_iter()
            .filter(is_own)
            .flat_map(Block::insts)
            .any(|inst| inst.has_metadata(tag::STRIP))
    })
}

/// Whether the loop accesses an address that it computes from a value that it loads.
fn has_indirection(the_loop: Loop<'_, '_>) -> bool {
    let mut pending: Vec<Value<'_>> = the_loop.insts().filter_map(Inst::accessed_pointer).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(value) = pending.pop() {
        match value.as_inst().filter(|_| !the_loop.is_invariant(value) && seen.insert(value)) {
            Some(inst) if inst.opcode() == Opcode::Load => return true,
            Some(inst) => pending.extend(inst.operands()),
            None => {}
        }
    }
    false
}
