//! The entry point of an LLVM pass plug-in, for `opt -load-pass-plugin`.

use std::ffi::{c_char, c_void};

use super::api::host::rustlowering_register_passbuilder_callbacks;
use super::api::{VERSION, argument};

/// `llvm::PassPluginLibraryInfo`. The shim asserts its size and its version.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(llvm_22)]
    before_codegen: Option<extern "C" fn()>,
}

#[unsafe(export_name = "llvmGetPassPluginInfo")]
extern "C" fn plugin_info() -> PluginInfo {
    PluginInfo {
        api_version: if cfg!(llvm_22) { 2 } else { 1 },
        name: c"RustLowering".as_ptr(),
        version: VERSION.as_ptr(),
        register,
        #[cfg(llvm_22)]
        before_codegen: None,
    }
}

unsafe extern "C" fn register(builder: *mut c_void) {
    // SAFETY: LLVM passes its PassBuilder, and an error is null or a C string.
    let error = unsafe { argument(rustlowering_register_passbuilder_callbacks(builder), "error") };
    if let Ok(error) = error {
        eprintln!("RustLowering: {error}");
    }
}
