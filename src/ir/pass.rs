//! How LLVM's pass managers call a pass written in Rust.

use std::marker::PhantomData;

use super::analyses::Opaque;
use super::text::Text;
use super::{Analyses, Function, Loop, Module, Value};

/// The unit that a pass or a pass manager works on (the shim's `RlsLevel`).
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    Module,
    Cgscc,
    Function,
    Loop,
}

/// How much a pass changed, which decides the analyses that survive (the shim's `RlsChange`).
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Change {
    Nothing,
    /// Blocks and edges are as they were.
    Instructions,
    ControlFlow,
}

/// What one run of a pass works on.
#[derive(Clone, Copy)]
pub enum Unit<'ir> {
    Module(Module<'ir>),
    Function(Function<'ir>),
    Loop(Loop<'ir, 'ir>),
}

impl<'ir> Unit<'ir> {
    pub fn level(self) -> Level {
        match self {
            Self::Module(_) => Level::Module,
            Self::Function(_) => Level::Function,
            Self::Loop(_) => Level::Loop,
        }
    }

    /// The `llvm::Module`, `llvm::Function` or `llvm::Loop`.
    pub(crate) fn as_raw(self) -> Opaque {
        match self {
            Self::Module(module) => module.0.cast(),
            Self::Function(function) => function.as_raw().cast(),
            Self::Loop(the_loop) => the_loop.0,
        }
    }

    /// The function that is, or that holds, the unit.
    pub fn function(self) -> Option<Function<'ir>> {
        match self {
            Self::Module(_) => None,
            Self::Function(function) => Some(function),
            Self::Loop(the_loop) => Some(the_loop.header().function()),
        }
    }

    pub fn module(self) -> Module<'ir> {
        match self {
            Self::Module(module) => module,
            Self::Function(function) => function.module(),
            Self::Loop(the_loop) => the_loop.header().function().module(),
        }
    }
}

/// A pass as a pass manager holds it. A panic in `run` aborts the process.
pub trait RunnablePass {
    fn name(&self) -> &str;
    /// Never [`Level::Cgscc`], and always the same.
    fn level(&self) -> Level;
    /// Whether it runs on `optnone` functions too, and `-opt-bisect-limit` cannot skip it.
    fn is_required(&self) -> bool {
        true
    }
    fn run<'ir>(&mut self, unit: Unit<'ir>, analyses: &mut Analyses<'ir>) -> Change;
}

/// The shim's `RlsPass`.
#[repr(C)]
pub(super) struct RawPass {
    name: Text,
    required: bool,
    state: *mut Held,
    run: unsafe extern "C" fn(*mut Held, Opaque, Opaque) -> Change,
    drop: unsafe extern "C" fn(*mut Held),
}

#[repr(C)]
struct Held {
    name: String,
    level: Level,
    pass: Box<dyn RunnablePass>,
}

impl RawPass {
    pub(super) fn new(pass: Box<dyn RunnablePass>) -> Self {
        let held = Box::new(Held { name: pass.name().to_owned(), level: pass.level(), pass });
        let (name, required) = (Text::of(&held.name), held.pass.is_required());
        Self { name, required, state: Box::into_raw(held), run, drop: release }
    }
}

unsafe extern "C" fn run(held: *mut Held, unit: Opaque, analyses: Opaque) -> Change {
    // SAFETY: the pass manager owns `held` and runs it on one thread at a time.
    let held = unsafe { &mut *held };
    // SAFETY: the shim passes a unit of the pass's level, with its analyses.
    unsafe { enter_run(held.level, unit, analyses, |unit, analyses| held.pass.run(unit, analyses)) }
}

/// Gives `work` views of what a pass is run on, and then frees the instructions that it erased.
///
/// # Safety
/// `unit` and `analyses` are those of a pass of this level that is running on this thread.
pub(crate) unsafe fn enter_run<T>(
    level: Level,
    unit: Opaque,
    analyses: Opaque,
    work: impl for<'ir> FnOnce(Unit<'ir>, &mut Analyses<'ir>) -> T,
) -> T {
    let unit = match level {
        Level::Module | Level::Cgscc => Unit::Module(Module::wrap(unit.cast())),
        Level::Function => Unit::Function(Function(Value::wrap(unit.cast()))),
        Level::Loop => Unit::Loop(Loop::wrap(unit)),
    };
    let context = unit.module().context();
    let result = work(unit, &mut Analyses(analyses, PhantomData));
    // SAFETY: `work` is generic over `'ir`, so it has kept no handle.
    unsafe { super::inst::free_erased(context) };
    result
}

impl Analyses<'_> {
    /// What [`enter_run`] takes.
    pub(crate) fn as_raw(&mut self) -> Opaque {
        self.0
    }
}

unsafe extern "C" fn release(held: *mut Held) {
    // SAFETY: the shim calls this once, with the pointer that `RawPass::new` leaked.
    drop(unsafe { Box::from_raw(held) });
}
