//! Registering passes, switching them, and their statistics.

use std::ffi::{c_char, c_void};

use super::foreign::{
    self, RustLoweringFunctionPass, RustLoweringLoopPass, RustLoweringModulePass,
};
use super::{RustLoweringError, argument, attempt};
use crate::pipeline::registry::{Position, Recipe, Registry};
use crate::pipeline::{extend, set_verify_each};

/// Where a pass goes, relative to its anchor.
pub type RustLoweringPosition = u32;
pub const RUSTLOWERING_BEFORE: RustLoweringPosition = 0;
pub const RUSTLOWERING_AFTER: RustLoweringPosition = 1;
pub const RUSTLOWERING_REPLACE: RustLoweringPosition = 2;

/// A pass's name and its place in Julia's pipeline. The strings are copied.
#[repr(C)]
pub struct RustLoweringPlacement {
    /// Letters, digits, '-', '_' and '.'.
    pub name: *const c_char,
    pub position: RustLoweringPosition,
    /// A pass, such as "gvn" or "LateLowerGCFrame", or a stage marker, such as "AfterVectorization".
    pub anchor: *const c_char,
    /// One line. May be NULL.
    pub description: *const c_char,
}

/// Totals over all runs of a pass.
#[repr(C)]
pub struct RustLoweringStats {
    pub runs: u64,
    pub changed: u64,
    pub nanoseconds: u64,
}

fn register(
    placement: Option<&RustLoweringPlacement>,
    recipe: impl FnOnce() -> Result<Recipe, String>,
) -> RustLoweringError {
    attempt(|| {
        let placement = placement.ok_or("the placement is NULL")?;
        // SAFETY: a placement comes only from C, with C strings in it.
        let text = |text, what| unsafe { argument(text, what) };
        let (name, anchor) = (text(placement.name, "name")?, text(placement.anchor, "anchor")?);
        let description = text(placement.description, "description").unwrap_or_default();
        let position = match placement.position {
            RUSTLOWERING_BEFORE => Position::Before,
            RUSTLOWERING_AFTER => Position::After,
            RUSTLOWERING_REPLACE => Position::Replace,
            other => return Err(format!("{other} is not a position")),
        };
        extend::register(&name, &description, recipe()?, position, &anchor)
    })
}

/// Registers a module pass and enables it. Any thread may call this, while others compile.
/// `pass` and `data` must stay valid for the rest of the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_register_module_pass(
    placement: Option<&RustLoweringPlacement>,
    pass: RustLoweringModulePass,
    data: *mut c_void,
) -> RustLoweringError {
    register(placement, || foreign::module_pass(pass, data))
}

/// The same for a function pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_register_function_pass(
    placement: Option<&RustLoweringPlacement>,
    pass: RustLoweringFunctionPass,
    data: *mut c_void,
) -> RustLoweringError {
    register(placement, || foreign::function_pass(pass, data))
}

/// The same for a loop pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_register_loop_pass(
    placement: Option<&RustLoweringPlacement>,
    pass: RustLoweringLoopPass,
    data: *mut c_void,
) -> RustLoweringError {
    register(placement, || foreign::loop_pass(pass, data))
}

/// The same for a pipeline string, as `opt -passes=` takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_register_pipeline(
    placement: Option<&RustLoweringPlacement>,
    pipeline: *const c_char,
) -> RustLoweringError {
    // SAFETY: the caller passes a C string.
    register(placement, || unsafe { argument(pipeline, "pipeline") }.map(Recipe::Pipeline))
}

/// Frees a registered pass's name. A compilation that has begun may still run the pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_unregister_pass(name: *const c_char) -> RustLoweringError {
    // SAFETY: the caller passes a C string.
    attempt(|| extend::unregister(&unsafe { argument(name, "name") }?))
}

/// Switches a pass on or off for the modules that are compiled from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_set_enabled(
    name: *const c_char,
    enabled: bool,
) -> RustLoweringError {
    // SAFETY: the caller passes a C string.
    attempt(|| Registry::set_enabled(&unsafe { argument(name, "name") }?, enabled))
}

/// Whether LLVM's verifier runs after each registered pass. Returns the previous setting.
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_set_verify(on: bool) -> bool {
    set_verify_each(on)
}

/// Reads the totals of a registered pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_pass_stats(
    name: *const c_char,
    stats: *mut RustLoweringStats,
) -> RustLoweringError {
    attempt(|| {
        // SAFETY: the caller passes a C string.
        let name = unsafe { argument(name, "name") }?;
        let registry = Registry::snapshot();
        let totals = &registry.find(&name).ok_or(format!("no pass is named '{name}'"))?.statistics;
        let nanoseconds = totals.time().as_nanos() as u64;
        let into = std::ptr::NonNull::new(stats).ok_or("the place for the totals is NULL")?;
        // SAFETY: the caller passes room for the struct.
        unsafe {
            into.write(RustLoweringStats {
                runs: totals.runs(),
                changed: totals.changed(),
                nanoseconds,
            })
        };
        Ok(())
    })
}
