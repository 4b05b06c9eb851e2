//! Runs a pass on a pass manager's behalf: times it, verifies after it, and contains its failures.
//!
//! A *refusal* leaves valid IR. A *fault*, which is a panic or output that does not verify, may not.
//! Outside the JIT either one fails the pipeline. In the JIT a refusal is reported and compilation
//! goes on, while a fault ends the process: LLVM offers no way to abandon a module half-way, and
//! half-rewritten code must never run.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::nested::{self, LoneLoop};
use super::registry::{Entry, Recipe, Registry};
use crate::ir::{Analyses, Change, Level, RunnablePass, Unit, Vocabulary};
use crate::passes::{Destination, Outcome, Pass, Setup};

static VERIFY_EACH: AtomicBool = AtomicBool::new(false);

/// Whether LLVM's verifier runs after each registered pass. Returns the previous setting.
pub fn set_verify_each(on: bool) -> bool {
    VERIFY_EACH.swap(on, Relaxed)
}

/// Makes the passes of one pipeline, and holds its first failure.
pub(super) struct Driver {
    pub(super) registry: Arc<Registry>,
    destination: Destination,
    failure: Rc<RefCell<Option<String>>>,
}

impl Driver {
    pub(super) fn new(destination: Destination) -> Self {
        Self::with(Registry::snapshot(), destination)
    }

    pub(super) fn with(registry: Arc<Registry>, destination: Destination) -> Self {
        Self { registry, destination, failure: Rc::default() }
    }

    /// The registered pass that `text` names, as `name` or `name<parameters>`.
    pub(super) fn create(&self, text: &str) -> Option<Box<dyn RunnablePass>> {
        let pass = self.supervised(text)?;
        Some(match pass.entry.recipe {
            Recipe::LoneLoop(_) => Box::new(LoneLoop::new(pass)),
            _ => pass,
        })
    }

    fn supervised(&self, text: &str) -> Option<Box<Supervised>> {
        let (name, parameters) = text
            .strip_suffix('>')
            .and_then(|text| text.split_once('<'))
            .filter(|(_, parameters)| !parameters.contains('>'))
            .unwrap_or((text, ""));
        let entry = self.registry.find(name)?.clone();
        let (destination, failure) = (self.destination, self.failure.clone());
        let is_enabled =
            &|name: &str| self.registry.entries().any(|(entry, on)| on && entry.name == name);
        let verifying = VERIFY_EACH.load(Relaxed);
        let setup = Setup { parameters, destination, is_enabled, verifying };
        let made = match &entry.recipe {
            Recipe::Factory(factory) | Recipe::LoneLoop(factory) => factory(setup),
            Recipe::Pipeline(text) => nested::parse(text, self).and_then(|pass| setup.plain(pass)),
        };
        match made {
            Ok(pass) => Some(Box::new(Supervised { entry, pass, destination, failure })),
            Err(refusal) => {
                failure.borrow_mut().get_or_insert(format!("{name}: {refusal}"));
                None
            }
        }
    }

    /// The first failure, which explains any error that LLVM reported after it.
    pub(super) fn conclude(&self, result: Result<(), String>) -> Result<(), String> {
        self.failure.take().map_or(result, Err)
    }
}

impl Vocabulary for Driver {
    fn pass(&self, text: &str, level: Level) -> Option<Box<dyn RunnablePass>> {
        let pass = if level == Level::Loop { self.supervised(text)? } else { self.create(text)? };
        Some(pass).filter(|pass| pass.level() == level)
    }

    fn has_failed(&self) -> bool {
        self.failure.borrow().is_some()
    }
}

struct Supervised {
    entry: Arc<Entry>,
    pass: Pass,
    destination: Destination,
    failure: Rc<RefCell<Option<String>>>,
}

impl Supervised {
    /// The outcome, or a fault.
    fn attempt<'ir>(
        &mut self,
        unit: Unit<'ir>,
        analyses: &mut Analyses<'ir>,
    ) -> Result<Outcome, String> {
        let started = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| self.pass.run(unit, analyses)))
            .map_err(|panic| format!("internal error: {}", panic_message(&*panic)))?;
        let changed = outcome.as_ref().is_ok_and(|&change| change != Change::Nothing);
        self.entry.statistics.record(changed, started.elapsed());
        if VERIFY_EACH.load(Relaxed) {
            let verdict = unit.function().map_or_else(|| unit.module().verify(), |f| f.verify());
            verdict.map_err(|fault| format!("the IR is invalid after this pass: {fault}"))?;
        }
        Ok(outcome)
    }
}

impl RunnablePass for Supervised {
    fn name(&self) -> &str {
        &self.entry.name
    }

    fn level(&self) -> Level {
        self.pass.level()
    }

    fn is_required(&self) -> bool {
        !self.entry.is_optimisation
    }

    fn run<'ir>(&mut self, unit: Unit<'ir>, analyses: &mut Analyses<'ir>) -> Change {
        if self.failure.borrow().is_some() {
            return Change::Nothing;
        }
        let (reason, is_fault) = match self.attempt(unit, analyses) {
            Ok(Ok(change)) => return change,
            Ok(Err(refusal)) => (refusal, false),
            Err(fault) => (fault, true),
        };
        let place = match unit.function() {
            Some(function) => format!("function @{}", function.name()),
            None => format!("module '{}'", unit.module().name()),
        };
        let message = format!("{} on {place}: {reason}", self.entry.name);
        if self.destination == Destination::Standalone {
            *self.failure.borrow_mut() = Some(message);
        } else {
            eprintln!("RustLowering: {message}");
            if is_fault {
                std::process::abort();
            }
        }
        Change::ControlFlow
    }
}

/// The text that a panic was raised with.
pub(crate) fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
