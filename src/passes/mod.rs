//! The passes, and what a pass is.
#![forbid(unsafe_code)]

pub mod alloc_reuse;
pub mod bounds_checks;
pub mod cancellation;
pub mod catch_stores;
pub mod coro_cleanup;
pub mod final_lower_gc;
pub mod initialisers;
pub mod licm;
pub mod loop_barriers;
pub mod statepoints;

use crate::ir::{Analyses, Change, Function, Level, Loop, Module, Unit};

/// Why a pass refuses its input. A pass returns this only while the IR is still valid.
pub type Refusal = String;

/// What a run of a pass did.
pub type Outcome = Result<Change, Refusal>;

/// A pass over a whole module.
pub trait ModulePass {
    fn run<'ir>(&mut self, module: Module<'ir>, analyses: &mut Analyses<'ir>) -> Outcome;
}

/// A pass over each function that has a body.
pub trait FunctionPass {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome;
}

/// A pass over each loop, inner loops first. It must keep the dominator tree, the loop forest,
/// LCSSA form, ScalarEvolution and MemorySSA up to date.
pub trait LoopPass {
    fn run<'ir>(&mut self, the_loop: Loop<'ir, 'ir>, analyses: &mut Analyses<'ir>) -> Outcome;
}

/// A pass of any level.
pub enum Pass {
    Module(Box<dyn ModulePass>),
    Function(Box<dyn FunctionPass>),
    Loop(Box<dyn LoopPass>),
}

impl Pass {
    pub fn level(&self) -> Level {
        match self {
            Self::Module(_) => Level::Module,
            Self::Function(_) => Level::Function,
            Self::Loop(_) => Level::Loop,
        }
    }

    /// Runs the pass on a unit of its own level.
    pub fn run<'ir>(&mut self, unit: Unit<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        match (self, unit) {
            (Self::Module(pass), Unit::Module(module)) => pass.run(module, analyses),
            (Self::Function(pass), Unit::Function(function)) => pass.run(function, analyses),
            (Self::Loop(pass), Unit::Loop(the_loop)) => pass.run(the_loop, analyses),
            _ => unreachable!("a pass sits in a pass manager of its own level"),
        }
    }
}

/// What a pass is made from.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// The text between the angle brackets of `name<...>`.
    pub parameters: &'a str,
    pub destination: Destination,
    /// Whether the registered pass of this name is enabled in the JIT.
    pub is_enabled: &'a dyn Fn(&str) -> bool,
    /// Whether the IR is verified after each pass, so that a pass should check its own work too.
    pub verifying: bool,
}

/// What will become of the module that a pass is given.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Destination {
    /// The JIT links it into this process.
    Jit,
    /// It goes into a package or system image, which other processes load.
    Image,
    /// It is only looked at, as with `opt`.
    Standalone,
}

impl<'a> Setup<'a> {
    /// The parameters, which `;` separates.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        self.parameters.split(';').filter(|word| !word.is_empty())
    }

    /// For a pass that takes no parameters.
    pub fn plain(self, pass: Pass) -> Result<Pass, Refusal> {
        match self.words().next() {
            Some(word) => Err(format!("unknown parameter '{word}': the pass takes none")),
            None => Ok(pass),
        }
    }
}
