//! `rust-bounds-checks`: tests the bounds of a loop nest once, and then runs a copy with no checks.
//!
//! A *check* is a branch that throws if it fails. A *nest* is a loop with the loops inside it. The
//! *guard* runs in front of a nest. If it holds, no check that the *copy* lacks could have failed. If
//! not, the *original* runs. The guard has no effect, so either way the program does what it did.
//!
//! | file | answers | argues about |
//! |---|---|---|
//! | `nest` | may this nest be copied? | calls, safepoints, finalizers, tokens, rounding |
//! | `invariants` | what can be computed in front of it? | aliasing, speculated loads, their metadata |
//! | `casts` | may an object lack the type that the code gives it? | `llvmcall` |
//! | `indices`, `limits` | what are its integers, and how long do its loops run? | wrapping |
//! | `prover`, `formula`, `plan` | what is enough for a check to pass? | overflow of indices |
//! | `guard` | how is that tested? | overflow in the guard, poison, address spaces |
//! | `versions` | how is the copy joined to the function? | errors |
//! | `costs` | where would the copy be slower? | nothing that bears on safety |
//! | `strips` | how does the copy stay cancellable? | what a poll may do |
//!
//! The pass runs just after loop rotation, so the copy goes through all that an unchecked loop would.
//! That includes the vectoriser's own tests for arrays that overlap.
//!
//! The guard goes as far out as it can without losing a check, and nests with copies do not overlap.
//! So no instruction is copied twice, except in a cancellable nest, for which see `strips`.

mod casts;
mod costs;
mod formula;
mod guard;
mod indices;
mod invariants;
mod limits;
mod nest;
mod plan;
mod prover;
mod remarks;
mod strips;
mod versions;

pub use casts::NoteCasts;
use formula::Formula;
use nest::{Flow, Nest, reports_bounds};
use plan::Plan;
use remarks::Obstacle;

use super::{FunctionPass, Outcome, Pass, Refusal, Setup};
use crate::ir::{Analyses, Block, Change, Function, Loop, Opcode, Remark};

/// A function with more instructions, or with loops more deeply nested, is left alone.
const MAX_FUNCTION: usize = 20_000;
const MAX_LEVELS: usize = 12;
/// The most instructions that are copied in one function.
const MAX_GROWTH: usize = 6000;
/// The steps of proof and the alias queries that one function may take.
const FUEL: usize = 200_000;

pub struct BoundsChecks;

impl BoundsChecks {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        setup.plain(Pass::Function(Box::new(Self)))
    }
}

impl FunctionPass for BoundsChecks {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        let is_64_bit = function.module().size_type().int_width() == Some(64);
        if !is_64_bit || !has_checked_loop(function, analyses) {
            return Ok(Change::Nothing);
        }
        if is_over_budget(function, analyses) {
            let text = || format!("kept all bounds checks: {}", Obstacle::Budget.describe());
            remarks::say(function.entry().terminator(), Remark::Missed, "OverBudget", text);
            return Ok(Change::Nothing);
        }
        // Julia copies `size(a)` through the stack, and only now can SROA see through that.
        analyses.split_allocas(function);
        for the_loop in analyses.loops(function).all().into_iter().rev() {
            analyses.ensure_preheader(the_loop);
            analyses.close_over_values(the_loop);
        }
        let flow = Flow::of(function, analyses);
        let mut chooser = Chooser { flow: &flow, fuel: FUEL, room: MAX_GROWTH };
        let mut nests = flow.loops.outermost();
        nests.sort_by_key(|nest| flow.order(nest.header()));
        let plans: Vec<_> =
            nests.into_iter().flat_map(|nest| chooser.choose_within(nest)).collect();
        for plan in &plans {
            plan.scalar_loops.iter().for_each(|it| it.set_flag(c"llvm.loop.isvectorized"));
            if plan.strips.is_none() && plan.requirements.iter().all(Formula::is_true) {
                versions::remove_in_place(plan);
            } else {
                versions::add_version(plan);
            }
        }
        drop(plans);
        analyses.prune_unreachable(function);
        Ok(Change::ControlFlow)
    }
}

