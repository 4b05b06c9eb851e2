//! Gets our passes into a stock Julia's JIT.
//!
//! Julia builds its pipeline anew for each module and runs it through
//! `llvm::PassManager<Module>::run`, which libjulia-codegen imports from libLLVM. We point that one
//! import at a function that edits the pipeline and then calls LLVM's.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use once_cell::sync::OnceCell;

use super::{destination_of, edit_pipeline, panic_message};
use crate::ir::{self, Module, PassList};

const RUN: &str = "_ZN4llvm11PassManagerINS_6ModuleENS_15AnalysisManagerIS1_JEEEJEE3runERS1_RS3_";

static HOST_EDITS: AtomicBool = AtomicBool::new(false);

/// For a Julia that calls [`edit_pipeline`] itself: the hook is not installed, or does nothing.
pub fn leave_editing_to_host() {
    HOST_EDITS.store(true, Relaxed);
}

/// Installs the hook in the loaded library `codegen`, once. After an error nothing has changed.
pub fn install(codegen: &CStr) -> Result<(), String> {
    static INSTALLED: OnceCell<()> = OnceCell::new();
    if HOST_EDITS.load(Relaxed) {
        return Ok(());
    }
    INSTALLED.get_or_try_init(|| redirect(codegen)).copied()
}

fn redirect(codegen: &CStr) -> Result<(), String> {
    let path = codegen.to_string_lossy();
    let library = plthook::ObjectFile::open_file(&*path)
        .map_err(|error| format!("cannot inspect {path}: {error}"))?;
    // SAFETY: the stand-in has the ABI of the function it replaces. The slot is an aligned word, so
    // a thread that is compiling meanwhile calls either the old function or the new one.
    let replacement = unsafe { library.replace(RUN, ir::editing_run(before_run)) };
    replacement.map(|mut kept| kept.discard()).map_err(|error| {
        format!("{path} has no import slot for llvm::PassManager<Module>::run ({error})")
    })
}

extern "C" fn before_run(mut pipeline: PassList<'_>, module: Module<'_>) {
    if HOST_EDITS.load(Relaxed) {
        return;
    }
    let destination = destination_of(&pipeline);
    let edited = catch_unwind(AssertUnwindSafe(|| edit_pipeline(&mut pipeline, destination)));
    if let Err(error) = edited.unwrap_or_else(|panic| Err(panic_message(&*panic).to_owned())) {
        // A half-edited pipeline could hold one stage of a lowering without the next.
        eprintln!("RustLowering: on module '{}': {error}", module.name());
        std::process::abort();
    }
}
