//! Cuts a counted inner loop into strips, with its poll between them.
//!
//! Entering a strip costs a few instructions, and hides from the vectoriser that its checks are the
//! same each time. That shows when a short loop is entered often. So a loop inside another keeps a
//! plain copy, which runs whenever one strip would do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::{has_calls, is_own_block, leaves_no_trace};
use super::markers::{Added, Kind};
use super::tag;
use crate::ir::{Analyses, Block, Builder, Inst, IntPredicate, Loop, Opcode, Phi, Remark, Value};

/// The iterations in a strip: enough that entering a vectorised loop anew costs about 1%, and few
/// enough that a strip takes well under a millisecond.
const STRIP: i64 = 16384;
/// For a loop that may miss the cache in every iteration.
const STRIP_WITH_INDIRECTION: i64 = 2048;
/// The instructions that the plain copies may add to one function. LLVM's later loop passes take
/// time that grows faster than a function's size.
const MOST_COPIED: usize = 1024;

/// Cuts the loop of each of these polls, if it can.
pub fn cut_loops_of<'ir>(polls: Vec<Added<'ir>>, analyses: &Analyses<'ir>) {
    // All that needs the analyses is done while they still hold.
    let planned: Vec<_> =
        polls.into_iter().filter_map(|poll| Strip::plan(poll, analyses)).collect();
    let mut budget = MOST_COPIED;
    let to_copy: Vec<_> =
        planned.iter().map(|strip| strip.prepare_copy(&mut budget, analyses)).collect();
    for (strip, blocks) in planned.into_iter().zip(to_copy) {
        strip.cut(blocks);
    }
}

/// A counted inner loop that is about to be cut.
struct Strip<'ir> {
    poll: Added<'ir>,
    /// The branch into the loop.
    entry: Inst<'ir>,
    header: Block<'ir>,
    /// The block with the last exit test of an iteration.
    test: Block<'ir>,
    /// That block, or one after it that only gets ready for the next iteration.
    latch: Block<'ir>,
    /// How often the back edge is taken, unless another exit comes first.
    rounds: Value<'ir>,
    length: i64,
    /// The counters that only follow another, with their steps.
    followers: Vec<(Phi<'ir>, Value<'ir>)>,
}

