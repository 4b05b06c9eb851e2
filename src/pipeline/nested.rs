//! Passes that hold a pipeline of their own.

use super::driver::Driver;
use super::hazards::{Input, defuse};
use crate::ir::{Analyses, Change, Function, Level, Module, OwnedPassList, RunnablePass, Unit};
use crate::passes::{FunctionPass, ModulePass, Outcome, Pass, Refusal};

/// A pipeline string as one pass: a function pass if it can be one, or else a module pass.
pub(super) fn parse(text: &str, driver: &Driver) -> Result<Pass, Refusal> {
    let mut owned = OwnedPassList::new(Level::Module);
    let mut passes = owned.list();
    driver.conclude(passes.parse(&defuse(text, Input::Julia)?, driver))?;
    if passes.len() == 1
        && let Some(mut inner) = passes.nested(0).filter(|inner| inner.level() == Level::Function)
    {
        return Ok(Pass::Function(Box::new(Nested(inner.take(0..inner.len())))));
    }
    Ok(Pass::Module(Box::new(Nested(owned))))
}

struct Nested(OwnedPassList);

impl ModulePass for Nested {
    fn run<'ir>(&mut self, module: Module<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        Ok(self.0.list().run(Unit::Module(module), analyses))
    }
}

impl FunctionPass for Nested {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        Ok(self.0.list().run(Unit::Function(function), analyses))
    }
}

/// Runs a loop pass in a loop pass manager of its own, and then discards every analysis if it
/// changed anything. LLVM's C API gives a pass no way to update MemorySSA or ScalarEvolution.
pub(super) struct LoneLoop {
    name: String,
    adaptor: OwnedPassList,
}

impl LoneLoop {
    pub(super) fn new(pass: Box<dyn RunnablePass>) -> Self {
        let mut lone =
            Self { name: pass.name().to_owned(), adaptor: OwnedPassList::new(Level::Function) };
        lone.adaptor.list().push(pass);
        lone
    }
}

impl RunnablePass for LoneLoop {
    fn name(&self) -> &str {
        &self.name
    }

    fn level(&self) -> Level {
        Level::Function
    }

    fn run<'ir>(&mut self, unit: Unit<'ir>, analyses: &mut Analyses<'ir>) -> Change {
        self.adaptor.list().run(unit, analyses)
    }
}
