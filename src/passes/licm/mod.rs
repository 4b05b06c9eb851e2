//! `rust-licm`: moves Julia's GC intrinsics out of loops, which LLVM's LICM cannot do.
//!
//! Allocations go first, because a hoisted object makes the preserves that name it invariant and
//! takes a safepoint out of the loop. Barriers go last, so that no safepoint follows them in the
//! preheader. Each file argues why its motion is sound.

mod allocations;
mod barriers;
pub(super) mod invariant;
mod preserves;

use std::cell::{Cell, OnceCell};
use std::ffi::CStr;

use super::{LoopPass, Outcome, Pass, Refusal, Setup};
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::loop_facts::Unavoidable;
use crate::analysis::validity::References;
use crate::ir::julia::Intrinsic;
use crate::ir::{
    Analyses, Block, Call, Change, Dominators, Inst, Loop, Remark, collector_is_generational,
};

const NAME: &CStr = c"rust-licm";

/// The pass. Its parameter `keep-barriers` is for collectors whose barrier records each old value.
pub struct Licm {
    hoists_barriers: bool,
}

impl Licm {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        let mut hoists_barriers = collector_is_generational();
        for word in setup.words() {
            match word {
                "keep-barriers" => hoists_barriers = false,
                _ => return Err(format!("unknown parameter '{word}': expected keep-barriers")),
            }
        }
        Ok(Pass::Loop(Box::new(Self { hoists_barriers })))
    }

    /// Each move is sound by itself, so the budget may end between any two.
    fn move_calls<'ir>(
        &self,
        site: &Site<'_, 'ir>,
        calls: &[(Intrinsic, Call<'ir>)],
    ) -> Result<(), Exhausted> {
        let to = |wanted: Intrinsic| {
            calls.iter().filter(move |(intrinsic, _)| *intrinsic == wanted).map(|&(_, call)| call)
        };
        allocations::hoist(site, to(Intrinsic::AllocObject))?;
        preserves::widen(site, to(Intrinsic::PreserveBegin), to(Intrinsic::PreserveEnd))?;
        if self.hoists_barriers {
            barriers::hoist(site, to(Intrinsic::WriteBarrier))?;
        }
        Ok(())
    }
}

impl LoopPass for Licm {
    fn run<'ir>(&mut self, the_loop: Loop<'ir, 'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        let calls = the_loop.julia_calls();
        let preheader = if calls.is_empty() { None } else { the_loop.preheader() };
        let Some(preheader) = preheader else { return Ok(Change::Nothing) };
        let dominators = analyses.dominators(preheader.function());
        let budget = &Budget::for_blocks(|| the_loop.blocks());
        let (always_reached, changed) = Default::default();
        let site =
            Site { the_loop, preheader, dominators, analyses, budget, always_reached, changed };
        if let Err(exhausted) = self.move_calls(&site, &calls) {
            exhausted.report(NAME, "rest of the loop", the_loop.header().terminator());
        }
        Ok(if site.changed.get() { Change::Instructions } else { Change::Nothing })
    }
}

/// The loop that is being worked on.
struct Site<'a, 'ir> {
    the_loop: Loop<'ir, 'ir>,
    preheader: Block<'ir>,
    dominators: Dominators<'a, 'ir>,
    analyses: &'a Analyses<'ir>,
    budget: &'a Budget<'a>,
    always_reached: OnceCell<Unavoidable<'ir>>,
    changed: Cell<bool>,
}

impl<'a, 'ir> Site<'a, 'ir> {
    fn is_always_reached(&self, call: Call<'ir>) -> bool {
        let find = || Unavoidable::on_entry(self.the_loop, self.dominators);
        self.always_reached.get_or_init(find).contains(call.block())
    }

    fn references(&self) -> References<'a, 'ir> {
        References::new(self.preheader.function(), self.budget)
    }

    /// What must be hoisted for the arguments of `call` to be invariant, if they can be.
    fn operands_to_hoist(&self, call: Call<'ir>) -> Option<Vec<Inst<'ir>>> {
        invariant::plan(self.the_loop, call.arguments(), |_| false)
    }

    /// Moves a call to the preheader, after the instructions that compute its arguments.
    fn hoist(&self, call: Call<'ir>, operands: &[Inst<'ir>], what: &str) {
        remark(call, Remark::Passed, "Hoisted", || format!("hoisting {what}"));
        invariant::hoist(operands, self.preheader, self.analyses);
        self.analyses.move_to_end(call.inst(), self.preheader);
        self.changed.set(true);
    }
}

fn remark(call: Call<'_>, kind: Remark, name: &str, text: impl FnOnce() -> String) {
    call.remark(NAME, kind, name, || format!("{}: {}", text(), call.value()));
}