impl<'ir> Strip<'ir> {
    fn plan(poll: Added<'ir>, analyses: &Analyses<'ir>) -> Option<Self> {
        let the_loop = loop_of(poll, analyses)?;
        let [latch] = the_loop.latches()[..] else { return None };
        let test = last_test(the_loop, latch)?;
        let is_only_check = the_loop.insts().filter_map(Added::of).count() == 1;
        if the_loop.has_flag(tag::BRIEF)
            || !the_loop.children().is_empty()
            || has_calls(the_loop)
            || !is_only_check
        {
            return None;
        }
        let entry = analyses.ensure_preheader(the_loop)?.terminator();
        let rounds = analyses.expand_exit_count(the_loop, test, entry)?;
        let word = entry.function().module().int_type(64);
        rounds.ty().int_width().filter(|&bits| bits <= 64)?;
        let rounds = Builder::before(entry).resize_unsigned(rounds, word);
        let length = if has_indirection(the_loop) { STRIP_WITH_INDIRECTION } else { STRIP };
        the_loop.set_flag(tag::BOUNDED);
        let header = the_loop.header();
        let follows = |phi: &Phi<'ir>| {
            let later = phi.operand(edge_index(*phi, latch));
            later.as_inst().is_some_and(|inst| inst.operands().all(|part| part != phi.value()))
        };
        let with_step =
            |phi: Phi<'ir>| Some((phi, analyses.expand_step(the_loop, phi.inst(), entry)?));
        let followers = header.phis().filter(follows).filter_map(with_step).collect();
        Some(Self { poll, entry, header, test, latch, rounds, length, followers })
    }

    /// The loop's blocks, if it is to have a plain copy.
    fn prepare_copy(
        &self,
        budget: &mut usize,
        analyses: &Analyses<'ir>,
    ) -> Option<Vec<Block<'ir>>> {
        let the_loop = loop_of(self.poll, analyses).filter(|inner| inner.parent().is_some())?;
        // A token cannot pass through a phi.
        let token = self.entry.function().module().token_type();
        if self.rounds.is_constant() || the_loop.insts().any(|inst| inst.ty() == token) {
            return None;
        }
        let Some(left) = budget.checked_sub(the_loop.insts().count()) else {
            self.poll.inst.remark(c"rust-strip-mine", Remark::Missed, "Budget", || {
                "no plain copy for short runs of this loop: the function's budget is spent"
                    .to_owned()
            });
            return None;
        };
        *budget = left;
        analyses.close_over_values(the_loop);
        Some(the_loop.blocks())
    }

    fn cut(self, to_copy: Option<Vec<Block<'ir>>>) {
        let next = self.entry.function().append_block("strip.next");
        let again = Builder::at_end(next).located_at(self.test.terminator()).jump(self.header);
        self.poll.copy_before(again, Kind::Pinned).inst.set_flag_metadata(tag::STRIP);
        self.poll.inst.erase();
        if let Some(blocks) = to_copy {
            self.add_plain_copy(&blocks);
        }
        self.free_followers();
        self.add_outer_loop(again);
    }

    /// LLVM sees that a counter follows another only from their first values, which a strip hides.
    fn free_followers(&self) {
        let at = Builder::before(self.latch.terminator());
        for &(phi, step) in &self.followers {
            let later = match phi.ty().is_pointer() {
                true => at.offset_by(phi.value(), step),
                false => at.add(phi.value(), step),
            };
            phi.set_operand(edge_index(phi, self.latch), later);
        }
    }

    fn add_plain_copy(&self, blocks: &[Block<'ir>]) {
        let (choice, word) = (self.entry.block(), self.rounds.ty());
        let long = self.entry.split_block_before("strip.long");
        let copies = Block::copy_all(blocks);
        let inside: FxHashSet<_> = blocks.iter().copied().collect();
        let pairs = || blocks.iter().copied().zip(copies.iter().copied());
        let copied: FxHashMap<_, _> = pairs()
            .flat_map(|(block, copy)| block.insts().zip(copy.insts()))
            .map(|(inst, copy)| (inst.value(), copy.value()))
            .collect();
        for (block, copy) in pairs() {
            for phi in block.successors().filter(|to| !inside.contains(to)).flat_map(Block::phis) {
                let value = phi.operand(edge_index(phi, block));
                phi.add_incoming(copied.get(&value).copied().unwrap_or(value), copy);
            }
        }
        // A loop lists its header first.
        copies[0].replace_phi_predecessor(long, choice);
        choice.terminator().erase();
        let at = Builder::at_end(choice).located_at(self.entry);
        let is_short = at.compare(IntPredicate::ULT, self.rounds, word.const_int(self.length));
        // A long run does not notice what it costs to start.
        at.branch(is_short, copies[0], long).set_branch_weights(1000, 1);
    }

    /// ```text
    /// strip:   left = phi(rounds, left - length); last = min(left, length - 1)
    /// header:  round = phi(0, round + 1)
    /// test:    round == last ? done : latch, or header
    /// done:    left < length ? exit : next
    /// next:    poll; what the latch does; go to strip
    /// ```
    fn add_outer_loop(self, again: Inst<'ir>) {
        let Self { entry, header, test, latch, rounds, length, .. } = self;
        let (branch, word, next) = (test.terminator(), rounds.ty(), again.block());
        let preheader = entry.block();
        let strip = entry.split_block_before("strip");
        next.set_successor(0, strip);
        let repeated = if latch == test { FxHashMap::default() } else { repeat(latch, again) };
        let at = Builder::before(entry);
        for phi in header.phis() {
            let (first, later) = (edge_index(phi, strip), phi.operand(edge_index(phi, latch)));
            let later = repeated.get(&later).copied().unwrap_or(later);
            let resumed = at.phi(phi.ty(), &[(phi.operand(first), preheader), (later, next)]);
            phi.set_operand(first, resumed.value());
        }
        let left = at.phi(word, &[(rounds, preheader)]);
        left.add_incoming(Builder::before(again).sub(left.value(), word.const_int(length)), next);
        let is_last = at.compare(IntPredicate::ULT, left.value(), word.const_int(length));
        let last = at.select(is_last, left.value(), word.const_int(length - 1));

        let first = header.first_insertion_point().expect("a loop's header is no catchswitch");
        let round = Builder::before(first).phi(word, &[(word.zero(), strip)]);
        let at = Builder::before(branch);
        round.add_incoming(at.add(round.value(), word.const_int(1)), latch);
        let onward = if latch == test { header } else { latch };
        let (side, exit) =
            test.successors().enumerate().find(|&(_, to)| to != onward).expect("an exit");
        let predicate = if side == 0 { IntPredicate::EQ } else { IntPredicate::NE };
        branch.set_operand(0, at.compare(predicate, round.value(), last));
        let done = next.new_block_in_front("strip.done");
        test.set_successor(side, done);
        exit.replace_phi_predecessor(test, done);
        Builder::at_end(done).located_at(branch).branch(is_last, exit, next);
    }
}

