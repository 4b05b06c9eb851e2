//! How entry points that only Julia calls take text and give back text or an error.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jlrs::data::managed::string::StringRet;
use jlrs::prelude::*;
use jlrs::weak_handle_unchecked;

use crate::pipeline::panic_message;

/// The bytes of a Julia string, which may hold NULs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    data: *const c_char,
    length: usize,
    string: std::marker::PhantomData<&'a [u8]>,
}

impl<'a> Bytes<'a> {
    pub fn get(self) -> &'a [u8] {
        // SAFETY: only Julia makes these, from a string that `ccall` keeps alive.
        unsafe { std::slice::from_raw_parts(self.data.cast(), self.length) }
    }

    pub fn text(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.get())
    }
}

/// Runs `work` and returns its text, or its error or panic with `failed` set, as a Julia string.
/// The collector may run meanwhile, so `work` must not touch Julia's heap.
pub fn reply<T: Into<Vec<u8>>>(
    failed: &mut bool,
    work: impl FnOnce() -> Result<T, String>,
) -> StringRet {
    let guarded = || {
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|panic| Err(format!("internal error: {}", panic_message(&*panic))))
    };
    // SAFETY: the caller is a `ccall` on a Julia thread, and `work` makes no Julia call.
    let result = unsafe { jlrs::memory::gc::gc_safe(guarded) };
    *failed = result.is_err();
    // SAFETY: the caller is a `ccall` on a Julia thread.
    let julia = unsafe { weak_handle_unchecked!() };
    JuliaString::new_bytes(&julia, result.map_or_else(String::into_bytes, T::into)).leak()
}
