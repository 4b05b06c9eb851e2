//! `rust-alloc-reuse`: an allocation in a loop hands out its previous object again, if that is dead.
//!
//! Each such *site* gets a *cache* in its frame, which is empty or has the address of the site's
//! latest object. The invariant is that nothing but the cache, and the object's [family] of SSA
//! values, can reach a cached object, and that no collection has run since it was allocated:
//!
//! - Whatever may capture the object empties the cache first. That includes all that could watch its
//!   identity later: `objectid`, a `WeakRef`, a finalizer, another task. So an object that escapes
//!   on a rare branch costs one allocation each time that branch is taken.
//! - A call that is given the object empties the cache, unless the callee only [borrows] it.
//! - Each `catch` empties the cache, since a callee may have thrown the object.
//! - Each collection empties the cache. So the cache need not be a root, and keeps nothing alive.
//! - No member of the family is live at the site. Where one would be, the family is cut at the phi
//!   or select that leads to it, and the cache is emptied when the object goes that way.
//!
//! At the site, then, the cached object is garbage that the collector has never seen. It has not
//! been freed, it is as young as a new object, and so it needs no barrier that a new one does not.
//! Its fields have old contents where a new object's are undefined, and the references among them
//! are still valid. The site stays a safepoint, so no collection waits longer than it did.
//!
//! The pass runs after vectorisation, so that Julia's AllocOpt has removed what it can, and LLVM has
//! optimised with the knowledge that each object is new.
//!
//! [family]: crate::analysis::escape::family
//! [borrows]: crate::analysis::escape::loans

mod cache;
mod plan;
mod safepoint;

use std::ffi::CStr;

use super::{Destination, FunctionPass, Outcome, Pass, Refusal, Setup};
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::escape::loans::Lender;
use crate::analysis::escape::{ALLOCATE_MEMORY, blocks_reaching};
use crate::analysis::handlers::{Handlers, is_handler, may_return_twice};
use crate::ir::julia::Intrinsic;
use crate::ir::{Analyses, Call, Change, Function, Inst, Opcode, Remark};
use plan::{Obstacle, Plan, Planner, Release};

const NAME: &CStr = c"rust-alloc-reuse";

/// Each cache adds blocks, a safepoint and stack slots, and the passes that follow, LateLowerGC and
/// the register allocator among them, take more than linear time in those.
const MAX_CACHES: usize = 64;

pub struct AllocReuse {
    lender: Lender,
}

impl AllocReuse {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        let lender = match setup.destination {
            Destination::Jit => Lender::Jit,
            Destination::Image | Destination::Standalone => Lender::Module(Default::default()),
        };
        setup.plain(Pass::Function(Box::new(Self { lender })))
    }

    /// A plan or an obstacle for each site.
    fn plan<'ir>(
        &mut self,
        sites: &[Site<'ir>],
        enters: &[Call<'ir>],
        analyses: &Analyses<'ir>,
    ) -> Result<Vec<Result<Plan<'ir>, Obstacle<'ir>>>, Exhausted> {
        let function = sites[0].call.function();
        let budget = Budget::for_blocks(|| function.blocks());
        let mut planner = Planner {
            dominators: analyses.dominators(function),
            handlers: Handlers::of(enters.iter().copied(), &budget)?,
            before_sites: blocks_reaching(sites.iter().map(|site| site.call.block())),
            lender: &mut self.lender,
            budget: &budget,
        };
        let (mut verdicts, mut caches) = (Vec::new(), 0);
        for &site in sites {
            let verdict = planner.plan(site)?;
            caches += usize::from(verdict.is_ok());
            if caches > MAX_CACHES {
                return Err(Exhausted);
            }
            verdicts.push(verdict);
        }
        Ok(verdicts)
    }
}

impl FunctionPass for AllocReuse {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        if !crate::ir::collector_is_generational() {
            return Ok(Change::Nothing);
        }
        if self.lender.publish(function) {
            function.label_for_later_modules();
        }
        let loops = analyses.loops(function);
        let calls = loops.outermost().into_iter().flat_map(|the_loop| the_loop.insts());
        let sites: Vec<Site> = calls.filter_map(Inst::as_call).filter_map(Site::at).collect();
        if sites.is_empty() {
            return Ok(Change::Nothing);
        }
        let Some(enters) = handlers_of(function) else { return Ok(Change::Nothing) };
        let verdicts = self.plan(&sites, &enters, analyses).unwrap_or_else(|exhausted| {
            exhausted.report(NAME, "function", sites[0].call.inst());
            Vec::new()
        });
        sites.iter().zip(&verdicts).for_each(|(site, verdict)| site.report(verdict));
        let plans: Vec<Plan> = verdicts.into_iter().flatten().collect();
        if plans.is_empty() {
            return Ok(Change::Nothing);
        }
        let has_runtime = cfg!(feature = "julia") && matches!(self.lender, Lender::Jit);
        cache::install(function, &plans, &enters, has_runtime);
        Ok(Change::ControlFlow)
    }
}

/// The calls that open the function's handlers, unless it can also be re-entered in some other way.
fn handlers_of(function: Function<'_>) -> Option<Vec<Call<'_>>> {
    let reentries =
        function.calls().filter(|&call| may_return_twice(call) || call.opcode() != Opcode::Call);
    let gives_a_pair =
        |call: Call| call.ty().contained().first().is_some_and(|ty| ty.int_width().is_some());
    reentries.map(|call| (is_handler(call) && gives_a_pair(call)).then_some(call)).collect()
}

/// An allocation, as `(context, bytes, type)`.
#[derive(Clone, Copy)]
struct Site<'ir> {
    call: Call<'ir>,
    /// It makes a `Memory` of any length, and its context is the thread and not the task.
    is_memory: bool,
}

impl<'ir> Site<'ir> {
    /// The operands in which two objects must agree for one to stand for the other.
    const SHAPE: [u32; 2] = [1, 2];

    fn at(call: Call<'ir>) -> Option<Self> {
        // An operand bundle would be a promise about the new object that is not known here.
        if call.argument_count() != 3 || call.operand_count() != 4 {
            return None;
        }
        let is_memory = call.calls(ALLOCATE_MEMORY);
        let is_object = call.julia_intrinsic() == Some(Intrinsic::AllocObject)
            && call.operand(1).as_uint().is_some();
        (is_memory || is_object).then_some(Self { call, is_memory })
    }

    fn report(self, verdict: &Result<Plan<'ir>, Obstacle<'ir>>) {
        let (kind, name, text) = match verdict {
            Ok(plan) if plan.releases.iter().any(|at| matches!(at, Release::Unless(..))) => (
                Remark::Passed,
                "Reused",
                "if its callees turn out to borrow it, reusing the object of",
            ),
            Ok(_) => (Remark::Passed, "Reused", "reusing the object of"),
            Err(Obstacle::Live) => {
                (Remark::Missed, "Live", "the previous object may still be in use at")
            }
            Err(Obstacle::Escape(releases)) => {
                for at in releases.iter().map(Release::inst) {
                    let text = || format!("{} may capture it", at.value());
                    self.call.remark(NAME, Remark::Analysis, "Capture", text);
                }
                (Remark::Missed, "Escape", "each iteration may capture the object of")
            }
        };
        self.call.remark(NAME, kind, name, || format!("{text} {}", self.call.value()));
    }
}