fn edge_index<'ir>(phi: Phi<'ir>, from: Block<'ir>) -> u32 {
    phi.incoming().position(|(_, own)| own == from).expect("a phi has each edge") as u32
}

fn loop_of<'a, 'ir>(poll: Added<'ir>, analyses: &'a Analyses<'ir>) -> Option<Loop<'a, 'ir>> {
    analyses.loops(poll.inst.function()).innermost_of(poll.inst.block())
}

/// The block that decides whether the loop goes round, if all that follows it can be repeated.
/// `for x in array` loads the next element after that test.
fn last_test<'ir>(the_loop: Loop<'_, 'ir>, latch: Block<'ir>) -> Option<Block<'ir>> {
    let is_test = |block: &Block<'ir>| {
        block.terminator().is_conditional_branch()
            && block.successors().filter(|&to| !the_loop.contains(to)).count() == 1
    };
    if is_test(&latch) {
        return Some(latch);
    }
    let [only] = latch.predecessors().collect::<Vec<_>>()[..] else { return None };
    let is_plain = latch.successors().count() == 1
        && latch.phis().next().is_none()
        && latch.insts().all(leaves_no_trace);
    Some(only).filter(|only| is_plain && is_test(only))
}

/// Copies the work of a block before `position`. Returns the copy of each value.
fn repeat<'ir>(block: Block<'ir>, position: Inst<'ir>) -> FxHashMap<Value<'ir>, Value<'ir>> {
    let mut copies = FxHashMap::default();
    for inst in block.insts().filter(|inst| !inst.is_terminator()) {
        let copy = Builder::before(position).located_at(inst).copy_of(inst);
        for (operand, index) in inst.operands().zip(0..) {
            copies.get(&operand).into_iter().for_each(|&own| copy.set_operand(index, own));
        }
        copies.insert(inst.value(), copy.value());
    }
    copies
}

/// Whether the loop, or what the vectoriser has made of it, runs one strip of a longer loop.
pub fn is_strip(the_loop: Loop<'_, '_>) -> bool {
    // The vectoriser, the unroller and unswitching make only a few loops of one.
    const MOST_SIBLINGS: usize = 32;
    the_loop.parent().filter(|parent| parent.child_count() <= MOST_SIBLINGS).is_some_and(|parent| {
        let own = parent.blocks().into_iter().filter(|&block| is_own_block(parent, block));
        own.flat_map(Block::insts).any(|inst| inst.has_metadata(tag::STRIP))
    })
}

/// Whether the loop is a strip, or the plain copy that runs in place of one.
pub fn is_bounded(the_loop: Loop<'_, '_>) -> bool {
    the_loop.has_flag(tag::BOUNDED) || is_strip(the_loop)
}

/// Whether the loop accesses an address that it computes from a value that it loads.
fn has_indirection(the_loop: Loop<'_, '_>) -> bool {
    let mut pending: Vec<Value<'_>> = the_loop.insts().filter_map(Inst::accessed_pointer).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        match value.as_inst().filter(|_| !the_loop.is_invariant(value) && seen.insert(value)) {
            Some(inst) if inst.opcode() == Opcode::Load => return true,
            Some(inst) => pending.extend(inst.operands()),
            None => {}
        }
    }
    false
}
