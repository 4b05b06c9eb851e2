//! Text on its way to and from LLVM.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};

/// The shim's `RlsText`: borrowed bytes, not terminated.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Text {
    data: *const c_char,
    size: usize,
}

impl Text {
    pub(super) fn of(text: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = text.as_ref();
        Self { data: bytes.as_ptr().cast(), size: bytes.len() }
    }

    /// Calls a C API function that returns a pointer and stores a length.
    pub(super) fn returned_by(get: impl FnOnce(*mut usize) -> *const c_char) -> Self {
        let mut size = 0;
        let data = get(&mut size);
        Self { data, size }
    }

    /// # Safety
    /// The bytes must stay unchanged for `'a`.
    pub(super) unsafe fn bytes<'a>(self) -> &'a [u8] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: a non-empty text points at `size` bytes, which the caller keeps alive.
        unsafe { std::slice::from_raw_parts(self.data.cast(), self.size) }
    }

    /// # Safety
    /// As for [`Text::bytes`].
    pub(super) unsafe fn lossy<'a>(self) -> Cow<'a, str> {
        // SAFETY: the caller keeps the bytes alive.
        String::from_utf8_lossy(unsafe { self.bytes() })
    }
}

/// The shim's `RlsString`.
#[repr(C)]
pub(super) struct Sink([u8; 0]);

/// Runs a shim call that reports failure by `false` and a message.
pub(super) fn checked(call: impl FnOnce(*mut Sink) -> bool) -> Result<(), String> {
    let mut message = String::new();
    if call((&raw mut message).cast()) { Ok(()) } else { Err(message.trim_end().to_owned()) }
}

/// Runs a shim call that appends text.
pub(super) fn collected(call: impl FnOnce(*mut Sink)) -> String {
    let mut text = String::new();
    call((&raw mut text).cast());
    text
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rls_string_append(sink: *mut Sink, text: Text) {
    // SAFETY: every sink is a `String` that outlives the shim call it was passed to.
    unsafe { (*sink.cast::<String>()).push_str(&text.lossy()) }
}

/// Takes over a message that LLVM allocated.
pub(super) fn take_message(message: *mut c_char) -> String {
    let text = llvm!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(llvm_sys::core::LLVMDisposeMessage(message));
    text
}

/// A name for a C API function that wants a terminator.
pub(super) fn terminated(name: &str) -> CString {
    CString::new(name).expect("a name given by a pass has no NUL")
}
