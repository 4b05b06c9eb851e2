//! `rust-licm`: moves Julia's GC intrinsics out of loops, which LLVM's LICM cannot do.
//!
//! Allocations go first, because a hoisted object makes the preserves that name it invariant and
//! takes a safepoint out of the loop. Barriers go last, so that no safepoint follows them in the
//! preheader. Each file argues why its motion is sound.

mod allocations;
mod barriers;
pub(super) mod invariant;
mod preserves;

use super::{LoopPass, Outcome, Pass, Refusal, Setup};
use crate::ir::julia::Intrinsic;
use crate::ir::{
    Analyses, Block, Call, Change, Dominators, Inst, Loop, Remark, collector_is_generational,
};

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
}

impl LoopPass for Licm {
    fn run<'ir>(&mut self, the_loop: Loop<'ir, 'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        let calls = the_loop.julia_calls();
        let preheader = if calls.is_empty() { None } else { the_loop.preheader() };
        let Some(preheader) = preheader else { return Ok(Change::Nothing) };
        let dominators = analyses.dominators(preheader.function());
        let site = Site { the_loop, preheader, dominators, analyses };
        let to = |wanted: Intrinsic| {
            calls.iter().filter(move |(intrinsic, _)| *intrinsic == wanted).map(|&(_, call)| call)
        };

        let mut changed = allocations::hoist(&site, to(Intrinsic::AllocObject));
        changed |=
            preserves::widen(&site, to(Intrinsic::PreserveBegin), to(Intrinsic::PreserveEnd));
        if self.hoists_barriers {
            changed |= barriers::hoist(&site, to(Intrinsic::WriteBarrier));
        }
        Ok(if changed { Change::Instructions } else { Change::Nothing })
    }
}

/// The loop that is being worked on.
struct Site<'a, 'ir> {
    the_loop: Loop<'ir, 'ir>,
    preheader: Block<'ir>,
    dominators: Dominators<'a, 'ir>,
    analyses: &'a Analyses<'ir>,
}

impl<'ir> Site<'_, 'ir> {
    /// What must be hoisted for the arguments of `call` to be invariant, if they can be.
    fn operands_to_hoist(&self, call: Call<'ir>) -> Option<Vec<Inst<'ir>>> {
        invariant::plan(self.the_loop, call.arguments(), |_| false)
    }

    /// Moves a call to the preheader, after the instructions that compute its arguments.
    fn hoist(&self, call: Call<'ir>, operands: &[Inst<'ir>], what: &str) {
        remark(call, Remark::Passed, "Hoisted", || format!("hoisting {what}"));
        invariant::hoist(operands, self.preheader, self.analyses);
        self.analyses.move_to_end(call.inst(), self.preheader);
    }
}

fn remark(call: Call<'_>, kind: Remark, name: &str, text: impl FnOnce() -> String) {
    call.remark(c"rust-licm", kind, name, || format!("{}: {}", text(), call.value()));
}
