//! `rust-catch-stores`: makes a `catch` see what its `try` stored before it threw.
//!
//! To LLVM a `catch` block is reached only from the call that opens the handler, and a throw leads
//! nowhere. That is harmless for memory that has escaped, which the opening call may write and the
//! throwing one may read. But for an object that has not, GVN gives the `catch` the contents from
//! before the `try`, DSE drops the store, and AllocOpt may turn the fields into SSA values. Julia
//! makes the variables of a `try` escape, but not the values that it has lowered to SSA form.
//!
//! So before any other pass runs, an object is made to escape if a `try` may change it and it may
//! be used after that `catch`. All other objects are left to be optimised.

use std::ffi::CStr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FunctionPass, Outcome};
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::escape::{Access, access};
use crate::analysis::handlers::{Handlers, is_handler};
use crate::analysis::loop_facts::is_used_after;
use crate::analysis::points_to::{Class, PointsTo};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{
    Analyses, AtomicOrdering, Attribute, Builder, Call, Change, Function, Inst, Opcode, Place,
    Remark,
};

const NAME: &CStr = c"rust-catch-stores";

pub struct CatchStores;

impl FunctionPass for CatchStores {
    fn run<'ir>(&mut self, function: Function<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        if function.module().function(Intrinsic::ExceptEnter.name()).is_none() {
            return Ok(Change::Nothing);
        }
        let enters: Vec<Call> = function.calls().filter(|&call| is_handler(call)).collect();
        let allocations: Vec<Call> = function.calls().filter(|&call| allocates(call)).collect();
        if enters.is_empty() || allocations.is_empty() {
            return Ok(Change::Nothing);
        }
        let exposed = at_risk(function, &enters, &allocations).unwrap_or_else(|Exhausted| {
            enters[0].remark(NAME, Remark::Missed, "Budget", || {
                "all objects escape, because to tell which must would take too long".into()
            });
            allocations
        });
        expose(function, &exposed);
        Ok(if exposed.is_empty() { Change::Nothing } else { Change::Instructions })
    }
}

/// Whether LLVM or AllocOpt takes the result for an object that nothing else can reach.
fn allocates(call: Call<'_>) -> bool {
    call.opcode() == Opcode::Call
        && call.ty().address_space() == Some(address_space::TRACKED)
        && (call.julia_intrinsic() == Some(Intrinsic::AllocObject)
            || call.promises(Place::Return, Attribute::Builtin("noalias")))
}

/// The allocations whose objects a `catch` may see after its `try` has changed them.
fn at_risk<'ir>(
    function: Function<'ir>,
    enters: &[Call<'ir>],
    allocations: &[Call<'ir>],
) -> Result<Vec<Call<'ir>>, Exhausted> {
    let budget = Budget::for_blocks(|| function.blocks());
    let handlers = Handlers::of(enters.iter().copied(), &budget)?;
    let mut points_to = PointsTo::of(function);
    let mut members: FxHashMap<Class, Vec<Inst>> = FxHashMap::default();
    let mut changed_in: FxHashMap<Class, FxHashSet<Call>> = FxHashMap::default();
    for inst in function.insts() {
        if inst.ty().has_pointer() {
            members.entry(points_to.class(inst.value())).or_default().push(inst);
        }
        for (pointer, index) in inst.operands().zip(0..) {
            if pointer.ty().has_pointer() && !pointer.is_constant() && may_change(inst, index) {
                budget.spend(handlers.around(inst).count())?;
                changed_in
                    .entry(points_to.class(pointer))
                    .or_default()
                    .extend(handlers.around(inst));
            }
        }
    }
    let holders = points_to.holders();
    let is_at_risk = |class: Class| {
        let catches: Vec<Inst> =
            changed_in.get(&class).into_iter().flatten().map(|&enter| catch_of(enter)).collect();
        let mut seen = FxHashSet::from_iter([class]);
        let mut pending = Vec::from_iter((!catches.is_empty()).then_some(class));
        while let Some(class) = pending.pop() {
            for &member in members.get(&class).into_iter().flatten() {
                for &catch in &catches {
                    if is_used_after(member, catch, &budget)? {
                        return Ok(true);
                    }
                }
            }
            pending
                .extend(holders.get(&class).into_iter().flatten().filter(|&&at| seen.insert(at)));
        }
        Ok(false)
    };
    let (mut verdicts, mut exposed) = (FxHashMap::default(), Vec::new());
    for &allocation in allocations {
        let class = points_to.class(allocation.value());
        let verdict = verdicts.get(&class).copied().map_or_else(|| is_at_risk(class), Ok)?;
        verdicts.insert(class, verdict);
        exposed.extend(verdict.then_some(allocation));
    }
    Ok(exposed)
}

/// Whether a use writes to its object, or lets other code do so.
fn may_change(user: Inst<'_>, index: u32) -> bool {
    match access(user, index) {
        Access::Derives | Access::Merges | Access::Loads | Access::CopiesOut => false,
        Access::Measures | Access::Preserves | Access::Returned => false,
        Access::Inspects => user.operand(user.operand_count() - 1).name_starts_with("llvm.memset."),
        Access::Stores(_) | Access::Exchanges(_) | Access::CopiesIn => true,
        Access::Exposes | Access::StoredAt(_) | Access::Passed(_) | Access::Captured => true,
    }
}

/// Where the handler's `catch` starts, or if that cannot be told, the call itself.
fn catch_of(enter: Call<'_>) -> Inst<'_> {
    let closes = |inst: Inst<'_>| inst.as_call().is_some_and(|call| call.calls("ijl_pop_handler"));
    let branch = enter.block().terminator();
    let mut targets = enter.block().successors();
    let mut catches = targets.by_ref().filter_map(|block| block.insts().find(|&inst| closes(inst)));
    match (branch.is_conditional_branch(), catches.next(), catches.next()) {
        (true, Some(close), None) => close.block().insts().next().unwrap_or(close),
        _ => enter.inst(),
    }
}

/// A volatile store is never removed. The slot is a root, so it is cleared again at once.
fn expose<'ir>(function: Function<'ir>, allocations: &[Call<'ir>]) {
    let Some(reference) = allocations.first().map(|call| call.ty()) else { return };
    let first = function.entry().first_insertion_point().expect("an entry block has one");
    let slot = Builder::before(first).alloca(reference, 8, "exposed").value();
    for allocation in allocations {
        let text = || format!("a catch may see what its try stores into {}", allocation.value());
        allocation.remark(NAME, Remark::Passed, "Exposed", text);
        let at = Builder::after(allocation.inst());
        for value in [allocation.value(), reference.zero()] {
            at.volatile_store(value, slot, AtomicOrdering::NotAtomic);
        }
    }
}
