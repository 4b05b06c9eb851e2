//! `rust-alloc-reuse`: the garbage of an iteration or a call serves the allocations of the next.
//!
//! Each thread lists its newest objects on a *tape* (src/runtime/reuse). A function or a loop that
//! drops objects gets a *scope*. At the return, or at the top of the loop, the scope gives back every
//! object that was listed since it opened, whichever function allocated it, unless its *roots* lead
//! there. That is a small collection, and its roots are those that the real collector would have in
//! this frame: what is returned, what is carried round the loop, and the stack slots with references.
//!
//! It is sound if nothing else leads to those objects. So while a scope is valid, all code that runs
//! follows these rules, or *flushes* the tape, which voids every open scope:
//!
//! 1. Every object that it allocates is listed. Only such an object is given references without
//!    more ado, and only straight after its allocation.
//! 2. Any other store of a reference, except to the stack, first takes that object off the tape, with
//!    all that it leads to. Julia marks each store that it disguises as bytes with a write barrier.
//! 3. It takes no object's address, other than to compare it.
//! 4. It passes references only to functions that follow the rules. After any other call it checks
//!    that the cursor is where it was, so that no callback or other task has listed anything.
//! 5. A path that ends in a throw may break the rules, because each `catch` flushes.
//!
//! A flush is one store, and it may come at any time before the next scope could give anything back.
//! So each function is divided into *taped* blocks, which follow the rules, and the rest, which stay
//! as they are and have a flush on the way in. A function with no reference in its signature needs
//! neither for its callers' sake.
//!
//! Rejected: deciding statically who owns each object. Arrays are two objects, come out of phis with
//! shared empty ones, and are copied on rare paths, so few real callees would have a summary.

mod callees;
mod emit;
mod events;
mod garbage;
mod owners;
mod plan;
mod remarks;
mod roots;
mod rules;
mod tape;

use std::ffi::CStr;

pub use callees::stand_in;

use super::{Destination, FunctionPass, Outcome, Pass, Refusal, Setup};
use crate::analysis::budget::Budget;
use crate::analysis::cfg::Cfg;
use crate::ir::{Analyses, Attribute, Change, Function, Place};
use callees::Callees;
use events::Events;
use plan::Plan;

const NAME: &CStr = c"rust-alloc-reuse";

/// The pass may be in a pipeline more than once.
const DONE: Attribute = Attribute::Quoted("rustlowering.taped");

pub struct AllocReuse {
    callees: Callees,
}

impl AllocReuse {
    pub fn create(setup: Setup<'_>) -> Result<Pass, Refusal> {
        let callees = Callees { in_jit: setup.destination == Destination::Jit };
        setup.plain(Pass::Function(Box::new(Self { callees })))
    }
}

impl FunctionPass for AllocReuse {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        // Without Julia's headers there is no runtime either.
        if !cfg!(feature = "julia")
            || !crate::ir::collector_is_generational()
            || callees::is_wrapper(function)
            || function.has_attribute(Place::Function, DONE)
        {
            return Ok(Change::Nothing);
        }
        let is_relied_on = self.callees.is_relied_on(function);
        let cfg = Cfg::of(function);
        let events = Events::of(function, &cfg, self.callees);
        let budget = Budget::for_blocks(|| function.blocks());
        let plan = Plan::of(&cfg, &events, is_relied_on, analyses, &budget);
        let plan = plan.unwrap_or_else(|exhausted| {
            exhausted.report(NAME, "function", function.entry().terminator());
            Plan::flush_only(is_relied_on)
        });
        if is_relied_on {
            self.callees.publish(function, plan.conduct());
        }
        if plan.is_empty() && !is_relied_on {
            return Ok(Change::Nothing);
        }
        function.add_attribute(Place::Function, DONE);
        if plan.is_empty() {
            return Ok(Change::Nothing);
        }
        emit::apply(function, &plan, self.callees);
        Ok(Change::ControlFlow)
    }
}
