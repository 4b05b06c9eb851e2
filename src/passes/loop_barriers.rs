//! `rust-loop-barriers`: one write barrier before a loop, in place of one for each store in it.
//!
//! A barrier acts only if its parent is old and not yet in the remembered set, and then it puts the
//! parent there. Only a collection can make it act again. So if a loop has no safepoint, and the
//! parent is remembered before the loop whenever it is old, no barrier for that parent would act.
//! This comes before the stores, so it also holds if a fault ends the loop.
//!
//! The price is that the next collection scans the parent even if no child was young. For a
//! `Memory`, which may be large, that is accepted only in a loop that sweeps: it stores in each
//! iteration, and has one way out apart from errors.
//!
//! LLVM's LICM moves no load above a release store, which each store of a reference is. That
//! ordering allows it, so the loads that find the parent are hoisted here. One load's metadata shows
//! the next to be safe, so a load stays if a test in the loop may be what makes its metadata true.

use std::cell::LazyCell;
use std::ffi::CStr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::licm::invariant;
use super::{FunctionPass, Outcome};
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::escape::references::{HIDES_STORES, follows_typed_stores};
use crate::analysis::loop_facts::{QUEUE_ROOT, Unavoidable, loop_may_collect, may_get_polls};
use crate::analysis::validity::{References, Validity};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{
    Analyses, AtomicOrdering, Attribute, Block, Builder, Call, Change, Function, Inst,
    IntPredicate, Loop, Opcode, Place, Remark, Value, collector_is_generational,
};

const NAME: &CStr = c"rust-loop-barriers";

/// Loads stay in a loop with more writes than this, as each pair needs an alias query.
const MAX_WRITES: usize = 32;

pub struct LoopBarriers;

impl FunctionPass for LoopBarriers {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        let has_barriers = function.module().function(Intrinsic::WriteBarrier.name()).is_some();
        if !has_barriers || !collector_is_generational() {
            return Ok(Change::Nothing);
        }
        let budget = Budget::for_blocks(|| function.blocks());
        // Loads only move and barriers only go, so no object gains or loses a test.
        let references = References::new(function, &budget);
        let gets_polls = LazyCell::new(|| may_get_polls(function));
        let mut remembered = Vec::new();
        for the_loop in analyses.loops(function).all() {
            let Some(preheader) = the_loop.preheader() else { continue };
            let calls = the_loop.julia_calls().into_iter();
            let barriers = calls.filter(|&(kind, _)| kind == Intrinsic::WriteBarrier);
            let barriers: Vec<Call> = barriers.map(|(_, call)| call).collect();
            if barriers.is_empty() || loop_may_collect(the_loop) || *gets_polls {
                continue;
            }
            match plan(the_loop, &barriers, &references, &budget, analyses) {
                Ok(plan) => remembered.extend(plan.remove(barriers, preheader, analyses)),
                Err(exhausted) => {
                    exhausted.report(NAME, "rest of the function", barriers[0].inst());
                    break;
                }
            }
        }
        for &(parent, position) in &remembered {
            let is_object =
                Builder::before(position).compare(IntPredicate::NE, parent, parent.ty().zero());
            remember_if_old(parent, position.only_if(is_object, ""));
        }
        Ok(if remembered.is_empty() { Change::Nothing } else { Change::ControlFlow })
    }
}

/// What can be done for one loop.
#[derive(Default)]
struct Plan<'ir> {
    /// Those for which one barrier before the loop can stand.
    parents: Vec<Value<'ir>>,
    hoisted: Vec<Inst<'ir>>,
}

fn plan<'ir>(
    the_loop: Loop<'_, 'ir>,
    barriers: &[Call<'ir>],
    references: &References<'_, 'ir>,
    budget: &Budget<'_>,
    analyses: &Analyses<'ir>,
) -> Result<Plan<'ir>, Exhausted> {
    let insts: Vec<Inst> = the_loop.insts().collect();
    budget.spend(insts.len())?;
    let writes: Vec<Inst> = insts.iter().copied().filter(|inst| inst.may_write_memory()).collect();
    let dominators = analyses.dominators(the_loop.header().function());
    let always_reached = LazyCell::new(|| Unavoidable::on_entry(the_loop, dominators));
    let is_stable = |load: Inst<'ir>| {
        writes.len() <= MAX_WRITES
            && !writes.iter().any(|&write| interferes(write, load, analyses))
            && (matches!(references.may_rely_on_a_test(load), Ok(false))
                || always_reached.contains(load.block()))
    };
    let plan_for = |value: Value<'ir>| invariant::plan(the_loop, [value].into_iter(), is_stable);
    let (mut plan, mut judged, mut worth) =
        (Plan::default(), FxHashSet::default(), Worth::default());
    for &barrier in barriers {
        let parent = barrier.operand(0);
        if parent.ty().address_space() == Some(address_space::TRACKED)
            && worth.is_worthwhile(barrier, analyses)
            && judged.insert(parent)
            && references.validity(parent)? != Validity::Unknown
            && plan_for(parent).is_some()
        {
            plan.parents.push(parent);
        }
    }
    if !plan.parents.is_empty() {
        // All are planned first: hoisting drops the metadata that shows the next load to be safe.
        let loads = insts.iter().filter(|inst| inst.opcode() == Opcode::Load).map(|at| at.value());
        let planned = plan.parents.iter().copied().chain(loads).filter_map(plan_for).flatten();
        let mut seen = FxHashSet::default();
        plan.hoisted = planned.filter(|&inst| seen.insert(inst)).collect();
    }
    budget.spend(0).map(|()| plan)
}

