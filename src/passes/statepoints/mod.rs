//! `rust-rewrite-statepoints` and `rust-strip-gc-deref`: making the movement of objects explicit.
//!
//! Before the rewrite, a *GC pointer*, which is one in address space 1, refers to its object
//! wherever the collector has put it. Afterwards it is an address, good until the next *safepoint*.
//! Each safepoint is wrapped in a `gc.statepoint`, and each pointer that is needed after it comes
//! out of a `gc.relocate`. The collector can only move a *derived* pointer, which points into or
//! near an object, along with its *base*, which is the object's own address.
//!
//! Every function is planned before any is rewritten. Planning keeps the program's meaning, and is
//! the only step that refuses, so a refused module has no new statepoint.

mod aggregates;
mod bases;
mod calls;
mod emit;
mod intrinsics;
mod plan;
mod prepare;
mod recompute;
mod rename;
mod strip;
mod undefined;

use rustc_hash::{FxHashMap, FxHashSet};

use self::emit::Emitter;
use self::plan::Plan;
use super::{ModulePass, Outcome, Refusal};
use crate::ir::{Analyses, Change, Function, Module, Type, Value};

const GC_ADDRESS_SPACE: u32 = 1;

const STATEPOINT_STRATEGIES: [&str; 2] = ["statepoint-example", "coreclr"];
/// LLVM's strategies that find their roots in another way.
const OTHER_STRATEGIES: [&str; 3] = ["erlang", "ocaml", "shadow-stack"];

pub struct RewriteStatepoints;

impl ModulePass for RewriteStatepoints {
    fn run<'ir>(&mut self, module: Module<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        let definitions = || module.functions().filter(|function| function.has_body());
        let within = |function: Function, reason| format!("in @{}, {reason}", function.name());
        for function in definitions() {
            check_strategy(function).map_err(|reason| within(function, reason))?;
        }
        let mut plans = Vec::new();
        for function in definitions().filter(|&function| uses_statepoints(function)) {
            plans.extend(Plan::of(function, analyses).map_err(|reason| within(function, reason))?);
        }
        // A statepoint inherits its attributes, so stripping now has less to look through.
        let stripped = StripGcDeref.run(module, analyses)?;
        if !plans.is_empty() {
            let mut emitter = Emitter::new(module);
            plans.into_iter().for_each(|plan| plan.carry_out(&mut emitter));
        }
        Ok(if stripped == Change::Nothing { stripped } else { Change::ControlFlow })
    }
}

pub struct StripGcDeref;

impl ModulePass for StripGcDeref {
    fn run<'ir>(&mut self, module: Module<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        if !module.functions().any(uses_statepoints) {
            return Ok(Change::Nothing);
        }
        strip::strip(module);
        Ok(Change::Instructions)
    }
}

fn uses_statepoints(function: Function<'_>) -> bool {
    function.gc_strategy().is_some_and(|name| STATEPOINT_STRATEGIES.contains(&name.as_str()))
}

fn check_strategy(function: Function<'_>) -> Result<(), Refusal> {
    match function.gc_strategy() {
        Some(name) if !uses_statepoints(function) && !OTHER_STRATEGIES.contains(&name.as_str()) => {
            let known = STATEPOINT_STRATEGIES.join("\" and \"");
            Err(format!("the GC strategy {name:?} is unknown; the pass rewrites \"{known}\""))
        }
        _ => Ok(()),
    }
}

/// A GC pointer, or a vector of them.
fn is_gc_pointer(ty: Type<'_>) -> bool {
    ty.scalar().address_space() == Some(GC_ADDRESS_SPACE)
}

/// The types that are or hold a GC pointer.
#[derive(Default)]
struct Holders<'ir>(FxHashMap<Type<'ir>, bool>);

impl<'ir> Holders<'ir> {
    fn includes(&mut self, ty: Type<'ir>) -> bool {
        *self.0.entry(ty).or_insert_with(|| holds_gc_pointer(ty))
    }
}

fn holds_gc_pointer(ty: Type<'_>) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(part) = pending.pop() {
        if is_gc_pointer(part) {
            return true;
        }
        pending.extend(part.contained().into_iter().filter(|&inner| seen.insert(inner)));
    }
    false
}

/// The name for a value that is made from `original`. It is empty if `original` has none.
fn derived_name(original: Value<'_>, suffix: &str) -> String {
    let name = original.name();
    if name.is_empty() { name } else { name + suffix }
}
