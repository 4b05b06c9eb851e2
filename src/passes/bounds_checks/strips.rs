//! Keeps a nest cancellable when its copy has no polls inside.
//!
//! The copy runs its outermost loop in *strips* of a bounded amount of work, with one poll between
//! them. If a single iteration would be too much work the guard fails, and the original runs. That
//! polls as before, and its inner loops have versions of their own.
//!
//! Entering a strip takes a few instructions, and hides the loop's start from LLVM. So a single counted
//! loop also gets a *plain* copy, with no strips and no poll, which runs whenever one strip would do.
//!
//! Another task may run at a poll, and resize an array. The copy then goes on with the size and the
//! `Memory` that it has, as any cancellable loop may. Cancellation's `headers` sees to it that they match.

use rustc_hash::FxHashSet;

use super::costs::{scattered_accesses, weight};
use super::formula::Formula;
use super::guard::Guard;
use super::indices::{Indices, Premise};
use super::nest::Nest;
use super::prover::Prover;
use super::versions::Twin;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Block, Builder, Function, Inst, IntPredicate, Loop, Opcode, Value};
use crate::passes::cancellation::polls;

/// The work in a strip is at most two to this power, in instructions before they are optimised.
const STRIP: u32 = 20;
/// For a nest that may miss the cache in every iteration.
const STRIP_WITH_MISSES: u32 = 16;

pub struct Strips<'ir> {
    header: Block<'ir>,
    latch: Block<'ir>,
    model: Inst<'ir>,
    polls: Vec<Inst<'ir>>,
    power: u32,
    work: Work,
    /// For an innermost loop that its latch ends: it goes round `room / step` times.
    count: Option<(Polynomial, Polynomial)>,
    pub has_plain_copy: bool,
}

/// What one iteration of a loop costs at most.
struct Work {
    own: usize,
    /// For each inner loop, polynomials of which one bounds how often it goes round.
    inner: Vec<(Vec<Polynomial>, Work)>,
}

/// The iterations in a strip, and how often the loop goes round if that is known.
#[derive(Clone, Copy)]
pub struct Lengths<'ir> {
    strip: Value<'ir>,
    rounds: Option<Value<'ir>>,
}

impl<'ir> Strips<'ir> {
    /// With what the guard must test for the bound on the work to hold.
    pub fn plan(nest: &Nest<'_, 'ir>, prover: &mut Prover<'_, 'ir>) -> Option<(Self, Formula)> {
        if nest.root.insts().any(has_no_bound) {
            return None;
        }
        let (header, model) = (nest.root.header(), polls::at_back_edge(nest.root)?);
        let (latch, mut premises) = (nest.root.latches()[0], Vec::new());
        let work = Work::of(nest.root, prover, &mut premises)?;
        let limit = prover.limit(header).filter(|limit| limit.sole_test == Some(latch));
        let count = limit.filter(|_| work.inner.is_empty()).and_then(|limit| {
            premises.extend([Premise::Limited(header), Premise::Fits(limit.room.clone())]);
            premises.push(Premise::Fits(limit.step.clone()));
            Some((prover.indices.in_atoms(&limit.room)?, limit.step))
        });
        let indices = &mut prover.indices;
        let may_miss = nest
            .innermost_loops()
            .any(|it| scattered_accesses(it, indices) > 0 || has_indirection(it, indices));
        let power = if may_miss { STRIP_WITH_MISSES } else { STRIP };
        let (polls, has_plain_copy) = (nest.polls.clone(), count.is_some());
        let strips = Self { header, latch, model, polls, power, work, count, has_plain_copy };
        Some((strips, prover.all_premises(&premises)?))
    }

    /// Ends the guard with the test that one iteration fits into a strip.
    pub fn measure(&self, guard: &mut Guard<'_, '_, 'ir>) -> Lengths<'ir> {
        let most = guard.number(1 << self.power);
        let work = self.work.emit(guard, 2 << self.power);
        if !self.work.inner.is_empty() {
            guard.require(guard.at.compare(IntPredicate::ULE, work, most));
        }
        let rounds = self.count.as_ref().map(|(room, step)| {
            let (room, step) = (guard.polynomial(room), guard.polynomial(step));
            guard.at.divide_unsigned(room, step)
        });
        // `most / work`, down to a power of two.
        let (at, never_poison) = (&guard.at, guard.at.module().int_type(1).zero());
        let zeros = at.intrinsic("llvm.ctlz", &[at.sub(work, guard.number(1)), never_poison]);
        Lengths { strip: at.shift_right(most, at.sub(guard.number(64), zeros)), rounds }
    }

    /// The test for the plain copy, if there is to be one.
    pub fn fits_one_strip(&self, lengths: Lengths<'ir>, at: &Builder<'ir>) -> Option<Value<'ir>> {
        let rounds = lengths.rounds.filter(|_| self.has_plain_copy)?;
        Some(at.compare(IntPredicate::ULT, rounds, lengths.strip))
    }

    pub fn drop_polls(&self, twin: &Twin<'ir>) {
        self.polls.iter().for_each(|&poll| twin.inst(poll).erase());
    }

