//! For programs that build their own pipelines, such as a Julia built from source.

use std::ffi::{c_char, c_void};

use super::{RustLoweringError, argument, attempt};
use crate::ir::{self, Level, PassList};
use crate::passes::Destination;
use crate::pipeline::{edit_pipeline, host};

/// What will become of a module.
pub type RustLoweringDestination = u32;
/// The JIT links it into this process.
pub const RUSTLOWERING_FOR_JIT: RustLoweringDestination = 0;
/// It goes into a package or system image, which other processes load.
pub const RUSTLOWERING_FOR_IMAGE: RustLoweringDestination = 1;
/// It is only looked at, as with `opt`.
pub const RUSTLOWERING_STANDALONE: RustLoweringDestination = 2;

/// The class of a pass manager.
pub type RustLoweringManager = u32;
pub const RUSTLOWERING_MODULE_PASS_MANAGER: RustLoweringManager = 0;
pub const RUSTLOWERING_FUNCTION_PASS_MANAGER: RustLoweringManager = 1;
pub const RUSTLOWERING_LOOP_PASS_MANAGER: RustLoweringManager = 2;

pub(in crate::ffi) fn destination_code(destination: Destination) -> RustLoweringDestination {
    match destination {
        Destination::Jit => RUSTLOWERING_FOR_JIT,
        Destination::Image => RUSTLOWERING_FOR_IMAGE,
        Destination::Standalone => RUSTLOWERING_STANDALONE,
    }
}

pub(in crate::ffi) fn destination_of(code: RustLoweringDestination) -> Result<Destination, String> {
    [Destination::Jit, Destination::Image, Destination::Standalone]
        .into_iter()
        .find(|&destination| destination_code(destination) == code)
        .ok_or(format!("{code} is not a destination"))
}

/// # Safety
/// `manager` is null, or a pass manager of this class that nothing else uses meanwhile.
unsafe fn list<'a>(
    manager: *mut c_void,
    class: RustLoweringManager,
) -> Result<PassList<'a>, String> {
    let level = match class {
        RUSTLOWERING_MODULE_PASS_MANAGER => Level::Module,
        RUSTLOWERING_FUNCTION_PASS_MANAGER => Level::Function,
        RUSTLOWERING_LOOP_PASS_MANAGER => Level::Loop,
        other => return Err(format!("{other} is not a class of pass manager")),
    };
    if manager.is_null() {
        return Err("the pass manager is NULL".to_owned());
    }
    host::check_llvm()?;
    // SAFETY: the caller vouches for the manager, and our layouts are those of its LLVM.
    Ok(unsafe { PassList::from_raw(manager, level) })
}

/// Says that this Julia calls `rustlowering_edit_pipeline` itself, so that loading the Julia
/// package redirects nothing. Call it before the first compilation.
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_declare_host() {
    #[cfg(feature = "julia")]
    crate::pipeline::hook::leave_editing_to_host();
}

/// Where a Julia with cancellation of its own keeps what the lowering needs, in bytes.
#[repr(C)]
pub struct RustLoweringTaskLayout {
    /// `offsetof(jl_task_t, reset_ctx)`
    pub reset_ctx: usize,
    /// `offsetof(jl_task_t, gcstack)`
    pub gcstack: usize,
    /// `offsetof(jl_task_t, ptls)`
    pub ptls: usize,
    /// `offsetof(jl_task_t, eh)`
    pub eh: usize,
    /// `offsetof(jl_tls_states_t, safepoint)`
    pub safepoint: usize,
    /// `sizeof(jl_jmp_buf)`
    pub jmp_buf_size: usize,
}

/// Has `rustlowering_edit_pipeline` lower cancellation points as upstream Julia does: the region is
/// kept in the task, and the host's runtime delivers requests. Call it before the first compilation.
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_use_task_field(
    layout: Option<&RustLoweringTaskLayout>,
) -> RustLoweringError {
    attempt(|| {
        let layout = layout.ok_or("the layout is NULL")?;
        host::use_task_field(&[
            ("task-field", layout.reset_ctx),
            ("gcstack", layout.gcstack),
            ("ptls", layout.ptls),
            ("eh", layout.eh),
            ("safepoint", layout.safepoint),
            ("jmp-buf", layout.jmp_buf_size),
        ])
    })
}

/// Puts the enabled passes into a finished `llvm::ModulePassManager`, at the passes that they are
/// anchored to. After an error the pipeline must not be run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_edit_pipeline(
    module_pass_manager: *mut c_void,
    destination: RustLoweringDestination,
) -> RustLoweringError {
    attempt(|| {
        // SAFETY: the caller passes a module pass manager.
        let mut pipeline = unsafe { list(module_pass_manager, RUSTLOWERING_MODULE_PASS_MANAGER) }?;
        edit_pipeline(&mut pipeline, destination_of(destination)?)
    })
}

/// Appends the passes of a pipeline string to a pass manager, whether they are enabled or not.
/// After an error the manager is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_add_passes(
    pass_manager: *mut c_void,
    kind: RustLoweringManager,
    pipeline: *const c_char,
    destination: RustLoweringDestination,
) -> RustLoweringError {
    attempt(|| {
        // SAFETY: the caller passes a pass manager of that class, and a C string.
        let (mut list, text) =
            unsafe { (list(pass_manager, kind)?, argument(pipeline, "pipeline")?) };
        host::append(&mut list, &text, destination_of(destination)?)
    })
}

/// Lets the pipeline strings that an `llvm::PassBuilder` parses name the registered passes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rustlowering_register_passbuilder_callbacks(
    pass_builder: *mut c_void,
) -> RustLoweringError {
    attempt(|| {
        if pass_builder.is_null() {
            return Err("the pass builder is NULL".to_owned());
        }
        host::check_llvm()?;
        // SAFETY: the caller passes a PassBuilder, and our layouts are those of its LLVM.
        unsafe { ir::teach_builder(pass_builder, host::VOCABULARY) };
        Ok(())
    })
}
