//! Lets a collection or a preemption happen in the middle of a region.
//!
//! Neither may reset the region: running it again from its point would be unsound, and would starve
//! a long loop. So the thread is *parked* where it is, which needs all its references rooted. A
//! *span* is a loop or a call that makes no reference of its own. What is live is rooted in front of
//! it, and a flag in the buffer tells the signal handler that it may park the thread.
//! Any other loop in a region asks at its latch, unless its allocations do that already.

use std::mem::offset_of;

use super::effects::{Callee, Effect};
use super::emit::Emitter;
use super::flow::{Flow, MayHold, Step};
use super::loops::{is_short, poll_positions};
use crate::abi::{Region, Slot, Verdict, symbol};
use crate::ir::julia::Intrinsic;
use crate::ir::{Analyses, Block, Builder, Function, Inst, IntPredicate, Loop, Opcode, Value};

struct Span<'ir> {
    start: Inst<'ir>,
    ends: Vec<Inst<'ir>>,
    /// The callees that must turn out to be parkable.
    pending: Vec<usize>,
}

#[derive(Default)]
pub struct Parking<'ir> {
    spans: Vec<Span<'ir>>,
    polls: Vec<Inst<'ir>>,
}

impl<'ir> Parking<'ir> {
    pub fn plan(function: Function<'ir>, flow: &Flow<'ir>, analyses: &Analyses<'ir>) -> Self {
        let mut plan = Self::default();
        let mut spanned = rustc_hash::FxHashSet::default();
        let mut pending = analyses.loops(function).outermost();
        while let Some(the_loop) = pending.pop() {
            let is_point = |step: Step<'_>| matches!(step.effect, Effect::Point(_));
            if flow.round(the_loop).has(MayHold::REGION) && !flow.steps_in(the_loop).any(is_point) {
                if is_short(the_loop, analyses) {
                    continue;
                } else if let Some(span) = span_of_loop(the_loop, flow) {
                    plan.spans.push(span);
                    spanned.extend(the_loop.blocks());
                    continue;
                } else if !always_allocates(the_loop, analyses) {
                    plan.polls.extend(poll_positions(the_loop));
                }
            }
            pending.extend(the_loop.children());
        }
        let is_call =
            |step: &Step<'_>| matches!(step.effect, Effect::Call(_)) && step.is_in_region();
        for step in
            flow.steps().filter(is_call).filter(|step| !spanned.contains(&step.inst.block()))
        {
            if let (Some(pending), Some(next)) = (conditions([step].into_iter()), step.inst.next())
            {
                plan.spans.push(Span { start: step.inst, ends: vec![next], pending });
            }
        }
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.polls.is_empty()
    }

    /// The terminators that get a safepoint in front of them. A spanned call is one already.
    pub fn safepoints(&self) -> impl Iterator<Item = Inst<'ir>> {
        let starts = self.spans.iter().map(|span| span.start).filter(|start| start.is_terminator());
        starts.chain(self.polls.iter().copied())
    }

    pub fn emit(self, emit: &Emitter<'ir>, buffer: Value<'ir>) {
        let set_flag = |at: &Builder<'ir>, flag| {
            at.signal_fence();
            emit.write(at, flag, buffer, offset_of!(Region, parkable));
            at.signal_fence();
        };
        let size = emit.module.size_type();
        // Where one span ends and the next starts, the end goes first.
        for &end in self.spans.iter().flat_map(|span| &span.ends) {
            set_flag(&Builder::before(end), size.zero());
        }
        for span in self.spans {
            let at = Builder::before(span.start);
            emit.root_live_values(&at, buffer);
            let verdicts =
                span.pending.iter().map(|&index| emit.has_verdict(&at, index, Verdict::Parkable));
            let flag =
                verdicts.fold(emit.module.int_type(1).const_int(1), |all, one| at.and(all, one));
            set_flag(&at, at.resize_unsigned(flag, size));
        }
        for position in self.polls {
            let at = Builder::before(position);
            let slot = emit.read(&at, emit.pointer(), buffer, offset_of!(Region, slot));
            let attention =
                emit.read(&at, emit.module.int_type(8), slot, offset_of!(Slot, attention));
            let is_wanted = at.compare(IntPredicate::NE, attention, attention.ty().zero());
            // Once the region is cleared, the loop may be half-way through anything.
            let wanted = position.rarely_before(is_wanted, "wanted");
            let at = Builder::before(wanted);
            let is_open =
                at.compare(IntPredicate::EQ, emit.read(&at, emit.pointer(), slot, 0), buffer);
            let at = Builder::before(wanted.rarely_before(is_open, "park"));
            at.signal_fence();
            emit.call_runtime(&at, symbol::PARK, &[emit.ptls(&at)]);
        }
    }
}

/// The pending verdicts on which the steps are parkable, if they can be.
fn conditions<'ir>(steps: impl Iterator<Item = Step<'ir>>) -> Option<Vec<usize>> {
    let mut pending = Vec::new();
    for step in steps.filter(|step| step.is_in_region()) {
        match step.effect {
            Effect::Call(_) if step.inst.ty().has_gc_pointer() => return None,
            Effect::Call(Callee::Pending(index)) => pending.push(index),
            Effect::Call(Callee::Parkable)
            | Effect::Nothing
            | Effect::Safepoint
            | Effect::Cover(_) => {}
            Effect::Zone(_) if !step.opens_zone => {}
            _ => return None,
        }
    }
    Some(pending)
}

fn span_of_loop<'ir>(the_loop: Loop<'_, 'ir>, flow: &Flow<'ir>) -> Option<Span<'ir>> {
    let pending = conditions(flow.steps_in(the_loop))?;
    // At a safepoint inside the span, LateLowerGC would move such a value from one root to another.
    let merges_references = |inst: Inst<'_>| {
        matches!(inst.opcode(), Opcode::Phi | Opcode::Select) && inst.ty().has_gc_pointer()
    };
    let is_safepoint = |step: Step<'_>| matches!(step.effect, Effect::Call(_) | Effect::Safepoint);
    if flow.steps_in(the_loop).any(is_safepoint) && the_loop.insts().any(merges_references) {
        return None;
    }
    let ends = the_loop
        .exit_blocks()
        .into_iter()
        .map(Block::first_insertion_point)
        .collect::<Option<_>>()?;
    Some(Span { start: the_loop.preheader()?.terminator(), ends, pending })
}

fn always_allocates<'ir>(the_loop: Loop<'_, 'ir>, analyses: &Analyses<'ir>) -> bool {
    let dominators = analyses.dominators(the_loop.header().function());
    let calls = the_loop.insts().filter_map(Inst::as_call);
    calls.filter(|call| call.julia_intrinsic() == Some(Intrinsic::AllocObject)).any(|allocation| {
        the_loop.latches().into_iter().all(|latch| dominators.dominates(allocation.block(), latch))
    })
}
