//! The first entry point that the Julia package calls.

use std::ffi::{CString, c_char};

use crate::pipeline::host;
use crate::runtime::layout;

/// Why this process must not use the library, or null. The text is never freed. No other entry
/// point is safe before this one, for even making a Julia string depends on Julia's layouts.
/// [`layout::check`] says what the caller must hold.
#[unsafe(no_mangle)]
extern "C" fn rl_jl_mismatch() -> *const c_char {
    // SAFETY: the caller is a `ccall` on a Julia thread.
    match unsafe { layout::check() }.and_then(|()| host::check_llvm()) {
        Ok(()) => std::ptr::null(),
        Err(reason) => CString::new(reason).unwrap_or_default().into_raw(),
    }
}