impl<'ir> Plan<'ir> {
    /// Erases the parents' barriers, and returns each parent with the place for its one barrier.
    fn remove(
        self,
        barriers: Vec<Call<'ir>>,
        preheader: Block<'ir>,
        analyses: &Analyses<'ir>,
    ) -> impl Iterator<Item = (Value<'ir>, Inst<'ir>)> + use<'ir> {
        invariant::hoist(&self.hoisted, preheader, analyses);
        let parents: FxHashSet<Value> = self.parents.iter().copied().collect();
        for barrier in barriers.into_iter().filter(|at| parents.contains(&at.operand(0))) {
            if !follows_typed_stores(barrier) {
                preheader.function().add_attribute(Place::Function, HIDES_STORES);
            }
            let text =
                || format!("one write barrier before the loop stands for {}", barrier.value());
            barrier.remark(NAME, Remark::Passed, "Merged", text);
            barrier.erase();
        }
        self.parents.into_iter().map(move |parent| (parent, preheader.terminator()))
    }
}

/// Whether `load` must not move above `write`.
fn interferes<'ir>(write: Inst<'ir>, load: Inst<'ir>, analyses: &Analyses<'ir>) -> bool {
    if write.access_ordering() == Some(AtomicOrdering::Release) && !write.is_volatile() {
        analyses.may_overlap(write, load)
    } else {
        analyses.may_modify(write, load)
    }
}

/// Decides whether a barrier is worth taking out of its loop.
#[derive(Default)]
struct Worth<'ir> {
    is_memory: FxHashMap<Value<'ir>, bool>,
    /// By a loop's header, the blocks on its every round, if it has one way out.
    sweeps: FxHashMap<Block<'ir>, Option<Unavoidable<'ir>>>,
}

impl<'ir> Worth<'ir> {
    fn is_worthwhile(&mut self, barrier: Call<'ir>, analyses: &Analyses<'ir>) -> bool {
        // Lowering drops a barrier whose children are all constants.
        if barrier.arguments().skip(1).all(Value::is_constant) {
            return false;
        }
        let parent = barrier.operand(0);
        let indexes = |user: Inst| {
            user.as_call().and_then(Call::julia_intrinsic) == Some(Intrinsic::GcLoaded)
        };
        if !*self.is_memory.entry(parent).or_insert_with(|| parent.users().any(indexes)) {
            return true;
        }
        let function = barrier.function();
        analyses.loops(function).innermost_of(barrier.block()).is_some_and(|the_loop| {
            let sweep = self.sweeps.entry(the_loop.header()).or_insert_with(|| {
                let leaves = |to: Block<'ir>| !the_loop.contains(to) && !is_error_path(to);
                let exits = the_loop.blocks().into_iter().filter(|at| at.successors().any(leaves));
                (exits.count() == 1)
                    .then(|| Unavoidable::on_every_round(the_loop, analyses.dominators(function)))
            });
            sweep.as_ref().is_some_and(|sweep| sweep.contains(barrier.block()))
        })
    }
}

/// Whether a few plain jumps lead from `block` to a throw.
fn is_error_path(block: Block<'_>) -> bool {
    let path = std::iter::successors(Some(block), |block| {
        block.successors().next().filter(|_| block.successors().count() == 1)
    });
    path.take(8).any(|block| block.terminator().opcode() == Opcode::Unreachable)
}

/// Before `position`, puts `object` into the remembered set if it is old and not there yet. Until
/// the next safepoint, references can then be stored into it with no barrier.
fn remember_if_old<'ir>(object: Value<'ir>, position: Inst<'ir>) {
    /// The low bits of the header of an old object that is not in the remembered set.
    const OLD_MARKED: i64 = 3;
    /// `memory(argmem: readwrite)`, by which LateLowerGC knows that the call is no safepoint.
    const ARGUMENT_MEMORY: u64 = 3;

    let builder = Builder::before(position);
    let module = builder.module();
    let (word, derived) = (module.size_type(), module.pointer_type(address_space::DERIVED));
    let header_size = i64::from(word.int_width().expect("an integer type") / 8);
    let address = builder.offset(builder.cast_pointer(object, derived), -header_size);
    // Volatile, since to LLVM the header is outside the object and no call changes it.
    let header = builder.volatile_load(word, address, AtomicOrdering::Unordered);
    header.set_flag_metadata("julia.reset_safe");
    let header = header.value();
    let bits = word.const_int(OLD_MARKED);
    let is_old = builder.compare(IntPredicate::EQ, builder.and(header, bits), bits);
    let queue =
        module.declare_function(QUEUE_ROOT, module.void_type().function(&[object.ty()], false));
    let call = Builder::before(position.only_if(is_old, "")).call(queue, &[object]);
    call.add_attribute(Place::Function, Attribute::Builtin("cold"));
    call.add_integer_attribute(Place::Function, "memory", ARGUMENT_MEMORY);
}
