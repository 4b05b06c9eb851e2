//! Passes that are C functions.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};

use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};

use super::argument;
use super::host::{RUSTLOWERING_FOR_JIT, RustLoweringDestination, destination_code};
use crate::ir::{Analyses, Block, Change, Function, Loop, Module, Unit};
use crate::passes::{Destination, FunctionPass, LoopPass, ModulePass, Outcome, Pass, Setup};
use crate::pipeline::registry::Recipe;

/// A pass over a module. It returns non-zero if it changed the IR. Passes run on several threads at
/// once, each on IR of its own, and must not unwind or jump out.
pub type RustLoweringModulePass =
    Option<unsafe extern "C" fn(module: LLVMModuleRef, data: *mut c_void) -> c_int>;

/// A pass over each function that has a body. It may add declarations and globals to the module,
/// and changes no other function.
pub type RustLoweringFunctionPass =
    Option<unsafe extern "C" fn(function: LLVMValueRef, data: *mut c_void) -> c_int>;

/// A natural loop.
#[repr(C)]
pub struct RustLoweringLoop {
    pub header: LLVMBasicBlockRef,
    /// The one block that enters the loop. NULL only if an indirect branch enters it.
    pub preheader: LLVMBasicBlockRef,
    /// The header first. Those of inner loops are included.
    pub blocks: *const LLVMBasicBlockRef,
    pub block_count: usize,
    /// 1 for an outermost loop.
    pub depth: u32,
}

/// A pass over each loop, inner loops first. It may add, move and delete instructions, but must
/// leave blocks and the edges between them as they are.
pub type RustLoweringLoopPass =
    Option<unsafe extern "C" fn(the_loop: *const RustLoweringLoop, data: *mut c_void) -> c_int>;

/// One run of a registered pass.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RustLoweringRun {
    /// Code for an image must hold no address from this process.
    pub destination: RustLoweringDestination,
    /// For the Rust crate of the same release.
    pub private_unit: *mut c_void,
    /// For the Rust crate of the same release.
    pub private_analyses: *mut c_void,
}

struct Running {
    run: RustLoweringRun,
    /// A reason, and whether the IR is still valid.
    failure: Cell<Option<(String, bool)>>,
}

thread_local!(static RUNNING: Cell<*const Running> = const { Cell::new(std::ptr::null()) });

/// Inside a registered pass, its run. Anywhere else, NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_current_run() -> *const RustLoweringRun {
    // SAFETY: a run is published only while its frame is on this thread's stack.
    unsafe { RUNNING.get().as_ref() }.map_or(std::ptr::null(), |running| &running.run)
}

/// Inside a registered pass, makes it fail when it returns. `opt` reports the error. The JIT prints
/// it, and goes on if `ir_is_valid` or else ends the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_fail_run(reason: *const c_char, ir_is_valid: bool) {
    // SAFETY: as in `rustlowering_current_run`.
    if let Some(running) = unsafe { RUNNING.get().as_ref() } {
        // SAFETY: the caller passes a C string.
        let reason = unsafe { argument(reason, "reason") }.unwrap_or_else(|error| error);
        running.failure.set(Some((reason, ir_is_valid)));
    }
}

/// A C function that takes a `T` and the address that it was registered with.
#[derive(Clone, Copy)]
struct Foreign<T> {
    function: unsafe extern "C" fn(T, *mut c_void) -> c_int,
    data: usize,
    destination: Destination,
}

