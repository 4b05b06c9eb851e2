//! Guesses where garbage is made. This decides where a scope pays, and never whether it is sound.

use rustc_hash::FxHashSet;

use super::events::{Event, Events};
use crate::analysis::budget::{Budget, Exhausted};
use crate::analysis::cfg::Cfg;
use crate::analysis::escape::{Access, access, uses_of};
use crate::ir::julia::{Intrinsic, address_space};
use crate::ir::{Analyses, Attribute, Call, Inst, Opcode, Place, Value};

/// An allocation, or a call that may return a new object.
pub struct Source<'ir> {
    pub call: Call<'ir>,
    pub block: usize,
    /// What always keeps its object, if anything does.
    pub keeper: Option<Inst<'ir>>,
}

pub fn sources<'ir>(
    cfg: &Cfg<'ir>,
    events: &Events<'ir>,
    analyses: &Analyses<'ir>,
    budget: &Budget<'_>,
) -> Result<Vec<Source<'ir>>, Exhausted> {
    let mut sources = Vec::new();
    for (block, own) in events.in_block.iter().enumerate() {
        for (inst, event) in own {
            let Some(call) = inst.as_call().filter(|&call| gives_object(call, event, events))
            else {
                continue;
            };
            let is_ordinary =
                |at: &Inst<'ir>| cfg.number(at.block()).is_some_and(|at| !events.is_throwing[at]);
            let mut keepers = keepers_of(call.value(), budget)?.into_iter().filter(is_ordinary);
            let keeper = match analyses.loops(call.function()).innermost_of(call.block()) {
                None => keepers.next(),
                Some(the_loop) => {
                    let (dominators, latches) =
                        (analyses.dominators(call.function()), the_loop.latches());
                    keepers.find(|at| {
                        let precedes = |&latch| dominators.dominates(at.block(), latch);
                        the_loop.contains(at.block()) && latches.iter().all(precedes)
                    })
                }
            };
            sources.push(Source { call, block, keeper });
        }
    }
    Ok(sources)
}

fn gives_object<'ir>(call: Call<'ir>, event: &Event<'ir>, events: &Events<'ir>) -> bool {
    let is_for_results = |(argument, index): (Value<'ir>, u32)| {
        events.holders.contains(argument.underlying_pointer())
            && !call.promises(Place::Parameter(index), Attribute::Builtin("readonly"))
    };
    match event {
        Event::Allocates => true,
        Event::Calls { allocates: true, .. } | Event::CallsNative { .. } => {
            call.ty().has_gc_pointer() || call.arguments().zip(0..).any(is_for_results)
        }
        _ => false,
    }
}

/// The returns and the stores that let `object` outlive the frame, itself or inside a new object.
fn keepers_of<'ir>(object: Value<'ir>, budget: &Budget<'_>) -> Result<Vec<Inst<'ir>>, Exhausted> {
    const MOST_VALUES: usize = 32;
    let mut keepers = Vec::new();
    let mut seen = FxHashSet::from_iter([object]);
    let mut pending = vec![object];
    while let Some(value) = pending.pop().filter(|_| seen.len() <= MOST_VALUES) {
        for (user, index) in uses_of(value) {
            budget.spend(1)?;
            let is_interior =
                user.ty().is_pointer() && user.ty().address_space() != Some(address_space::TRACKED);
            let next = match access(user, index) {
                Access::Derives | Access::Merges if !is_interior => user.value(),
                Access::StoredAt(address) => {
                    let base = address.underlying_pointer();
                    let maker = base.as_inst();
                    if maker.and_then(Inst::as_call).and_then(Call::julia_intrinsic)
                        == Some(Intrinsic::AllocObject)
                    {
                        base
                    } else {
                        let is_on_stack = maker.map(Inst::opcode) == Some(Opcode::Alloca);
                        keepers.extend((!is_on_stack).then_some(user));
                        continue;
                    }
                }
                Access::Returned => {
                    keepers.push(user);
                    continue;
                }
                _ => continue,
            };
            pending.extend(seen.insert(next).then_some(next));
        }
    }
    Ok(keepers)
}