/// Whether a loop leaves straight for a `BoundsError`, or by a block or two.
fn has_checked_loop<'ir>(function: Function<'ir>, analyses: &Analyses<'ir>) -> bool {
    let is_dead_end = |block: &Block<'ir>| block.terminator().opcode() == Opcode::Unreachable;
    let loops = analyses.loops(function);
    let before = |blocks: Vec<Block<'ir>>| -> Vec<_> {
        blocks.into_iter().flat_map(Block::predecessors).take(64).collect()
    };
    !loops.outermost().is_empty()
        && function.blocks().filter(is_dead_end).any(|end| {
            let near = std::iter::successors(Some(vec![end]), |it| Some(before(it.clone())));
            near.take(4).flatten().any(|block| loops.innermost_of(block).is_some())
                && reports_bounds(end)
        })
}

fn is_over_budget<'ir>(function: Function<'ir>, analyses: &Analyses<'ir>) -> bool {
    let is_deep = |the_loop: Loop<'_, 'ir>| {
        std::iter::successors(Some(the_loop), |it| it.parent()).nth(MAX_LEVELS).is_some()
    };
    function.insts().nth(MAX_FUNCTION).is_some()
        || analyses.loops(function).all().into_iter().any(is_deep)
}

/// Chooses the nests that get a copy.
struct Chooser<'a, 'ir> {
    flow: &'a Flow<'a, 'ir>,
    fuel: usize,
    room: usize,
}

/// A loop's own plan, and those of its inner loops if they matter.
struct Attempt<'a, 'ir> {
    the_loop: Loop<'a, 'ir>,
    plan: Result<Plan<'a, 'ir>, Obstacle<'ir>>,
    inner: Vec<Attempt<'a, 'ir>>,
}

impl<'a, 'ir> Chooser<'a, 'ir> {
    /// An outer nest comes before those inside it.
    fn choose_within(&mut self, the_loop: Loop<'a, 'ir>) -> Vec<Plan<'a, 'ir>> {
        let (attempt, mut plans) = (self.attempt(the_loop), Vec::new());
        self.accept(attempt, false, &mut plans);
        plans
    }

    fn attempt(&mut self, the_loop: Loop<'a, 'ir>) -> Attempt<'a, 'ir> {
        let plan = Nest::of(self.flow, the_loop).and_then(|nest| Plan::of(&nest, &mut self.fuel));
        let is_best = plan.as_ref().is_ok_and(|plan| {
            plan.is_complete() && plan.strips.is_none() && plan.size <= self.room
        });
        let children = if is_best { Vec::new() } else { the_loop.children() };
        let inner = children.into_iter().map(|child| self.attempt(child)).collect();
        Attempt { the_loop, plan, inner }
    }

    fn accept(&mut self, attempt: Attempt<'a, 'ir>, is_told: bool, plans: &mut Vec<Plan<'a, 'ir>>) {
        let Attempt { the_loop, plan, inner } = attempt;
        let plan =
            plan.and_then(|it| if it.size > self.room { Err(Obstacle::Budget) } else { Ok(it) });
        match plan {
            Ok(mut plan)
                if plan.is_worthwhile() && inner.iter().all(|it| it.is_covered_by(&plan)) =>
            {
                self.room -= plan.size;
                if let Some(strips) = &mut plan.strips {
                    // Inside a nest with a copy, this version runs only when there is much to do.
                    strips.has_plain_copy &= !is_told && plan.size <= self.room;
                    self.room -= if strips.has_plain_copy { plan.size } else { 0 };
                }
                if !is_told {
                    remarks::report(&plan);
                }
                let needs_inner = plan.strips.is_some();
                plans.push(plan);
                inner
                    .into_iter()
                    .filter(|_| needs_inner)
                    .for_each(|it| self.accept(it, true, plans));
            }
            _ => {
                if !is_told {
                    remarks::report_left(self.flow, the_loop, &plan);
                }
                inner.into_iter().for_each(|it| self.accept(it, is_told, plans));
            }
        }
    }
}

impl<'a, 'ir> Attempt<'a, 'ir> {
    fn is_covered_by(&self, outer: &Plan<'a, 'ir>) -> bool {
        self.plan.as_ref().ok().is_none_or(|plan| outer.covers(plan))
            && self.inner.iter().all(|inner| inner.is_covered_by(outer))
    }
}