impl<T> Foreign<T> {
    fn call<'ir>(&self, argument: T, unit: Unit<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        // SAFETY: a run is published only while its frame is on this thread's stack.
        let outer = unsafe { RUNNING.get().as_ref() };
        if let Some(outer) = outer.filter(|_| self.destination != Destination::Standalone) {
            return decline_nested_run(outer, unit.module());
        }
        let run = RustLoweringRun {
            destination: destination_code(self.destination),
            private_unit: unit.as_raw(),
            private_analyses: analyses.as_raw(),
        };
        let running = Running { run, failure: Cell::new(None) };
        let outer = RUNNING.replace(&running);
        // SAFETY: whoever registered the function vouched for its signature and for its data.
        let changed = unsafe { (self.function)(argument, self.data as *mut c_void) } != 0;
        RUNNING.set(outer);
        match running.failure.take() {
            None => Ok(if changed { Change::ControlFlow } else { Change::Nothing }),
            Some((reason, true)) => Err(reason),
            Some((reason, false)) => std::panic::resume_unwind(Box::new(reason)),
        }
    }
}

/// A pass that is written in Julia has made the JIT compile, so it cannot be run on that code.
/// Inside one compilation, the JIT can compile an adapter but waits for ever on a method.
fn decline_nested_run(outer: &Running, module: Module<'_>) -> Outcome {
    let is_method = |f: Function<'_>| f.name_starts_with("julia_") || f.name_starts_with("japi");
    if let Some(method) = module.functions().find(|&f| f.has_body() && is_method(f))
        && outer.run.destination == RUSTLOWERING_FOR_JIT
    {
        std::panic::resume_unwind(Box::new(format!(
            "a running pass called {}, which was not compiled yet, and Julia cannot compile inside \
             a compilation. Call it once before registering the pass",
            method.name()
        )));
    }
    Ok(Change::Nothing)
}

impl ModulePass for Foreign<LLVMModuleRef> {
    fn run<'ir>(&mut self, module: Module<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        self.call(module.as_raw(), Unit::Module(module), analyses)
    }
}

impl FunctionPass for Foreign<LLVMValueRef> {
    fn run<'ir>(&mut self, function: Function<'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        self.call(function.as_raw(), Unit::Function(function), analyses)
    }
}

impl LoopPass for Foreign<*const RustLoweringLoop> {
    fn run<'ir>(&mut self, the_loop: Loop<'ir, 'ir>, analyses: &mut Analyses<'ir>) -> Outcome {
        let blocks: Vec<_> = the_loop.blocks().into_iter().map(Block::as_raw).collect();
        let described = RustLoweringLoop {
            header: the_loop.header().as_raw(),
            preheader: the_loop.preheader().map_or(std::ptr::null_mut(), Block::as_raw),
            blocks: blocks.as_ptr(),
            block_count: blocks.len(),
            depth: std::iter::successors(Some(the_loop), |inner| inner.parent()).count() as u32,
        };
        self.call(&described, Unit::Loop(the_loop), analyses)
    }
}

fn factory<T: 'static>(
    function: Option<unsafe extern "C" fn(T, *mut c_void) -> c_int>,
    data: *mut c_void,
    level: fn(Foreign<T>) -> Pass,
) -> Result<crate::pipeline::registry::Factory, String> {
    let (function, data) = (function.ok_or("the pass is NULL")?, data as usize);
    Ok(Box::new(move |setup: Setup<'_>| {
        setup.plain(level(Foreign { function, data, destination: setup.destination }))
    }))
}

pub(in crate::ffi) fn module_pass(
    pass: RustLoweringModulePass,
    data: *mut c_void,
) -> Result<Recipe, String> {
    factory(pass, data, |pass| Pass::Module(Box::new(pass))).map(Recipe::Factory)
}

pub(in crate::ffi) fn function_pass(
    pass: RustLoweringFunctionPass,
    data: *mut c_void,
) -> Result<Recipe, String> {
    factory(pass, data, |pass| Pass::Function(Box::new(pass))).map(Recipe::Factory)
}

pub(in crate::ffi) fn loop_pass(
    pass: RustLoweringLoopPass,
    data: *mut c_void,
) -> Result<Recipe, String> {
    factory(pass, data, |pass| Pass::Loop(Box::new(pass))).map(Recipe::LoneLoop)
}
