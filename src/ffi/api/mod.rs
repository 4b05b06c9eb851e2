//! The public C interface. `make header` generates `include/rustlowering.h` from this folder.

#[cfg(feature = "julia")]
mod cancel;
pub(super) mod foreign;
pub(super) mod host;
pub(super) mod passes;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::pipeline::panic_message;

/// The version of the interface that this header describes. It changes when a declaration does.
pub const RUSTLOWERING_ABI_VERSION: u32 = 1;

/// NULL after a success, or else a message that names the cause. The message stays valid until
/// the next failure on the same thread.
pub type RustLoweringError = *const c_char;

/// cbindgen:ignore
pub(super) const VERSION: &CStr =
    match CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(version) => version,
        Err(_) => unreachable!(),
    };

/// The loaded library's `RUSTLOWERING_ABI_VERSION`. Call nothing else if it differs from yours.
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_abi_version() -> u32 {
    RUSTLOWERING_ABI_VERSION
}

/// The library's release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn rustlowering_version() -> *const c_char {
    VERSION.as_ptr()
}

/// Runs `work`, and gives its error or its panic to C.
pub(super) fn attempt(work: impl FnOnce() -> Result<(), String>) -> RustLoweringError {
    thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());
    let outcome = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(format!("internal error: {}", panic_message(&*panic))));
    let Err(error) = outcome else { return std::ptr::null() };
    MESSAGE.set(terminated(&error));
    MESSAGE.with_borrow(|message| message.as_ptr())
}

pub(super) fn terminated(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("no NUL is left")
}

/// The text of the argument called `what`.
///
/// # Safety
/// `text` is null or terminated.
pub(super) unsafe fn argument(text: *const c_char, what: &str) -> Result<String, String> {
    if text.is_null() {
        return Err(format!("the {what} is NULL"));
    }
    // SAFETY: the caller vouches for the terminator.
    Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