    /// `entry` jumps from the guard into the copy, and new blocks go in front of `original`.
    ///
    /// ```text
    /// strip:   the header's phis again
    /// header:  round = phi(0, round + 1)
    /// latch:   round is the strip's last ? next : header
    /// next:    poll; go to strip
    /// ```
    pub fn cut(
        &self,
        twin: &Twin<'ir>,
        entry: Inst<'ir>,
        original: Block<'ir>,
        lengths: Lengths<'ir>,
    ) {
        let (header, latch, guard) =
            (twin.block(self.header), twin.block(self.latch), entry.block());
        let (strip, next) =
            (entry.split_block_before("strip"), original.new_block_in_front("poll"));
        for own in header.phis() {
            let index = |from| own.incoming().position(|it| it.1 == from).expect("an edge") as u32;
            let (first, later) = (index(strip), own.operand(index(latch)));
            let start = own.operand(first);
            let resumed = Builder::before(entry).phi(own.ty(), &[(start, guard), (later, next)]);
            own.set_operand(first, resumed.value());
        }
        let again = Builder::at_end(next).located_at(self.model).jump(strip);
        polls::insert_between_strips(self.model, again);
        self.drop_polls(twin);

        let (word, length) = (lengths.strip.ty(), lengths.strip);
        let first = header.first_insertion_point().expect("a loop's header is no catchswitch");
        let round = Builder::before(first).phi(word, &[(word.zero(), strip)]);
        let (branch, at) = (latch.terminator(), Builder::before(entry));
        let following = Builder::before(branch).add(round.value(), word.const_int(1));
        round.add_incoming(following, latch);
        let back = latch.successors().position(|to| to == header).expect("it is the latch");
        let Some(rounds) = lengths.rounds else {
            let count = next.new_block_in_front("strip.count");
            latch.set_successor(back, count);
            header.replace_phi_predecessor(latch, count);
            let at = Builder::at_end(count).located_at(branch);
            let is_over = at.compare(IntPredicate::EQ, following, length);
            return at.branch(is_over, next, header).set_branch_weights(1, 2000);
        };
        // The vectoriser wants one exit, so the end of the strip takes the place of the loop's test.
        let left = at.phi(word, &[(rounds, guard)]);
        left.add_incoming(Builder::before(again).sub(left.value(), length), next);
        let is_last = at.compare(IntPredicate::ULT, left.value(), length);
        let last = at.intrinsic("llvm.umin", &[left.value(), at.sub(length, word.const_int(1))]);
        let predicate = if back == 0 { IntPredicate::NE } else { IntPredicate::EQ };
        branch.set_operand(0, Builder::before(branch).compare(predicate, round.value(), last));
        let exit = latch.successors().nth(1 - back).expect("the latch has the test");
        let done = next.new_block_in_front("strip.done");
        latch.set_successor(1 - back, done);
        exit.replace_phi_predecessor(latch, done);
        Builder::at_end(done).located_at(branch).branch(is_last, exit, next);
    }
}

impl Work {
    fn of<'ir>(
        the_loop: Loop<'_, 'ir>,
        prover: &mut Prover<'_, 'ir>,
        premises: &mut Vec<Premise<'ir>>,
    ) -> Option<Self> {
        let (mut own, mut inner) = (the_loop.insts().map(weight).sum(), Vec::new());
        for child in the_loop.children() {
            own -= child.insts().map(weight).sum::<usize>();
            let room = prover.limit(child.header())?.room;
            let (mut corners, _) = prover.corners(&room)?;
            // A block of `start:min(start + 15, n)` is short, however large `n` is.
            let cap =
                corners.iter().filter_map(Polynomial::as_number).max().map(Polynomial::number);
            if let Some(cap) = cap.filter(|it| prover.is_capped(child.header(), it) == Some(true)) {
                corners = vec![cap];
            }
            premises.extend([Premise::Limited(child.header()), Premise::Fits(room)]);
            inner.push((corners, Self::of(child, prover, premises)?));
        }
        Some(Self { own, inner })
    }

    /// No more than `cap`, so that nothing overflows.
    fn emit<'ir>(&self, guard: &mut Guard<'_, '_, 'ir>, cap: i128) -> Value<'ir> {
        let mut total = guard.number(self.own as i128);
        for (corners, work) in &self.inner {
            let mut rounds = guard.number(0);
            for corner in corners {
                let corner = guard.polynomial(corner);
                rounds = guard.at.intrinsic("llvm.smax", &[corner, rounds]);
            }
            let (each, at) = (work.emit(guard, cap), &guard.at);
            let trips =
                at.add(at.intrinsic("llvm.umin", &[rounds, guard.number(cap)]), guard.number(1));
            total =
                at.intrinsic("llvm.umin", &[at.add(at.mul(trips, each), total), guard.number(cap)]);
        }
        total
    }
}

/// Whether the instruction works on a block of memory that may be of any size.
fn has_no_bound(inst: Inst<'_>) -> bool {
    inst.as_call().is_some_and(|call| {
        let is_bulk = |it: Function<'_>| it.name_starts_with("llvm.mem") || it.is_named("memcmp");
        call.callee().is_some_and(is_bulk)
            && call.argument(2).and_then(Value::as_uint).is_none_or(|bytes| bytes > 256)
    })
}

/// Whether the loop accesses an address that it computes from a value that it loads anew each time.
fn has_indirection<'ir>(the_loop: Loop<'_, 'ir>, indices: &mut Indices<'_, 'ir>) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending: Vec<_> = the_loop.insts().filter_map(Inst::accessed_pointer).collect();
    while let Some(value) = pending.pop() {
        let is_new = !the_loop.is_invariant(value) && seen.insert(value);
        match value.as_inst().filter(|_| is_new && indices.invariants.get(value).is_err()) {
            Some(inst) if inst.opcode() == Opcode::Load => return true,
            Some(inst) => pending.extend(inst.operands()),
            None => {}
        }
    }
    false
}
