//! `rust-autocancel`: turns the checks that julia/transform has put into methods into markers.
//!
//! Such a check is a call to the runtime, so inference has seen that it may throw, and it works as a
//! plain poll wherever this pass does not run.
//!
//! IR that is only looked at, as with `opt`, has no callers that inference could have misled. There a
//! function without such calls gets a marker on each back edge.

use super::markers::{Added, Kind};
use crate::abi::{Site, symbol};
use crate::analysis::cfg::Cfg;
use crate::ir::{Analyses, Builder, Call, Change, Function, Module};
use crate::passes::{Destination, ModulePass, Outcome, Pass, Refusal, Setup};

const CHECKS: [(&str, Kind, Site); 2] = [
    (symbol::LOOP_CHECK, Kind::Loop, Site::Auto),
    (symbol::RECURSION_CHECK, Kind::Entry, Site::Recursion),
];

pub struct Autocancel {
    is_standalone: bool,
    /// A marker that nothing lowers cannot be linked.
    is_lowered: bool,
}

impl Autocancel {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        setup.plain(Pass::Module(Box::new(Self {
            is_standalone: setup.destination == Destination::Standalone,
            is_lowered: (setup.is_enabled)("rust-cancellation"),
        })))
    }
}

impl ModulePass for Autocancel {
    fn run<'ir>(&mut self, module: Module<'ir>, _: &mut Analyses<'ir>) -> Outcome {
        let has_checks = CHECKS.iter().any(|(name, ..)| module.function(name).is_some());
        let marked: usize = if has_checks && (self.is_lowered || self.is_standalone) {
            module.functions().flat_map(Function::calls).filter(|&call| convert(call)).count()
        } else if self.is_standalone {
            module.functions().filter(|function| function.has_body()).map(mark_back_edges).sum()
        } else {
            0
        };
        Ok(if marked == 0 { Change::Nothing } else { Change::Instructions })
    }
}

/// Returns whether the call was a check.
fn convert(call: Call<'_>) -> bool {
    let check = CHECKS.iter().find(|(name, ..)| call.target().is_named(name));
    let Some(&(_, kind, site)) = check.filter(|_| !call.inst().is_used()) else { return false };
    Added::insert(&Builder::before(call.inst()), kind, site);
    call.inst().erase();
    true
}

/// Returns the number of markers that it added.
fn mark_back_edges(function: Function<'_>) -> usize {
    let cfg = Cfg::of(function);
    let goes_back = |&number: &usize| cfg.successors(number).iter().any(|&to| to <= number);
    let latches: Vec<_> = (0..cfg.blocks().len()).filter(goes_back).collect();
    for &at in &latches {
        Added::insert(&Builder::before(cfg.blocks()[at].terminator()), Kind::Loop, Site::Auto);
    }
    latches.len()
}
