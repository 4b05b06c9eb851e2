//! `rust-alloc-reuse`: an allocation in a loop hands out its previous object again, if that is dead.
//!
//! Each such *site* gets a local variable, its *cache*, which is null or the site's latest object.
//! The invariant is that nothing but the cache, and the object's [family] of SSA values, can reach a
//! cached object:
//!
//! - Whatever may capture the object empties the cache first. That includes all that could watch its
//!   identity later: `objectid`, a `WeakRef`, a finalizer, another task. So an object that escapes
//!   on a rare branch costs one allocation each time that branch is taken.
//! - A call that is given the object empties the cache, unless the callee only [borrows] it.
//! - Each `catch` empties the cache, since a callee may have thrown the object, and since a longjmp
//!   does not restore the variable.
//! - No member of the family is live at the site. Where one would be, the family is cut at the phi
//!   or select that leads to it, and the cache is emptied when the object goes that way.
//!
//! At the site, then, the cached object is garbage, and differs from a new one in two ways. Its
//! fields have old contents, where a new object's are undefined. And it may have grown old, while
//! Julia emits no barrier when it fills in a new object; so it is put into the remembered set, and
//! again before each write that a collection may precede.
//!
//! In a loop that never empties the cache and has no other safepoint, the cache would always hit, on
//! a young object. There the site just moves to the preheader.
//!
//! The pass runs after vectorisation, so that Julia's AllocOpt has removed what it can, and LLVM has
//! optimised with the knowledge that each object is new.
//!
//! [family]: crate::analysis::escape::family
//! [borrows]: crate::analysis::escape::loans

mod cache;
mod late_writes;
mod lift;
mod plan;

use super::{Destination, FunctionPass, Outcome, Pass, Refusal, Setup};
use crate::analysis::escape::loans::Lender;
use crate::analysis::handlers::{Extent, is_handler, may_return_twice};
use crate::analysis::loop_facts::is_on_every_round;
use crate::ir::julia::Intrinsic;
use crate::ir::{
    Analyses, AtomicOrdering, Call, Change, Dominators, Function, Inst, Loop, Opcode, Remark, Value,
};
use plan::Planner;

/// A larger object is not cached, so that a cache keeps little garbage alive.
const MAX_CACHED_BYTES: u64 = 1 << 24;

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
        let Some(handlers) = handlers_of(function) else { return Ok(Change::Nothing) };
        let dominators = analyses.dominators(function);
        let mut planner = Planner { dominators, handlers: &handlers, lender: &mut self.lender };

        // A site moves only if it is its loop's one safepoint, so the move upsets no other plan.
        let mut change = Change::Nothing;
        let mut plans = Vec::new();
        for site in sites {
            let mut around =
                std::iter::successors(loops.innermost_of(site.call.block()), |at| at.parent());
            if around.any(|the_loop| needs_its_safepoints(the_loop, dominators)) {
                site.remark(Remark::Missed, "Waits", "the loop may wait for another thread at");
                continue;
            }
            while let Some(the_loop) = loops.innermost_of(site.call.block()) {
                let Some(plan) = planner.plan(site) else { break };
                if !lift::out_of(the_loop, &plan, analyses) {
                    site.remark(Remark::Passed, "Reused", "reusing the object of");
                    plans.push(plan);
                    change = Change::ControlFlow;
                    break;
                }
                site.remark(Remark::Passed, "Hoisted", "hoisting");
                change = change.max(Change::Instructions);
            }
        }
        cache::install(&plans);
        Ok(change)
    }
}

/// Whether the loop may be waiting for another thread, with no safepoint but its allocations. That
/// thread may be waiting for a collection.
fn needs_its_safepoints<'ir>(the_loop: Loop<'_, 'ir>, dominators: Dominators<'_, 'ir>) -> bool {
    let synchronises = |inst: Inst<'ir>| match inst.opcode() {
        Opcode::Load => inst.access_ordering() > Some(AtomicOrdering::Unordered),
        opcode => matches!(opcode, Opcode::CmpXchg | Opcode::AtomicRmw),
    };
    let is_sure_safepoint = |call: Call<'ir>| {
        let is_julia =
            call.target().name_starts_with("j_") || call.target().name_starts_with("julia_");
        (is_julia || matches!(call.julia_intrinsic(), Some(Intrinsic::Safepoint)))
            && is_on_every_round(call.block(), the_loop, dominators)
    };
    the_loop.insts().any(synchronises)
        && !the_loop.insts().filter_map(Inst::as_call).any(is_sure_safepoint)
}

/// The function's handlers, unless it can also be re-entered in some other way.
fn handlers_of(function: Function<'_>) -> Option<Vec<Extent<'_>>> {
    let reentries =
        function.calls().filter(|&call| may_return_twice(call) || call.opcode() != Opcode::Call);
    let gives_a_pair =
        |call: Call| call.ty().contained().first().is_some_and(|ty| ty.int_width().is_some());
    reentries
        .map(|call| (is_handler(call) && gives_a_pair(call)).then(|| Extent::of(call)))
        .collect()
}

/// An allocation, as `(context, bytes, type)`.
#[derive(Clone, Copy)]
struct Site<'ir> {
    call: Call<'ir>,
    /// For a `Memory` of any length, the store that sets the length.
    length: Option<Inst<'ir>>,
}

impl<'ir> Site<'ir> {
    fn at(call: Call<'ir>) -> Option<Self> {
        // An operand bundle would be a promise about the new object that is not known here.
        if call.argument_count() != 3 || call.operand_count() != 4 {
            return None;
        }
        let bytes = call.operand(1).as_uint();
        let length = if call.julia_intrinsic() == Some(Intrinsic::AllocObject) && bytes.is_some() {
            None
        } else if call.calls("jl_alloc_genericmemory_unchecked") {
            Some(length_store(call)?)
        } else {
            return None;
        };
        bytes.is_none_or(|bytes| bytes <= MAX_CACHED_BYTES).then_some(Self { call, length })
    }

    fn bytes(self) -> Value<'ir> {
        self.call.operand(1)
    }

    fn tag(self) -> Value<'ir> {
        self.call.operand(2)
    }

    fn remark(self, kind: Remark, name: &str, text: &str) {
        self.call
            .remark(c"rust-alloc-reuse", kind, name, || format!("{text} {}", self.call.value()));
    }
}

/// The collector can scan a `Memory` only once its length is set, which must happen straight away.
fn length_store(memory: Call<'_>) -> Option<Inst<'_>> {
    let mut following = std::iter::successors(memory.next(), |inst| inst.next());
    let store = following.find(|inst| inst.has_side_effects())?;
    let address =
        store.accessed_pointer().filter(|_| store.opcode() == Opcode::Store)?.as_inst()?;
    (address.opcode() == Opcode::AddrSpaceCast && address.operand(0) == memory.value())
        .then_some(store)
}
