//! Carries out a plan: puts the guard in front of a nest, and beside the nest a copy without checks.
//!
//! The original is left as it was, so an error comes from the same code, in the same iteration and
//! after the same stores as without the pass. Values leave the nest only through the phis of its exit
//! blocks, which get an input for each edge of the copy.

use rustc_hash::FxHashMap;

use super::guard::Guard;
use super::plan::{Plan, Verdict};
use crate::ir::{Block, Builder, Inst, Loop, Value};
use crate::passes::cancellation::polls;

/// A tight loop can take twice as long if its code crosses a line of the cache.
const CODE_ALIGNMENT: u32 = 64;

/// The copy of a nest.
pub struct Twin<'ir> {
    blocks: FxHashMap<Block<'ir>, Block<'ir>>,
    values: FxHashMap<Value<'ir>, Value<'ir>>,
}

impl<'ir> Twin<'ir> {
    fn of(root: Loop<'_, 'ir>, before: Block<'ir>) -> Self {
        let originals = root.blocks();
        let copies = Block::copy_all(&originals);
        copies.iter().for_each(|copy| copy.move_before(before));
        let pairs = || originals.iter().copied().zip(copies.iter().copied());
        let insts = pairs().flat_map(|(block, copy)| block.insts().zip(copy.insts()));
        let values = insts.map(|(inst, copy)| (inst.value(), copy.value())).collect();
        let twin = Self { blocks: pairs().collect(), values };
        for exit in root.exit_blocks() {
            for phi in exit.phis() {
                let inputs: Vec<_> = phi.incoming().filter(|it| root.contains(it.1)).collect();
                for (value, from) in inputs {
                    phi.add_incoming(twin.value(value), twin.block(from));
                }
            }
        }
        twin
    }

    pub fn block(&self, original: Block<'ir>) -> Block<'ir> {
        self.blocks[&original]
    }

    pub fn value(&self, original: Value<'ir>) -> Value<'ir> {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn inst(&self, original: Inst<'ir>) -> Inst<'ir> {
        self.values[&original.value()].as_inst().expect("it is the copy of one")
    }
}

/// For a plan that requires nothing.
pub fn remove_in_place(plan: &Plan<'_, '_>) {
    for verdict in plan.improved() {
        thin_out(verdict, verdict.check.branch, |value| value);
    }
}

pub fn add_version<'ir>(plan: &Plan<'_, 'ir>) {
    let original = plan.preheader.terminator().split_block_before("checked");
    plan.preheader.terminator().erase();
    let mut guard = Guard::emit(plan, plan.preheader, original);
    let hoisted: Vec<_> = plan.hoisted.iter().map(|&(load, it)| (load, guard.value(it))).collect();
    let lengths = plan.strips.as_ref().map(|strips| strips.measure(&mut guard));

    // The copies inherit this. The original is mostly brief, and would only run through the padding.
    let align =
        |bytes| plan.innermost_loops.iter().for_each(|it| it.set_number(c"llvm.loop.align", bytes));
    align(CODE_ALIGNMENT);
    let add_copy = |at: &Builder<'ir>, cut: &dyn Fn(&Twin<'ir>, Inst<'ir>)| {
        let twin = Twin::of(plan.root, original);
        let header = twin.block(plan.root.header());
        header.replace_phi_predecessor(original, at.block());
        let entry = at.jump(header);
        for verdict in plan.improved() {
            thin_out(verdict, twin.inst(verdict.check.branch), |value| twin.value(value));
        }
        cut(&twin, entry);
        hoisted.iter().for_each(|&(load, value)| twin.inst(load).replace_with(value));
    };
    match plan.strips.as_ref().zip(lengths) {
        None => add_copy(&guard.at, &|_, _| {}),
        Some((strips, lengths)) => {
            if let Some(is_brief) = strips.fits_one_strip(lengths, &guard.at) {
                add_copy(&guard.fork(is_brief), &|twin, _| strips.drop_polls(twin));
            }
            add_copy(&guard.at, &|twin, entry| strips.cut(twin, entry, original, lengths));
        }
    }
    align(1);
    if plan.is_sharp {
        // With polls, a large nest is run by its original, and by the versions of its inner loops.
        let is_cold = |it: &Loop<'_, '_>| plan.strips.is_none() || it.children().is_empty();
        let mut pending = vec![plan.root];
        while let Some(the_loop) = pending.pop().filter(is_cold) {
            discourage_optimisation(the_loop, plan.shortcut.is_some());
            pending.extend(the_loop.children());
        }
    }
}

/// Leaves of a check only the parts that were not proved.
fn thin_out<'ir>(
    verdict: &Verdict<'ir>,
    branch: Inst<'ir>,
    own: impl Fn(Value<'ir>) -> Value<'ir>,
) {
    let (at, block, check) = (Builder::before(branch), branch.block(), verdict.check);
    let as_passed = |part, value: bool| if value { part } else { at.not(part) };
    let parts = verdict.kept.iter().map(|&(part, value, _)| as_passed(own(part), value));
    // A later part may be poison where an earlier one fails.
    match parts.reduce(|a, b| at.select(a, b, a.ty().zero())) {
        Some(passes) => branch.set_operand(0, as_passed(passes, check.passes_if)),
        None => {
            let ways = [check.passes_if, !check.passes_if];
            let [onward, failure] = ways.map(|way| super::nest::successor(branch, way));
            failure.forget_edge(block);
            at.jump(onward);
            branch.erase();
        }
    }
}

/// A loop that runs only on the way to an error is not worth the time to unroll, split or vectorise.
/// One that also does the brief runs should start as it does in stock Julia, so it only stays scalar.
fn discourage_optimisation(the_loop: Loop<'_, '_>, does_brief_runs: bool) {
    polls::keep_inside(the_loop);
    if does_brief_runs {
        return the_loop.set_flag(c"llvm.loop.isvectorized");
    }
    the_loop.set_flag(c"llvm.loop.disable_nonforced");
    for latch in the_loop.latches() {
        latch.terminator().set_flag_metadata("loop_constrainer.loop.clone");
    }
}
