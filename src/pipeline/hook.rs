//! Gets our passes into a stock Julia's JIT.
//!
//! Julia builds its pipeline anew for each module and runs it through
//! `llvm::PassManager<Module>::run`, which libjulia-codegen imports from libLLVM. We point that one
//! import at a function that edits the pipeline and then calls LLVM's.

use std::ffi::{CStr, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use once_cell::sync::OnceCell;

use super::{edit_pipeline, panic_message};
use crate::ir::{self, Module, PassList};
use crate::passes::Destination;

const RUN: &str = "_ZN4llvm11PassManagerINS_6ModuleENS_15AnalysisManagerIS1_JEEEJEE3runERS1_RS3_";

unsafe extern "C" {
    safe fn jl_generating_output() -> c_int;
}

/// Installs the hook in the loaded library `codegen`, once. After an error nothing has changed.
pub fn install(codegen: &CStr) -> Result<(), String> {
    static INSTALLED: OnceCell<()> = OnceCell::new();
    INSTALLED.get_or_try_init(|| redirect(codegen)).copied()
}

/// Whether the running LLVM has the layouts that the shim was compiled for.
pub fn check_llvm() -> Result<(), String> {
    let [built, running] = ir::llvm_versions();
    if built != running {
        return Err(format!(
            "it was built with the headers of LLVM {}.{}, but Julia runs LLVM {}.{}",
            built.0, built.1, running.0, running.1
        ));
    }
    let release_build = c"_ZN4llvm24DisableABIBreakingChecksE";
    // SAFETY: dlsym reads only the terminated name.
    if unsafe { libc::dlsym(libc::RTLD_DEFAULT, release_build.as_ptr()) }.is_null() {
        return Err("Julia's LLVM was built with assertions, which change its layouts".to_owned());
    }
    Ok(())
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
    // While Julia writes an image it also runs its JIT. Only the image's modules carry this flag.
    let for_image = jl_generating_output() != 0 && module.has_flag("julia.mv.enable");
    let destination = if for_image { Destination::Image } else { Destination::Jit };
    let edited = catch_unwind(AssertUnwindSafe(|| edit_pipeline(&mut pipeline, destination)));
    if let Err(error) = edited.unwrap_or_else(|panic| Err(panic_message(&*panic).to_owned())) {
        // A half-edited pipeline could hold one stage of a lowering without the next.
        eprintln!("RustLowering: on module '{}': {error}", module.name());
        std::process::abort();
    }
}
